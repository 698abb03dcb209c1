"""What a snapshot holds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Union

from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_or_file, snapshot_json
from usd_cache_persistence.formats.document import Document, read_document, write_level, write_record, write_spawn
from usd_cache_persistence.formats.names import package_of, parse_package, short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, view, without_pie
from usd_cache_persistence.formats.properties import shown, value_of
from usd_cache_persistence.formats.values import read_tagged, write_fields
from usd_cache_persistence.world import opening
from usd_cache_persistence.world.diff import object_name
from usd_cache_persistence.world.store import Snapshot, Store

MOST_ROWS = 15


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, (tuple, list)):
        return list(map(_finite, value))
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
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
    # With --sizes: bytes by level, by class and by property, the largest first.
    sizes: dict[str, dict[str, int]] | None = None
    notes: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        problem = self.payload.problem
        return {
            **snapshot_json(self.snapshot),
            "player": self.snapshot.header.player,
            "levels": list(map(_level_json, self.payload.levels)),
            "unreadable": {"offset": problem.offset, "message": str(problem)} if problem else None,
            **({"sizes": self.sizes} if self.sizes else {}),
        }

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        yield f'"{header.name}": {header.map}, {local_time(header.created)}, {format_size(header.bytes)}'
        if header.player:
            yield f"Player at {shown(tuple(header.player['location']))}"
        for title, sizes in (self.sizes or {}).items():
            rows = (
                (name, format_size(size), f"{size / header.bytes:.0%}") for name, size in [*sizes.items()][:MOST_ROWS]
            )
            yield from table((title.capitalize(), ">Size", ">Share"), rows)
        for level in () if self.sizes else self.payload.levels:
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


class Payloads(Result):
    """A save game that holds several."""

    payloads: list[dict[str, Any]]

    def _lines(self) -> Iterable[str]:
        rows = ((each["map"] or "unknown", each["place"], format_size(each["bytes"])) for each in self.payloads)
        yield from table(("Map", "Place", ">Size"), rows)
        yield "Choose one with --map."


def _sizes(document: Document) -> dict[str, dict[str, int]]:
    levels, classes, properties = Counter[str](), Counter[str](), Counter[str]()
    for level in document.levels:
        levels[package_of(without_pie(level.path))] += len(write_level(level, document.version))
        for path, record in level.placed():
            classes[record.class_path] += len(path) + 5 + len(write_record(record))
        for spawn in level.spawned:
            classes[spawn.class_path] += len(write_spawn(spawn))
        for record, times in Counter(level.records()).items():
            for field in (read_tagged(record.data, record.public) or (b"", []))[1]:
                properties[f"{record.class_path}:{field.name}"] += times * (
                    len(write_fields([field])) - len(write_fields([]))
                )
    return {
        title: dict(sizes.most_common())
        for title, sizes in zip(("levels", "classes", "properties"), (levels, classes, properties))
    }


class Request(Verb[Union[Contents, Payloads]]):
    name: str = flag("NAME", "the snapshot, or a file", str, type=name_or_file)
    sizes: bool = switch("--sizes", "say which levels, classes and properties make it large", new=True)
    map: str | None = flag("--map", "of a .sav that holds several", parse_package, new=True)

    def run(self, context: Context) -> Contents | Payloads:
        saves = opening.open_saves(Store(context.project), self.name)
        if len(saves) > 1 and not self.map:
            return Payloads([{"map": s.header.map, "place": f and f.place, "bytes": len(data)} for s, data, f in saves])
        (snapshot, payload, _), notes = opening.pick(saves, self.map)
        document = read_document(payload)
        return Contents(snapshot, view(document), _sizes(document) if self.sizes else None, notes)
