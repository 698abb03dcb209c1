"""What changed from each snapshot of a map to the next. A pair is compared once, and remembered."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base import collector
from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.diff import comparable, describe, diff
from usd_cache_persistence.world.store import Snapshot

MOST_SNAPSHOTS, MOST_CHANGES = 50, 100
Row = dict[str, Any]


def _stamp(snapshot: Snapshot) -> str:
    stat = snapshot.file.stat()
    return f"{snapshot.header.sha256[:32]} {stat.st_size} {stat.st_mtime_ns}"


def _rows(snapshots: list[Snapshot], known: dict[str, Row], used: dict[str, Row]) -> Iterator[Row]:
    @functools.lru_cache(2)
    def payload(index: int) -> Payload:
        return comparable(read_document(snapshot_file.read(snapshots[index].file)[1]), snapshots[index].header.map)

    def compared(previous: int | None, index: int) -> Row:
        try:
            before, after = None if previous is None else payload(previous), payload(index)
        except DamagedError as error:
            return {"problem": str(error)}
        if after.problem or before is None:
            return {"problem": f"The payload is {after.problem}."} if after.problem else {}
        changes = diff(before, after)
        lines = [f"{short_name(package_of(change.level))}: {describe(change)}" for change in changes[:MOST_CHANGES]]
        return {"count": len(changes), "changes": lines}

    previous, stamps = None, [*map(_stamp, snapshots)]
    for index, header in enumerate(snapshot.header for snapshot in snapshots):
        key = f"{__version__} {header.map} {'' if previous is None else stamps[previous]} {stamps[index]}"
        used[key] = known[key] if isinstance(known.get(key), dict) else compared(previous, index)
        previous = previous if "problem" in used[key] else index
        yield {"name": header.name, "time": local_time(header.created), "bytes": header.bytes, **used[key]}


@collector.paused()
def histories(project: Project, snapshots: list[Snapshot]) -> list[Row]:
    by_map: dict[str, list[Snapshot]] = {}
    for snapshot in snapshots:
        by_map.setdefault(snapshot.header.map, []).append(snapshot)
    notes, used = Notes(project.store / "index" / "history.json"), dict[str, Row]()
    maps = [
        {"path": path, "total": len(own), "snapshots": [*_rows(own[-MOST_SNAPSHOTS:], notes.table, used)]}
        for path, own in sorted(by_map.items())
    ]
    notes.replace(used)
    return maps
