"""The ledger's files: one for each record, so that two people who warm different stages never conflict."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.images import repainted_images
from usd_cache_persistence.cache.ledger.record import Record, with_selection
from usd_cache_persistence.cache.source.reader import Options
from usd_cache_persistence.errors import DamagedError, RefusedError
from usd_cache_persistence.project.working_copy import FileChanges, WorkingCopy

FORMAT = storage.Format(1)
# Given an option, `json.dumps` would build an encoder for every record.
_sorted_json = json.JSONEncoder(sort_keys=True).encode


def _file_name(stage: str, options: Options) -> str:
    stem = os.path.splitext(stage.rpartition("/")[2])[0]
    return f"{storage.file_name(stem, _sorted_json([stage, options]))}.json"


def has_records(folder: Path) -> bool:
    """Tell whether a folder holds a ledger, without reading it."""
    return any(folder.glob("*.json"))


def _read_record(file: str) -> Record:
    try:
        return Record.from_json(FORMAT.read(file))
    except ValueError:
        raise DamagedError(f"{file} is not a ledger record.") from None


class Ledger:
    """All records of one cache, read when it is opened.

    A ledger that a team shares is given the project's `working_copy`, through which it checks its files out, and the
    command's list of `changes`. With `starts_from`, records are read from that folder and written to `folder`.
    """

    def __init__(
        self,
        folder: Path,
        working_copy: WorkingCopy | None = None,
        changes: FileChanges | None = None,
        starts_from: Path | None = None,
    ) -> None:
        self.folder = folder
        self.is_shared = working_copy is not None
        self.by_stage: dict[str, list[Record]] = {}
        # What is wrong with each file that could not be read.
        self.damaged: dict[Path, str] = {}
        self._working_copy = working_copy or WorkingCopy()
        self._changes = FileChanges() if changes is None else changes
        self._read_all(starts_from or folder)

    def _read_all(self, folder: Path) -> None:
        if not folder.is_dir():
            return
        prefix = os.path.join(folder, "")
        for name in sorted(os.listdir(folder)):
            if not name.endswith(".json") or name.startswith("."):
                continue
            try:
                record = _read_record(prefix + name)
            except (DamagedError, OSError) as error:
                self.damaged[folder / name] = f"{error} Warm its stage again, or delete the file."
                continue
            right_name = _file_name(record.stage, record.options)
            if name.lower() == right_name.lower():
                self.by_stage.setdefault(record.stage, []).append(record)
            else:
                self.damaged[folder / name] = f"{folder / name} is a stray copy of the record {right_name}. Delete it."

    @property
    def records(self) -> list[Record]:
        return [record for records in self.by_stage.values() for record in records]

    def find(self, stage: str, options: Options) -> Record | None:
        """Return the record of a stage under exactly these options."""
        for record in self.by_stage.get(stage, ()):
            if record.options == options:
                return record
        return None

    def with_variants(self, record: Record) -> list[Record]:
        """Return a record, followed by the records of its variant selections, nested ones included."""
        if not record.selections:
            return [record]
        by_selection = {
            other.selection: other
            for other in self.by_stage[record.stage]
            if other.selection and with_selection(other.options, record.selection) == record.options
        }
        found = [record]
        # The list grows as it is walked, which is how nested selections are reached.
        for each in found:
            found += [by_selection.pop(selection) for selection in each.selections if selection in by_selection]
        return found

    def file_of(self, record: Record) -> Path:
        return self.folder / _file_name(record.stage, record.options)

    def claim(self, records: Iterable[Record]) -> None:
        """Check out the files of records that are about to change, or raise RefusedError."""
        if self.is_shared:
            self._working_copy.claim([self.file_of(record) for record in records])

    def write(self, record: Record) -> None:
        """Store a record that has been claimed, in place of any other for the same stage and options."""
        file = self.file_of(record)
        is_new = not file.exists()
        FORMAT.write(file, record.to_json())
        self.damaged.pop(file, None)
        others = [other for other in self.by_stage.get(record.stage, ()) if other.options != record.options]
        self.by_stage[record.stage] = [*others, record]
        self.note_written(file, is_new)

    def claim_and_write(self, record: Record) -> None:
        self.claim([record])
        self.write(record)

    def write_other_file(self, file: Path, content: bytes) -> None:
        """Claim and write a file of the ledger's folder that is not a record."""
        is_new = not file.exists()
        self._working_copy.claim([file])
        storage.write_bytes(file, content)
        self.note_written(file, is_new)

    def note_written(self, file: Path, is_new: bool) -> None:
        """Tell source control and the command's result about a file in a shared ledger's folder."""
        if self.is_shared:
            self._changes.note([file], existed=not is_new)
            if is_new:
                self._working_copy.add([file])

    def delete(self, record: Record) -> None:
        """Delete a record that has been claimed."""
        self._delete_files([self.file_of(record)])
        self.by_stage[record.stage].remove(record)
        if not self.by_stage[record.stage]:
            del self.by_stage[record.stage]

    def delete_if_allowed(self, files: list[Path]) -> None:
        """Delete files of the ledger's folder that are no longer needed, unless source control objects."""
        with contextlib.suppress(RefusedError):
            self._working_copy.claim([], deleted=files)
            self._delete_files(files)

    def _delete_files(self, files: list[Path]) -> None:
        self._working_copy.delete(files)
        if self.is_shared:
            self._changes.note(files, existed=True)

    def update_assets(self, assets: Entries, place: str) -> None:
        """Tell every record that has one of these entries what its asset now is, after the file was replaced."""
        if not assets:
            return
        for record in self.records:
            latest_changed = _update(record.entries, assets)
            earlier_changed = _update(record.earlier, assets)
            if latest_changed or earlier_changed:
                record.outdated = repainted_images(record, place)
                # A record that stays as it was makes its entry look edited or outdated, which loses nothing.
                with contextlib.suppress(RefusedError):
                    self.claim_and_write(record)


def _update(entries: Entries, assets: Entries) -> bool:
    """Bring `entries` in line with `assets`, and tell whether that changed anything."""
    changed = False
    for hash in assets.keys() & entries.keys():
        updated = entries[hash].with_asset_of(assets[hash])
        if updated.to_json() != entries[hash].to_json():
            entries[hash] = updated
            changed = True
    return changed
