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
from usd_cache_persistence.cache.warm.saved_assets import refers_to_a_temporary_package, with_generated_settings
from usd_cache_persistence.cache.warm.saver import AssetSaver

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies

# Stands for the digest of an image that a material was certainly not generated from.
_CROSSED = "crossed"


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

    def record(self, record: Record, found: Dependencies, stage: OpenStage) -> int:
        """Save the open stage's new assets, complete `record`, and write it. Returns how many entries were created."""
        workspace = self._workspace
        old = workspace.ledger.find(record.stage, record.options) or Record(record.stage, record.options)
        workspace.usage.set_aside(record.stage, old.used, workspace.now.date())
        created = stage.assets.keys() - self.present
        files = workspace.source.files({hash: each.path for hash, each in stage.assets.items() if not each.volatile})

        self._describe_entries(record, old, found, stage, created)
        written = self.saver.save_new(record, files, created, self._known)
        altered = [hash for hash in files if stage.assets[hash].altered]
        # A shard saves no file that others share, so it leaves the stage to be warmed again after the merge.
        is_finished = not workspace.is_shard or all(self._is_in_directory(stage, hash) for hash in altered)
        if altered and is_finished:
            written += self.saver.save_altered(record, {hash: files[hash] for hash in altered})
        reused = {hash: files[hash] for hash in files.keys() - written}
        self._look_at_reused_files(record, reused)
        for hash in self._with_wrong_textures(record, old, reused):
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
        for hash, entry in roles.with_roles(record.entries, stage.assets).items():
            record.entries[hash] = roles.with_former_roles(entry, old.entries.get(hash) or old.earlier.get(hash))

    def _look_at_reused_files(self, record: Record, files: dict[str, str]) -> None:
        for hash, file in files.items():
            entry = record.entries[hash]._replace(bytes=os.path.getsize(file))
            # An earlier release recorded no settings. A file that is as it was generated still has them.
            if entry.digest and not entry.settings and entry.digest == self._workspace.package_digests.of(file):
                entry = with_generated_settings(entry, file)
            record.entries[hash] = entry

    def _with_wrong_textures(self, record: Record, old: Record, reused: dict[str, str]) -> set[str]:
        """Return the reused materials whose textures are not from the images that the ledger would take them for."""
        wrong = set()
        adopted = []
        for hash, file in reused.items():
            entry = record.entries[hash]
            if not entry.images:
                continue
            known = self._known_entry(old, hash)
            if self._is_crossed(entry, known, file) or (record.uses_materialx and refers_to_a_temporary_package(file)):
                wrong.add(hash)
            elif known is None:
                adopted.append(hash)
        if adopted:
            # Their images may have been repainted at any time before this warm, and only the engine can tell.
            wrong.update(self._generator.behind_their_images(adopted))
        return wrong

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
