"""What a snapshot holds."""

import math
from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.commands.world.common import name_flag, snapshot_json
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, read_payload, without_pie
from usd_cache_persistence.world.diff import object_name, shown, value_of
from usd_cache_persistence.world.store import Snapshot, Store


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, tuple):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _object_json(record: ObjectState) -> dict[str, Any]:
    values = {
        p.name: {"type": p.type, "value": _finite(p.value), "bytes": p.size, "public": p.public}
        for p in record.properties
    }
    return {"path": record.path, "class": record.class_path, "properties": list(values), "values": values}


def _level_json(level: Level) -> dict[str, Any]:
    spawned = []
    for actor in level.spawned:
        own, *components = map(_object_json, actor.parts)
        spawned.append(
            {**own, "class": actor.class_path, "location": _finite(actor.location), "components": components}
        )
    objects = list(map(_object_json, level.objects.values()))
    return {"path": level.path, "objects": objects, "removed_actors": level.removed, "spawned_actors": spawned}


def _values(records: Iterable[ObjectState], named: bool = False) -> str:
    pairs = ((f"{r.path}." if named and r.path else "", prop) for r in records for prop in r.properties)
    return ", ".join(f"{owner}{prop.name} = {value_of(prop)}" for owner, prop in pairs)


class Contents(Result):
    snapshot: Snapshot
    payload: Payload

    def _data(self) -> dict[str, Any]:
        problem = self.payload.problem
        return {
            **snapshot_json(self.snapshot),
            "player": self.snapshot.header.player,
            "levels": list(map(_level_json, self.payload.levels)),
            "unreadable": {"offset": problem.offset, "message": str(problem)} if problem else None,
        }

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        yield f'"{header.name}": {header.map}, {local_time(header.created)}, {format_size(header.bytes)}'
        if header.player:
            yield f"Player at {shown(tuple(header.player['location']))}"
        for level in self.payload.levels:
            yield package_of(without_pie(level.path))
            changed = [record for record in level.objects.values() if record.properties]
            yield from (f"  {object_name(r.path)} ({short_name(r.class_path)}): {_values([r])}" for r in changed)
            yield from (f"  removed {name}" for name in level.removed)
            for actor in level.spawned:
                place = f"{short_name(actor.class_path)} at {shown(actor.location)}"
                text = f"  spawned {place}: {_values(actor.parts, True)}"
                yield text.rstrip(": ")
            if len(changed) < len(level.objects):
                yield f"  {count(len(level.objects) - len(changed), 'object')} unchanged"
        if self.payload.problem:
            yield f"The payload is {self.payload.problem}. It is stored whole, and can be exported."


class Request(Verb[Contents]):
    name: str = name_flag()

    def run(self, context: Context) -> Contents:
        snapshot, payload = Store(context.project).load(self.name)
        return Contents(snapshot, read_payload(payload))
