"""Keeping the ledger during a warm."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.cache import revision
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import UNSEALED, Produced, Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import Generated, Generator, Made, Way
from usd_cache_persistence.errors import RefusedError

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies

# By hash, for each file that a warm wrote: the stage, the options and the details.
Births = dict[str, list[Any]]
# What is true of an entry's asset, whichever stage uses it.
OF_THE_ASSET = ("path", "digest", "bytes", "images", "needs")


def share(workspace: Workspace, assets: Produced) -> None:
    """Tell each record that has one of these entries what its asset now is."""
    for record in workspace.ledger.records if assets and not workspace.confined else ():
        changed = False
        for produced in (record.entries, record.earlier):
            for hash in assets.keys() & produced.keys():
                own = {name: value for name, value in produced[hash].items() if name not in OF_THE_ASSET}
                details = {**own, **{name: value for name, value in assets[hash].items() if name in OF_THE_ASSET}}
                changed, produced[hash] = changed or details != produced[hash], details
        if changed:
            record.outdated = revision.outdated(record, workspace.place)
            # A record that is left as it was makes its entry look edited or outdated, which loses nothing.
            with contextlib.suppress(RefusedError):
                workspace.claim_records([(record.stage, record.options)])
                workspace.write_record(record)


class Recorder:
    def __init__(self, inventory: Inventory) -> None:
        self._workspace, self._inventory = inventory.workspace, inventory
        self.present = inventory.paths.keys() - inventory.dangling
        self._fileless = set(inventory.fileless)
        self._recorded = inventory.recorded
        self.births: Births = {}

    def record(self, record: Record, found: Dependencies, generated: Generated, generator: Generator) -> set[str]:
        """Complete a new record, which has its files, and write it. Returns the entries that were created."""
        workspace, made = self._workspace, generated.made
        old = workspace.ledger.find(record.stage, record.options) or Record(record.stage, record.options)
        workspace.usage.set_aside(record.stage, old.used, workspace.now.date())
        created, own = made.keys() - self.present, {**old.earlier, **old.entries}
        known = {h: own[h] if "digest" in own.get(h, ()) else self._recorded.get(h, {}) for h in made}
        files = workspace.source.files({hash: each.path for hash, each in made.items() if not each.volatile})
        altered = [hash for hash in files if made[hash].altered]
        # A shard saves no shared file, so it leaves the stage to be warmed again after the merge.
        unfinished = workspace.confined and any(not self._inventory.is_inside(made[hash].path) for hash in altered)
        written = created | (set() if unfinished else self._save_altered(altered, files, known, generator))
        saved = [Path(file) for hash, file in files.items() if hash in created or hash in self._fileless]
        self._fileless.difference_update(files)
        workspace.changed.update(dict.fromkeys(saved))
        workspace.working_copy.add(saved)
        digests = workspace.packages.afresh(file for hash, file in files.items() if hash in written)
        for hash, each in made.items():
            size = os.path.getsize(files[hash]) if hash in files else None
            details = revision.describe(each, known[hash], digests.get(files.get(hash, ""), ""), size)
            # Of a material that was there before, the best guess is that it fits the stage's last warm.
            basis = old if hash in old.entries and hash not in created else record
            record.entries[hash] = details | self._sources(each, found, basis, {} if hash in created else known[hash])
            if hash in files and hash not in written and self._is_crossed(details, known[hash], files[hash]):
                record.entries[hash]["images"] = dict.fromkeys(record.entries[hash].get("images", ()), "crossed")
        self.present.update(made)
        self.births.update({h: [record.stage, record.options, record.entries[h]] for h in written if h in files})
        anew = {hash: record.entries[hash] for hash in written if hash in self._recorded}
        self._recorded.update(record.entries)
        self._continue(old, record, generated.unsure)
        record.seconds = record.seconds if created or not old.seconds else old.seconds
        record.seal = UNSEALED if unfinished else record.true_seal()
        workspace.claim_records([(record.stage, record.options)])
        workspace.write_record(record)
        share(workspace, anew)
        return created

    def _is_crossed(self, details: dict[str, Any], known: dict[str, Any], file: str) -> bool:
        """A material that is as we made it and yet has other textures: a merge gave their names to other files."""
        differs = revision.is_textured(known) and known["needs"] != details.get("needs")
        return differs and known.get("digest") == self._workspace.packages.of(file)

    def _continue(self, old: Record, record: Record, unsure: Collection[str]) -> None:
        place = self._workspace.place
        if any(details.get("place") == place for details in record.entries.values()):
            same = (old.files, old.engine) == (record.files, record.engine)
            record.places = sorted({place, *(old.places if same else ())})
        record.entries.update(revision.carried(old, record, unsure, self.present, place))
        record.earlier = revision.earlier_entries(old, record.entries, self._inventory.paths)
        record.lost = revision.lost_files(old, record)
        record.outdated = revision.outdated(record, place)
        record.maps, record.moved_from = sorted({*old.maps, *record.maps}), old.moved_from

    def _sources(self, made: Made, found: Dependencies, basis: Record, known: dict[str, Any]) -> dict[str, Any]:
        """The images that a material was made from, and the place that its hash holds for."""
        if "Material" not in made.class_name:
            return {}
        prims = [prim for prim in made.prims if prim in found.images]
        linked = bool(prims)
        if not prims and made.needs and made.way is not Way.PRIM and not known:
            prims = list(found.images)
        names = sorted({name for prim in prims for name in found.images[prim]})
        images = {name: digest for name in names if (digest := revision.image_digest(basis, name))}
        in_project = any(not os.path.isabs(name) for name in names) and not found.portable.issuperset(prims)
        place = self._workspace.place if in_project and (linked or not known) else known.get("place")
        return {name: value for name, value in {"images": known.get("images", images), "place": place}.items() if value}

    def _save_altered(
        self, hashes: Sequence[str], files: dict[str, str], known: Produced, generator: Generator
    ) -> set[str]:
        """A material can switch a saved texture to virtual streaming. Returns those that held no edits."""
        if not hashes:
            return set()
        workspace = self._workspace
        before = workspace.packages.afresh(files[hash] for hash in hashes)
        workspace.working_copy.claim([Path(name) for name in before])
        generator.save(hashes)
        workspace.changed.update(dict.fromkeys(map(Path, before)))
        return {hash for hash in hashes if known[hash].get("digest") == before[files[hash]]}
