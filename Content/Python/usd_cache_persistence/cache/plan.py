"""What a prune does with each entry. Facts in, plan out: no engine, no files, no clock."""

from __future__ import annotations

import collections
import enum
import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Callable, NamedTuple

from usd_cache_persistence.cache.kinds import HANDMADE, Kind, Role, StageFacts, classify


class Rule(str, enum.Enum):
    """What removes or keeps an entry, where its kind does not."""

    EXPIRED = "expired"
    OVER_BUDGET = "over budget"
    NAMED = "the policy names its stage"
    NEEDED = "needed by a kept entry"
    REFERENCED = "referenced by another package"
    DOUBT = "doubt"
    ALWAYS = "always"


class Verdict(NamedTuple):
    """`cause` is the row of the table that fits, and `detail` what to tell a user."""

    cause: Kind | Rule
    detail: str

    @property
    def summary(self) -> str:
        """Without the one asset or package that it may name."""
        return self.detail if self.cause in (Rule.DOUBT, Rule.ALWAYS, Kind.CURRENT) else self.cause.value


class Users(NamedTuple):
    """The entries that depend on an entry, and anything else that holds it."""

    consumers: Sequence[str] = ()
    outsider: Verdict | None = None


@dataclass(frozen=True)
class Facts:
    """The three look-ups are costly, so they are asked only about entries that might go."""

    entries: Mapping[str, str]
    sizes: Mapping[str, int]
    stages: Sequence[StageFacts]
    always_kept: Mapping[str, str] = field(default_factory=dict)
    dangling: Collection[str] = ()
    # Files that stand among the entries under their paths, and do not count towards the size.
    untracked: Collection[str] = ()
    # Why no record can be trusted, if none can.
    doubt: str = ""
    users: Callable[[str], Users] = lambda hash: Users()
    origin: Callable[[str], Kind | None] = lambda hash: None
    modified: Callable[[str], float | None] = lambda hash: None


@dataclass(frozen=True)
class Limits:
    max_size: int | None = None
    max_age: timedelta | None = None
    also: Collection[Kind] = ()


BY_KIND = {
    Kind.CURRENT: (WITHIN_LIMITS := Verdict(Kind.CURRENT, "within the limits")),
    Kind.SUPERSEDED: (SUPERSEDED := Verdict(Kind.SUPERSEDED, "superseded")),
    Kind.DANGLING: (DANGLING := Verdict(Kind.DANGLING, "dangling")),
    Kind.UNKNOWN: Verdict(Kind.UNKNOWN, "unknown: no warm has seen it"),
    Kind.ORPHANED: Verdict(Kind.ORPHANED, "orphaned: its stages' files are gone"),
    Kind.UNTRACKED: Verdict(Kind.UNTRACKED, "untracked: no cache has it"),
    Kind.MISMATCHED: Verdict(Kind.MISMATCHED, "mismatched: its file was generated for another hash"),
    Kind.EDITED: Verdict(Kind.EDITED, "edited: its file changed after the warm that created it"),
    Kind.ADOPTED: Verdict(Kind.ADOPTED, "adopted: it was there before its first warm, and may hold edits"),
}
EXPIRED, NAMED = (Verdict(rule, rule.value) for rule in (Rule.EXPIRED, Rule.NAMED))


class Plan:
    """`removals` gives a reason by hash, consumers before their dependencies.

    With `only`, nothing else is removed: that is how a plan is checked again before it is applied.
    """

    def __init__(self, facts: Facts, limits: Limits, now: datetime, only: Collection[str] | None = None) -> None:
        self.facts = facts
        self.limits = limits
        self.removals: dict[str, Kind | Rule] = {}
        self.size_before = self.size_after = sum(facts.sizes.values())
        # For an entry that went because of MaxSize: the smallest limit that would have kept it.
        self.kept_from: dict[str, int] = {}
        self.consumers: dict[str, Sequence[str]] = {}
        self._only = only
        self._held: dict[str, Verdict] = {}
        self._waiting: dict[str, dict[str, Kind | Rule]] = {}
        self._cutoff = None if limits.max_age is None else now - limits.max_age
        self._by_use = self._least_recently_used_first()
        self.verdicts = self._verdicts()
        self._decide()

    def _expired(self, stage: StageFacts) -> bool:
        return bool(self._cutoff and stage.used and stage.used < self._cutoff.date())

    def _least_recently_used_first(self) -> list[StageFacts]:
        facts = self.facts
        stages = [stage for stage in facts.stages if stage.role is not Role.REPLACED]
        if self.limits.max_size is not None and self.size_before > self.limits.max_size:
            # Use is recorded by the day. Within one, the age of an entry that is the stage's own decides.
            place = dict(zip(facts.entries, itertools.count(0, -1)))
            users = collections.Counter(itertools.chain.from_iterable(stage.entries for stage in stages))

            def recency(stage: StageFacts) -> float:
                own = next((hash for hash in stage.entries if users[hash] == 1 and hash in place), None)
                return 0.0 if own is None else facts.modified(own) or place[own]

            stages.sort(key=recency)
        return sorted(stages, key=lambda stage: stage.used or date.max)

    def _classify(self) -> dict[str, Kind]:
        return classify(self.facts.entries, self.facts.stages, self.facts.dangling, self.facts.untracked)

    def _verdicts(self) -> dict[str, Verdict]:
        """The table from its last row to its first, so that the first row that fits decides."""
        facts = self.facts
        kinds = self._classify()
        verdicts = dict(zip(kinds, map(BY_KIND.__getitem__, kinds.values())))

        def assign(hashes: Iterable[str], verdict: Verdict) -> None:
            verdicts.update(dict.fromkeys(filter(verdicts.__contains__, hashes), verdict))

        if old := [stage for stage in self._by_use if stage.role is Role.LIVE and self._expired(stage)]:
            assign(
                (hash for stage in old for hash in (*stage.entries, *(stage.earlier if stage.doubt else ()))), EXPIRED
            )
            for stage in sorted(self._by_use, key=lambda stage: stage.role is Role.LIVE):
                if not self._expired(stage):
                    assign(stage.entries, WITHIN_LIMITS if stage.role is Role.LIVE else BY_KIND[Kind.ORPHANED])
        if facts.doubt:
            assign(facts.entries, Verdict(Rule.DOUBT, facts.doubt))
        for stage in facts.stages:
            if stage.doubt and (stage.named or not self._expired(stage)):
                assign((*stage.entries, *stage.earlier), Verdict(Rule.DOUBT, stage.doubt))
        assign((hash for stage in facts.stages if stage.named for hash in stage.entries), NAMED)
        if not facts.doubt:
            assign(facts.dangling, DANGLING)
        kept = facts.always_kept
        verdicts.update({hash: Verdict(Rule.ALWAYS, kept[hash]) for hash in kept.keys() & verdicts.keys()})
        return verdicts

    def kinds(self) -> dict[str, Kind]:
        """With the kinds that only an entry's file can tell."""
        return {hash: self.facts.origin(hash) or kind for hash, kind in self._classify().items()}

    @property
    def excess(self) -> int:
        return 0 if self.limits.max_size is None else max(0, self.size_after - self.limits.max_size)

    def _decide(self) -> None:
        verdicts, limits = self.verdicts, self.limits
        self._remove({h: v.cause for h, v in verdicts.items() if v is SUPERSEDED or v is EXPIRED or v is DANGLING})
        if Kind.UNTRACKED in limits.also:
            self._remove({h: v.cause for h, v in verdicts.items() if v.cause is Kind.UNTRACKED and self._is_old(h)})
        if asked := {Kind.UNKNOWN, Kind.ORPHANED}.intersection(limits.also):
            self._remove_oldest_first({h: v.cause for h, v in verdicts.items() if v.cause in asked})
        if self.excess:
            owner: dict[str, int] = {}
            live = [stage for stage in self._by_use if stage.role is Role.LIVE]
            for index, stage in enumerate(live):
                owner.update(dict.fromkeys(stage.entries, index))
            for index, stage in enumerate(live):
                if self.excess:
                    own = (h for h in stage.entries if owner[h] == index and verdicts.get(h) is WITHIN_LIMITS)
                    self._remove(dict.fromkeys(own, Rule.OVER_BUDGET), for_size=True)
        if Kind.MISMATCHED in limits.also and not self.facts.doubt:
            self._drop_mismatched()

    def _is_old(self, hash: str) -> bool:
        return self._cutoff is None or (self.facts.modified(hash) or math.inf) < self._cutoff.timestamp()

    def _drop_mismatched(self) -> None:
        """Only the mapping goes. It goes last, because its file stays and still needs what it needed."""
        for hash, verdict in self.verdicts.items():
            asked = verdict.cause is not Rule.ALWAYS and (self._only is None or hash in self._only)
            if asked and self.facts.origin(hash) is Kind.MISMATCHED:
                self.removals[hash] = Kind.MISMATCHED
                self.consumers[hash] = ()
                self.size_after -= self.facts.sizes.get(hash, 0)

    def _remove_oldest_first(self, asked: dict[str, Kind | Rule]) -> None:
        if self.limits.max_size is None and self._cutoff is None:
            self._remove(asked)
            return
        # A budgeted cache has no files. It lists its least recently used entry last.
        times = {hash: self.facts.modified(hash) for hash in reversed(asked)}
        if self._cutoff:
            self._remove({hash: asked[hash] for hash in times if self._is_old(hash)})
        for hash in sorted(times, key=lambda hash: times[hash] or 0.0):
            if self.excess and hash not in self.removals:
                self._remove({hash: asked[hash]}, for_size=True)

    def _guard(self, hash: str) -> Verdict | None:
        """What keeps an entry that the table would otherwise let go."""
        if self._only is not None and hash not in self._only:
            return Verdict(Rule.ALWAYS, "not in the plan")
        users = self.facts.users(hash)
        self.consumers[hash] = users.consumers
        if users.outsider:
            return users.outsider
        origin = self.facts.origin(hash)
        return BY_KIND[origin] if origin and not (origin in HANDMADE and origin in self.limits.also) else None

    def _remove(self, wanted: Mapping[str, Kind | Rule], for_size: bool = False) -> None:
        """Remove those of `wanted` that nothing kept depends on, and those that waited only for them."""
        batch: dict[str, Kind | Rule] = {}
        pending = list(wanted.items())[::-1]
        while pending:
            hash, reason = pending.pop()
            if hash not in self.consumers and hash not in self._held and (why := self._guard(hash)):
                self._held[hash] = why
            if hash not in self._held and hash not in batch and hash not in self.removals:
                batch[hash] = reason
                pending += self._waiting.get(hash, {}).items()
        needs: dict[str, list[str]] = {}
        kept = []
        for hash, reason in batch.items():
            for consumer in self.consumers[hash]:
                if consumer not in self.removals:
                    needs.setdefault(consumer, []).append(hash)
                    self._waiting.setdefault(consumer, {})[hash] = reason
                    if consumer not in batch:
                        kept.append(hash)
        while kept:
            hash = kept.pop()
            if batch.pop(hash, None):
                kept += needs.get(hash, ())
        if for_size:
            self.kept_from.update(dict.fromkeys(batch, self.size_after))
        for hash in _consumers_first(batch, self.consumers, needs):
            self.removals[hash] = batch[hash]
            self.size_after -= self.facts.sizes.get(hash, 0)

    def kept(self) -> dict[Verdict, list[str]]:
        kept: dict[Verdict, list[str]] = collections.defaultdict(list)
        questioned = self._held.keys() | self.consumers.keys()
        for hash, verdict in self.verdicts.items():
            if hash not in questioned:
                kept[verdict].append(hash)
            elif hash not in self.removals:
                kept[self.why(hash)].append(hash)
        return kept

    def why(self, hash: str, thorough: bool = False) -> Verdict:
        """What removes or keeps an entry. `thorough` also asks the costly questions where it was never in danger."""
        verdict = self.verdicts[hash]
        if hash in self.removals:
            return Verdict(self.removals[hash], self.removals[hash].value)
        if hash in self._held:
            return self._held[hash]
        if hash in self.consumers:
            consumer = next(c for c in self.consumers[hash] if self.removals.get(c) in (None, Kind.MISMATCHED))
            return Verdict(Rule.NEEDED, f"needed by {self.facts.entries[consumer]}")
        if thorough and verdict.cause is not Rule.ALWAYS:
            if outsider := self.facts.users(hash).outsider:
                return outsider
            if verdict.cause in (Kind.CURRENT, Kind.ORPHANED, Kind.UNKNOWN) and (origin := self.facts.origin(hash)):
                return BY_KIND[origin]
        return verdict


def _consumers_first(
    batch: Collection[str], consumers: Mapping[str, Sequence[str]], needs: Mapping[str, list[str]]
) -> list[str]:
    """Each dependency comes right after its last consumer, so that little is loaded at a time."""
    if not needs:
        return list(batch)
    remaining = {hash: sum(consumer in batch for consumer in consumers[hash]) for hash in batch}
    ready = [hash for hash, number in remaining.items() if not number][::-1]
    ordered = []
    while ready:
        ordered.append(ready.pop())
        for need in needs.get(ordered[-1], ()):
            if need in remaining:
                remaining[need] -= 1
                if not remaining[need]:
                    ready.append(need)
    # What is left refers to itself in a circle, as a skeleton and its mesh do.
    return ordered + [hash for hash, number in remaining.items() if number]
