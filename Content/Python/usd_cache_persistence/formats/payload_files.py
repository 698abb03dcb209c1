"""Finding payloads in the files that they come in: raw, the engine's `.bin`, or a save game."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator
from typing import NamedTuple

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats import savegame
from usd_cache_persistence.formats.archive import UnreadableError, pack_bytes
from usd_cache_persistence.formats.payload import CUSTOM_VERSION, MANAGER_GUID, read_payload
from usd_cache_persistence.formats.savegame import ByteArray, OldSaveGameError, SaveGame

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


class FileContents(NamedTuple):
    """What a file that has no header of ours holds."""

    kind: FileKind
    # Only one that was found by a save game's tags has a route, and only one in a save game has a place.
    payloads: list[ByteArray]
    # None unless it is a save game whose tags can be read.
    save_game: SaveGame | None = None


def as_engine_file(payload: bytes) -> bytes:
    return pack_bytes(payload)


def _integer_at(data: bytes, offset: int) -> int:
    """Return the 32-bit integer at an offset, or -1 before the start of the data."""
    if offset < 0:
        return -1
    return int.from_bytes(data[offset : offset + 4], "little", signed=True)


def _starts_like_a_payload(data: bytes, start: int = 0) -> bool:
    """Whether a short list of versions is at `start`, and then the flag that says "tagged serialization"."""
    versions = _integer_at(data, start)
    return 0 <= versions <= MOST_VERSIONS and _integer_at(data, start + 4 + versions * CUSTOM_VERSION.size) == 1


def is_payload_file(first_bytes: bytes, size: int) -> bool:
    """Whether a file of this size starts as the engine's `.bin` does, or as a raw payload."""
    return _integer_at(first_bytes, 0) == size - 4 or _starts_like_a_payload(first_bytes)


def payloads_in(data: bytes, file_name: str) -> FileContents:
    """Return the payloads in a file, and what kind of file it is. What is nothing else counts as a raw payload.

    Only a save game whose fields can be read may have no payload. For any other such file, UsageError says why.
    """
    if not data:
        raise UsageError(f"{file_name} is empty.")
    if len(data) > 4 and _integer_at(data, 0) == len(data) - 4:
        return FileContents(FileKind.ENGINE, [ByteArray(data[4:])])
    if _COMPRESSED.match(data):
        raise UsageError(f"{file_name} is compressed or zipped. Unpack it, or have the game write it uncompressed.")
    if data.startswith(savegame.MAGIC):
        return _save_game_contents(data, file_name)
    is_named_sav = file_name.lower().endswith(".sav")
    # A raw payload, however damaged, starts with its short list of versions.
    may_be_raw = 0 <= _integer_at(data, 0) <= MOST_VERSIONS
    if not may_be_raw or (is_named_sav and read_payload(data).problem):
        if found := _distinct_by_search(data):
            return FileContents(FileKind.SAVE_GAME, found)
        if is_named_sav:
            raise UsageError(
                f"{file_name} does not start as Unreal's save games do, and no payload was found in it. "
                "The game may encrypt it, or write a format of its own."
            )
    return FileContents(FileKind.RAW, [ByteArray(data)])


def _save_game_contents(data: bytes, file_name: str) -> FileContents:
    try:
        save_game = savegame.read_save_game(data)
    except OldSaveGameError:
        problem = "is a save game from before Unreal 5.4, whose fields cannot be read"
    except UnreadableError as error:
        problem = f"is a save game that is damaged or cut short ({error})"
    else:
        by_tags = [array for array in save_game.byte_arrays() if _is_payload(array.data)]
        # A payload may also be inside a struct that writes itself, where no tag leads.
        return FileContents(FileKind.SAVE_GAME, by_tags or _distinct_by_search(data), save_game)
    found = _distinct_by_search(data)
    if not found:
        raise UsageError(f"{file_name} {problem}, and no payload was found in it.")
    return FileContents(FileKind.SAVE_GAME, found)


def why_no_payload(save_game: SaveGame, file_name: str) -> str:
    """Return sentences that say why a sound save game has no world state."""
    compressed = [array.place for array in save_game.byte_arrays() if _COMPRESSED.match(array.data)]
    if compressed:
        return (
            f"{file_name} holds no payload that can be read, and the bytes in {some(compressed)} are compressed. "
            "If those are the world's state, have the game store them uncompressed."
        )
    return (
        f"{file_name} is a plain save game of the class {save_game.class_path}, with "
        f"{count(len(save_game.fields), 'field')} and no payload. To have world state in it, the game must store "
        "what the persistence manager's SerializeTo returns, in an array of bytes."
    )


def _is_payload(data: bytes) -> bool:
    if not _starts_like_a_payload(data):
        return False
    # A payload from before 5.8 lacks the manager's version, and is known only by parsing it.
    return MANAGER_GUID in data[:_LONGEST_START] or not read_payload(data).problem


def _distinct_by_search(data: bytes) -> list[ByteArray]:
    return list({found.data: found for found in _find_by_search(data)}.values())


def _find_by_search(data: bytes) -> Iterator[ByteArray]:
    """Yield the payloads in a file whose tags cannot be read."""
    effort_left = _SEARCH_EFFORT * len(data)
    for start in _possible_starts(data):
        payload = read_payload(data, start, embedded=True)
        # As an array of bytes it has its length in front, which tells where even a damaged payload ends.
        length = _integer_at(data, start - 4)
        versions_size = 4 + _integer_at(data, start) * CUSTOM_VERSION.size
        if not payload.problem:
            yield ByteArray(data[start : payload.end], f"offset {start}")
        elif versions_size < length <= len(data) - start:
            yield ByteArray(data[start : start + length], f"offset {start}")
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
