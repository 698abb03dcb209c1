"""The prune table: a first verdict on each entry, from plain data. No engine, no files and no clock."""

from __future__ import annotations

import enum
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Callable, NamedTuple

from usd_cache_persistence.cache.survey.keepers import Users
from usd_cache_persistence.cache.survey.kinds import Kind


class Role(enum.Enum):
    """What a stage's record still counts for."""

    LIVE = "live"
    # A later version has taken its place, or it has been forgotten.
    REPLACED = "replaced"
    GONE = "gone"


class StageFacts(NamedTuple):
    """One ledger record, reduced to what the rules need."""

    name: str
    # The hashes that its latest warm used, and those that only earlier warms did.
    entries: Collection[str]
    earlier: Collection[str] = ()
    role: Role = Role.LIVE
    # The policy names it.
    named: bool = False
    # Why its record cannot be trusted, if it cannot.
    doubt: str = ""
    used: date | None = None


class Facts(NamedTuple):
    """What a plan is made from. The three look-ups are costly, and are made only for entries that might go."""

    # Object paths by hash.
    entries: Mapping[str, str]
    sizes: Mapping[str, int]
    stages: Sequence[StageFacts]
    # The reason to keep each entry that nothing may remove.
    always_kept: Mapping[str, str] = {}
    dangling: Collection[str] = ()
    # Files that stand among the entries under their paths, and do not count towards the size.
    untracked: Collection[str] = ()
    # Why no record at all can be trusted, if none can.
    doubt: str = ""
    users: Callable[[str], Users] = lambda hash: Users()
    # Whether an entry's file is adopted, edited or mismatched.
    origin: Callable[[str], Kind | None] = lambda hash: None
    # When its file was last modified.
    modified: Callable[[str], float | None] = lambda hash: None


class Limits(NamedTuple):
    """What a prune is asked to do."""

    max_size: int | None = None
    max_age: timedelta | None = None
    # The kinds that are kept unless they are named here.
    also: Collection[Kind] = ()


class Rule(str, enum.Enum):
    """What removes or keeps an entry, where its kind alone does not."""

    EXPIRED = "expired"
    OVER_BUDGET = "over budget"
    NAMED = "the policy names its stage"
    NEEDED = "needed by a kept entry"
    REFERENCED = "referenced by another package"
    DOUBT = "doubt"
    ALWAYS = "always"


class Verdict(NamedTuple):
    """`cause` is the row of the table that fits, and `detail` is what to tell a user."""

    cause: Kind | Rule
    detail: str

    @property
    def summary(self) -> str:
        """The reason without the one asset or package that it may name, for grouping."""
        return self.detail if self.cause in (Rule.DOUBT, Rule.ALWAYS, Kind.CURRENT) else self.cause.value


WITHIN_LIMITS = Verdict(Kind.CURRENT, "within the limits")
SUPERSEDED = Verdict(Kind.SUPERSEDED, "superseded")
DANGLING = Verdict(Kind.DANGLING, "dangling")
ORPHANED = Verdict(Kind.ORPHANED, "orphaned: its stages' files are gone, or they generate nothing now")
EXPIRED = Verdict(Rule.EXPIRED, Rule.EXPIRED.value)
NAMED = Verdict(Rule.NAMED, Rule.NAMED.value)
BY_KIND = {
    Kind.CURRENT: WITHIN_LIMITS,
    Kind.SUPERSEDED: SUPERSEDED,
    Kind.DANGLING: DANGLING,
    Kind.ORPHANED: ORPHANED,
    Kind.UNKNOWN: Verdict(Kind.UNKNOWN, "unknown: no warm has seen it"),
    Kind.UNTRACKED: Verdict(Kind.UNTRACKED, "untracked: no cache has it"),
    Kind.MISMATCHED: Verdict(Kind.MISMATCHED, "mismatched: its file was generated for another hash"),
    Kind.EDITED: Verdict(Kind.EDITED, "edited: its file changed after the warm that created it"),
    Kind.ADOPTED: Verdict(Kind.ADOPTED, "adopted: it was there before its first warm, and may hold edits"),
}


def classify(facts: Facts) -> dict[str, Kind]:
    """Return each entry's kind, by the ledger alone. Where stages disagree, the one that is most alive decides."""
    live = [stage for stage in facts.stages if stage.role is Role.LIVE]
    replaced = [stage for stage in facts.stages if stage.role is Role.REPLACED]
    gone = [stage for stage in facts.stages if stage.role is Role.GONE]
    kinds = dict.fromkeys(facts.entries, Kind.UNKNOWN)

    def assign(kind: Kind, groups: Iterable[Iterable[str]]) -> None:
        for hashes in groups:
            kinds.update(dict.fromkeys(hashes, kind))

    # Each line overrides those above it.
    assign(Kind.ORPHANED, (stage.earlier for stage in gone))
    assign(Kind.SUPERSEDED, (stage.earlier for stage in (*live, *replaced)))
    assign(Kind.SUPERSEDED, (stage.entries for stage in replaced))
    assign(Kind.ORPHANED, (stage.entries for stage in gone))
    assign(Kind.CURRENT, (stage.entries for stage in live))
    assign(Kind.CURRENT, (stage.earlier for stage in live if stage.doubt))
    assign(Kind.DANGLING, [facts.dangling])
    assign(Kind.UNTRACKED, [facts.untracked])
    if len(kinds) == len(facts.entries):
        return kinds
    # The ledger also names entries that are no longer in the cache.
    return {hash: kinds[hash] for hash in facts.entries}


def first_verdicts(facts: Facts, oldest_day: date | None) -> dict[str, Verdict]:
    """Return the row of the table that fits each entry. A stage last used before `oldest_day` has expired.

    The table is applied from its last row to its first, so that the first row that fits is the one that stands.
    """
    kinds = classify(facts)
    verdicts = dict(zip(kinds, map(BY_KIND.__getitem__, kinds.values())))
    _apply_expiry(verdicts, facts.stages, oldest_day)
    _apply_doubts(verdicts, facts, oldest_day)
    for stage in facts.stages:
        if stage.named:
            _assign(verdicts, stage.entries, NAMED)
    if not facts.doubt:
        _assign(verdicts, facts.dangling, DANGLING)
    for hash in facts.always_kept.keys() & verdicts.keys():
        verdicts[hash] = Verdict(Rule.ALWAYS, facts.always_kept[hash])
    return verdicts


def _assign(verdicts: dict[str, Verdict], hashes: Iterable[str], verdict: Verdict) -> None:
    """Give a verdict to those of `hashes` that are in the cache. There may be 100,000, so there is no loop of ours."""
    verdicts.update(dict.fromkeys(filter(verdicts.__contains__, hashes), verdict))


def _has_expired(stage: StageFacts, oldest_day: date | None) -> bool:
    return oldest_day is not None and stage.used is not None and stage.used < oldest_day


def _apply_expiry(verdicts: dict[str, Verdict], stages: Sequence[StageFacts], oldest_day: date | None) -> None:
    expired = [stage for stage in stages if stage.role is Role.LIVE and _has_expired(stage, oldest_day)]
    if not expired:
        return
    for stage in expired:
        _assign(verdicts, stage.entries, EXPIRED)
        if stage.doubt:
            _assign(verdicts, stage.earlier, EXPIRED)
    # An entry has expired only if every stage that uses it has.
    recent = [stage for stage in stages if not _has_expired(stage, oldest_day)]
    for role, verdict in ((Role.GONE, ORPHANED), (Role.LIVE, WITHIN_LIMITS)):
        for stage in recent:
            if stage.role is role:
                _assign(verdicts, stage.entries, verdict)


def _apply_doubts(verdicts: dict[str, Verdict], facts: Facts, oldest_day: date | None) -> None:
    if facts.doubt:
        _assign(verdicts, facts.entries, Verdict(Rule.DOUBT, facts.doubt))
    for stage in facts.stages:
        if stage.doubt and (stage.named or not _has_expired(stage, oldest_day)):
            _assign(verdicts, (*stage.entries, *stage.earlier), Verdict(Rule.DOUBT, stage.doubt))
