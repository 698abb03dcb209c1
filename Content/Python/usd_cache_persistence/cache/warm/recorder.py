"""Saving what the engine generated for an open stage, and writing the stage's record."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger import succession
from usd_cache_persistence.cache.ledger.entry import Entries, LedgerEntry
from usd_cache_persistence.cache.ledger.images import repainted_images
from usd_cache_persistence.cache.ledger.receipts import Receipt
from usd_cache_persistence.cache.ledger.record import UNSEALED, Record
from usd_cache_persistence.cache.source.writer import Generator, OpenStage
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.describe import describe, with_images
from usd_cache_persistence.formats.names import package_of

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies

# Stands for the digest of an image that a material was certainly not generated from.
_CROSSED = "crossed"


class Recorder:
    """Records one stage after another. `survey` is from before the first, and `log` keeps receipts against a crash."""

    def __init__(
        self, transaction: Transaction, survey: Survey, generator: Generator, log: Callable[[list[Receipt]], None]
    ) -> None:
        self._transaction = transaction
        self._survey = survey
        self._workspace = survey.workspace
        self._generator = generator
        self._log = log
        # The entries that the cache has, so that those which a load creates can be told from them.
        self.present = survey.entries.paths.keys() - survey.entries.dangling
        # What the ledger says about each entry, kept up to date as stages are recorded.
        self._known = dict(survey.history.recorded)
        self._known.update(_proven_by_receipts(survey))
        # One for each file that this warm has written.
        self.receipts: dict[str, Receipt] = {}

    def record(self, record: Record, found: Dependencies, stage: OpenStage) -> int:
        """Save the open stage's new assets, complete `record`, and write it. Returns how many entries were created."""
        workspace = self._workspace
        old = workspace.ledger.find(record.stage, record.options) or Record(record.stage, record.options)
        workspace.usage.set_aside(record.stage, old.used, workspace.now.date())
        created = stage.assets.keys() - self.present
        files = workspace.source.files({hash: each.path for hash, each in stage.assets.items() if not each.volatile})

        self._describe_entries(record, old, found, stage, created)
        written = self._save_new_assets(record, files, created)
        altered = [hash for hash in files if stage.assets[hash].altered]
        # A shard saves no file that others share, so it leaves the stage to be warmed again after the merge.
        is_finished = not workspace.is_shard or all(self._is_in_directory(stage, hash) for hash in altered)
        if altered and is_finished:
            written += self._save_altered_assets(record, {hash: files[hash] for hash in altered})
        for hash, file in files.items():
            record.entries[hash] = record.entries[hash]._replace(bytes=os.path.getsize(file))
            if hash not in written and self._is_crossed(record.entries[hash], self._known_entry(old, hash), file):
                images = dict.fromkeys(record.entries[hash].images, _CROSSED)
                record.entries[hash] = record.entries[hash]._replace(images=images)

        replaced = {hash: record.entries[hash] for hash in (*created, *written) if hash in self._known}
        self.present.update(stage.assets)
        self._known.update(record.entries)
        self._continue_from(old, record, stage.unsure)
        if not created and old.seconds:
            record.seconds = old.seconds
        record.seal = record.true_seal() if is_finished else UNSEALED
        workspace.ledger.claim_and_write(record)
        if not workspace.is_shard:
            workspace.ledger.update_assets(replaced, workspace.place)
        return len(created)

    def _is_in_directory(self, stage: OpenStage, hash: str) -> bool:
        return self._survey.entries.is_in_directory(stage.assets[hash].path)

    def _known_entry(self, old: Record, hash: str) -> LedgerEntry | None:
        """The stage's own record comes first, since after a merge another record may describe another file."""
        own = old.entries.get(hash) or old.earlier.get(hash)
        return own if own and own.digest else self._known.get(hash)

    def _describe_entries(
        self, record: Record, old: Record, found: Dependencies, stage: OpenStage, created: Collection[str]
    ) -> None:
        for hash, asset in stage.assets.items():
            known = None if hash in created else self._known_entry(old, hash)
            # Of a material that was there before, the best guess is that it fits the stage's last warm.
            basis = old if hash in old.entries and hash not in created else record
            entry = describe(asset, known)
            record.entries[hash] = with_images(entry, asset, known is not None, found, basis, self._workspace.place)

    def _save_new_assets(self, record: Record, files: dict[str, str], created: Collection[str]) -> list[str]:
        """Save the assets that have no file. Returns those that this load created, which now have a digest.

        Unsaved edits to an asset that has a file are the user's to save or not.
        """
        unsaved = [hash for hash in _needs_first(record.entries) if hash in files and not os.path.exists(files[hash])]
        # A crash in the middle of a batch leaves files without receipts. New ones are then `adopted`, but those that
        # replace an earlier file would be called `edited`. So these get a save each, although that is slower.
        replaces_files = any(hash in self._known for hash in unsaved)
        batches = [[hash] for hash in unsaved] if replaces_files else [unsaved]
        for batch in filter(None, batches):
            self._generator.save(batch)
            self._take_digests(record, {hash: files[hash] for hash in batch if hash in created})
        new_files = [Path(files[hash]) for hash in unsaved]
        self._workspace.changed.update(dict.fromkeys(new_files))
        self._workspace.working_copy.add(new_files)
        return [hash for hash in unsaved if hash in created]

    def _save_altered_assets(self, record: Record, files: dict[str, str]) -> list[str]:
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
            record.entries[hash] = record.entries[hash]._replace(digest=digests[file], bytes=os.path.getsize(file))
            receipts.append(Receipt(hash, record.stage, record.options, record.entries[hash]))
        self._log(receipts)
        self.receipts.update({receipt.hash: receipt for receipt in receipts})

    def _is_crossed(self, entry: LedgerEntry, known: LedgerEntry | None, file: str) -> bool:
        """Tell a material that is as we made it and yet has other textures: a merge gave their names to other files."""
        if known is None or not known.is_textured or list(known.needs) == list(entry.needs):
            return False
        return known.digest == self._workspace.package_digests.of(file)

    def _continue_from(self, old: Record, record: Record, unsure: Collection[str]) -> None:
        """Carry over from the stage's last record all that still holds."""
        place = self._workspace.place
        if any(entry.place == place for entry in record.entries.values()):
            is_same_revision = old.files == record.files and old.engine == record.engine
            record.places = sorted({place, *old.places}) if is_same_revision else [place]
        record.entries.update(succession.entries_to_carry(old, record, unsure, self.present, place))
        record.earlier = succession.earlier_entries(old, record.entries, self._survey.entries.paths)
        record.lost = succession.lost_files(old, record)
        record.outdated = repainted_images(record, place)
        record.maps = sorted({*old.maps, *record.maps})
        record.moved_from = old.moved_from


def _proven_by_receipts(survey: Survey) -> Entries:
    """Return the entries that a killed warm saved, and whose files are still as it left them."""
    proven = {}
    for hash, entry in survey.history.interrupted.items():
        file = survey.entries.file_of(hash)
        if file and survey.workspace.package_digests.of(file) == entry.digest:
            proven[hash] = entry
    return proven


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
