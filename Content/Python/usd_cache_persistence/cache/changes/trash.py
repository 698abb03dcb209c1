"""The trash: a numbered bin for each step of a transaction, holding its journal and copies of the files it changed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.cache.changes.journal import FORMAT, Journal
from usd_cache_persistence.cache.ledger.entry import Entries, entries_from_json, entries_to_json
from usd_cache_persistence.cache.workspace import folder_name
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy

JOURNAL = "journal.json"
# The copy of the cache's own package.
CACHE_COPY = "cache.uasset"
# What the ledger said about the assets whose files were replaced.
_LEDGER_COPY = "ledger.json"
_LEDGER_COPY_FORMAT = storage.Format(1)
# Marks a bin of which an undo has already said what it could not put back.
_TRIED = "tried"
# A file's time can be this far ahead of a correct clock, because of time zones on a file share.
_CLOCK_TOLERANCE = timedelta(days=1)


@dataclass
class Bin:
    """One step's folder in the trash. It counts from the moment its journal is written."""

    folder: Path
    journal: Journal

    @classmethod
    def open(cls, folder: Path) -> Bin:
        try:
            return cls(folder, Journal.from_json(FORMAT.read(folder / JOURNAL)))
        except (KeyError, TypeError, ValueError, DamagedError):
            message = (
                f"{folder / JOURNAL} is damaged. The removed files are in the same folder, and you can copy them back "
                "by hand."
            )
            raise DamagedError(message) from None

    @property
    def number(self) -> int:
        return int(self.folder.name)

    def write(self) -> None:
        FORMAT.write(self.folder / JOURNAL, self.journal.to_json())

    def keep_copy(self, file: Path, name: str) -> str:
        """Copy a file into the bin, read the copy back to be sure of it, and return its digest."""
        digest = storage.copy(file, self.folder / name)
        if storage.digest_of(self.folder / name) != digest:
            raise DamagedError(f"The copy of {file} in {self.folder} differs from it, so nothing was changed.")
        return digest

    def verified(self, name: str, digest: str) -> Path:
        """Return a copy's file, after checking that it is still what was copied."""
        file = self.folder / name
        if not file.is_file() or storage.digest_of(file) != digest:
            raise DamagedError(f"The trash's copy {file} is missing or damaged, so nothing was put back.")
        return file

    def keep_ledger_entries(self, entries: Entries) -> None:
        _LEDGER_COPY_FORMAT.write(self.folder / _LEDGER_COPY, {"entries": entries_to_json(entries)})

    def ledger_entries(self) -> Entries:
        """Without these, restored files count as edited, which loses nothing."""
        try:
            return entries_from_json(_LEDGER_COPY_FORMAT.read_table(self.folder / _LEDGER_COPY, "entries"))
        except ValueError:
            return {}

    @property
    def was_tried(self) -> bool:
        return (self.folder / _TRIED).exists()

    def mark_as_tried(self) -> None:
        (self.folder / _TRIED).touch()

    def discard(self) -> None:
        _discard(self.folder)


def trash_root(project: Project) -> Path:
    return project.store / "trash"


def bin_folders(folder: Path) -> list[Path]:
    """Return the bins in one cache's trash, oldest first."""
    numbered = (each for each in folder.glob("*") if each.name.isdecimal())
    return sorted(numbered, key=lambda each: int(each.name))


class Trash:
    """One cache's bins. They are numbered across all caches, so that their order does not depend on a clock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def of(cls, project: Project, cache: str) -> Trash:
        return cls(trash_root(project) / folder_name(cache))

    def new_bin(self, now: datetime, witnesses: Iterable[Path] = ()) -> Bin:
        """Make an empty bin. If one of the `witnesses` was modified after `now`, the clock is taken to be behind."""
        root = self.folder.parent
        with Lock(root.parent / "locks" / "trash.lock", "the trash"):
            numbers = [int(folder.name) for trash in root.glob("*") for folder in bin_folders(trash)]
            folder = self.folder / f"{max(numbers, default=0) + 1:06}"
            folder.mkdir(parents=True)
        journal = Journal(now.isoformat(), [])
        journal.clock_behind = _earliest_time_after(now + _CLOCK_TOLERANCE, [folder, *witnesses])
        return Bin(folder, journal)

    def expired(self, now: datetime, max_age: timedelta) -> dict[Path, int]:
        """Return the size of each bin that is past its time."""
        folders = bin_folders(self.folder)
        old = {}
        for folder in folders:
            since = _waiting_since(folder, now, is_latest=folder == folders[-1])
            if since is not None and now - since > max_age:
                old[folder] = _size(folder)
        return old

    def expire(self, now: datetime, max_age: timedelta, spare: Iterable[Path] = ()) -> dict[Path, int]:
        """Delete the bins that are past their time for good, except those to `spare`. Returns their sizes."""
        self._correct_dates(now)
        old = self.expired(now, max_age)
        for folder in spare:
            old.pop(folder, None)
        for folder in old:
            _discard(folder)
        return old

    def _correct_dates(self, now: datetime) -> None:
        """Nobody knows when a bin was made under a clock that was behind, so its age counts from when that ends."""
        for folder in bin_folders(self.folder):
            with contextlib.suppress(DamagedError, FileNotFoundError):
                bin = Bin.open(folder)
                if _clock_has_caught_up(bin.journal, now):
                    bin.journal.created = now.isoformat()
                    bin.journal.clock_behind = ""
                    bin.write()

    def size(self) -> int:
        return _size(self.folder)


def expire_trash_of_other_caches(policy: Policy, caches: Iterable[str], spare: Collection[Path]) -> None:
    """Empty the old bins of caches that are gone, which no prune ever gets to."""
    known = set(map(folder_name, caches))
    for folder in trash_root(policy.project).glob("*"):
        if folder.name not in known:
            Trash(folder).expire(clock.now(), policy.trash_max_age, spare)


def _modified(file: Path) -> datetime:
    return datetime.fromtimestamp(file.stat().st_mtime, timezone.utc)


def _earliest_time_after(moment: datetime, files: Iterable[Path]) -> str:
    times = [_modified(file) for file in files if file.exists()]
    later = [time for time in times if time > moment]
    return min(later).isoformat() if later else ""


def _clock_has_caught_up(journal: Journal, now: datetime) -> bool:
    return bool(journal.clock_behind) and now >= datetime.fromisoformat(journal.clock_behind)


def _waiting_since(folder: Path, now: datetime, is_latest: bool) -> datetime | None:
    """Return the time from which a bin's age counts, or None if it must not expire."""
    if not (folder / JOURNAL).exists():
        # It may still hold the only copies, if somebody has deleted its journal.
        return _modified(folder)
    try:
        journal = Bin.open(folder).journal
    except DamagedError:
        return None
    if is_latest and not journal.finished:
        # It is the only way back from an interruption, however long ago that was.
        return None
    return now if _clock_has_caught_up(journal, now) else datetime.fromisoformat(journal.created)


def _size(folder: Path) -> int:
    return sum(os.stat(Path(root, name)).st_size for root, _, names in os.walk(folder) for name in names)


def _discard(folder: Path) -> None:
    # The journal goes first, so that an interruption cannot leave one that lists copies which are gone.
    (folder / JOURNAL).unlink(missing_ok=True)
    storage.remove_tree(folder)
