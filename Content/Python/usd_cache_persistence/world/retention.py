"""Which automatic snapshots to let go. Named and imported snapshots are never among them."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date, datetime

from usd_cache_persistence.project.policy import WorldPolicy
from usd_cache_persistence.world.store import Snapshot


def expired(snapshots: Sequence[Snapshot], policy: WorldPolicy, spare: Collection[str] = ()) -> list[Snapshot]:
    """Per map: keep the last `keep_last`, and the newest of each of the last `keep_daily` days that have one.

    `snapshots` is oldest first. The newest always stays. Autosaves do not push out safety snapshots.
    """
    seen: Counter[str] = Counter()
    days: dict[str, set[date]] = {}
    gone = []
    for snapshot in reversed(snapshots):
        if snapshot.header.automatic:
            series = f"{snapshot.header.origin} {snapshot.header.map.lower()}"
            seen[series] += 1
            day = datetime.fromisoformat(snapshot.header.created).astimezone().date()
            kept_days = days.setdefault(series, set())
            if day not in kept_days and len(kept_days) < policy.keep_daily:
                kept_days.add(day)
            elif seen[series] > max(policy.keep_last, 1) and snapshot.name not in spare:
                gone.append(snapshot)
    return gone[::-1]
