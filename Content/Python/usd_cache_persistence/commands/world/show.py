"""Show what a snapshot or a save file holds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Union

from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import (
    cell_catalogue,
    filter_flag,
    map_flag,
    name_or_file,
    snapshot_json,
)
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import (
    Level,
    ObjectState,
    Payload,
    SpawnedActor,
    write_level,
    write_placed_record,
    write_spawned_actor,
)
from usd_cache_persistence.formats.payload_files import why_no_payload
from usd_cache_persistence.formats.properties import Property, format_property, format_value
from usd_cache_persistence.formats.tags import write_tag
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.diff import SAVE_GAME, spawned_label
from usd_cache_persistence.world.filtering import NameFilter
from usd_cache_persistence.world.level_names import level_package, object_name
from usd_cache_persistence.world.save_files import Save, SaveFile, choose_save, open_save
from usd_cache_persistence.world.store import Snapshot, Store

# In each table of --sizes. The JSON has them all.
MOST_ROWS = 15


@dataclass(frozen=True)
class Fields:
    """What a save game holds apart from its payloads."""

    class_path: str
    properties: list[Property]
    # The size of the whole file.
    file_size: int

    def sizes(self) -> dict[str, int]:
        return dict(Counter({prop.name: prop.size for prop in self.properties}).most_common())

    def data(self) -> dict[str, Any]:
        return {prop.name: _property_json(prop) for prop in self.properties}

    def lines(self, as_sizes: bool) -> Iterator[str]:
        if as_sizes:
            yield from _size_table("fields", self.sizes(), self.file_size)
        elif self.properties:
            yield f"{SAVE_GAME} ({short_name(self.class_path)})"
            for prop in self.properties:
                yield f"  {prop.name} = {format_property(prop)}"


class Contents(Result):
    """The levels, objects and values in one save."""

    snapshot: Snapshot
    payload: Payload
    # With --sizes: bytes by "levels", by "classes" and by "properties", the largest first.
    sizes: dict[str, dict[str, int]] | None = None
    notes: Sequence[str] = ()
    fields: Fields | None = None
    # What to call each level, by its package.
    _labels: Mapping[str, str] = field(default_factory=dict)
    # False for a file of the engine's or the game's, which does not say when it was saved.
    _is_dated: bool = True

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
        if self.fields:
            data["fields"] = self.fields.data()
        return data

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        time = f", {local_time(header.created)}" if self._is_dated else ""
        yield f'"{header.name}": {header.map}{time}, {format_size(header.bytes)}'
        if header.player:
            yield f"Player at {format_value(tuple(header.player['location']))}"
        if self.fields:
            yield from self.fields.lines(as_sizes=bool(self.sizes))
        total = self.fields.file_size if self.fields else header.bytes
        if self.sizes:
            for title, sizes in self.sizes.items():
                yield from _size_table(
                    title, {self._labels.get(name, name): size for name, size in sizes.items()}, total
                )
        else:
            for level in self.payload.levels:
                yield self._labels[level_package(level.path, header.map)]
                yield from _level_lines(level)
        if self.payload.problem:
            yield f"The payload is {self.payload.problem}. The rest cannot be shown, but is kept and exported."


class Payloads(Result):
    """A save game that holds several payloads, or none: its fields, and the map, place and size of each payload."""

    payloads: list[dict[str, Any]]
    fields: Fields | None = None
    notes: Sequence[str] = ()
    # With --sizes or --filter, which make them short enough: the contents of each payload.
    _contents: Sequence[Contents] = ()
    _as_sizes: bool = False

    def _data(self) -> dict[str, Any]:
        rows = [dict(row) for row in self.payloads]
        for row, contents in zip(rows, self._contents):
            row.update({key: value for key, value in contents._data().items() if key in ("levels", "sizes")})
        return {"payloads": rows, "fields": self.fields.data() if self.fields else {}}

    def _lines(self) -> Iterable[str]:
        if self.fields:
            yield from self.fields.lines(self._as_sizes)
        rows = ((row["map"] or "unknown", row["place"], format_size(row["bytes"])) for row in self.payloads)
        yield from table(("Map", "Place", ">Size"), rows)
        for contents in self._contents:
            if contents.payload.levels:
                yield from contents._lines()
        if self.payloads and not self._contents:
            yield "To see the state of one of these maps, choose it with --map. To search them all, use --filter."


class Request(Verb[Union[Contents, Payloads]]):
    name: str = flag("NAME", "the name of a snapshot, or a save file", str, type=name_or_file)
    sizes: bool = switch("--sizes", "say which levels, classes, properties and fields make it large", new=True)
    map: str | None = map_flag()
    filter: NameFilter | None = filter_flag()

    def run(self, context: Context) -> Contents | Payloads:
        file = open_save(Store(context.project), self.name)
        cells = cell_catalogue(context)
        fields = self._fields(file)
        if len(file.saves) == 1 or (self.map and file.saves):
            save, notes = choose_save(file, self.map)
            contents = self._contents(save, cells)
            return replace(contents, fields=fields, notes=notes + self._notes(file, fields, [contents]))
        everything = [self._contents(save, cells) for save in file.saves] if self.sizes or self.filter else []
        rows = [{"map": save.header.map, "place": save.place, "bytes": len(save.data)} for save in file.saves]
        return Payloads(rows, fields, self._notes(file, fields, everything), everything, self.sizes)

    def _fields(self, file: SaveFile) -> Fields | None:
        if file.save_game is None:
            return None
        properties = [prop for prop in file.fields() if not self.filter or self.filter.matches_property("", prop)]
        return Fields(file.save_game.class_path, properties, file.path.stat().st_size)

    def _contents(self, save: Save, cells: CellCatalogue) -> Contents:
        map = save.header.map
        payload = self.filter.payload(save.payload) if self.filter else save.payload
        labels = cells.labels(map, [level_package(path, map) for path in payload.level_paths])
        sizes = _sizes(payload, map) if self.sizes else None
        return Contents(save.snapshot, payload, sizes, _labels=labels, _is_dated=not save.found)

    def _notes(self, file: SaveFile, fields: Fields | None, shown: list[Contents]) -> list[str]:
        notes = []
        if file.save_game and not file.saves:
            notes.append(why_no_payload(file.save_game, file.path.name))
        if file.format == "sav" and fields is None:
            notes.append(
                "Its other fields cannot be read. It is from before Unreal 5.4, damaged, or of another format."
            )
        has_match = (fields and fields.properties) or any(contents.payload.levels for contents in shown)
        if self.filter and not has_match:
            notes.append(f'Nothing in it matches "{self.filter.pattern}".')
        return notes


def _level_lines(level: Level) -> Iterator[str]:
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
    elif not level.has_state:
        yield "  nothing is saved for this level"


def _assignments(state: ObjectState, prefix: str = "") -> list[str]:
    return [f"{prefix}{prop.name} = {format_property(prop)}" for prop in state.properties]


def _spawned_line(actor: SpawnedActor) -> str:
    assignments = []
    for part in actor.parts:
        assignments += _assignments(part, prefix=f"{part.path}." if part.path else "")
    line = f"spawned {spawned_label(actor)}"
    return f"{line}: {', '.join(assignments)}" if assignments else line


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
    values = {prop.name: {**_property_json(prop), "public": prop.public} for prop in state.properties}
    return {"path": state.path, "class": state.class_path, "properties": list(values), "values": values}


def _property_json(prop: Property) -> dict[str, Any]:
    return {"type": prop.type, "value": _json_value(prop.value), "bytes": prop.size}


def _json_value(value: Any) -> Any:
    """Return a value with each NaN and infinity as text, since JSON has neither."""
    if isinstance(value, (tuple, list)):
        return list(map(_json_value, value))
    if isinstance(value, dict):
        return {name: _json_value(item) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def _sizes(payload: Payload, map: str) -> dict[str, dict[str, int]]:
    """Return how many of a payload's bytes each level, each class and each property takes."""
    levels: Counter[str] = Counter()
    classes: Counter[str] = Counter()
    properties: Counter[str] = Counter()
    for level in payload.levels:
        levels[level_package(level.path, map)] += len(write_level(level, payload.version))
        for path, record in level.placed_records():
            classes[record.class_path] += len(write_placed_record(path, record))
        for actor in level.spawned:
            classes[actor.class_path] += len(write_spawned_actor(actor))
        # Equal records are decoded only once.
        for record, copies in Counter(level.all_records()).items():
            listed = {name.lower() for name in record.names}
            for tag in (each.tag for each in record.fields() if each.tag.name.lower() in listed):
                properties[f"{record.class_path}:{tag.name}"] += copies * len(write_tag(tag))
    return {
        "levels": dict(levels.most_common()),
        "classes": dict(classes.most_common()),
        "properties": dict(properties.most_common()),
    }


def _size_table(title: str, sizes: dict[str, int], total: int) -> list[str]:
    largest = list(sizes.items())[:MOST_ROWS]
    rows = [(name, format_size(size), f"{size / total:.0%}") for name, size in largest]
    return table((title.capitalize(), ">Size", ">Share"), rows)
