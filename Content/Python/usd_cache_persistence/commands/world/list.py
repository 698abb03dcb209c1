"""List the stored snapshots."""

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
    """The snapshots, oldest first. It can be looped over."""

    snapshots: list[Snapshot]
    # Why each of the other files cannot be read.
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
        rows = (
            (header.name, header.map, local_time(header.created), format_size(header.bytes), header.origin)
            for header in headers
        )
        yield from table(("Name", "Map", "Created", ">Size", "Origin"), rows)
        if not self.snapshots:
            yield "There are no snapshots. Make one with `ucp world save`, or with `ucp world import`."
        for message in self.unreadable.values():
            yield f"Warning: {message}"


class Request(Verb[SnapshotList]):
    map: str = flag("--map", "list only the snapshots of this map", lambda map: parse_package(map) if map else "")

    def run(self, context: Context) -> SnapshotList:
        snapshots, unreadable = Store(context.project).scan()
        if self.map:
            snapshots = [snapshot for snapshot in snapshots if snapshot.header.map.lower() == self.map.lower()]
        return SnapshotList(snapshots, unreadable)
