"""A whole payload as JSON that people can edit, and back. Unedited, it gives the same bytes."""

from __future__ import annotations

import json
import math
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.archive import GUID_SIZE, Cursor, UnreadableError, pack_text
from usd_cache_persistence.formats.json_input import (
    expect,
    expect_hex,
    expect_number,
    expect_numbers,
    expect_object,
    wrong_value,
)
from usd_cache_persistence.formats.payload import (
    TRANSFORM,
    Level,
    ObjectState,
    Payload,
    PlacedRecord,
    PreloadedClass,
    SpawnedActor,
)
from usd_cache_persistence.formats.records import Descriptor, Record
from usd_cache_persistence.formats.value_json import field_from_json, field_to_json
from usd_cache_persistence.formats.values import write_fields

Json = dict[str, Any]


def to_json(payload: Payload) -> Json:
    return {
        "levels": list(map(_level_to_json, payload.levels)),
        "classes": [
            [_text_to_json(package), _text_to_json(name), sub_path.hex()] for package, name, sub_path in payload.classes
        ],
        "versions": [[guid.hex(), number] for guid, number in payload.versions],
    }


def _level_to_json(level: Level) -> Json:
    return {
        "path": _text_to_json(level.path),
        "private": [{"path": _text_to_json(path), **_record_to_json(record)} for path, record in level.private],
        "public": [{"path": _text_to_json(path), **_record_to_json(record)} for path, record in level.public],
        "removed_actors": list(map(_text_to_json, level.removed)),
        "spawned_actors": list(map(_spawned_actor_to_json, level.spawned)),
    }


def _spawned_actor_to_json(actor: SpawnedActor) -> Json:
    result: Json = {"class": _text_to_json(actor.class_path)}
    if all(map(math.isfinite, actor.transform)):
        result["rotation"] = list(actor.rotation)
        result["location"] = list(actor.location)
        result["scale"] = list(actor.scale)
    else:
        result["hex"] = actor.packed_transform.hex()
    result["parts"] = list(map(_part_to_json, actor.parts))
    return result


def _part_to_json(part: ObjectState) -> Json:
    private, public = part.stored
    return {"path": _text_to_json(part.path), "private": _record_to_json(private), "public": _record_to_json(public)}


def _record_to_json(record: Record) -> Json:
    header: Json = {"class": _text_to_json(record.class_path), "names": list(map(_text_to_json, record.names))}
    if record.descriptors is not None:
        header["bag"] = [
            [_text_to_json(type_object), guid.hex(), _text_to_json(name), rest.hex()]
            for type_object, guid, name, rest in record.descriptors
        ]
    if not record.data:
        return header
    return _with_editable_values(header, record) or {**header, "hex": record.data.hex()}


def _with_editable_values(header: Json, record: Record) -> Json | None:
    """Return a record with its values decoded, if that JSON gives the record's bytes back after a trip to a file."""
    decoded = record.decode()
    if decoded is None:
        return None
    editable = dict(header)
    if any(decoded.control):
        editable["control"] = decoded.control.hex()
    editable["values"] = list(map(field_to_json, decoded.fields))
    editable = json.loads(json.dumps(editable))
    try:
        read_back = _record_from_json(editable, record.public, "")
    except UsageError:
        return None
    return editable if read_back.data == record.data else None


def _text_to_json(text: str) -> str | Json:
    """Return a string as it is, or as hex if it is stored unusually or has surrogates that JSON would join."""
    if type(text) is str and json.loads(json.dumps(text)) == text:
        return text
    return {"hex": pack_text(text).hex()}


def from_json(given: Json) -> Payload:
    """Return the payload that JSON describes. A mistake raises a UsageError that names its place."""
    place = "the file"
    versions = [
        (expect_hex(guid, "A version's GUID", GUID_SIZE), expect_number(number, "i", "A version"))
        for guid, number in _rows(given, "versions", place, 2)
    ]
    levels = [_level_from_json(level, f"levels[{index}]") for index, level in enumerate(_list(given, "levels", place))]
    classes = [_class_from_json(*row) for row in _rows(given, "classes", place, 3)]
    payload = Payload(versions, levels, classes)
    if payload.version == 0 and any(level.removed or level.spawned for level in levels):
        raise UsageError("A payload from before 5.8 cannot hold removed or spawned actors.")
    return payload


def _list(members: Json, key: str, place: str) -> list[Any]:
    """Return the list under a key, which may be left out."""
    return expect(members.get(key, []), list, f'"{key}" of {place}')


def _rows(members: Json, key: str, place: str, length: int) -> list[list[Any]]:
    """Return the list under a key, each of whose items must be a list of this length."""
    rows = _list(members, key, place)
    for row in rows:
        if type(row) is not list or len(row) != length:
            raise wrong_value(f'Each of "{key}" in {place}', f"a list of {length}", row)
    return rows


def _class_from_json(package: object, name: object, sub_path: object) -> PreloadedClass:
    place = "A class"
    return PreloadedClass(_text_from_json(package, place), _text_from_json(name, place), expect_hex(sub_path, place))


def _level_from_json(given: object, place: str) -> Level:
    members = expect_object(given, place, "path", "private", "public", "removed_actors", "spawned_actors")
    path = _text_from_json(members.get("path"), f"The path of {place}")
    private = [_placed_record_from_json(record, False, path) for record in _list(members, "private", path)]
    public = [_placed_record_from_json(record, True, path) for record in _list(members, "public", path)]
    removed = [_text_from_json(name, f"A removed actor of {path}") for name in _list(members, "removed_actors", path)]
    spawned = [
        _spawned_actor_from_json(actor, f"{path}, spawned_actors[{index}]")
        for index, actor in enumerate(_list(members, "spawned_actors", path))
    ]
    return Level(path, private, public, removed, spawned)


def _placed_record_from_json(given: object, public: bool, level: str) -> PlacedRecord:
    members = expect(given, dict, f"A record of {level}")
    path = _text_from_json(members.get("path"), f"A record's path in {level}")
    return path, _record_from_json(members, public, path)


def _spawned_actor_from_json(given: object, place: str) -> SpawnedActor:
    members = expect_object(given, place, "class", "hex", "parts", "rotation", "location", "scale")
    if "hex" in members:
        transform = expect_hex(members["hex"], place, TRANSFORM.size)
    else:
        rotation = expect_numbers(members.get("rotation"), "dddd", f"{place}.rotation")
        location = expect_numbers(members.get("location"), "ddd", f"{place}.location")
        scale = expect_numbers(members.get("scale"), "ddd", f"{place}.scale")
        transform = TRANSFORM.pack(*rotation, *location, *scale)
    parts = [_part_from_json(part, place) for part in _list(members, "parts", place)]
    if not parts or parts[0].path:
        raise UsageError(f'The first of the parts of {place} must be the actor itself, with the path "".')
    return SpawnedActor(_text_from_json(members.get("class"), f"The class of {place}"), transform, parts)


def _part_from_json(given: object, actor: str) -> ObjectState:
    members = expect_object(given, actor, "path", "private", "public")
    path = _text_from_json(members.get("path"), f"A part's path in {actor}")
    place = f"{actor}.{path}" if path else actor
    private = _record_from_json(members.get("private"), False, place)
    public = _record_from_json(members.get("public"), True, place)
    return ObjectState(path, (private, public))


def _record_from_json(given: object, public: bool, place: str) -> Record:
    members = expect_object(given, place, "path", "class", "names", "bag", "control", "values", "hex")
    data = expect_hex(members.get("hex", ""), place)
    if "values" in members:
        fields = [field_from_json(value, place) for value in _list(members, "values", place)]
        control = b"" if public else expect_hex(members.get("control", "00"), place)
        data = control + write_fields(fields)
    descriptors = None
    if public and "bag" in members:
        descriptors = tuple(_descriptor_from_json(row, place) for row in _rows(members, "bag", place, 4))
    elif public and data:
        raise UsageError(f'{place} has public values, so it needs a "bag" that describes them.')
    names = tuple(_text_from_json(name, f"A name in {place}") for name in _list(members, "names", place))
    class_path = _text_from_json(members.get("class"), f"The class of {place}")
    return Record(class_path, public, data, names, descriptors)


def _descriptor_from_json(row: list[Any], place: str) -> Descriptor:
    type_object, guid, name, rest = row
    return Descriptor(
        _text_from_json(type_object, place),
        expect_hex(guid, place, GUID_SIZE),
        _text_from_json(name, place),
        expect_hex(rest, place),
    )


def _text_from_json(given: object, place: str) -> str:
    if type(given) is not dict:
        return expect(given, str, place)
    try:
        return Cursor(expect_hex(given.get("hex"), place)).exact_text()
    except UnreadableError:
        raise wrong_value(place, "a text", given) from None
