"""Which automatic snapshots to let go. Named and imported snapshots are never among them."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date, datetime

from usd_cache_persistence.project.policy import WorldPolicy
from usd_cache_persistence.world.store import Snapshot


def as_written(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    return sorted(snapshots, key=lambda snapshot: (snapshot.header.sequence, snapshot.header.created))


def expired(
    snapshots: Iterable[Snapshot], policy: WorldPolicy, now: datetime, spare: Collection[str] = ()
) -> list[Snapshot]:
    """Per map: keep the last `keep_last`, and the newest of each of the last `keep_daily` days that have one.

    The last to be written always stays, and so does one from the future, which takes no day from the others.
    Autosaves do not push out safety snapshots.
    """
    seen: Counter[str] = Counter()
    days: dict[str, set[date]] = {}
    gone = []
    for snapshot in reversed(as_written(snapshots)):
        if snapshot.header.automatic:
            series = f"{snapshot.header.origin} {snapshot.header.map.lower()}"
            seen[series] += 1
            created, kept_days = (
                datetime.fromisoformat(snapshot.header.created).astimezone(),
                days.setdefault(series, set()),
            )
            if created > now:
                continue
            if created.date() not in kept_days and len(kept_days) < policy.keep_daily:
                kept_days.add(created.date())
            elif seen[series] > max(policy.keep_last, 1) and snapshot.name not in spare:
                gone.append(snapshot)
    return gone[::-1]
