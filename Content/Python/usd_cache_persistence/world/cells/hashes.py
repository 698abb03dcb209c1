"""From a cell's readable name, such as Bay_MainGrid_L0_X-1_Y2, to the hash that saves have, and back by search."""

from __future__ import annotations

import hashlib
import itertools
import re
import string
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from usd_cache_persistence.formats.archive import pack_int32, pack_text

# The names that a new map's grid has, with the older kind of runtime hash and with the newer.
DEFAULT_GRIDS = ("MainGrid", "MainPartition")
# Cells double in size with each level of a grid.
LEVELS = 24
# The search widens in these steps. Each is how many of the smallest cells it reaches from the origin: sideways, and
# for a three-dimensional grid up and down. With the usual cells of 128 or 256 m, the last is over 30 km each way.
REACHES = ((8, 4), (16, 4), (32, 4), (64, 4), (128, 0), (256, 0))

_DIGITS = string.digits + string.ascii_uppercase
_LENGTH = 25
_HASH = re.compile(f"[{_DIGITS}]{{{_LENGTH}}}", re.IGNORECASE)
# The engine reads the digest as a GUID, which is four little-endian words with the most significant first.
_DIGEST_WORDS = struct.Struct("<4I")
_NUMBER_WORDS = struct.Struct(">4I")


def is_hash(cell: str) -> bool:
    return _HASH.fullmatch(cell) is not None and int(cell, 36) < 2**128


def cell_hash(readable: str) -> str:
    """Return the name that the engine gives the cell with this readable name."""
    digest = hashlib.md5(pack_text(readable), usedforsecurity=False).digest()
    number = int.from_bytes(_NUMBER_WORDS.pack(*_DIGEST_WORDS.unpack(digest)), "big")
    digits = []
    for _ in range(_LENGTH):
        number, digit = divmod(number, 36)
        digits.append(_DIGITS[digit])
    return "".join(reversed(digits))


def _digest_of(cell: str) -> bytes:
    return _DIGEST_WORDS.pack(*_NUMBER_WORDS.unpack(int(cell, 36).to_bytes(16, "big")))


class Batch(NamedTuple):
    """Readable names that start alike. Each ending is as the engine stores it: in ASCII, and closed by a NUL."""

    start: str
    endings: Sequence[bytes] = (b"\0",)

    def name(self, ending: bytes) -> str:
        return self.start + ending[:-1].decode()

    def digests(self) -> list[bytes]:
        md5 = hashlib.md5
        if not self.start.isascii():
            return [md5(pack_text(self.name(ending)), usedforsecurity=False).digest() for ending in self.endings]
        # A search tries up to a million names, and putting each together anew would cost more than hashing it.
        start = self.start.encode()
        heads = {length: pack_int32(len(start) + length) + start for length in set(map(len, self.endings))}
        return [md5(heads[len(ending)] + ending, usedforsecurity=False).digest() for ending in self.endings]


def recover(cells: Iterable[str], batches: Iterable[Batch]) -> dict[str, str]:
    """Return the readable name of each hashed cell that has one in the batches. Stops once all do."""
    wanted = {_digest_of(cell): cell for cell in cells}
    found = {}
    for batch in batches:
        if not wanted:
            break
        digests = batch.digests()
        for digest in wanted.keys() & digests:
            found[wanted.pop(digest)] = batch.name(batch.endings[digests.index(digest)])
    return found


def candidates(map_name: str, grids: Sequence[str]) -> Iterator[Batch]:
    """Yield the readable names that a map's plain cells can have, those near the origin first.

    A cell of a data layer or a content bundle has a further suffix, which cannot be guessed.
    """
    searched = 0
    for reach, height in REACHES:
        for grid, level in itertools.product(grids, range(LEVELS)):
            for x, endings in _ring(_at_level(searched, level), _at_level(reach, level), _at_level(height, level)):
                yield Batch(f"{map_name}_{grid}_L{level}_X{x}_Y", endings)
        searched = reach


def _at_level(reach: int, level: int) -> int:
    """Return how many cells of a level it takes to cover so many of the smallest."""
    return -(-reach >> level)


def _ring(inner: int, outer: int, height: int) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each X with the endings of its cells, for those within `outer` of the origin and not within `inner`."""
    if inner == outer:
        return
    whole_column = _endings(range(-outer, outer), height)
    beyond_inner = _endings([*range(-outer, -inner), *range(inner, outer)], height)
    for x in range(-outer, outer):
        yield x, beyond_inner if -inner <= x < inner else whole_column


def _endings(ys: Iterable[int], height: int) -> list[bytes]:
    """Return what follows the Y in the names of these cells. A flat grid's cells have no Z."""
    zs = ["", *(f"_Z{z}" for z in range(-height, height))]
    return [f"{y}{z}\0".encode() for y in ys for z in zs]
