"""From the table's verdicts to a list of removals that is safe to carry out. No engine, no files and no clock."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from typing import Union

from usd_cache_persistence.cache.prune import rules
from usd_cache_persistence.cache.prune.rules import Facts, Limits, Role, Rule, StageFacts, Verdict
from usd_cache_persistence.cache.survey.keepers import Users
from usd_cache_persistence.cache.survey.kinds import HANDMADE, Kind

# Why an entry is removed.
Reason = Union[Kind, Rule]


class Plan:
    """`removals` gives the reason for each entry that goes, consumers before what they refer to.

    With `only`, nothing else is removed. That is how a plan is judged again just before it is applied.
    """

    def __init__(self, facts: Facts, limits: Limits, now: datetime, only: Collection[str] | None = None) -> None:
        self.facts = facts
        self.limits = limits
        self.removals: dict[str, Reason] = {}
        self.size_before = sum(facts.sizes.values())
        self.size_after = self.size_before
        # For an entry that goes because of MaxSize, the smallest limit that would have kept it.
        self.kept_from: dict[str, int] = {}
        # For each entry that was considered for removal, the entries that refer to it.
        self.consumers: dict[str, Sequence[str]] = {}
        self._only = only
        # Entries that the table would let go, and that something else keeps.
        self._held: dict[str, Verdict] = {}
        # For an entry that stays so far, the entries that could go as soon as it does.
        self._waiting_for: dict[str, dict[str, Reason]] = {}
        self._oldest_time = None if limits.max_age is None else now - limits.max_age
        self.verdicts = rules.first_verdicts(facts, self._oldest_time.date() if self._oldest_time else None)

        self._remove_unneeded()
        self._remove_untracked()
        self._remove_unseen()
        self._remove_least_recently_used()
        self._drop_mismatched()

    @property
    def excess(self) -> int:
        """How many bytes over MaxSize the cache would still be."""
        if self.limits.max_size is None:
            return 0
        return max(0, self.size_after - self.limits.max_size)

    def _remove_unneeded(self) -> None:
        superseded, expired, dangling = rules.SUPERSEDED, rules.EXPIRED, rules.DANGLING
        # This looks at every entry, so the verdicts are compared by identity.
        self._remove(
            {
                hash: verdict.cause
                for hash, verdict in self.verdicts.items()
                if verdict is superseded or verdict is expired or verdict is dangling
            }
        )

    def _remove_untracked(self) -> None:
        if Kind.UNTRACKED in self.limits.also:
            untracked = self._with_cause({Kind.UNTRACKED})
            self._remove({hash: reason for hash, reason in untracked.items() if self._is_old(hash)})

    def _remove_unseen(self) -> None:
        """Remove unknown and orphaned entries if that is asked for: oldest first, and only as far as the limits ask."""
        kinds = {Kind.UNKNOWN, Kind.ORPHANED}.intersection(self.limits.also)
        if not kinds:
            return
        candidates = self._with_cause(kinds)
        if self.limits.max_size is None and self.limits.max_age is None:
            self._remove(candidates)
            return
        # A budgeted cache has no files to tell the time by, but it lists its least recently used entry last.
        times = {hash: self.facts.modified(hash) or 0.0 for hash in reversed(candidates)}
        if self.limits.max_age is not None:
            self._remove({hash: candidates[hash] for hash in times if self._is_old(hash)})
        for hash in sorted(times, key=times.__getitem__):
            if self.excess and hash not in self.removals:
                self._remove({hash: candidates[hash]}, for_size=True)

    def _remove_least_recently_used(self) -> None:
        """Remove whole stages until the cache fits. An entry that stages share goes with the last of them."""
        if not self.excess:
            return
        stages = _live_stages_by_use(self.facts)
        last_user: dict[str, int] = {}
        for index, stage in enumerate(stages):
            last_user.update(dict.fromkeys(stage.entries, index))
        for index, stage in enumerate(stages):
            if not self.excess:
                break
            own = [hash for hash in stage.entries if last_user[hash] == index]
            removable = [hash for hash in own if self.verdicts.get(hash) is rules.WITHIN_LIMITS]
            self._remove(dict.fromkeys(removable, Rule.OVER_BUDGET), for_size=True)

    def _drop_mismatched(self) -> None:
        """Only the mapping goes. It goes last, because its file stays and still needs what it needed."""
        if Kind.MISMATCHED not in self.limits.also or self.facts.doubt:
            return
        for hash, verdict in self.verdicts.items():
            may_go = verdict.cause is not Rule.ALWAYS and self._was_shown(hash)
            if may_go and self.facts.origin(hash) is Kind.MISMATCHED:
                self.removals[hash] = Kind.MISMATCHED
                self.consumers[hash] = ()
                self.size_after -= self.facts.sizes.get(hash, 0)

    def _with_cause(self, kinds: Collection[Kind]) -> dict[str, Reason]:
        return {hash: verdict.cause for hash, verdict in self.verdicts.items() if verdict.cause in kinds}

    def _is_old(self, hash: str) -> bool:
        """Tell whether a file is older than MaxAge. Without that limit every file is, and with no time none is."""
        if self._oldest_time is None:
            return True
        modified = self.facts.modified(hash)
        return modified is not None and modified < self._oldest_time.timestamp()

    def _was_shown(self, hash: str) -> bool:
        return self._only is None or hash in self._only

    def _remove(self, wanted: Mapping[str, Reason], for_size: bool = False) -> None:
        """Remove those of `wanted` that nothing keeps, and the entries that were waiting only for them."""
        batch = self._not_held(wanted)
        needs = self._leave_out_what_stays_needed(batch)
        if for_size:
            self.kept_from.update(dict.fromkeys(batch, self.size_after))
        for hash in _consumers_first(batch, self.consumers, needs):
            self.removals[hash] = batch[hash]
            self.size_after -= self.facts.sizes.get(hash, 0)

    def _not_held(self, wanted: Mapping[str, Reason]) -> dict[str, Reason]:
        batch: dict[str, Reason] = {}
        pending = list(wanted.items())[::-1]
        while pending:
            hash, reason = pending.pop()
            if hash in batch or hash in self.removals or self._is_held(hash):
                continue
            batch[hash] = reason
            pending += self._waiting_for.get(hash, {}).items()
        return batch

    def _is_held(self, hash: str) -> bool:
        """Ask the costly questions about an entry, once."""
        if hash not in self.consumers and hash not in self._held and (verdict := self._what_holds(hash)):
            self._held[hash] = verdict
        return hash in self._held

    def _what_holds(self, hash: str) -> Verdict | None:
        if not self._was_shown(hash):
            return Verdict(Rule.ALWAYS, "not in the plan")
        users = self.facts.users(hash)
        self.consumers[hash] = users.consumers
        if users.outsider:
            return _kept_by(users)
        origin = self.facts.origin(hash)
        if origin is None or (origin in HANDMADE and origin in self.limits.also):
            return None
        return rules.BY_KIND[origin]

    def _leave_out_what_stays_needed(self, batch: dict[str, Reason]) -> dict[str, list[str]]:
        """Take out of `batch` all that an entry which stays refers to. Returns what each consumer refers to."""
        needs: dict[str, list[str]] = {}
        needed = []
        for hash, reason in batch.items():
            for consumer in self.consumers[hash]:
                if consumer in self.removals:
                    continue
                needs.setdefault(consumer, []).append(hash)
                self._waiting_for.setdefault(consumer, {})[hash] = reason
                if consumer not in batch:
                    needed.append(hash)
        while needed:
            hash = needed.pop()
            if hash in batch:
                del batch[hash]
                needed += needs.get(hash, ())
        return needs

    def kinds(self, origins: Mapping[str, Kind]) -> dict[str, Kind]:
        """Return each entry's kind, including the kinds that only its file can tell.

        For those, pass `Origins.of_all()`, which is quicker than asking `facts.origin` about each entry.
        """
        return {**rules.classify(self.facts), **origins}

    def kept(self) -> dict[Verdict, list[str]]:
        """Return the entries that stay, grouped by what keeps them."""
        kept: dict[Verdict, list[str]] = collections.defaultdict(list)
        considered = self._held.keys() | self.consumers.keys()
        for hash, verdict in self.verdicts.items():
            if hash not in considered:
                kept[verdict].append(hash)
            elif hash not in self.removals:
                kept[self.why(hash)].append(hash)
        return kept

    def why(self, hash: str, thorough: bool = False) -> Verdict:
        """Return what removes or keeps an entry. `thorough` asks the costly questions even if it was never at risk."""
        if hash in self.removals:
            return Verdict(self.removals[hash], self.removals[hash].value)
        if hash in self._held:
            return self._held[hash]
        if hash in self.consumers:
            staying = (each for each in self.consumers[hash] if self.removals.get(each) in (None, Kind.MISMATCHED))
            return Verdict(Rule.NEEDED, f"needed by {self.facts.entries[next(staying)]}")
        verdict = self.verdicts[hash]
        return self._stronger_reason(hash, verdict) if thorough else verdict

    def _stronger_reason(self, hash: str, verdict: Verdict) -> Verdict:
        if verdict.cause is Rule.ALWAYS:
            return verdict
        users = self.facts.users(hash)
        if users.outsider:
            return _kept_by(users)
        if verdict.cause in (Kind.CURRENT, Kind.ORPHANED, Kind.UNKNOWN) and (origin := self.facts.origin(hash)):
            return rules.BY_KIND[origin]
        return verdict


def _kept_by(users: Users) -> Verdict:
    return Verdict(Rule.REFERENCED if users.referrer else Rule.ALWAYS, users.outsider)


def _live_stages_by_use(facts: Facts) -> list[StageFacts]:
    """Return the live stages, least recently used first."""
    stages = [stage for stage in facts.stages if stage.role is not Role.REPLACED]
    # A budgeted cache lists the most recently used entry first.
    position = dict(zip(facts.entries, itertools.count(0, -1)))
    user_counts = collections.Counter(itertools.chain.from_iterable(stage.entries for stage in stages))

    def recency(stage: StageFacts) -> tuple[date, float]:
        """Use is recorded by the day. Within one day, the age of an entry that only this stage has decides."""
        own = next((hash for hash in stage.entries if user_counts[hash] == 1 and hash in position), None)
        time = 0.0 if own is None else facts.modified(own) or position[own]
        return stage.used or date.max, time

    return sorted((stage for stage in stages if stage.role is Role.LIVE), key=recency)


def _consumers_first(
    batch: Collection[str], consumers: Mapping[str, Sequence[str]], needs: Mapping[str, list[str]]
) -> list[str]:
    """Order removals so that each comes right after its last consumer. Then little has to be loaded at a time."""
    if not needs:
        return list(batch)
    consumers_left = {hash: sum(consumer in batch for consumer in consumers[hash]) for hash in batch}
    ready = [hash for hash, number in consumers_left.items() if not number][::-1]
    ordered = []
    while ready:
        hash = ready.pop()
        ordered.append(hash)
        for need in needs.get(hash, ()):
            if need in consumers_left:
                consumers_left[need] -= 1
                if not consumers_left[need]:
                    ready.append(need)
    # What is left refers to itself in a circle, as a skeleton and its mesh do.
    return ordered + [hash for hash, number in consumers_left.items() if number]
