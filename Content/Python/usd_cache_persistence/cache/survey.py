"""Where each of a cache's stages and entries stands today."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from usd_cache_persistence.base.findings import Finding, error
from usd_cache_persistence.base.wording import quoted, some
from usd_cache_persistence.cache.freshness import FRESH, Freshness, State, freshness
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.kinds import Kind, Role, StageFacts
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.requests import variant_sets
from usd_cache_persistence.cache.revision import not_plainly_replaced
from usd_cache_persistence.cache.selection import Selection, select
from usd_cache_persistence.cache.surroundings import Actor, Surroundings, actors_of
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages.digests import MISSING
from usd_cache_persistence.stages.patterns import has_wildcard


@dataclass(frozen=True)
class Standing:
    """Where one ledger record stands today."""

    record: Record
    freshness: Freshness
    # Named by the policy or pinned.
    wanted: bool
    # Wanted, and under options that a warm of the policy would use.
    due: bool
    # A later version, or a later revision under other options, is warm.
    replaced: bool

    @property
    def is_gone(self) -> bool:
        return self.freshness.state is State.GONE

    @property
    def doubt(self) -> str:
        record = self.record
        if self.freshness.state is State.STALE:
            return f"{record.stage} {self.freshness.detail}"
        if record.lost:
            return f"{record.stage} now misses {some(record.lost)}"
        return f"{record.stage} uses {record.opaque[0]}, which cannot be checked" if record.opaque else ""


class Survey(Inventory):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.around = Surroundings(workspace, self.paths)

    @cached_property
    def selection(self) -> Selection:
        return select(self.workspace.finder, self.workspace.policy)

    @cached_property
    def standings(self) -> list[Standing]:
        workspace, ledger = self.workspace, self.workspace.ledger
        states = {record: FRESH if record.forgotten else freshness(workspace, record) for record in ledger.records}
        bases = [record for record in states if not record.selection and not record.forgotten]
        sound = {r.stage for r in bases if states[r].state is State.FRESH and not r.lost and self.holds(r)}
        maps = {name.lower() for name in workspace.protected.maps}
        standings: dict[Record, Standing] = {}
        for record in bases:
            by_map = any(name.lower() in maps for name in record.maps)
            wanted = by_map or record.stage in self.selection.stages or record.stage in self.pinned_stages
            by_name = record.stage in self.selection.stages and record is workspace.default_record(record.stage)
            due = by_map or by_name or record in self.pinned_records
            replaced = not wanted and self.selection.replaced.get(record.stage) in sound
            if states[record].state is State.STALE and not record.maps and not due and record.stage in sound:
                wanted, replaced = False, True
            standings.update({r: Standing(r, states[r], wanted, due, replaced) for r in ledger.family(record)})
        # What is left is forgotten, or a selection that its stage no longer has. One that lost files may have it again.
        whole = sound - {record.stage for record in states if record.lost}
        return [
            standings.get(record) or Standing(record, now, False, False, record.forgotten or record.stage in whole)
            for record, now in states.items()
        ]

    def last_used(self, record: Record) -> date | None:
        return self.workspace.usage.last(record.stage, record.used, self.workspace.now.date())

    def stage_facts(self, standing: Standing) -> StageFacts:
        record, doubt = standing.record, ""
        if standing.replaced:
            role = Role.REPLACED
        elif standing.freshness.state is State.GONE:
            role = Role.GONE
        else:
            role, doubt = Role.LIVE, standing.doubt
        used = self.last_used(record)
        return StageFacts(record.stage, record.entries, record.earlier, role, standing.wanted, doubt, used)

    def half_seen(self) -> list[StageFacts]:
        """A record that is not thorough may use any entry that was not plainly a prim's, and not list it."""
        old = next((s.record for s in self.standings if not (s.record.thorough or s.replaced or s.is_gone)), None)
        if old is None:
            return []
        unsure: set[str] = set()
        for standing in self.standings:
            record = standing.record
            unsure |= not_plainly_replaced(record.earlier, record.entries)
            unsure |= not_plainly_replaced(record.entries, None) if standing.replaced else set()
        unsure = unsure.intersection(self.paths).difference(
            *(standing.record.entries for standing in self.standings if not standing.replaced and unsure)
        )
        remedy = f"cache warm --force {f'--map {old.maps[0]}' if old.maps else quoted(old.stage)}"
        doubt = f"{old.stage} was warmed by release 0.1, which missed some of what a stage uses (`{remedy}`)"
        return [StageFacts(old.stage, unsure, doubt=doubt)] if unsure else []

    @cached_property
    def in_use(self) -> dict[str, str]:
        """As far as the source can tell. Applying a plan asks a source that can."""
        return (self.source.in_use() if self.paths else None) or {}

    @cached_property
    def duplicates(self) -> dict[str, str]:
        """For each untracked file whose hash an entry or an earlier file has, the path of that one."""
        found: dict[str, str] = {}
        first: dict[str, str] = {}
        for path, saved in sorted(self.around.untracked.items()):
            if hash := saved.original_hash:
                original = self.paths[hash] if hash in self.usable else first.setdefault(hash, path)
                found.update({path: original} if original != path else {})
        return found

    def mapped_by_hand(self, hash: str) -> bool:
        return hash in self.recorded and self.paths[hash] not in self.noted(hash, "path")

    @cached_property
    def mismatched(self) -> list[str]:
        return [hash for hash in self.files if self.origin(hash) is Kind.MISMATCHED]

    def origin(self, hash: str) -> Kind | None:
        """The kind of an entry whose file is not as a warm of ours left it, where that can be told."""
        if hash not in self.files or hash in self.fileless:
            return None
        origin = None
        if hash in self.recorded:
            digest = self.recorded[hash].get("digest")
            if digest is None and not self.noted(hash, "digest"):
                origin = Kind.ADOPTED
            elif (now := self.workspace.packages.of(self.files[hash])) == digest or now in self.noted(hash, "digest"):
                return None
            else:
                origin = Kind.EDITED
        ours = self.is_inside(self.paths[hash]) and not self.mapped_by_hand(hash)
        return Kind.MISMATCHED if ours and self.around.is_mismatched(hash) else origin

    def unwarmed_actors(self) -> list[str]:
        """Each stage actor of this cache whose root layer is here, and is not warm as that actor opens it."""
        workspace, problems = self.workspace, []
        sound = {s.record for s in self.standings if s.freshness.state is State.FRESH and self.holds(s.record)}

        def read_with(actor: Actor, name: str) -> bool:
            files = map(workspace.project.name_of, self.source.map_files(name))
            current = workspace.warmed_maps.table.get(name.lower()) == workspace.map_digests(name)
            return current and workspace.project.name_of(actor.file) in files

        for actor in self.around.actors:
            stage = self.around.stage_of(actor)
            records = sound.intersection(workspace.ledger.by_stage.get(stage, ()))
            by_name = not actor.has_options and workspace.default_record(stage) in records
            by_map = by_name or any(read_with(actor, name) for record in records for name in record.maps)
            if not by_map and actor not in self.around.absent_actors:
                problems.append(f"{actor.map} opens {stage}, which is not warm (`cache warm --map {actor.map}`)")
        return problems

    def not_warm(self) -> list[Finding]:
        """What the policy names that is not warm now. Each message is without its remedy."""
        workspace = self.workspace
        found = [error("no-match", pattern, f"{pattern} matches no stage") for pattern in self.selection.unmatched]
        for stage in self.selection.stages:
            record = workspace.default_record(stage)
            if (not record or record.forgotten) and workspace.sources.of(stage) == MISSING:
                found.append(error("gone", stage, f"{stage} is gone"))
            elif not record or record.forgotten:
                found.append(error("never-warmed", stage, f"{stage} was never warmed"))
        for record, now in ((standing.record, standing.freshness) for standing in self.standings if standing.due):
            if now.state is not State.FRESH:
                found.append(error(now.state.value, record.stage, f"{record.stage} {now.detail}"))
            elif not self.holds(record):
                pin = "is pinned, and " * (record in self.pinned_records)
                text = f"{record.stage} {pin}has lost entries from the cache"
                found.append(error("lost-entries", record.stage, text))
            elif not record.selection and not self._has_its_variants(record):
                found.append(error("stale", record.stage, f"{record.stage} has variants that are not warm"))
        ours = self._recorded_maps | {name.lower() for name in self.maps_using}
        for name in workspace.protected.maps:
            relevant = name in workspace.policy.maps or name.lower() in ours
            digests = workspace.map_digests(name) if relevant and not has_wildcard(name) else []
            if relevant and not digests and not workspace.project.sandboxed:
                found.append(error("no-match", name, f"{name} matches no map"))
            elif digests and workspace.warmed_maps.table.get(name.lower()) != digests:
                found.append(
                    error("map-not-warm", name, f"{name} has not been wholly warmed here since it was last saved")
                )
        return list(dict.fromkeys(found))

    def _has_its_variants(self, record: Record) -> bool:
        family = self.workspace.ledger.family(record)
        whole = len(family) == 1 + sum(len(each.selections) for each in family)
        return whole and variant_sets(self.workspace, record.variants) == record.variants

    @cached_property
    def _recorded_maps(self) -> set[str]:
        return {name.lower() for record in self.workspace.ledger.records for name in record.maps}

    @cached_property
    def maps_using(self) -> list[str]:
        return self.source.maps_using() if self.source.exists else []

    def maps_never_warmed(self) -> list[str]:
        warmed = self._recorded_maps | self.workspace.warmed_maps.table.keys()
        never = [name for name in self.maps_using if name.lower() not in warmed]
        # No warm helps a map whose actors have no stage, or none that is here.
        idle = {actor.map for actor in actors_of(self.workspace.content)} if never else set()
        idle -= (
            {actor.map for actor in self.around.actors if actor not in self.around.absent_actors} if never else set()
        )
        return [name for name in never if name not in idle]
