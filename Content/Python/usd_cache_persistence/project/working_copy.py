"""Changing a project's files: getting permission first, and keeping track of what was changed."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Callable

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import EditorNeededError, RefusedError

_START_BYTES = 65536


def is_read_only(file: Path) -> bool:
    """Whether a file exists and may not be written, as is usual under Perforce."""
    if not file.exists():
        return False
    # The mode is asked too, because `os.access` lets an administrator write anything.
    return not (file.stat().st_mode & stat.S_IWUSR and os.access(file, os.W_OK))


def require_replaceable(file: Path, kind: str, is_one: Callable[[bytes], object]) -> None:
    """Refuse to overwrite an output file unless it is of the `kind` that we write. `is_one` judges its first bytes."""
    if file.is_file() and file.stat().st_size:
        with open(file, "rb") as stream:
            if not is_one(stream.read(_START_BYTES)):
                raise RefusedError(f"{file} exists and is not {kind}, so it was left alone. Choose another file.")
    if file.exists() and (is_read_only(file) or not file.is_file()):
        raise RefusedError(f"{file} is read-only or not a file, so it was left alone. Choose another file.")


class ChangedFiles(list[Path]):
    """The files that a finished command changed: a plain list, which also knows what happened to each."""

    added: Sequence[Path] = ()
    edited: Sequence[Path] = ()
    deleted: Sequence[Path] = ()

    def to_json(self) -> dict[str, list[str]]:
        kinds = {"added": self.added, "edited": self.edited, "deleted": self.deleted}
        return {kind: sorted(map(str, files)) for kind, files in kinds.items()}


class FileChanges(Sequence[Path]):
    """The files that a command changes, in the order in which it first touched them.

    Call `note` before touching a file, and give this object to the result as its `changed_files`. A file that was
    created and then deleted again is left out.
    """

    def __init__(self) -> None:
        self._existed: dict[Path, bool] = {}

    def note(self, files: Iterable[Path], existed: bool | None = None) -> None:
        """Note files that are about to be written or deleted. Only the first note of a file counts.

        If the name of a file is known only afterwards, as with an asset that the engine made, say whether it `existed`.
        """
        for file in files:
            if file not in self._existed:
                self._existed[file] = file.exists() if existed is None else existed

    def snapshot(self) -> ChangedFiles:
        """Compare each file now with when it was first noted."""
        exists = {file: file.exists() for file in self._existed}
        changed = ChangedFiles(file for file, existed in self._existed.items() if existed or exists[file])
        changed.added = [file for file in changed if not self._existed[file]]
        changed.edited = [file for file in changed if self._existed[file] and exists[file]]
        changed.deleted = [file for file in changed if not exists[file]]
        return changed

    def __iter__(self) -> Iterator[Path]:
        return iter(self.snapshot())

    def __len__(self) -> int:
        return len(self.snapshot())

    def __getitem__(self, index: Any) -> Any:
        return self.snapshot()[index]


class WorkingCopy:
    """The files of a project whose source control is off. `engine.source_control` has the other kind."""

    def claim(self, changed: Sequence[Path], deleted: Sequence[Path] = ()) -> None:
        """Make sure, before the first change, that every one of them can be made."""
        if locked := [str(file) for file in (*changed, *deleted) if is_read_only(file)]:
            raise RefusedError(
                f"Nothing was changed, because of read-only files: {some(locked)}. "
                "Check them out, make them writable, or run this in an editor with source control on."
            )

    def write(self, file: Path, data: bytes) -> None:
        """Claim a file and write it, adding it if it is new."""
        is_new = not file.exists()
        self.claim([file])
        storage.write_bytes(file, data)
        if is_new:
            self.add([file])

    def add(self, files: Sequence[Path]) -> None:
        """Take note of files that were just created."""

    def delete(self, files: Sequence[Path]) -> None:
        """Finish deleting files, whatever the engine has already done about them."""
        for file in files:
            file.unlink(missing_ok=True)


class Detached(WorkingCopy):
    """For a command outside an editor that may start one, since that editor may be able to check a file out."""

    def claim(self, changed: Sequence[Path], deleted: Sequence[Path] = ()) -> None:
        if any(map(is_read_only, (*changed, *deleted))):
            raise EditorNeededError
