"""Tagged properties, as packages and payloads both hold them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor

HAS_INDEX, HAS_GUID, HAS_EXTENSIONS, IS_TRUE = 0x01, 0x02, 0x04, 0x10
OVERRIDABLE = 0x02
# How many names follow the type, before tags had whole type names.
_INNER = {f"{kind}Property": 1 for kind in ("Struct", "Byte", "Enum", "Array", "Set", "Optional")} | {"MapProperty": 2}


class Versions(NamedTuple):
    """The engine's two object versions. Layouts branch on these, since a source build has no engine version."""

    ue4: int
    ue5: int


NEWEST = Versions(522, 1018)


class Tag(NamedTuple):
    name: str
    # The type, then its parameters.
    types: list[str]
    position: int
    # A boolean has no data.
    true: bool
    data: Cursor


def skip_control(cursor: Cursor, versions: Versions = NEWEST) -> None:
    """What comes before an object's tags, but not before a struct's."""
    if versions.ue5 >= 1011 and cursor.byte() & OVERRIDABLE:
        cursor.byte()


def read_tags(cursor: Cursor, versions: Versions = NEWEST) -> Iterator[Tag]:
    """Each tag is stepped over by its size, so an unknown type costs nothing."""
    while (name := cursor.name()) != "None":
        yield (_tag if versions.ue5 >= 1012 else _earlier_tag)(name, cursor, versions)


def _tag(name: str, cursor: Cursor, versions: Versions) -> Tag:
    types, pending = [], 1
    while pending:
        types.append(cursor.name())
        pending += len(cursor.items(8)) - 1
    size, flags = cursor.integer(), cursor.byte()
    position = cursor.integer() if flags & HAS_INDEX else 0
    cursor.skip(16 if flags & HAS_GUID else 0)
    if flags & HAS_EXTENSIONS:
        _skip_extensions(cursor)
    return Tag(name, types, position, bool(flags & IS_TRUE), cursor.part(size))


def _earlier_tag(name: str, cursor: Cursor, versions: Versions) -> Tag:
    kind, size, position = cursor.name(), cursor.integer(), cursor.integer()
    types = [kind, *(cursor.name() for _ in range(_INNER.get(kind, 0)))]
    true = kind == "BoolProperty" and cursor.byte() != 0
    cursor.skip(16 if kind == "StructProperty" and versions.ue4 >= 441 else 0)
    cursor.skip(16 if versions.ue4 >= 503 and cursor.byte() else 0)
    if versions.ue5 >= 1011:
        _skip_extensions(cursor)
    return Tag(name, types, position, true, cursor.part(size))


def _skip_extensions(cursor: Cursor) -> None:
    if cursor.byte() & OVERRIDABLE:
        cursor.skip(5)
