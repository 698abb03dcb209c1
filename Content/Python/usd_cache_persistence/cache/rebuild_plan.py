"""Which entries can go to the trash, with their consumers, so that the next load makes them again."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from usd_cache_persistence.base.wording import quoted, some
from usd_cache_persistence.cache import revision
from usd_cache_persistence.cache.facts import Gatherer
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.formats.names import short_name


class Obstacle(NamedTuple):
    path: str
    why: str
    # Whether --rebuild overcomes it.
    yields: bool = False


class Rebuild:
    """`removals` has each entry's consumers, and lists those first. `kept` has what stops each other entry.

    Unless it is `asked` for, only what a digest proves unedited is taken. `ours` needs no such proof.
    """

    def __init__(self, survey: Survey, hashes: Iterable[str], asked: bool, ours: Collection[str] = ()) -> None:
        self._survey, self._asked, self._ours = survey, asked, ours
        self._facts = Gatherer(survey, twice=not survey.workspace.from_files).facts()
        self._gone = {s.record for s in survey.standings if s.is_gone}
        self._consumers: dict[str, list[str]] = {}
        self._own: dict[str, Obstacle | None] = {}
        self.removals: dict[str, list[str]] = {}
        self.kept: dict[str, Obstacle] = {}
        for hash in hashes:
            if hash in survey.paths and hash not in self.removals:
                ordered = self._with_consumers(hash, set())
                if found := [obstacle for each in ordered if (obstacle := self._own[each])]:
                    self.kept[hash] = min(reversed(found), key=lambda obstacle: obstacle.yields)
                else:
                    self.removals.update({each: self._consumers[each] for each in ordered})

    def _with_consumers(self, hash: str, seen: set[str]) -> list[str]:
        if hash in seen or hash in self.removals:
            return []
        seen.add(hash)
        if hash not in self._own:
            self._own[hash] = self._obstacle(hash)
        return [*(each for consumer in self._consumers[hash] for each in self._with_consumers(consumer, seen)), hash]

    def _obstacle(self, hash: str) -> Obstacle | None:
        survey, facts, path = self._survey, self._facts, self._survey.paths[hash]
        users = facts.users(hash)
        self._consumers[hash] = list(users.consumers)
        if hash in self._ours and not users.outsider:
            return None
        if why := facts.always_kept.get(hash) or (users.outsider and users.outsider.detail) or facts.doubt:
            return Obstacle(path, why)
        if survey.source.budgeted:
            return None if self._asked else Obstacle(path, "in a budgeted cache, where edits cannot be seen", True)
        origin = facts.origin(hash)
        if hash not in survey.recorded or origin is Kind.MISMATCHED:
            return Obstacle(path, (origin or Kind.UNKNOWN).value)
        if not origin and self._gone.issuperset(survey.producers[hash]):
            origin = Kind.ORPHANED
        return Obstacle(path, origin.value, True) if origin and not self._asked else None


def repainted(survey: Survey, record: Record) -> list[str]:
    """The materials whose images changed. A tiled texture's hash covers one tile, so that texture must go too."""
    hashes = []
    for hash, names in revision.repainted(record, survey.workspace.place).items():
        needs = [need for need in survey.needs(hash) if (survey.class_of(need) or "").startswith("Texture")]
        for name in filter(record.sequences.__contains__, names):
            stem = re.sub(r"\W", "_", posixpath.basename(name).partition("<")[0]).strip("_").lower()
            hashes += [need for need in needs if stem in short_name(survey.paths.get(need, "")).lower()] or needs
        hashes.append(hash)
    return hashes


def outdated(survey: Survey, record: Record) -> str:
    """Completes "<stage> ...", with the remedy that works."""
    told = f"is outdated: the cache has an earlier {some(record.outdated)}"
    obstacles = Rebuild(survey, repainted(survey, record), asked=False).kept.values()
    if not obstacles:
        return f"{told}. Run `cache warm {quoted(record.stage)}`."
    path, why, yields = min(obstacles, key=lambda obstacle: obstacle.yields)
    if yields:
        remedy = f"`cache warm {quoted(record.stage)} --rebuild --apply` makes it again, and keeps the old in the trash"
    else:
        first = "Unpin it" if why == "pinned" else "Close that stage" if "open stage" in why else "Change that"
        remedy = f"{first} and warm again, or give the image a new name"
    return f"{told}, and {short_name(path)} is {why}. {remedy}."
