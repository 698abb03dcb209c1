"""Which entries can be cleared out of the way, together with the entries that refer to them?

A rebuild clears entries so that the engine generates them again. An undo clears what took the originals' place.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.cache.changes.change import Removal
from usd_cache_persistence.cache.survey.keepers import Keepers
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey

DAMAGED_LEDGER = "a ledger record is damaged"


class Obstacle(NamedTuple):
    """The asset that stops an entry from being cleared. It is the entry itself, or one of its consumers."""

    hash: str
    path: str
    # Completes the sentence "<asset> is ...".
    why: str
    # It may only hold edits, so it is taken if the user asks for that.
    yields_when_asked: bool = False
    # The entry is in use, by a package that is not an entry or by an entry that no warm has seen.
    is_a_user: bool = False


class Clearance:
    """`consumers` has each entry that can go, after those that refer to it. `kept` has what stops each of the others.

    Only entries that a digest proves unedited are taken, unless `even_if_edited`. `disposable` ones need no proof.
    """

    def __init__(
        self, survey: Survey, hashes: Iterable[str], even_if_edited: bool = False, disposable: Collection[str] = ()
    ) -> None:
        self._survey = survey
        self._even_if_edited = even_if_edited
        self._disposable = disposable
        self._keepers = Keepers(survey, ask_files_too=survey.workspace.source.is_live)
        self._gone_records = {standing.record for standing in survey.stages.standings if standing.is_gone}
        self._consumers_of: dict[str, list[str]] = {}
        self._obstacle_of: dict[str, Obstacle | None] = {}
        self.consumers: dict[str, list[str]] = {}
        self.kept: dict[str, Obstacle] = {}
        for hash in hashes:
            if hash in survey.entries.paths and hash not in self.consumers:
                self._decide(hash)

    def removals(self, reason: str) -> list[Removal]:
        """Return the entries that can go, in the form and the order that a transaction takes."""
        entries = self._survey.entries
        removals = []
        for hash, consumers in self.consumers.items():
            file = entries.file_of(hash)
            removals.append(Removal(hash, entries.paths[hash], reason, consumers, Path(file) if file else None))
        return removals

    def _decide(self, hash: str) -> None:
        together = self._after_its_consumers(hash, set())
        obstacles = [obstacle for each in reversed(together) if (obstacle := self._obstacle_of[each])]
        if obstacles:
            # The one to name is a user, or else one that asking would not overcome, or else the nearest.
            self.kept[hash] = min(obstacles, key=lambda obstacle: (not obstacle.is_a_user, obstacle.yields_when_asked))
        else:
            self.consumers.update({each: self._consumers_of[each] for each in together})

    def _after_its_consumers(self, hash: str, seen: set[str]) -> list[str]:
        """Return all that refers to an entry, at any depth, and then the entry."""
        if hash in seen or hash in self.consumers:
            return []
        seen.add(hash)
        if hash not in self._obstacle_of:
            self._obstacle_of[hash] = self._own_obstacle(hash)
        ordered = []
        for consumer in self._consumers_of[hash]:
            ordered += self._after_its_consumers(consumer, seen)
        return [*ordered, hash]

    def _own_obstacle(self, hash: str) -> Obstacle | None:
        path = self._survey.entries.paths[hash]
        users = self._keepers.users_of(hash)
        self._consumers_of[hash] = list(users.consumers)
        if hash in self._disposable and not users.outsider:
            return None
        why = self._keepers.always_kept.get(hash) or users.outsider
        if not why and self._survey.workspace.ledger.damaged:
            why = DAMAGED_LEDGER
        if why:
            return Obstacle(hash, path, why, is_a_user=bool(users.referrer))
        if not self._survey.workspace.source.budgeted:
            origin = self._survey.origins.of(hash)
            if origin is Kind.MISMATCHED or not self._is_known(hash):
                return Obstacle(hash, path, (origin or Kind.UNKNOWN).value, is_a_user=origin is None)
        doubt = "" if self._even_if_edited else self._doubt_about(hash)
        return Obstacle(hash, path, doubt, yields_when_asked=True) if doubt else None

    def _is_known(self, hash: str) -> bool:
        return hash in self._survey.history.recorded or hash in self._survey.history.interrupted

    def _doubt_about(self, hash: str) -> str:
        """Return why an entry may hold work that cannot be generated again, or nothing if it cannot."""
        survey = self._survey
        if survey.workspace.source.budgeted:
            return "in a budgeted cache, where edits cannot be seen"
        if origin := survey.origins.of(hash):
            return origin.value
        producers = survey.history.producers.get(hash)
        return Kind.ORPHANED.value if producers and self._gone_records.issuperset(producers) else ""
