"""Which automatic snapshots to let go. Named and imported snapshots are never among them."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime

from usd_cache_persistence.project.policy import WorldPolicy
from usd_cache_persistence.world.store import Snapshot


def in_order_of_writing(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """Return the snapshots in the order in which they were written, even if the clock was set back meanwhile."""
    return sorted(snapshots, key=lambda snapshot: (snapshot.header.sequence, snapshot.header.created))


def expired(
    snapshots: Iterable[Snapshot], policy: WorldPolicy, now: datetime, spare: Collection[str] = ()
) -> list[Snapshot]:
    """Return the automatic snapshots that the policy no longer keeps, oldest first. `spare` has names that stay.

    Each map's autosaves are counted apart from its safety snapshots, so that they do not push those out.
    """
    series: dict[tuple[str, str], list[Snapshot]] = {}
    for snapshot in in_order_of_writing(snapshots):
        if snapshot.header.automatic:
            series.setdefault((snapshot.header.origin, snapshot.header.map.lower()), []).append(snapshot)
    surplus = [snapshot for written in series.values() for snapshot in _surplus(written, policy, now)]
    return in_order_of_writing(snapshot for snapshot in reversed(surplus) if snapshot.name not in spare)


def _surplus(series: list[Snapshot], policy: WorldPolicy, now: datetime) -> Iterator[Snapshot]:
    """Yield all but the last `keep_last`, and the newest of each of the last `keep_daily` days that have one."""
    # The last to be written always stays.
    keep_last = max(policy.keep_last, 1)
    kept_days: set[date] = set()
    for newer_count, snapshot in enumerate(reversed(series)):
        created = datetime.fromisoformat(snapshot.header.created).astimezone()
        if created > now:
            # The clock was wrong then, or is now. The snapshot stays, and takes no day from the others.
            continue
        if created.date() not in kept_days and len(kept_days) < policy.keep_daily:
            kept_days.add(created.date())
        elif newer_count >= keep_last:
            yield snapshot
