"""Which entries are earlier revisions, and which entry is the current revision of each?"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.roles import Role, all_roles_of, generated_by, roles_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.stages.versions import family_of


class Succession(NamedTuple):
    """What has become of an earlier revision."""

    # The hash of the current revision. It is empty if there is none, or more than one.
    successor: str
    # Then, why nothing is guessed. It is a clause.
    problem: str = ""


class Revisions:
    """Matches entries by stage, options, variant selection and role. Only a directory cache has revisions."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._ledger = survey.workspace.ledger
        self._successions: dict[str, Succession | None] = {}
        self._generated: dict[Record, set[str]] = {}
        self._holders: dict[Record, dict[Role, list[str]]] = {}

    @cached_property
    def candidates(self) -> set[str]:
        """The entries that may be earlier revisions. It is quick to find, and `of` then tells for certain."""
        if not self._survey.workspace.source.directory:
            return set()
        found: set[str] = set()
        for record in self._ledger.records:
            found.update(record.earlier)
            if record in self._live:
                found.update([hash for hash, entry in record.entries.items() if entry.former_roles])
            else:
                found.update(record.entries)
        return found & self._survey.entries.paths.keys()

    def of(self, hash: str) -> Succession | None:
        """Return None for an entry that a stage still generates, and for one whose stage is no longer looked after."""
        if hash not in self._successions:
            self._successions[hash] = self._follow(hash) if hash in self.candidates else None
        return self._successions[hash]

    def latest(self, hash: str) -> str:
        """Return an entry's successor if it has one, and else the entry itself."""
        succession = self.of(hash)
        return succession.successor if succession and succession.successor else hash

    def predecessors(self, hash: str) -> list[str]:
        """Return the earlier revisions of an entry that are still in the cache."""
        return self._predecessors.get(hash, [])

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for hash in sorted(self.candidates):
            if self.latest(hash) != hash:
                found.setdefault(self.latest(hash), []).append(hash)
        return found

    def other_prims_of(self, successor: str, predecessor: str) -> list[str]:
        """Return the roles that a successor has and its predecessor never had. The engine shares identical assets."""
        own = {(heir.stage, role.name) for heir, role in self._roles_in_heirs(predecessor)}
        shared: set[tuple[str, str]] = set()
        for record in self._survey.history.producers.get(successor, ()):
            if record in self._live and successor in record.entries:
                shared.update((record.stage, role.name) for role in roles_of(successor, record.entries[successor]))
        return [f"{name} in {stage}" for stage, name in sorted(shared - own)]

    @cached_property
    def _live(self) -> set[Record]:
        return {standing.record for standing in self._survey.stages.standings if standing.is_live}

    def _follow(self, hash: str) -> Succession | None:
        if any(self._generates(record, hash) for record in self._survey.history.producers[hash]):
            return None
        places = list(self._roles_in_heirs(hash))
        if not places:
            return None
        successors: set[str] = set()
        is_contested = False
        for heir, role in places:
            holders = self._holders_in(heir)
            successors.update(holders.get(role, ()), holders.get(role.as_contested, ()))
            is_contested = is_contested or role.is_contested
        return self._judge(successors, is_contested, places)

    def _judge(self, successors: set[str], is_contested: bool, places: list[tuple[Record, Role]]) -> Succession | None:
        entries = self._survey.entries
        if not successors <= entries.usable:
            # The cache lacks what the stage needs. That is a finding of its own, and comes first.
            return None
        if len(successors) > 1:
            names = sorted(short_name(entries.paths[hash]) for hash in successors)
            return Succession("", f"several assets could replace it ({some(names)})")
        if is_contested:
            return Succession("", "its prim now has several assets, and it is not known which of them replaces it")
        if not successors:
            heir, role = places[0]
            return Succession("", f"its prim is gone: {heir.stage} no longer generates anything for {role.name}")
        return Succession(successors.pop())

    def _generates(self, record: Record, hash: str) -> bool:
        if record not in self._live or hash not in record.entries:
            return False
        if record not in self._generated:
            self._generated[record] = generated_by(record.entries)
        return hash in self._generated[record]

    def _roles_in_heirs(self, hash: str) -> Iterator[tuple[Record, Role]]:
        """Yield each role that an entry has had, with the record that says who has that role now."""
        for record in self._survey.history.producers[hash]:
            heir = self._heir_of(record)
            # What a broken publish generates is no guide to what its stage is meant to show.
            if heir and heir.entries and not heir.lost and not heir.errors:
                yield from ((heir, role) for role in all_roles_of(hash, record.entry(hash)))

    def _heir_of(self, record: Record) -> Record | None:
        if record in self._live:
            return record
        heir = self._ledger.find(self._latest_versions.get(record.stage, ""), record.options)
        return heir if heir in self._live else None

    @cached_property
    def _latest_versions(self) -> dict[str, str]:
        """Under +LatestStages. It goes by the ledger and not by the disk, since old publishes get deleted."""
        workspace = self._survey.workspace
        stages = workspace.finder.matching(workspace.policy.latest_stages, self._ledger.by_stage)
        live = {record.stage for record in self._live}
        named = self._survey.stages.named.stages
        # A version that was withdrawn, or excluded, is not the latest, however high its number is.
        latest = {stage for stage in stages if stage in live and stage in named}
        by_family = {family_of(stage): stage for stage in sorted(latest)}
        return {stage: by_family[family_of(stage)] for stage in stages if family_of(stage) in by_family}

    def _holders_in(self, record: Record) -> dict[Role, list[str]]:
        if record not in self._holders:
            holders: dict[Role, list[str]] = {}
            for hash, entry in record.entries.items():
                if entry.is_expected_at(self._survey.workspace.place):
                    for role in roles_of(hash, entry):
                        holders.setdefault(role, []).append(hash)
            self._holders[record] = holders
        return self._holders[record]
