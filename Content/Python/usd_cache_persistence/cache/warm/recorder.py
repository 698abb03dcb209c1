"""Writing a stage's record, from what the engine generated for it."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from usd_cache_persistence.cache.ledger import roles, succession
from usd_cache_persistence.cache.ledger.entry import Entries, LedgerEntry
from usd_cache_persistence.cache.ledger.images import repainted_images
from usd_cache_persistence.cache.ledger.places import with_day_of
from usd_cache_persistence.cache.ledger.record import UNSEALED, Record
from usd_cache_persistence.cache.source.writer import Generator, OpenStage
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.describe import describe, with_images
from usd_cache_persistence.cache.warm.saved_assets import with_generated_settings
from usd_cache_persistence.cache.warm.saver import AssetSaver
from usd_cache_persistence.cache.warm.wrong_textures import mark_wrong_textures

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies


class Recorder:
    """Records one stage after another. `survey` is from before the first."""

    def __init__(self, survey: Survey, generator: Generator, saver: AssetSaver) -> None:
        self._survey = survey
        self._workspace = survey.workspace
        self._generator = generator
        self.saver = saver
        # The entries that the cache has, so that those which a load creates can be told from them.
        self.present = survey.entries.paths.keys() - survey.entries.dangling
        # What the ledger says about each entry, kept up to date as stages are recorded.
        self._known = dict(survey.history.recorded)
        self._known.update(_proven_by_receipts(survey))

    def complete(self, record: Record, found: Dependencies, stage: OpenStage) -> int:
        """Save the open stage's new assets, fill in its `record`, and write that. Returns how many entries are new.

        The record comes with the stage's files, which USD has `found`. What the engine generated is in `stage`.
        """
        workspace = self._workspace
        old = workspace.ledger.find(record.stage, record.options) or Record(record.stage, record.options)
        workspace.usage.keep_future_day(record.stage, old.used, workspace.now.date())
        # The load created these, and found all the others in the cache.
        created = stage.assets.keys() - self.present
        known = {hash: entry for hash in stage.assets.keys() - created if (entry := self._known_entry(old, hash))}
        self._describe_entries(record, old, found, stage, known)

        files = workspace.source.files({hash: each.path for hash, each in stage.assets.items() if not each.volatile})
        saved, is_finished = self._save_assets(record, stage, files, created)
        reused = {hash: file for hash, file in files.items() if hash not in saved}
        self._look_at_reused_files(record, reused)
        mark_wrong_textures(record, reused, known, self._generator, workspace.package_digests)

        # Other stages' records describe the files that these have just taken the place of.
        generated_again = {hash: record.entries[hash] for hash in (*created, *saved) if hash in self._known}
        self.present.update(stage.assets)
        self._known.update(record.entries)
        self._continue_from(old, record, stage.unsure)
        if not created and old.seconds:
            record.seconds = old.seconds
        record.seal = record.expected_seal() if is_finished else UNSEALED
        workspace.ledger.claim_and_write(record)
        if not workspace.is_shard:
            workspace.ledger.update_assets(generated_again, workspace.place)
        return len(created)

    def _save_assets(
        self, record: Record, stage: OpenStage, files: dict[str, str], created: Collection[str]
    ) -> tuple[set[str], bool]:
        """Return the entries that have been saved and given a new digest, and whether all that had to be were saved."""
        saved = set(self.saver.save_new(record, files, created, self._known))
        altered = {hash: file for hash, file in files.items() if stage.assets[hash].altered}
        # A farm's shard saves no file that other shards use. The stage is warmed again when they are joined.
        if self._workspace.is_shard and not all(self._is_in_directory(stage, hash) for hash in altered):
            return saved, False
        if altered:
            saved.update(self.saver.save_altered(record, altered))
        return saved, True

    def _is_in_directory(self, stage: OpenStage, hash: str) -> bool:
        return self._survey.entries.is_in_directory(stage.assets[hash].path)

    def _known_entry(self, old: Record, hash: str) -> LedgerEntry | None:
        """Return what the ledger says about an entry's file, if anything.

        The stage's own record comes first, since after a merge in source control another may describe another file.
        """
        own = old.entries.get(hash) or old.earlier.get(hash)
        return own if own and own.digest else self._known.get(hash)

    def _describe_entries(
        self, record: Record, old: Record, found: Dependencies, stage: OpenStage, known: Entries
    ) -> None:
        """Give the record an entry for each of the stage's assets, with what is `known` of those that were reused."""
        for hash, asset in stage.assets.items():
            # Of a material that was there before, the best guess is that it fits the stage's last warm.
            basis = old if hash in old.entries and hash in known else record
            entry = describe(asset, known.get(hash))
            record.entries[hash] = with_images(
                entry, asset, is_known=hash in known, found=found, basis=basis, place=self._workspace.place
            )
        for hash, entry in roles.with_roles(record.entries, stage.assets).items():
            record.entries[hash] = roles.with_former_roles(entry, old.entries.get(hash) or old.earlier.get(hash))

    def _look_at_reused_files(self, record: Record, files: dict[str, str]) -> None:
        """Note the size of each file that this warm did not write, and any base settings that the ledger lacks."""
        for hash, file in files.items():
            entry = record.entries[hash]._replace(bytes=os.path.getsize(file))
            # An earlier release recorded no settings. A file that is as it was generated still has them.
            if entry.digest and not entry.settings and entry.digest == self._workspace.package_digests.of(file):
                entry = with_generated_settings(entry, file)
            record.entries[hash] = entry

    def _continue_from(self, old: Record, record: Record, unsure: Collection[str]) -> None:
        """Carry over from the stage's last record all that still holds. `Record` says what each field is.

        `unsure` are the entries of which the engine could not tell whether this load used them.
        """
        place = self._workspace.place
        if any(entry.place == place for entry in record.entries.values()):
            is_same_revision = old.files == record.files and old.engine == record.engine
            record.places = sorted({place, *old.places}) if is_same_revision else [place]
        record.entries.update(succession.entries_to_carry(old, record, unsure, self.present, place))
        record.place_days = with_day_of(record, place, record.used, before=old)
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
