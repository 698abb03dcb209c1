"""Saving the files of an open stage's assets, and taking the digests that prove them unedited."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Callable

from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.receipts import Receipt
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.writer import Generator
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.saved_assets import refers_to_a_temporary_package, with_generated_settings
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import package_of, short_name


class TemporaryReferenceError(UcpError):
    """A new material was saved with a reference that will be broken after a restart."""

    def __init__(self, material: str, saved: Collection[str]) -> None:
        super().__init__(
            f"the engine generated the MaterialX material {material} with a reference to a temporary asset, which "
            "could not be corrected, so the stage's new assets were removed again. A warm with --rebuild generates "
            "its textures again too, which avoids that."
        )
        # The hashes of all that the load saved.
        self.saved = saved


class AssetSaver:
    """Saves for one stage after another. `log` keeps each file's receipt against a crash."""

    def __init__(
        self, transaction: Transaction, survey: Survey, generator: Generator, log: Callable[[list[Receipt]], None]
    ) -> None:
        self._transaction = transaction
        self._survey = survey
        self._workspace = survey.workspace
        self._generator = generator
        self._log = log
        # One for each file that this warm has written.
        self.receipts: dict[str, Receipt] = {}

    def save_new(
        self, record: Record, files: dict[str, str], created: Collection[str], known: Collection[str]
    ) -> list[str]:
        """Save the assets that have no file. Returns those that this load `created`, which now have a digest.

        Unsaved edits to an asset that has a file are the user's to save or not. `known` are the ledger's hashes.
        """
        unsaved = [hash for hash in _needs_first(record.entries) if hash in files and not os.path.exists(files[hash])]
        # A crash in the middle of a batch leaves files without receipts. New ones are then `adopted`, but those that
        # replace an earlier file would be called `edited`. So these get a save each, although that is slower.
        replaces_files = any(hash in known for hash in unsaved)
        batches = [[hash] for hash in unsaved] if replaces_files else [unsaved]
        for batch in filter(None, batches):
            self._generator.save(batch)
            self._take_digests(record, {hash: files[hash] for hash in batch if hash in created})
        new_files = [Path(files[hash]) for hash in unsaved]
        self._workspace.changes.note(new_files, existed=False)
        self._workspace.working_copy.add(new_files)
        _require_no_temporary_references(record, {hash: files[hash] for hash in unsaved})
        return [hash for hash in unsaved if hash in created]

    def save_altered(self, record: Record, files: dict[str, str]) -> list[str]:
        """A material can switch a saved texture to virtual streaming. Returns those that held no edits before."""
        before = self._workspace.package_digests.afresh(files.values())
        unedited = {hash: file for hash, file in files.items() if record.entries[hash].digest == before[file]}
        paths = self._workspace.source.tracked()
        rewrites = [ProjectFile(Path(file), package_of(paths[hash])) for hash, file in files.items()]
        with self._transaction.step(self._survey, Change(rewrites=rewrites, is_own_work=True)):
            self._generator.save(list(files))
            self._take_digests(record, unedited)
        return list(unedited)

    def _take_digests(self, record: Record, files: dict[str, str]) -> None:
        """Note the digests of files that this warm has just written, which is the proof that nobody has edited them."""
        digests = self._workspace.package_digests.afresh(files.values())
        receipts = []
        for hash, file in files.items():
            entry = record.entries[hash]._replace(digest=digests[file], bytes=os.path.getsize(file))
            record.entries[hash] = with_generated_settings(entry, file)
            receipts.append(Receipt(hash, record.stage, record.options, record.entries[hash]))
        self._log(receipts)
        self.receipts.update({receipt.hash: receipt for receipt in receipts})

    def take_back(self, hashes: Collection[str]) -> None:
        """Remove files that this warm has just saved. Their stage has to be closed by now."""
        survey = Survey.after_changes(self._workspace)
        removals = Clearance(survey, hashes, disposable=hashes).removals("unusable")
        with self._transaction.for_undoing().step(survey, Change(removals, is_own_work=True)) as step:
            step.remove_entries()
        for hash in step.removed:
            self.receipts.pop(hash, None)


def _require_no_temporary_references(record: Record, saved: dict[str, str]) -> None:
    if not record.uses_materialx:
        return
    for hash, file in saved.items():
        if record.entries[hash].is_material and refers_to_a_temporary_package(file):
            raise TemporaryReferenceError(short_name(record.entries[hash].path), list(saved))


def _needs_first(entries: Entries) -> Sequence[str]:
    """Order entries so that no file is saved before a file that it refers to."""
    ordered: dict[str, None] = {}
    seen: set[str] = set()

    def visit(hash: str) -> None:
        if hash in entries and hash not in seen:
            seen.add(hash)
            for need in entries[hash].needs:
                visit(need)
            ordered[hash] = None

    for hash in entries:
        visit(hash)
    return list(ordered)
