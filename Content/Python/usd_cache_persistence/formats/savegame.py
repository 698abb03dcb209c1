"""The files that payloads come in: raw, the engine's `.bin`, and inside a save game."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.document import MANAGER_GUID, read_document
from usd_cache_persistence.formats.tags import Versions, skip_control
from usd_cache_persistence.formats.values import Changes, Field, read_fields, write_fields

MOST_VERSIONS = 16
# Zip, gzip, zlib, the engine's own blocks, Zstandard, LZ4, xz, 7-Zip, RAR and bzip2.
_COMPRESSED = re.compile(
    rb"PK\x03\x04|\x1f\x8b|\x78[\x01\x5e\x9c\xda]|\xc1\x83\x2a\x9e|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\xfd7zXZ|7z\xbc\xaf|Rar!|BZh"
)


class Found(NamedTuple):
    payload: bytes
    # In a save game: the properties and keys that lead to it.
    place: str = ""
    # Gives the save game with another payload in its place, where it was found by its tags.
    replace: Callable[[bytes], bytes] | None = None


def _integer(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little", signed=True) if offset >= 0 else -1


def as_engine_file(payload: bytes) -> bytes:
    return len(payload).to_bytes(4, "little") + payload


def is_payload(start: bytes, size: int) -> bool:
    """Whether a file of that size starts as the engine's own file does, or as a raw payload."""
    versions = _integer(start, 0)
    return versions == size - 4 or (0 <= versions <= MOST_VERSIONS and _integer(start, 4 + 20 * versions) == 1)


def _tags(data: bytes, notes: bool) -> tuple[int, list[Field], int] | None:
    """A save game's tags, and where they start and end. Those before 5.4 are in another layout."""
    cursor = Cursor(data, 4)
    with contextlib.suppress(UnreadableError):
        if (
            data.startswith(b"GVAS")
            and cursor.integer() == 3
            and (versions := Versions(*cursor.unpack("<2i"))).ue5 >= 1012
        ):
            cursor.skip(10)
            cursor.skip_text(4)
            cursor.skip(20 * len(cursor.items(20)))
            cursor.text()
            skip_control(cursor, versions)
            return cursor.offset, read_fields(cursor, notes=notes), cursor.offset
    return None


def _byte_arrays(
    holder: Any, index: Any, place: str, above: list[Field]
) -> Iterator[tuple[Any, Any, str, list[Field]]]:
    """Each with what holds it, its place there, its place in words, and the tags around it."""
    value = holder[index]
    if isinstance(value, bytes):
        yield holder, index, place.lstrip("."), above
    elif isinstance(value, Field):
        yield from _byte_arrays(vars(value), "value", f"{place}.{value.label}", [*above, value])
    elif isinstance(value, Changes):
        for pair in (item for item in value.items if type(item) is list and len(item) == 2):
            key = (
                pair[0]
                if type(pair[0]) is not list
                else ",".join(str(getattr(each, "value", each)) for each in pair[0])
            )
            yield from _byte_arrays(pair, 1, f"{place}[{key}]", above)
    elif isinstance(value, list):
        # A struct may name its map beside the payload.
        names = [item.value for item in value if isinstance(item, Field) and isinstance(item.value, str)]
        for number, item in enumerate(value):
            step = "".join(f"({name})" for name in names[:3]) if isinstance(item, Field) else f"[{number}]"
            yield from _byte_arrays(value, number, place + step, above)


def _by_tags(data: bytes, notes: bool) -> Iterator[Found]:
    start, fields, end = _tags(data, notes) or (0, [], 0)
    for holder, index, place, above in _byte_arrays([fields], 0, "", []):

        def replace(payload: bytes, holder: Any = holder, index: Any = index, above: list[Field] = above) -> bytes:
            if not all(field.is_exact() for field in above):
                raise UsageError("The save game holds values around that payload which could not be written back.")
            holder[index] = payload
            for field in above:
                field.raw = None
            return data[:start] + write_fields(fields) + data[end:]

        payload = holder[index]
        if is_payload(payload, -1) and (MANAGER_GUID in payload[:400] or not read_document(payload).problem):
            yield Found(payload, place, replace)


def _by_search(data: bytes) -> Iterator[Found]:
    """A save game's own header lists the same GUID, so each place is tried as the start of a payload."""
    place, patience = -1, 4 * len(data)
    while (place := data.find(MANAGER_GUID, place + 1)) >= 0 and patience > 0:
        for before in range(MOST_VERSIONS):
            start = place - 4 - 20 * before
            versions, length = _integer(data, start), _integer(data, start - 4)
            if before < versions <= MOST_VERSIONS and _integer(data, start + 4 + 20 * versions) == 1:
                document = read_document(data, start, embedded=True)
                patience -= document.end - start
                if not document.problem or 4 + 20 * versions < length <= len(data) - start:
                    yield Found(data[start : start + length if document.problem else document.end], f"offset {start}")


def payloads_in(data: bytes, name: str) -> tuple[list[Found], str]:
    """And the kind of file: "engine", "raw" or "sav"."""
    if len(data) > 4 and _integer(data, 0) == len(data) - 4:
        return [Found(data[4:])], "engine"
    if _COMPRESSED.match(data):
        raise UsageError(f"{name} is compressed or zipped. Unpack it, or have the game write it uncompressed.")
    is_save = data.startswith(b"GVAS") or name.lower().endswith(".sav")
    # A raw payload, however damaged, starts with its short list of versions.
    if (is_save and read_document(data).problem) or not 0 <= _integer(data, 0) <= MOST_VERSIONS:
        found = max((list(_by_tags(data, notes)) for notes in (False, True)), key=len)
        if found := found or list({each.payload: each for each in _by_search(data)}.values()):
            return found, "sav"
        if is_save:
            raise UsageError(f"{name} holds no payload that can be found. It must be uncompressed.")
    if not data:
        raise UsageError(f"{name} is empty.")
    return [Found(data)], "raw"
