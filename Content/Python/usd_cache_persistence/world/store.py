"""The project's snapshots: finding, saving and forgetting them."""

from __future__ import annotations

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
from usd_cache_persistence.world.trash import SnapshotTrash

MAX_NAME = 120
# Unicode's categories for control characters and lone surrogates.
_UNPRINTABLE = ("Cc", "Cs")


class NameTakenError(RefusedError):
    """A snapshot of that name exists, and overwriting was not asked for."""


@dataclass(frozen=True)
class Snapshot:
    """A snapshot's header and its file. The payload stays on disk until it is loaded."""

    header: Header
    file: Path

    @property
    def name(self) -> str:
        return self.header.name


def clean_name(name: str) -> str:
    """Return a snapshot's name as it is stored. Any printable text will do, since a name never becomes a path."""
    cleaned = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(cleaned) <= MAX_NAME or any(unicodedata.category(letter) in _UNPRINTABLE for letter in cleaned):
        raise UsageError(f"{name[:40]!r} cannot name a snapshot. Use 1 to {MAX_NAME} printable characters.")
    return cleaned


class Store:
    """Keeps snapshots in the local `folder`, and what was forgotten or overwritten in the trash, `forgotten`.

    If the policy has a SnapshotDirectory, named snapshots go to that `shared` folder, under source control.
    """

    def __init__(self, project: Project, working_copy: WorkingCopy | None = None) -> None:
        self._project = project
        self._working_copy = working_copy or WorkingCopy()
        self.folder = project.store / "snapshots"
        self.forgotten = project.store / "trash" / "snapshots"
        self._trash = SnapshotTrash(self.forgotten, witness=project.file)

    @property
    def shared(self) -> Path:
        """Where named snapshots go. It is the local folder unless the policy names another."""
        directory = "" if self._project.sandboxed else snapshot_directory(self._project)
        return self._project.root / directory if directory else self.folder

    @property
    def folders(self) -> list[Path]:
        """The shared folder if there is one, and then the local one."""
        shared = self.shared
        return [self.folder] if shared == self.folder else [shared, self.folder]

    def lock(self) -> Lock:
        return self._project.lock("snapshots", "the snapshots")

    def file_of(self, name: str, automatic: bool = False) -> Path:
        """Return the file that a snapshot of this name has, or else the one that it would get."""
        file_name = storage.file_name(name, name) + SUFFIX
        folders = self.folders
        for folder in folders:
            if (folder / file_name).exists():
                return folder / file_name
        return (self.folder if automatic else folders[0]) / file_name

    def scan(self) -> tuple[list[Snapshot], dict[Path, str]]:
        """Return the snapshots, oldest first, and the reason for each file that cannot be read. It reads no payload."""
        snapshots = []
        unreadable = {}
        for folder in self.folders:
            for file in folder.glob(f"*{SUFFIX}"):
                try:
                    snapshots.append(Snapshot(snapshot_file.read_header(file), file))
                except FileNotFoundError:
                    # Another process has just forgotten it.
                    continue
                except (DamagedError, NewerFormatError, OSError) as error:
                    unreadable[file] = str(error)
        snapshots.sort(key=lambda snapshot: (snapshot.header.created, snapshot.name))
        return snapshots, unreadable

    def locate(self, name: str) -> Path:
        """Return a snapshot's file, by its name in any letter case or by its file's name. It may be damaged."""
        name = clean_name(name)
        usual_file = self.file_of(name)
        if usual_file.exists():
            return usual_file
        snapshots, unreadable = self.scan()
        all_files = [*unreadable, *(snapshot.file for snapshot in snapshots)]
        matches = _files_named(snapshots, name) + [file for file in all_files if name in (file.name, str(file))]
        if len(matches) == 1:
            return matches[0]
        guess = nearest(name, (snapshot.name for snapshot in snapshots), 0.6)
        hint = f'Did you mean "{guess}"?' if guess else "Run `ucp world list` to see the snapshots."
        raise UcpError(f'There is no snapshot "{name}". {hint}')

    def load(self, name: str) -> tuple[Snapshot, bytes]:
        """Return a snapshot and its payload, which has passed its checksum."""
        file = self.locate(name)
        header, payload = snapshot_file.read(file)
        return Snapshot(header, file), payload

    def require_free(self, name: str) -> None:
        if self.file_of(name).exists():
            raise NameTakenError(
                f'A snapshot "{name}" already exists. Choose another name, or replace it with --overwrite.'
            )

    def save(self, header: Header, payload: bytes, overwrite: bool = False, numbered: bool = False) -> Snapshot:
        """Store a snapshot. With `numbered`, a name that is taken gets a number instead of an error."""
        with self.lock():
            name = self._numbered(header.name) if numbered else header.name
            file = self.file_of(name, header.automatic)
            is_new = not file.exists()
            if not overwrite:
                self.require_free(name)
            elif not is_new:
                if self._is_shared(file):
                    self._working_copy.claim([file])
                self._trash.copy_in(file)
            sequence = self._next_sequence() if header.automatic else 0
            written = snapshot_file.write(file, replace(header, name=name, sequence=sequence), payload)
            if is_new and self._is_shared(file):
                self._working_copy.add([file])
            return Snapshot(written, file)

    def _numbered(self, name: str) -> str:
        """Return the name itself if it is free, or else the first free one of name-2, name-3 and so on."""
        candidate = name
        number = 1
        while self.file_of(candidate).exists():
            number += 1
            candidate = f"{name}-{number}"
        return candidate

    def _next_sequence(self) -> int:
        snapshots, _ = self.scan()
        return max((snapshot.header.sequence for snapshot in snapshots), default=0) + 1

    def _is_shared(self, file: Path) -> bool:
        return file.parent != self.folder

    def forget(self, files: Iterable[Path]) -> None:
        """Move snapshots to the trash. The caller holds the lock."""
        for file in files:
            if self._is_shared(file):
                self._working_copy.claim([], deleted=[file])
                self._trash.copy_in(file)
                self._working_copy.delete([file])
            else:
                self._trash.move_in(file)

    def old_trash(self, max_age: timedelta) -> list[Path]:
        """Return the files that have been in the trash for longer than `max_age`."""
        return self._trash.expired(max_age)

    def empty_trash(self, max_age: timedelta) -> int:
        """Delete the old trash for good, and return how many files that was."""
        return self._trash.empty(max_age)


def _files_named(snapshots: list[Snapshot], name: str) -> list[Path]:
    """Return the files of the snapshots with exactly this name, or else with it in another letter case."""
    exact = [snapshot.file for snapshot in snapshots if snapshot.name == name]
    return exact or [snapshot.file for snapshot in snapshots if snapshot.name.lower() == name.lower()]
