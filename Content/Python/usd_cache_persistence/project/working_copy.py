"""Permission to change a project's files."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import EditorNeededError, RefusedError


def is_read_only(file: Path) -> bool:
    return file.exists() and not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK))


def require_replaceable(file: Path, kind: str, is_one: Callable[[bytes], object]) -> None:
    """For a file that the user named as an output. `is_one` judges by its first bytes."""
    if file.is_file() and file.stat().st_size:
        with open(file, "rb") as stream:
            if not is_one(stream.read(65536)):
                raise RefusedError(f"{file} exists and is not {kind}, so it was left alone. Choose another file.")
    if file.exists() and (is_read_only(file) or not file.is_file()):
        raise RefusedError(f"{file} is read-only or not a file, so it was left alone. Choose another file.")


class WorkingCopy:
    """A project with source control off. `engine.source_control` has the other kind."""

    def claim(self, changed: Sequence[Path], deleted: Sequence[Path] = ()) -> None:
        """Make sure, before the first change, that every one of them can be made."""
        if locked := [str(file) for file in (*changed, *deleted) if is_read_only(file)]:
            raise RefusedError(
                f"Nothing was changed, because of read-only files: {some(locked)}. "
                "Check them out, make them writable, or run this in an editor with source control on."
            )

    def write(self, file: Path, data: bytes) -> None:
        new = not file.exists()
        self.claim([file])
        storage.write_bytes(file, data)
        if new:
            self.add([file])

    def add(self, files: Sequence[Path]) -> None:
        """Take note of files that were just created."""

    def delete(self, files: Sequence[Path]) -> None:
        """Finish deleting files, whatever the engine has already done about them."""
        for file in files:
            file.unlink(missing_ok=True)


class Detached(WorkingCopy):
    """Outside an editor, for a command that may start one: that editor may be able to check a file out."""

    def claim(self, changed: Sequence[Path], deleted: Sequence[Path] = ()) -> None:
        if any(map(is_read_only, (*changed, *deleted))):
            raise EditorNeededError
