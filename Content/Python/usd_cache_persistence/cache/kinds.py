"""What kind each entry is. A kind says where an entry came from, and not what keeps it."""

from __future__ import annotations

import enum
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date


class Kind(str, enum.Enum):
    CURRENT = "current"
    SUPERSEDED = "superseded"
    ADOPTED = "adopted"
    EDITED = "edited"
    ORPHANED = "orphaned"
    UNKNOWN = "unknown"
    DANGLING = "dangling"
    MISMATCHED = "mismatched"
    # A file, and not an entry.
    UNTRACKED = "untracked"


# These may hold someone's work, and no ledger vouches for these. A prune takes either only when asked.
HANDMADE, UNSEEN = (Kind.EDITED, Kind.ADOPTED), (Kind.UNKNOWN, Kind.ORPHANED, Kind.UNTRACKED)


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


def classify(
    entries: Collection[str], stages: Sequence[StageFacts], dangling: Iterable[str], untracked: Iterable[str]
) -> dict[str, Kind]:
    """By the ledger alone. Where stages disagree, the later row here stands."""
    live, replaced, gone = ([stage for stage in stages if stage.role is role] for role in Role)
    kinds = dict.fromkeys(entries, Kind.UNKNOWN)
    for kind, groups in (
        (Kind.ORPHANED, [stage.earlier for stage in gone]),
        (Kind.SUPERSEDED, [stage.earlier for stage in (*live, *replaced)] + [stage.entries for stage in replaced]),
        (Kind.ORPHANED, [stage.entries for stage in gone]),
        (Kind.CURRENT, [stage.entries for stage in live] + [stage.earlier for stage in live if stage.doubt]),
        (Kind.DANGLING, [dangling]),
        (Kind.UNTRACKED, [untracked]),
    ):
        for hashes in groups:
            kinds.update(dict.fromkeys(hashes, kind))
    return kinds if len(kinds) == len(entries) else {hash: kinds[hash] for hash in entries}
