"""What a prune does with each entry. Facts in, plan out: no engine, no files, no clock."""

from __future__ import annotations

import collections
import enum
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Callable, NamedTuple


class Role(enum.Enum):
    LIVE = "live"
    REPLACED = "replaced"
    GONE = "gone"


@dataclass(frozen=True)
class StageFacts:
    name: str
    entries: Collection[str]
    earlier: Collection[str] = ()
    role: Role = Role.LIVE
    named: bool = False
    # Why its record cannot be trusted, if it cannot.
    doubt: str = ""
    used: date | None = None


class Users(NamedTuple):
    """The entries that depend on an entry, and anything else that holds it."""

    consumers: Sequence[str] = ()
    outsider: str = ""


@dataclass(frozen=True)
class Facts:
    """The three look-ups are costly, so they are asked only about entries that might go."""

    entries: Mapping[str, str]
    sizes: Mapping[str, int]
    stages: Sequence[StageFacts]
    always_kept: Mapping[str, str] = field(default_factory=dict)
    dangling: Collection[str] = ()
    # Why no record can be trusted, if none can.
    doubt: str = ""
    users: Callable[[str], Users] = lambda hash: Users()
    origin: Callable[[str], str] = lambda hash: ""
    modified: Callable[[str], float | None] = lambda hash: None


@dataclass(frozen=True)
class Limits:
    max_size: int | None = None
    max_age: timedelta | None = None
    also: tuple[str, ...] = ()


class Verdict(NamedTuple):
    """`kind` is the row of the table that fits, and `detail` what to tell a user."""

    kind: str
    detail: str


UNKNOWN = Verdict("unknown", "unknown: no warm has seen it")
ORPHANED = Verdict("orphaned", "orphaned: its stages' files are gone")
SUPERSEDED = Verdict("superseded", "superseded")
EXPIRED = Verdict("expired", "expired")
DANGLING = Verdict("dangling", "dangling")
NAMED = Verdict("named", "the policy names its stage")
WITHIN_LIMITS = Verdict("spare", "within the limits")
ORIGINS = {
    "edited": "edited: its file changed after the warm that created it",
    "adopted": "adopted: it was there before its first warm, and may hold edits",
}


class Plan:
    """`removals` gives a reason by hash, consumers before their dependencies.

    With `only`, nothing else is removed: that is how a plan is checked again before it is applied.
    """

    def __init__(self, facts: Facts, limits: Limits, now: datetime, only: Collection[str] | None = None) -> None:
        self.facts = facts
        self.limits = limits
        self.removals: dict[str, str] = {}
        self.size_before = self.size_after = sum(facts.sizes.values())
        # For an entry that went because of MaxSize: the smallest limit that would have kept it.
        self.kept_from: dict[str, int] = {}
        self.consumers: dict[str, Sequence[str]] = {}
        self._only = only
        self._held: dict[str, str] = {}
        self._waiting: dict[str, dict[str, str]] = {}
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

    def _verdicts(self) -> dict[str, Verdict]:
        """The table from its last row to its first, so that the first row that fits decides."""
        facts = self.facts
        verdicts = dict.fromkeys(facts.entries, UNKNOWN)

        def assign(hashes: Iterable[str], verdict: Verdict) -> None:
            verdicts.update(dict.fromkeys(hashes, verdict))

        for stage in sorted(facts.stages, key=lambda stage: stage.role is not Role.GONE):
            assign(stage.earlier, ORPHANED if stage.role is Role.GONE else SUPERSEDED)
            if stage.role is Role.REPLACED:
                assign(stage.entries, SUPERSEDED)
        for stage in sorted(self._by_use, key=lambda stage: (not self._expired(stage), stage.role is Role.LIVE)):
            live = EXPIRED if self._expired(stage) else WITHIN_LIMITS
            assign(stage.entries, live if stage.role is Role.LIVE else ORPHANED)
        if facts.doubt:
            assign(facts.entries, Verdict("doubt", facts.doubt))
        for stage in facts.stages:
            if stage.doubt:
                assign((*stage.entries, *stage.earlier), Verdict("doubt", stage.doubt))
        for stage in facts.stages:
            if stage.named:
                assign(stage.entries, NAMED)
        if not facts.doubt:
            assign(facts.dangling, DANGLING)
        verdicts.update({hash: Verdict("always", why) for hash, why in facts.always_kept.items()})
        for hash in verdicts.keys() - facts.entries.keys() if len(verdicts) > len(facts.entries) else ():
            del verdicts[hash]
        return verdicts

    @property
    def excess(self) -> int:
        return 0 if self.limits.max_size is None else max(0, self.size_after - self.limits.max_size)

    def _decide(self) -> None:
        verdicts, limits = self.verdicts, self.limits
        self._remove({h: v.kind for h, v in verdicts.items() if v is SUPERSEDED or v is EXPIRED or v is DANGLING})
        if {"unknown", "orphaned"} & set(limits.also):
            asked = {h: v.kind for h, v in verdicts.items() if v.kind in limits.also}
            self._remove_oldest_first(asked)
        if self.excess:
            owner: dict[str, int] = {}
            live = [stage for stage in self._by_use if stage.role is Role.LIVE]
            for index, stage in enumerate(live):
                owner.update(dict.fromkeys(stage.entries, index))
            for index, stage in enumerate(live):
                if self.excess:
                    own = (h for h in stage.entries if owner[h] == index and verdicts.get(h) is WITHIN_LIMITS)
                    self._remove(dict.fromkeys(own, "over budget"), for_size=True)

    def _remove_oldest_first(self, asked: dict[str, str]) -> None:
        if self.limits.max_size is None and self._cutoff is None:
            self._remove(asked)
            return
        # A budgeted cache has no files. It lists its least recently used entry last.
        times = {hash: self.facts.modified(hash) for hash in reversed(asked)}
        if self._cutoff:
            cutoff = self._cutoff.timestamp()
            self._remove({hash: asked[hash] for hash, time in times.items() if time is not None and time < cutoff})
        for hash in sorted(times, key=lambda hash: times[hash] or 0.0):
            if self.excess and hash not in self.removals:
                self._remove({hash: asked[hash]}, for_size=True)

    def _guard(self, hash: str) -> str:
        """What keeps an entry that the table would otherwise let go."""
        if self._only is not None and hash not in self._only:
            return "not in the plan"
        users = self.facts.users(hash)
        self.consumers[hash] = users.consumers
        if users.outsider:
            return users.outsider
        origin = self.facts.origin(hash)
        return ORIGINS[origin] if origin and origin not in self.limits.also else ""

    def _remove(self, wanted: dict[str, str], for_size: bool = False) -> None:
        """Remove those of `wanted` that nothing kept depends on, and those that waited only for them."""
        batch: dict[str, str] = {}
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

    def kept_by_reason(self) -> dict[str, list[str]]:
        kept: dict[str, list[str]] = collections.defaultdict(list)
        questioned = self._held.keys() | self.consumers.keys()
        for hash, verdict in self.verdicts.items():
            if hash not in questioned:
                kept[verdict.detail].append(hash)
            elif hash not in self.removals:
                kept[self.why_kept(hash)].append(hash)
        return kept

    def why_kept(self, hash: str, thorough: bool = False) -> str:
        """`thorough` also asks the costly questions about an entry that was never in danger."""
        verdict = self.verdicts[hash]
        if hash in self._held:
            return self._held[hash]
        if hash in self.consumers:
            consumer = next(consumer for consumer in self.consumers[hash] if consumer not in self.removals)
            return f"needed by {self.facts.entries[consumer]}"
        if thorough and verdict.kind != "always":
            if outsider := self.facts.users(hash).outsider:
                return outsider
            if verdict.kind in ("spare", "orphaned") and (origin := self.facts.origin(hash)):
                return ORIGINS[origin]
        return verdict.detail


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
