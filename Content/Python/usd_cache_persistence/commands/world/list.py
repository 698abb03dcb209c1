"""The stored snapshots."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag
from usd_cache_persistence.commands.world.common import snapshot_json
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world.store import Snapshot, Store


class SnapshotList(Result):
    snapshots: list[Snapshot]
    unreadable: dict[Path, str]

    def __iter__(self) -> Iterator[Snapshot]:
        return iter(self.snapshots)

    def __len__(self) -> int:
        return len(self.snapshots)

    def _data(self) -> dict[str, Any]:
        unreadable = [{"file": str(file), "message": text} for file, text in self.unreadable.items()]
        return {"snapshots": list(map(snapshot_json, self.snapshots)), "unreadable": unreadable}

    def _lines(self) -> Iterable[str]:
        headers = (snapshot.header for snapshot in self.snapshots)
        rows = ((h.name, h.map, local_time(h.created), format_size(h.bytes), h.origin) for h in headers)
        yield from table(("Name", "Map", "Created", ">Size", "Origin"), rows) or ["There are no snapshots."]
        yield from (f"Warning: {text}" for text in self.unreadable.values())


class Request(Verb[SnapshotList]):
    map: str = flag("--map", "only this map's", lambda name: name and parse_package(name).lower())

    def run(self, context: Context) -> SnapshotList:
        snapshots, unreadable = Store(context.project).scan()
        return SnapshotList([s for s in snapshots if not self.map or s.header.map.lower() == self.map], unreadable)
