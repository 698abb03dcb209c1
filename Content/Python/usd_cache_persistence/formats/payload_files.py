"""Finding payloads in the files that they come in: raw, the engine's `.bin`, or a save game."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Iterator
from typing import Callable, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats import savegame
from usd_cache_persistence.formats.archive import pack_bytes
from usd_cache_persistence.formats.payload import CUSTOM_VERSION, MANAGER_GUID, read_payload

# A payload starts with its list of custom versions, which is short. A save game's list has dozens.
MOST_VERSIONS = 16
_LONGEST_START = 400
# A search gives up once it has parsed so many times the file's size, which bounds its time on a damaged file.
_SEARCH_EFFORT = 4

_COMPRESSED = re.compile(
    rb"""
      PK\x03\x04                # Zip
    | \x1f\x8b                  # gzip
    | \x78[\x01\x5e\x9c\xda]    # zlib
    | \xc1\x83\x2a\x9e          # the engine's own compressed blocks
    | \x28\xb5\x2f\xfd          # Zstandard
    | \x04\x22\x4d\x18          # LZ4
    | \xfd7zXZ                  # xz
    | 7z\xbc\xaf                # 7-Zip
    | Rar!
    | BZh                       # bzip2
    """,
    re.VERBOSE,
)


class FileKind(str, enum.Enum):
    """Each value is what a snapshot that was imported from such a file has as its origin."""

    # The payload alone.
    RAW = "raw"
    # What the console command SaveToFile writes: a length, and then the payload.
    ENGINE = "engine"
    SAVE_GAME = "sav"


class FoundPayload(NamedTuple):
    data: bytes
    # In a save game: the properties and keys that lead to it, or its offset.
    place: str = ""
    # Returns the save game with another payload in this one's place. None unless it was found by the save's tags.
    replace: Callable[[bytes], bytes] | None = None


def as_engine_file(payload: bytes) -> bytes:
    return pack_bytes(payload)


def _integer_at(data: bytes, offset: int) -> int:
    """Return the 32-bit integer at an offset, or -1 before the start of the data."""
    if offset < 0:
        return -1
    return int.from_bytes(data[offset : offset + 4], "little", signed=True)


def _starts_like_a_payload(data: bytes, start: int = 0) -> bool:
    """Whether a short list of versions is at `start`, and then the flag that says "tagged serialization"."""
    count = _integer_at(data, start)
    return 0 <= count <= MOST_VERSIONS and _integer_at(data, start + 4 + count * CUSTOM_VERSION.size) == 1


def is_payload_file(first_bytes: bytes, size: int) -> bool:
    """Whether a file of this size starts as the engine's `.bin` does, or as a raw payload."""
    return _integer_at(first_bytes, 0) == size - 4 or _starts_like_a_payload(first_bytes)


def payloads_in(data: bytes, file_name: str) -> tuple[list[FoundPayload], FileKind]:
    """Return the payloads in a file, and what kind of file it is. What is nothing else counts as a raw payload."""
    if len(data) > 4 and _integer_at(data, 0) == len(data) - 4:
        return [FoundPayload(data[4:])], FileKind.ENGINE
    if _COMPRESSED.match(data):
        raise UsageError(f"{file_name} is compressed or zipped. Unpack it, or have the game write it uncompressed.")
    claims_to_be_a_save = data.startswith(savegame.MAGIC) or file_name.lower().endswith(".sav")
    # A raw payload, however damaged, starts with its short list of versions.
    may_be_raw = 0 <= _integer_at(data, 0) <= MOST_VERSIONS
    if not may_be_raw or (claims_to_be_a_save and read_payload(data).problem):
        found = _payloads_in_save_game(data)
        if found:
            return found, FileKind.SAVE_GAME
        if claims_to_be_a_save:
            raise UsageError(f"{file_name} holds no payload that can be found. It must be uncompressed.")
    if not data:
        raise UsageError(f"{file_name} is empty.")
    return [FoundPayload(data)], FileKind.RAW


def _payloads_in_save_game(data: bytes) -> list[FoundPayload]:
    # Nothing in the file says whether its texts have developer notes, so it is read both ways.
    from_a_game = _find_by_tags(data, text_notes=False)
    from_an_editor = _find_by_tags(data, text_notes=True)
    if from_a_game or from_an_editor:
        return max(from_a_game, from_an_editor, key=len)
    distinct = {found.data: found for found in _find_by_search(data)}
    return list(distinct.values())


def _find_by_tags(data: bytes, text_notes: bool) -> list[FoundPayload]:
    save = savegame.read_save_game(data, text_notes)
    if save is None:
        return []
    return [
        FoundPayload(array.data, array.place, functools.partial(save.with_bytes, array.route))
        for array in save.byte_arrays()
        if _is_payload(array.data)
    ]


def _is_payload(data: bytes) -> bool:
    if not _starts_like_a_payload(data):
        return False
    # A payload from before 5.8 lacks the manager's version, and is known only by parsing it.
    return MANAGER_GUID in data[:_LONGEST_START] or not read_payload(data).problem


def _find_by_search(data: bytes) -> Iterator[FoundPayload]:
    """Yield the payloads in a file whose tags cannot be read."""
    effort_left = _SEARCH_EFFORT * len(data)
    for start in _possible_starts(data):
        payload = read_payload(data, start, embedded=True)
        # As an array of bytes it has its length in front, which tells where even a damaged payload ends.
        length = _integer_at(data, start - 4)
        versions_size = 4 + _integer_at(data, start) * CUSTOM_VERSION.size
        if not payload.problem:
            yield FoundPayload(data[start : payload.end], f"offset {start}")
        elif versions_size < length <= len(data) - start:
            yield FoundPayload(data[start : start + length], f"offset {start}")
        effort_left -= payload.end - start
        if effort_left <= 0:
            return


def _possible_starts(data: bytes) -> Iterator[int]:
    """Yield the start of each short list of versions that has the manager's, wherever in the list that is."""
    guid_offset = data.find(MANAGER_GUID)
    while guid_offset >= 0:
        for versions_before in range(MOST_VERSIONS):
            start = guid_offset - 4 - versions_before * CUSTOM_VERSION.size
            if versions_before < _integer_at(data, start) and _starts_like_a_payload(data, start):
                yield start
        guid_offset = data.find(MANAGER_GUID, guid_offset + 1)
