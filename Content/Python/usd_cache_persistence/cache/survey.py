"""Where each of a cache's stages and entries stands today."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from usd_cache_persistence.base.wording import quoted, some
from usd_cache_persistence.cache.freshness import Freshness, State, freshness
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.kinds import Kind, Role, StageFacts
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.revision import not_plainly_replaced
from usd_cache_persistence.cache.selection import Selection, select
from usd_cache_persistence.cache.surroundings import Actor, Surroundings, actors_of
from usd_cache_persistence.cache.workspace import Workspace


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
        self.selection: Selection = select(workspace.finder, workspace.policy)
        self.around = Surroundings(self)
        self._inside = f"{self.source.directory.lower()}/"

    @cached_property
    def standings(self) -> list[Standing]:
        workspace = self.workspace
        states = {record: freshness(workspace, record) for record in workspace.ledger.records}
        sound = {r.stage for r, now in states.items() if now.state is State.FRESH and not r.lost and self.holds(r)}
        maps = {name.lower() for name in workspace.protected.maps}
        standings = []
        for record, now in states.items():
            by_map = any(name.lower() in maps for name in record.maps)
            wanted = by_map or record.stage in self.selection.stages or record.stage in self.pinned_stages
            by_name = record.stage in self.selection.stages and record is workspace.default_record(record.stage)
            due = by_map or by_name or record in self.pinned_records
            if now.state is State.STALE and not record.maps and not due and record.stage in sound:
                standings.append(Standing(record, now, wanted=False, due=False, replaced=True))
            else:
                older = self.selection.replaced.get(record.stage) in sound and now.state is State.FRESH
                standings.append(Standing(record, now, wanted, due, replaced=older and not wanted and not record.lost))
        return standings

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

    def mapped_by_hand(self, hash: str) -> bool:
        return hash in self.recorded and self.paths[hash] not in self.noted(hash, "path")

    def is_inside(self, path: str) -> bool:
        return path.lower().startswith(self._inside)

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

    def not_warm(self) -> list[str]:
        """What the policy names that is not warm now, each with the reason."""
        workspace = self.workspace
        problems = [f"{pattern} matches no stage" for pattern in self.selection.unmatched]
        problems += [f"{s} was never warmed" for s in self.selection.stages if not workspace.default_record(s)]
        for standing in self.standings:
            record = standing.record
            if standing.due and standing.freshness.state is not State.FRESH:
                problems.append(f"{record.stage} {standing.freshness.detail}")
            elif standing.due and not self.holds(record):
                pin = record in self.pinned_records
                problems.append(f"{record.stage} {'is pinned, and ' * pin}has lost entries from the cache")
        ours = self._recorded_maps | {name.lower() for name in self.maps_using}
        for name in workspace.protected.maps:
            relevant = name in workspace.policy.maps or name.lower() in ours
            digests = workspace.map_digests(name) if relevant else []
            skipped = workspace.project.sandboxed and not digests
            if relevant and not skipped and workspace.warmed_maps.table.get(name.lower()) != digests:
                problems.append(f"{name} has not been wholly warmed here since it was last saved")
        return problems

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
