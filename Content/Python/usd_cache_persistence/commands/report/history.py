"""The report's history: what changed from each snapshot of a map to the next.

Comparing two large payloads takes seconds, so each pair is compared once, and the result is kept for the next report.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base import collector
from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import Payload, read_payload
from usd_cache_persistence.formats.properties import format_value
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.diff import Change, comparable, describe, diff
from usd_cache_persistence.world.snapshot_file import PLAYER_KEYS, Header
from usd_cache_persistence.world.store import Snapshot

# The report shows each map's last so many snapshots, and for each the first so many changes.
MOST_SNAPSHOTS = 50
MOST_CHANGES = 100

# JSON for the report's page.
Row = dict[str, Any]


@collector.paused()
def histories(project: Project, snapshots: list[Snapshot]) -> list[Row]:
    """Return a row for each map, with its snapshots. `snapshots` has the oldest first."""
    by_map: dict[str, list[Snapshot]] = {}
    for snapshot in snapshots:
        by_map.setdefault(snapshot.header.map, []).append(snapshot)
    notes = Notes(project.store / "index" / "history.json")
    comparer = _Comparer(notes.table)
    rows = [
        {"path": map, "total": len(of_map), "snapshots": _snapshot_rows(of_map[-MOST_SNAPSHOTS:], comparer)}
        for map, of_map in sorted(by_map.items())
    ]
    notes.replace(comparer.used)
    return rows


def _snapshot_rows(snapshots: list[Snapshot], comparer: _Comparer) -> list[Row]:
    rows = []
    last_readable = None
    for snapshot in snapshots:
        header = snapshot.header
        result = comparer.compare(last_readable, snapshot)
        if "changes" in result and last_readable:
            # These come first, so that a long list of other changes does not crowd them out.
            player = [describe(change) for change in _player_changes(last_readable.header, header)]
            result = {"count": result["count"] + len(player), "changes": player + result["changes"]}
        if "problem" not in result:
            last_readable = snapshot
        rows.append({"name": header.name, "time": local_time(header.created), "bytes": header.bytes, **result})
    return rows


def _player_changes(before: Header, after: Header) -> Iterator[Change]:
    """The player is in a snapshot's header, and not in its payload."""
    if not before.player or not after.player:
        return
    for key in PLAYER_KEYS:
        old = format_value(tuple(before.player[key]))
        new = format_value(tuple(after.player[key]))
        if old != new:
            yield Change("Player", "property", "Player", key, old, new)


class _Comparer:
    """Compares snapshots, unless the last report kept the result. `used` has the results to keep for the next."""

    def __init__(self, kept: dict[str, Any]) -> None:
        self._kept = kept
        self.used: dict[str, Row] = {}
        # Each payload is compared with the one before it and the one after it, and is then let go.
        self._read = functools.lru_cache(2)(_read_comparable)

    def compare(self, previous: Snapshot | None, snapshot: Snapshot) -> Row:
        """Return the "count" and the first "changes" since the previous snapshot, or a "problem" with this one."""
        key = f"{__version__} {snapshot.header.map} {_stamp(previous) if previous else ''} {_stamp(snapshot)}"
        result = self._kept.get(key)
        if not isinstance(result, dict):
            result = self._compare_payloads(previous, snapshot)
        self.used[key] = result
        return result

    def _compare_payloads(self, previous: Snapshot | None, snapshot: Snapshot) -> Row:
        try:
            before = self._read(previous.file) if previous else None
            after = self._read(snapshot.file)
        except DamagedError as error:
            return {"problem": str(error)}
        if after.problem:
            return {"problem": f"The payload is {after.problem}."}
        if before is None:
            return {}
        changes = diff(before, after)
        lines = [f"{short_name(package_of(change.level))}: {describe(change)}" for change in changes[:MOST_CHANGES]]
        return {"count": len(changes), "changes": lines}


def _stamp(snapshot: Snapshot) -> str:
    """Return text that changes when the snapshot does, also if its file is damaged behind an intact header."""
    stat = snapshot.file.stat()
    return f"{snapshot.header.sha256[:32]} {stat.st_size} {stat.st_mtime_ns}"


def _read_comparable(file: Path) -> Payload:
    header, data = snapshot_file.read(file)
    return comparable(read_payload(data), header.map)
