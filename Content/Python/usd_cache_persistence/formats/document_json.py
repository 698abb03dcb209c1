"""A whole payload as JSON that people can edit. Unedited, it gives the same bytes."""

from __future__ import annotations

import contextlib
import json
import struct
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats import strings
from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.document import Descriptor, Document, LevelData, Part, Record, Spawn
from usd_cache_persistence.formats.value_json import field_json, field_of, from_hex, only, row_of, typed, wrong
from usd_cache_persistence.formats.values import read_tagged, write_fields

Json = dict[str, Any]
_ROWS = {"rotation": (0, "<4d"), "location": (32, "<3d"), "scale": (56, "<3d")}


def _text(text: str) -> str | Json:
    """Also for a lone surrogate, which JSON could join with its neighbour."""
    plain = type(text) is str and json.loads(json.dumps(text)) == text
    return text if plain else {"hex": strings.write(text).hex()}


def _text_of(given: object, place: str) -> str:
    if type(given) is not dict:
        return typed(given, str, place)
    try:
        return strings.read(Cursor(from_hex(given.get("hex"), place)))
    except UnreadableError:
        raise wrong(place, "a text", given) from None


def _record(record: Record) -> Json:
    plain: Json = {"class": _text(record.class_path), "names": [*map(_text, record.names)]}
    if record.descriptors is not None:
        plain["bag"] = [[_text(a), guid.hex(), _text(name), rest.hex()] for a, guid, name, rest in record.descriptors]
    if not record.data:
        return plain
    if tagged := read_tagged(record.data, record.public):
        control = {"control": tagged[0].hex()} if tagged[0].strip(b"\0") else {}
        decoded = json.loads(json.dumps({**plain, **control, "values": [*map(field_json, tagged[1])]}))
        with contextlib.suppress(UsageError):
            if _record_of(decoded, record.public, "").data == record.data:
                return decoded
    return {**plain, "hex": record.data.hex()}


def _record_of(given: object, public: bool, place: str) -> Record:
    found = only(given, place, "path", "class", "names", "bag", "control", "values", "hex")
    data = from_hex(found.get("hex", ""), place)
    if "values" in found:
        fields = [field_of(each, place) for each in _list(found, "values", place)]
        data = (b"" if public else from_hex(found.get("control", "00"), place)) + write_fields(fields)
    bag = None
    if public and "bag" in found:
        rows = _rows(found, "bag", place, 4)
        bag = tuple(
            Descriptor(_text_of(a, place), from_hex(b, place, 16), _text_of(c, place), from_hex(d, place))
            for a, b, c, d in rows
        )
    elif public and data:
        raise UsageError(f'{place} has public values, so it needs a "bag" that describes them.')
    names = tuple(_text_of(name, f"A name in {place}") for name in _list(found, "names", place))
    return Record(_text_of(found.get("class"), f"The class of {place}"), public, data, names, bag)


def _list(found: Json, name: str, place: str) -> list[Any]:
    return typed(found.get(name, []), list, f'"{name}" of {place}')


def _rows(found: Json, name: str, place: str, size: int) -> list[Any]:
    for row in _list(found, name, place):
        if type(row) is not list or len(row) != size:
            raise wrong(f'Each of "{name}" in {place}', f"a list of {size}", row)
    return _list(found, name, place)


def _spawn(spawn: Spawn) -> Json:
    rows = {name: list(struct.unpack_from(layout, spawn.transform, at)) for name, (at, layout) in _ROWS.items()}
    finite = all(abs(number) < float("inf") for row in rows.values() for number in row)
    parts = [{"path": _text(path), "private": _record(a), "public": _record(b)} for path, a, b in spawn.parts]
    return {"class": _text(spawn.class_path), **(rows if finite else {"hex": spawn.transform.hex()}), "parts": parts}


def _spawn_of(given: object, place: str) -> Spawn:
    found, parts = only(given, place, "class", "hex", "parts", *_ROWS), []
    rows = (
        struct.pack(layout, *row_of(layout, found.get(name), f"{place}.{name}")) for name, (_, layout) in _ROWS.items()
    )
    transform = from_hex(found["hex"], place, 80) if "hex" in found else b"".join(rows)
    for part in (only(each, place, "path", "private", "public") for each in _list(found, "parts", place)):
        path = _text_of(part.get("path"), f"A part's path in {place}")
        where = f"{place}.{path}".rstrip(".")
        parts.append(
            Part(path, _record_of(part.get("private"), False, where), _record_of(part.get("public"), True, where))
        )
    if not parts or parts[0].path:
        raise UsageError(f'The first of the parts of {place} must be the actor itself, with the path "".')
    return Spawn(_text_of(found.get("class"), f"The class of {place}"), transform, tuple(parts))


def to_json(document: Document) -> Json:
    levels = [
        {
            "path": _text(level.path),
            "private": [{"path": _text(path), **_record(record)} for path, record in level.private],
            "public": [{"path": _text(path), **_record(record)} for path, record in level.public],
            "removed_actors": [*map(_text, level.removed)],
            "spawned_actors": [*map(_spawn, level.spawned)],
        }
        for level in document.levels
    ]
    classes = [[_text(package), _text(name), sub.hex()] for package, name, sub in document.classes]
    return {"levels": levels, "classes": classes, "versions": [[guid.hex(), n] for guid, n in document.versions]}


def _level_of(given: object, place: str) -> LevelData:
    found = only(given, place, "path", "private", "public", "removed_actors", "spawned_actors")
    level = LevelData(place := _text_of(found.get("path"), f"The path of {place}"))
    for records, name in ((level.private, "private"), (level.public, "public")):
        for each in _list(found, name, place):
            path = _text_of(typed(each, dict, f"A record of {place}").get("path"), f"A record's path in {place}")
            records.append((path, _record_of(each, name == "public", path)))
    level.removed = [_text_of(name, f"A removed actor of {place}") for name in _list(found, "removed_actors", place)]
    spawned = enumerate(_list(found, "spawned_actors", place))
    level.spawned = [_spawn_of(each, f"{place}, spawned_actors[{index}]") for index, each in spawned]
    return level


def from_json(found: Json) -> Document:
    top = "the file"
    document = Document(
        [
            (from_hex(a, "A version's GUID", 16), row_of("<i", n, "A version"))
            for a, n in _rows(found, "versions", top, 2)
        ],
        [_level_of(each, f"levels[{index}]") for index, each in enumerate(_list(found, "levels", top))],
        [
            (_text_of(a, "A class"), _text_of(b, "A class"), from_hex(c, "A class"))
            for a, b, c in _rows(found, "classes", top, 3)
        ],
    )
    if not document.version and any(level.removed or level.spawned for level in document.levels):
        raise UsageError("A payload from before 5.8 cannot hold removed or spawned actors.")
    return document
