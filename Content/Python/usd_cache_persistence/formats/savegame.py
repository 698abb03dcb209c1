"""A game's own save file (`.sav`), which may hold a payload for each of its maps among its other properties."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.object_versions import UE5, Versions
from usd_cache_persistence.formats.payload import CUSTOM_VERSION
from usd_cache_persistence.formats.properties import Property, Size, property_of
from usd_cache_persistence.formats.tags import skip_object_control, write_tag
from usd_cache_persistence.formats.values import Delta, Field, Undecoded, read_fields, write_fields

MAGIC = b"GVAS"
# The version of the header that has both object versions.
_HEADER_VERSION = 3
# Stands in a field's value for a payload, which is shown and compared by itself.
_PAYLOAD = Size("<payload>")

# The way to a value inside a save game: the index to take in each list, or each map's entries, on the way down.
Route = tuple[int, ...]


class ByteArray(NamedTuple):
    """An array of bytes somewhere in a save game, which is how a game stores a payload."""

    data: bytes
    # The properties and keys that lead to it, for people: "Maps[/Game/Harbour].Data".
    place: str = ""
    route: Route = ()


class OldSaveGameError(UsageError):
    """A save game from before Unreal 5.4, whose tags have another layout."""


@dataclass(frozen=True)
class SaveGame:
    """A save game whose tags could be read. The bytes before and after them are only carried."""

    header: bytes
    class_path: str
    fields: list[Field]
    trailer: bytes

    def byte_arrays(self) -> Iterator[ByteArray]:
        return _byte_arrays(self.fields, "", ())

    def with_bytes(self, replacements: Mapping[Route, bytes]) -> bytes:
        """Return the file with arrays of bytes replaced. All else is as it was, apart from the sizes around them."""
        fields = self.fields
        for route, data in replacements.items():
            fields = _replaced(fields, route, data, _encoded_with)
        return self.header + write_fields(fields) + self.trailer

    def properties(self, payloads: Iterable[ByteArray]) -> list[Property]:
        """Return its fields as people read them. The payloads count for neither their values nor their sizes."""
        fields = self.fields
        sizes = [len(write_tag(field.tag)) for field in fields]
        for payload in payloads:
            fields = _replaced(fields, payload.route, _PAYLOAD, lambda field, value: field._replace(value=value))
            sizes[payload.route[0]] -= len(payload.data)
        return [property_of(field, public=True, size=size) for field, size in zip(fields, sizes)]


def read_save_game(data: bytes) -> SaveGame:
    """Read a file that starts with MAGIC. Raises OldSaveGameError, or UnreadableError if it is damaged."""
    cursor = Cursor(data, len(MAGIC))
    header_version = cursor.integer()
    if not 0 < header_version <= _HEADER_VERSION:
        raise UnreadableError(len(MAGIC), f"its header has the unknown version {header_version}")
    if header_version < _HEADER_VERSION:
        raise OldSaveGameError
    versions = Versions(ue4=cursor.integer(), ue5=cursor.integer())
    if versions.ue5 < UE5.COMPLETE_TYPE_NAMES:
        raise OldSaveGameError
    cursor.skip(10)  # The engine's version.
    cursor.skip_text()  # Its branch.
    cursor.skip(4)  # The format of the custom versions.
    custom_versions = cursor.items(CUSTOM_VERSION.size)
    cursor.skip(len(custom_versions) * CUSTOM_VERSION.size)
    class_path = cursor.text()
    skip_object_control(cursor, versions)
    header = cursor.since(0)
    fields = read_fields(cursor)
    if _undecoded_size(fields):
        # Nothing in the file says whether its texts have developer notes, so the reading that decodes more counts.
        with_notes = read_fields(Cursor(data, len(header)), text_notes=True)
        fields = min(fields, with_notes, key=_undecoded_size)
    return SaveGame(header, class_path, fields, data[cursor.offset :])


def _undecoded_size(value: Any) -> int:
    if isinstance(value, Undecoded):
        return len(value.data)
    if isinstance(value, Field):
        return _undecoded_size(value.value)
    if isinstance(value, Delta):
        return _undecoded_size(value.items)
    return sum(map(_undecoded_size, value)) if isinstance(value, list) else 0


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


def _encoded_with(field: Field, value: Any) -> Field:
    if not field.is_exact():
        raise UsageError(
            "The save game has values around the payload that cannot be written back exactly, so no copy was made."
        )
    return field.with_value(value)


def _replaced(value: Any, route: Route, new: object, with_value: Callable[[Field, Any], Field]) -> Any:
    """Return a copy of a value, with `new` in place of the array of bytes at the end of the route.

    `with_value` makes the copy of each field on the way there.
    """
    if isinstance(value, bytes):
        return new
    if isinstance(value, Field):
        return with_value(value, _replaced(value.value, route, new, with_value))
    index = route[0]
    if isinstance(value, Delta):
        entries = list(value.items)
        key, old = entries[index]
        entries[index] = [key, _replaced(old, route[1:], new, with_value)]
        return Delta(value.removed, entries)
    items = list(value)
    items[index] = _replaced(items[index], route[1:], new, with_value)
    return items
