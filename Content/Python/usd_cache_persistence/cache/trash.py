"""The trash: for each prune, copies of the files it touches and a journal of its entries."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.errors import DamagedError

FORMAT = storage.Format(1)
JOURNAL, PACKAGE = "journal.json", "cache.uasset"
# What the ledger said of entries that were rebuilt, and the reason that their journal gives.
DETAILS, REBUILT = "ledger.json", "rebuilt"


@dataclass
class Trashed:
    hash: str
    path: str
    reason: str
    # The copy's name in the bin and its digest. Empty where there was no file.
    copy: str = ""
    digest: str = ""
    consumers: list[str] = field(default_factory=list)

    @property
    def was_tracked(self) -> bool:
        """A file that had no entry stands under its path, in place of a hash."""
        return self.hash != self.path


@dataclass
class Journal:
    created: str
    entries: list[Trashed]
    finished: bool = False
    # The cache's own package: its digest before and after, and for a budgeted cache its hashes before.
    before: str = ""
    after: str = ""
    hashes: list[str] = field(default_factory=list)


@dataclass
class Bin:
    """What one prune removed. It counts from the moment its journal is written."""

    folder: Path
    journal: Journal

    def write(self) -> None:
        FORMAT.write(self.folder / JOURNAL, asdict(self.journal))

    def write_details(self, details: dict[str, Any]) -> None:
        FORMAT.write(self.folder / DETAILS, {"entries": details})

    def details(self) -> dict[str, Any]:
        return FORMAT.read_table(self.folder / DETAILS, "entries")

    def discard(self) -> None:
        _discard(self.folder)

    def verified(self, name: str, digest: str) -> Path:
        file = self.folder / name
        if not file.is_file() or storage.digest_of(file) != digest:
            raise DamagedError(f"The trash's copy {file} is missing or damaged, so nothing was put back.")
        return file


class Trash:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _folders(self) -> list[Path]:
        numbered = (folder for folder in self.folder.glob("*") if folder.name.isdecimal())
        return sorted(numbered, key=lambda folder: int(folder.name))

    def new_bin(self, now: datetime) -> Bin:
        folders = self._folders()
        return Bin(self.folder / f"{int(folders[-1].name) + 1 if folders else 1:06}", Journal(now.isoformat(), []))

    def bins(self) -> Iterator[Bin]:
        """The latest first."""
        return (_open(folder) for folder in reversed(self._folders()) if (folder / JOURNAL).exists())

    def latest(self) -> Bin | None:
        return next(self.bins(), None)

    def expired(self, now: datetime, max_age: timedelta) -> dict[Path, int]:
        """The size of each bin that is past its time. One without a journal may still hold the only copies."""
        folders, old = self._folders(), {}
        for folder in folders:
            try:
                journal = _open(folder).journal if (folder / JOURNAL).exists() else None
            except DamagedError:
                continue
            made = datetime.fromisoformat(journal.created).timestamp() if journal else folder.stat().st_mtime
            # The last prune's bin is the only way back from an interruption, however long ago.
            settled = journal is None or journal.finished or folder != folders[-1]
            if settled and now.timestamp() - made > max_age.total_seconds():
                old[folder] = _size(folder)
        return old

    def expire(self, now: datetime, max_age: timedelta, spare: Bin | None = None) -> dict[Path, int]:
        old = {
            folder: size for folder, size in self.expired(now, max_age).items() if not spare or folder != spare.folder
        }
        for folder in old:
            _discard(folder)
        return old

    def size(self) -> int:
        return _size(self.folder)


def _size(folder: Path) -> int:
    return sum(os.stat(Path(root, name)).st_size for root, _, names in os.walk(folder) for name in names)


def _discard(folder: Path) -> None:
    (folder / JOURNAL).unlink(missing_ok=True)
    storage.remove_tree(folder)


def _open(folder: Path) -> Bin:
    try:
        document = FORMAT.read(folder / JOURNAL)
        del document["format"]
        journal = Journal(**{**document, "entries": [Trashed(**entry) for entry in document["entries"]]})
        datetime.fromisoformat(journal.created)
    except (KeyError, TypeError, ValueError, DamagedError):
        raise DamagedError(f"{folder / JOURNAL} is damaged. The removed files are beside it, to copy back.") from None
    return Bin(folder, journal)
