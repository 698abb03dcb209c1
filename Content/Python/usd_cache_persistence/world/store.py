"""The project's snapshots."""

from __future__ import annotations

import os
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.base.wording import nearest
from usd_cache_persistence.errors import DamagedError, NewerFormatError, RefusedError, UcpError, UsageError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import snapshot_directory
from usd_cache_persistence.project.working_copy import WorkingCopy
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.snapshot_file import SUFFIX, Header

MAX_NAME = 120


class NameTakenError(RefusedError):
    """A snapshot of that name exists, and overwriting was not asked for."""


@dataclass(frozen=True)
class Snapshot:
    header: Header
    file: Path

    @property
    def name(self) -> str:
        return self.header.name


def clean_name(name: str) -> str:
    """Any printable text is a name. It never becomes a path."""
    cleaned = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(cleaned) <= MAX_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in cleaned):
        raise UsageError(f"{name[:40]!r} cannot name a snapshot. Use 1 to {MAX_NAME} printable characters.")
    return cleaned


class Store:
    """Named snapshots go to `shared`, if the policy has a SnapshotDirectory, through the working copy."""

    def __init__(self, project: Project, working_copy: WorkingCopy | None = None) -> None:
        self._project, self._working_copy = project, working_copy or WorkingCopy()
        self.folder = project.store / "snapshots"
        self.forgotten = project.store / "trash" / "snapshots"

    @property
    def shared(self) -> Path:
        directory = "" if self._project.sandboxed else snapshot_directory(self._project)
        return self._project.root / directory if directory else self.folder

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys((self.shared, self.folder)))

    def lock(self) -> Lock:
        return self._project.lock("snapshots", "the snapshots")

    def file_of(self, name: str, automatic: bool = False) -> Path:
        files = [folder / (storage.file_name(name, name) + SUFFIX) for folder in self.folders]
        return next(filter(Path.exists, files), files[-1 if automatic else 0])

    def scan(self) -> tuple[list[Snapshot], dict[Path, str]]:
        """The snapshots, oldest first, from their headers alone; and the files that cannot be read."""
        found, unreadable = [], {}
        for file in (file for folder in self.folders for file in folder.glob(f"*{SUFFIX}")):
            try:
                found.append(Snapshot(snapshot_file.read_header(file), file))
            except FileNotFoundError:
                continue
            except (DamagedError, NewerFormatError, OSError) as error:
                unreadable[file] = str(error)
        return sorted(found, key=lambda snapshot: (snapshot.header.created, snapshot.name)), unreadable

    def locate(self, name: str) -> Path:
        """By name, by name in another letter case, or by file name. The file may be damaged."""
        name = clean_name(name)
        if self.file_of(name).exists():
            return self.file_of(name)
        snapshots, unreadable = self.scan()
        alike = [s for s in snapshots if s.name.lower() == name.lower()]
        files = [s.file for s in alike if s.name == name] or [s.file for s in alike]
        files += [file for file in (*unreadable, *(s.file for s in snapshots)) if name in (file.name, str(file))]
        if len(files) == 1:
            return files[0]
        guess = nearest(name, (snapshot.name for snapshot in snapshots), 0.6)
        hint = f'Did you mean "{guess}"?' if guess else "`world list` shows those there are."
        raise UcpError(f'There is no snapshot "{name}". {hint}')

    def load(self, name: str) -> tuple[Snapshot, bytes]:
        file = self.locate(name)
        header, payload = snapshot_file.read(file)
        return Snapshot(header, file), payload

    def require_free(self, name: str) -> None:
        if self.file_of(name).exists():
            raise NameTakenError(f'A snapshot "{name}" exists. Choose another name, or ask to overwrite it.')

    def save(self, header: Header, payload: bytes, overwrite: bool = False, numbered: bool = False) -> Snapshot:
        """With `numbered`, a name that is taken gets a number instead of an error."""
        with self.lock():
            name, number = header.name, 1
            while numbered and self.file_of(name).exists():
                number += 1
                name = f"{header.name}-{number}"
            file = self.file_of(name, header.automatic)
            tracked, new = file.parent != self.folder, not file.exists()
            if not overwrite:
                self.require_free(name)
            elif not new:
                self._working_copy.claim([file] * tracked)
                storage.copy(file, kept := self._place_in_trash(file))
                os.utime(kept)
            earlier = (snapshot.header.sequence for snapshot in self.scan()[0]) if header.automatic else ()
            header = replace(header, name=name, sequence=max(earlier, default=0) + header.automatic)
            snapshot = Snapshot(snapshot_file.write(file, header, payload), file)
            if tracked and new:
                self._working_copy.add([file])
            return snapshot

    def _place_in_trash(self, file: Path) -> Path:
        self.forgotten.mkdir(parents=True, exist_ok=True)
        return self.forgotten / f"{file.stem}-{time.time_ns()}{SUFFIX}"

    def forget(self, files: Iterable[Path]) -> None:
        """Move to the trash. The caller holds the lock."""
        for file in files:
            if file.parent == self.folder:
                # Its time in the trash counts from now.
                os.utime(file)
                storage.rename(file, self._place_in_trash(file))
            else:
                self._working_copy.claim([], deleted=[file])
                storage.copy(file, kept := self._place_in_trash(file))
                os.utime(kept)
                self._working_copy.delete([file])

    def old_trash(self, max_age: timedelta) -> list[Path]:
        files = self.forgotten.glob(f"*{SUFFIX}")
        return sorted(file for file in files if time.time() - file.stat().st_mtime > max_age.total_seconds())

    def empty_trash(self, max_age: timedelta) -> int:
        old = self.old_trash(max_age)
        for file in old:
            file.unlink()
        return len(old)
