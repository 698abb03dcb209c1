"""What a snapshot holds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Union

from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_or_file, snapshot_json
from usd_cache_persistence.formats.names import package_of, parse_package, short_name, without_pie
from usd_cache_persistence.formats.payload import (
    Level,
    ObjectState,
    Payload,
    SpawnedActor,
    read_payload,
    write_level,
    write_placed_record,
    write_spawned_actor,
)
from usd_cache_persistence.formats.properties import format_property, format_value
from usd_cache_persistence.formats.tags import write_tag
from usd_cache_persistence.world.diff import spawned_label
from usd_cache_persistence.world.level_names import object_name
from usd_cache_persistence.world.save_files import Save, choose_save, open_saves
from usd_cache_persistence.world.store import Snapshot, Store

# In each table of --sizes. The JSON has them all.
MOST_ROWS = 15


class Contents(Result):
    """The levels, objects and values in one save."""

    snapshot: Snapshot
    payload: Payload
    # With --sizes: bytes by "levels", by "classes" and by "properties", the largest first.
    sizes: dict[str, dict[str, int]] | None = None
    notes: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        problem = self.payload.problem
        data = {
            **snapshot_json(self.snapshot),
            "player": self.snapshot.header.player,
            "levels": list(map(_level_json, self.payload.levels)),
            "unreadable": {"offset": problem.offset, "message": str(problem)} if problem else None,
        }
        if self.sizes:
            data["sizes"] = self.sizes
        return data

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        yield f'"{header.name}": {header.map}, {local_time(header.created)}, {format_size(header.bytes)}'
        if header.player:
            yield f"Player at {format_value(tuple(header.player['location']))}"
        if self.sizes:
            for title, sizes in self.sizes.items():
                yield from _size_table(title, sizes, header.bytes)
        else:
            for level in self.payload.levels:
                yield from _level_lines(level)
        if self.payload.problem:
            yield f"The payload is {self.payload.problem}. It is stored whole, and can be exported."


class Payloads(Result):
    """The map, place and size of each payload in a save game that holds several."""

    payloads: list[dict[str, Any]]

    def _lines(self) -> Iterable[str]:
        rows = ((row["map"] or "unknown", row["place"], format_size(row["bytes"])) for row in self.payloads)
        yield from table(("Map", "Place", ">Size"), rows)
        yield "Choose one with --map."


class Request(Verb[Union[Contents, Payloads]]):
    name: str = flag("NAME", "the snapshot, or a file", str, type=name_or_file)
    sizes: bool = switch("--sizes", "say which levels, classes and properties make it large", new=True)
    map: str | None = flag("--map", "of a .sav that holds several", parse_package, new=True)

    def run(self, context: Context) -> Contents | Payloads:
        saves = open_saves(Store(context.project), self.name)
        if len(saves) > 1 and not self.map:
            return Payloads([_save_json(save) for save in saves])
        save, notes = choose_save(saves, self.map)
        payload = read_payload(save.data)
        return Contents(save.snapshot, payload, _sizes(payload) if self.sizes else None, notes)


def _level_lines(level: Level) -> Iterator[str]:
    yield package_of(without_pie(level.path))
    unchanged = 0
    for state in level.objects.values():
        if state.properties:
            yield f"  {object_name(state.path)} ({short_name(state.class_path)}): {', '.join(_assignments(state))}"
        else:
            unchanged += 1
    for name in level.removed:
        yield f"  removed {name}"
    for actor in level.spawned:
        yield f"  {_spawned_line(actor)}"
    if unchanged:
        yield f"  {count(unchanged, 'object')} unchanged"


def _assignments(state: ObjectState, prefix: str = "") -> list[str]:
    return [f"{prefix}{prop.name} = {format_property(prop)}" for prop in state.properties]


def _spawned_line(actor: SpawnedActor) -> str:
    assignments = []
    for part in actor.parts:
        assignments += _assignments(part, prefix=f"{part.path}." if part.path else "")
    line = f"spawned {spawned_label(actor)}"
    return f"{line}: {', '.join(assignments)}" if assignments else line


def _save_json(save: Save) -> dict[str, Any]:
    return {"map": save.header.map, "place": save.found.place if save.found else None, "bytes": len(save.data)}


def _level_json(level: Level) -> dict[str, Any]:
    return {
        "path": level.path,
        "objects": list(map(_object_json, level.objects.values())),
        "removed_actors": level.removed,
        "spawned_actors": list(map(_spawned_json, level.spawned)),
    }


def _spawned_json(actor: SpawnedActor) -> dict[str, Any]:
    itself, *components = map(_object_json, actor.parts)
    return {**itself, "class": actor.class_path, "location": _json_value(actor.location), "components": components}


def _object_json(state: ObjectState) -> dict[str, Any]:
    values = {
        prop.name: {"type": prop.type, "value": _json_value(prop.value), "bytes": prop.size, "public": prop.public}
        for prop in state.properties
    }
    return {"path": state.path, "class": state.class_path, "properties": list(values), "values": values}


def _json_value(value: Any) -> Any:
    """Return a value with each NaN and infinity as text, since JSON has neither."""
    if isinstance(value, (tuple, list)):
        return list(map(_json_value, value))
    if isinstance(value, dict):
        return {name: _json_value(item) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def _sizes(payload: Payload) -> dict[str, dict[str, int]]:
    """Return how many of a payload's bytes each level, each class and each property takes."""
    levels: Counter[str] = Counter()
    classes: Counter[str] = Counter()
    properties: Counter[str] = Counter()
    for level in payload.levels:
        levels[package_of(without_pie(level.path))] += len(write_level(level, payload.version))
        for path, record in level.placed_records():
            classes[record.class_path] += len(write_placed_record(path, record))
        for actor in level.spawned:
            classes[actor.class_path] += len(write_spawned_actor(actor))
        # Equal records are decoded only once.
        for record, copies in Counter(level.all_records()).items():
            for field in record.fields():
                properties[f"{record.class_path}:{field.tag.name}"] += copies * len(write_tag(field.tag))
    return {
        "levels": dict(levels.most_common()),
        "classes": dict(classes.most_common()),
        "properties": dict(properties.most_common()),
    }


def _size_table(title: str, sizes: dict[str, int], total: int) -> list[str]:
    largest = list(sizes.items())[:MOST_ROWS]
    rows = [(name, format_size(size), f"{size / total:.0%}") for name, size in largest]
    return table((title.capitalize(), ">Size", ">Share"), rows)
