"""From a cell's readable name, such as Bay_MainGrid_L0_X-1_Y2, to the hash that saves have, and back by search."""

from __future__ import annotations

import hashlib
import itertools
import re
import string
import struct
from collections.abc import Iterable, Iterator, Sequence

from usd_cache_persistence.formats.archive import pack_text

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


def recover(cells: Iterable[str], names: Iterable[Sequence[str]]) -> dict[str, str]:
    """Return the readable name of each hashed cell that has one among the batches of `names`. Stops once all do."""
    wanted = {_digest_of(cell): cell for cell in cells}
    found = {}
    md5 = hashlib.md5
    for batch in names:
        if not wanted:
            break
        # This runs up to a million times, so it is kept to one expression.
        digests = [md5(pack_text(name), usedforsecurity=False).digest() for name in batch]
        for digest in wanted.keys() & digests:
            found[wanted.pop(digest)] = batch[digests.index(digest)]
    return found


def candidates(map_name: str, grids: Sequence[str]) -> Iterator[list[str]]:
    """Yield the readable names that a map's plain cells can have, in batches, those near the origin first.

    A cell of a data layer or a content bundle has a further suffix, which cannot be guessed.
    """
    searched = 0
    for reach, height in REACHES:
        for grid, level in itertools.product(grids, range(LEVELS)):
            endings = _endings(_at_level(height, level))
            for x, ys in _ring(_at_level(searched, level), _at_level(reach, level)):
                start = f"{map_name}_{grid}_L{level}_X{x}_Y"
                yield [f"{start}{y}{ending}" for y in ys for ending in endings]
        searched = reach


def _at_level(reach: int, level: int) -> int:
    """Return how many cells of a level it takes to cover so many of the smallest."""
    return -(-reach >> level)


def _endings(height: int) -> list[str]:
    """A flat grid's cells have nothing after their Y."""
    return ["", *(f"_Z{z}" for z in range(-height, height))]


def _ring(inner: int, outer: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each X with its Ys, for the cells that are within `outer` of the origin and not within `inner`."""
    if inner == outer:
        return
    whole_column = [str(y) for y in range(-outer, outer)]
    beyond_inner = [str(y) for y in range(-outer, outer) if not -inner <= y < inner]
    for x in range(-outer, outer):
        yield x, beyond_inner if -inner <= x < inner else whole_column
