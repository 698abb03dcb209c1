"""The trash: for each prune, copies of the files it touches and a journal of its entries."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.errors import DamagedError

FORMAT = storage.Format(1)
JOURNAL, PACKAGE = "journal.json", "cache.uasset"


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

    def discard(self) -> None:
        (self.folder / JOURNAL).unlink(missing_ok=True)
        storage.remove_tree(self.folder)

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

    def latest(self) -> Bin | None:
        folders = [folder for folder in self._folders() if (folder / JOURNAL).exists()]
        return _open(folders[-1]) if folders else None

    def expire(self, now: datetime, max_age: timedelta, spare: Bin | None = None) -> None:
        """Empty old bins, and those of a prune that stopped before it deleted anything."""
        for folder in self._folders():
            if not (folder / JOURNAL).exists():
                storage.remove_tree(folder)
            elif spare is None or folder != spare.folder:
                try:
                    old = _open(folder)
                except DamagedError:
                    continue
                # The last prune's bin is the only way back from an interruption, however long ago.
                settled = old.journal.finished or folder != self._folders()[-1]
                if settled and now - datetime.fromisoformat(old.journal.created) > max_age:
                    old.discard()

    def size(self) -> int:
        return sum(os.stat(Path(root, name)).st_size for root, _, names in os.walk(self.folder) for name in names)


def _open(folder: Path) -> Bin:
    try:
        document = FORMAT.read(folder / JOURNAL)
        del document["format"]
        journal = Journal(**{**document, "entries": [Trashed(**entry) for entry in document["entries"]]})
        datetime.fromisoformat(journal.created)
    except (KeyError, TypeError, ValueError, DamagedError):
        raise DamagedError(f"{folder / JOURNAL} is damaged. The removed files are beside it, to copy back.") from None
    return Bin(folder, journal)
