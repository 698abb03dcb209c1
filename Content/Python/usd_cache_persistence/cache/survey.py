"""Gathers what a prune must know, and turns it into the plain facts that `plan` decides on."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.freshness import Freshness, State, freshness
from usd_cache_persistence.cache.inventory import SMALLEST, Inventory
from usd_cache_persistence.cache.kinds import HANDMADE, UNSEEN, Kind, Role, StageFacts
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.plan import Facts, Limits, Plan, Rule, Users, Verdict
from usd_cache_persistence.cache.selection import Selection, select
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import package_of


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
            by_name = record.stage in self.selection.stages and record.options == workspace.default_options
            due = by_map or by_name or record in self.pinned_records
            if now.state is State.STALE and not record.maps and not due and record.stage in sound:
                standings.append(Standing(record, now, wanted=False, due=False, replaced=True))
            else:
                older = self.selection.replaced.get(record.stage) in sound and now.state is State.FRESH
                standings.append(Standing(record, now, wanted, due, replaced=older and not wanted and not record.lost))
        return standings

    def last_used(self, record: Record) -> date | None:
        day = max(record.used, str(self.workspace.usage.table.get(record.stage, "")))
        return date.fromisoformat(day) if day else None

    def _stage_facts(self, standing: Standing) -> StageFacts:
        record, doubt = standing.record, ""
        if standing.replaced:
            role = Role.REPLACED
        elif standing.freshness.state is State.GONE:
            role = Role.GONE
        else:
            role, doubt = Role.LIVE, standing.doubt
        used = self.last_used(record)
        return StageFacts(record.stage, record.entries, record.earlier, role, standing.wanted, doubt, used)

    @cached_property
    def in_use(self) -> dict[str, str]:
        """As far as the source can tell. Applying a plan asks a source that can."""
        return (self.source.in_use() if self.paths else None) or {}

    def _always_kept(self) -> dict[str, str]:
        kept: dict[str, str] = {}
        if self.source.directory:
            unsaved = {name.lower() for name in self.source.unsaved() or ()}
            if unsaved:
                kept.update({h: "not saved" for h, path in self.paths.items() if package_of(path).lower() in unsaved})
            kept.update(dict.fromkeys(self.fileless - self.dangling, "not saved"))
            for hash in self.dangling:
                if hash in self.recorded and self.paths[hash] not in self.noted(hash, "path"):
                    kept[hash] = "mapped by hand"
            inside = self.source.directory.rstrip("/").lower() + "/"
            outside = (hash for hash, path in self.paths.items() if not path.lower().startswith(inside))
            kept.update(dict.fromkeys(outside, "outside the cache's directory"))
        kept.update({hash: f"used by {user}" for hash, user in self.in_use.items()})
        kept.update(dict.fromkeys(self.pinned, "pinned"))
        return kept

    def facts(self) -> Facts:
        workspace = self.workspace
        sizes = {**dict.fromkeys(self.paths, SMALLEST), **self.sizes} if workspace.source.budgeted else self.sizes
        damaged = "a ledger record is damaged" if workspace.ledger.damaged else ""
        return Facts(
            entries=self.paths,
            sizes=sizes,
            always_kept=self._always_kept(),
            dangling=self.dangling,
            stages=[self._stage_facts(standing) for standing in self.standings],
            doubt=damaged,
            users=self._package_users if workspace.source.directory else self._cache_users,
            origin=self.origin,
            modified=self._modified,
        )

    @cached_property
    def plan(self) -> Plan:
        """What the policy alone would prune. Unlike a real prune it is never refused."""
        policy = self.workspace.policy
        also = set(map(Kind, policy.prune_also))
        if also.intersection(UNSEEN) and self.not_warm():
            also.intersection_update(HANDMADE)
        return Plan(self.facts(), Limits(policy.max_size, policy.max_age, also), self.workspace.now)

    @cached_property
    def _by_package(self) -> dict[str, str]:
        return {package_of(path).lower(): hash for hash, path in self.paths.items()}

    def _package_users(self, hash: str) -> Users:
        consumers, outsider = [], None
        for package in self.source.referencers(self.paths[hash]):
            consumer = self._by_package.get(package.lower())
            if consumer is not None:
                consumers.append(consumer)
            elif package.lower() != self.workspace.path.lower():
                outsider = Verdict(Rule.REFERENCED, f"referenced by {package}")
        return Users(consumers, outsider)

    @cached_property
    def _consumers(self) -> dict[str, list[str]]:
        consumers: dict[str, list[str]] = {}
        for hash in self.paths:
            for need in self.details(hash).get("needs", ()):
                consumers.setdefault(need, []).append(hash)
        return consumers

    def _cache_users(self, hash: str) -> Users:
        """The engine says that an entry is in use, but not whether by a referencer or by a consumer."""
        consumers = self._consumers.get(hash, [])
        if not self.source.is_blocked(hash):
            return Users(consumers)
        if hash not in self.recorded and hash not in self.loaded:
            # Without a referencer, which would keep it loaded. Its consumers are as unknown as it is,
            # and if one of them stays, the engine will not let it go.
            return Users(consumers)
        # Unless something holds it, a refresh has unloaded an entry that a later warm left behind.
        held = hash in self.loaded and not any(hash in record.entries for record in self.producers.get(hash, ()))
        held = held and hash in self.recorded and not any(consumer in self.loaded for consumer in consumers)
        return Users(consumers, Verdict(Rule.ALWAYS, "in use") if held or not consumers else None)

    def origin(self, hash: str) -> Kind | None:
        """The kind, edited or adopted, of an entry whose file may hold someone's work."""
        if hash not in self.files or hash not in self.recorded or hash in self.fileless:
            return None
        digest = self.recorded[hash].get("digest")
        if digest is None and not self.noted(hash, "digest"):
            return Kind.ADOPTED
        now = self.workspace.packages.of(self.files[hash])
        return None if now == digest or now in self.noted(hash, "digest") else Kind.EDITED

    def _modified(self, hash: str) -> float | None:
        return os.stat(self.files[hash]).st_mtime if hash in self.files and hash in self.sizes else None

    def not_warm(self) -> list[str]:
        """What the policy names that is not warm now, each with the reason."""
        workspace = self.workspace
        problems = [f"{pattern} matches no stage" for pattern in self.selection.unmatched]
        defaults = workspace.default_options if self.selection.stages else {}
        problems += [f"{s} was never warmed" for s in self.selection.stages if not workspace.ledger.find(s, defaults)]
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
        return [name for name in self.maps_using if name.lower() not in warmed]
