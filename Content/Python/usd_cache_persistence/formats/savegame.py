"""A game's own save file (`.sav`), which may hold a payload for each of its maps among its other properties."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.object_versions import UE5, Versions
from usd_cache_persistence.formats.payload import CUSTOM_VERSION
from usd_cache_persistence.formats.tags import skip_object_control
from usd_cache_persistence.formats.values import Delta, Field, read_fields, write_fields

MAGIC = b"GVAS"
# The version of the header that has both object versions.
_HEADER_VERSION = 3

# The way to a value inside a save game: the index to take in each list, or each map's entries, on the way down.
Route = tuple[int, ...]


class ByteArray(NamedTuple):
    """An array of bytes somewhere in a save game, which is how a game stores a payload."""

    data: bytes
    # The properties and keys that lead to it, for people: "Maps[/Game/Harbour].Data".
    place: str
    route: Route


@dataclass(frozen=True)
class SaveGame:
    """A save game whose tags could be read. The bytes before and after them are only carried."""

    header: bytes
    fields: list[Field]
    trailer: bytes

    def byte_arrays(self) -> Iterator[ByteArray]:
        return _byte_arrays(self.fields, "", ())

    def with_bytes(self, route: Route, data: bytes) -> bytes:
        """Return the file with one array of bytes replaced. All else is as it was, apart from the sizes around it."""
        return self.header + write_fields(_replaced(self.fields, route, data)) + self.trailer


def read_save_game(data: bytes, text_notes: bool) -> SaveGame | None:
    """Return None unless it is a save game from Unreal 5.4 or later. `text_notes` is as for `read_fields`."""
    if not data.startswith(MAGIC):
        return None
    cursor = Cursor(data, len(MAGIC))
    try:
        if cursor.integer() != _HEADER_VERSION:
            return None
        versions = Versions(ue4=cursor.integer(), ue5=cursor.integer())
        if versions.ue5 < UE5.COMPLETE_TYPE_NAMES:
            return None
        cursor.skip(10)  # The engine's version.
        cursor.skip_text()  # Its branch.
        cursor.skip(4)  # The format of the custom versions.
        custom_versions = cursor.items(CUSTOM_VERSION.size)
        cursor.skip(len(custom_versions) * CUSTOM_VERSION.size)
        cursor.text()  # The save game's class.
        skip_object_control(cursor, versions)
        header = cursor.since(0)
        fields = read_fields(cursor, text_notes=text_notes)
    except UnreadableError:
        return None
    return SaveGame(header, fields, data[cursor.offset :])


def _byte_arrays(value: Any, place: str, route: Route) -> Iterator[ByteArray]:
    if isinstance(value, bytes):
        yield ByteArray(value, place.lstrip("."), route)
    elif isinstance(value, Field):
        yield from _byte_arrays(value.value, f"{place}.{value.tag.label}", route)
    elif isinstance(value, Delta):
        for index, item in enumerate(value.items):
            is_map_entry = isinstance(item, list) and len(item) == 2
            if is_map_entry:
                yield from _byte_arrays(item[1], f"{place}[{_key_text(item[0])}]", (*route, index))
    elif isinstance(value, list):
        strings = _first_strings(value)
        for index, item in enumerate(value):
            step = strings if isinstance(item, Field) else f"[{index}]"
            yield from _byte_arrays(item, place + step, (*route, index))


def _key_text(key: Any) -> str:
    """Return a map's key as text. A key that is a struct gives the values of its members."""
    if not isinstance(key, list):
        return str(key)
    return ",".join(str(member.value if isinstance(member, Field) else member) for member in key)


def _first_strings(members: list[Any]) -> str:
    """Return the first few strings of a struct, since one of them may name the map of a payload beside it."""
    strings = [member.value for member in members if isinstance(member, Field) and isinstance(member.value, str)]
    return "".join(f"({string})" for string in strings[:3])


def _replaced(value: Any, route: Route, data: bytes) -> Any:
    """Return a copy of a value, with the array of bytes at the end of the route replaced."""
    if isinstance(value, bytes):
        return data
    if isinstance(value, Field):
        if not value.is_exact():
            raise UsageError(
                "The save game has values around the payload that cannot be written back exactly, so no copy was made."
            )
        return value.with_value(_replaced(value.value, route, data))
    index = route[0]
    if isinstance(value, Delta):
        entries = list(value.items)
        key, old = entries[index]
        entries[index] = [key, _replaced(old, route[1:], data)]
        return Delta(value.removed, entries)
    items = list(value)
    items[index] = _replaced(items[index], route[1:], data)
    return items
