"""A package's table of names.

Everywhere else in the package, a name is stored as 64 bits: an index into the table in the low half, and a number in
the high half. "Cube_7" is the index of "Cube" with the number 8, and the number 0 stands for no suffix.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable

from usd_cache_persistence.formats.archive import Cursor
from usd_cache_persistence.formats.object_versions import UE4, Versions

STORED_NAME = struct.Struct("<Q")

# The three high bytes of the length before a name of under 256 letters, at one byte a letter.
_NARROW_LENGTH = b"\0\0\0"
# Those of a name in UTF-16, whose length is negative. The engine allows no length beyond 1,024.
_WIDE_LENGTHS = (b"\xff\xff\xff", b"\xfe\xff\xff", b"\xfd\xff\xff", b"\xfc\xff\xff")
_HASHES_SIZE = 4
# Each repetition goes on to the last NUL within the next 255 bytes. So the match ends early, before the end of the
# table, at a narrow name of 255 letters or more.
_SHORT_NAMES = re.compile(rb"(?s)(?:.{0,254}\0)*")
_INDEX_BITS = 32
# A stored name from here on has a number.
_NUMBERED = 1 << _INDEX_BITS
_INDEX_MASK = _NUMBERED - 1


class NameTable:
    """Finds names by their index. Each row is a length, the name, a NUL and, in later files, two hashes.

    A scan of a project needs about a dozen of each package's several hundred names, and walking every row in Python
    would be most of its time. So the table is cut into rows with one split wherever that is sure to be
    right, and a name is decoded only when it is asked for.
    """

    def __init__(self, header: bytes, count: int, start: int, end: int, versions: Versions) -> None:
        self._bytes = header[start:end]
        self._rows = _cut_into_rows(self._bytes, count)
        self._names = [] if self._rows else _walk_rows(Cursor(header, start), count, versions)

    def name(self, stored: int) -> str:
        """Return the text of a stored name."""
        if stored >= _NUMBERED:
            return _numbered(self.name(stored & _INDEX_MASK), stored)
        return self._rows[stored].partition(b"\0")[0].decode("latin-1") if self._rows else self._names[stored]

    def names(self, stored: Iterable[int]) -> list[str]:
        """Return the text of each stored name. A plain name costs no call of `name`, which counts in a scan."""
        rows = self._rows
        if not rows:
            return list(map(self.name, stored))
        return [
            rows[each].partition(b"\0")[0].decode("latin-1") if each < _NUMBERED else self.name(each) for each in stored
        ]

    def many_names(self, stored: Iterable[int]) -> list[str]:
        """Return the same as `names`, more quickly for a caller that needs most of the table."""
        texts = self.all()
        return [texts[each] if each < _NUMBERED else _numbered(texts[each & _INDEX_MASK], each) for each in stored]

    def all(self) -> list[str]:
        if self._rows:
            return [row.partition(b"\0")[0].decode("latin-1") for row in self._rows]
        return self._names

    def may_hold(self, word: str) -> bool:
        """Return False only if the word is not one of the names. It is quicker than looking at each."""
        if self._rows:
            # On a table of this size, `rfind` takes half the time of `in`.
            return self._bytes.rfind(word.encode()) >= 0
        return word in self._names


def _numbered(text: str, stored: int) -> str:
    """Return a name's text with the suffix that its number stands for."""
    return f"{text}_{(stored >> _INDEX_BITS) - 1}"


def _cut_into_rows(table: bytes, count: int) -> list[bytes]:
    """Return a piece of the table for each name, which starts with that name. Empty unless the cuts are sure.

    No cut is missed if every name is narrow and short. If their number is right too, then none is extra.
    """
    # Python searches backwards more quickly.
    rows = table.rsplit(_NARROW_LENGTH)
    low_byte_of_first_length = rows.pop(0)
    if len(rows) != count or len(low_byte_of_first_length) != 1:
        return []
    if _may_have_a_wide_name(table) or _may_have_a_long_name(table):
        return []
    return rows


def _may_have_a_long_name(table: bytes) -> bool:
    """Tell whether the table has 255 bytes in a row without a NUL. That is quicker than measuring each row."""
    short_names = _SHORT_NAMES.match(table)
    return short_names is None or short_names.end() < len(table) - _HASHES_SIZE


def _may_have_a_wide_name(table: bytes) -> bool:
    """Tell whether the table holds any of `_WIDE_LENGTHS`.

    Each has 0xFF in the middle. That byte is rare, and searching for one byte is ten times as quick as for three.
    """
    found = table.find(0xFF, 1)
    while found >= 0 and not table.startswith(_WIDE_LENGTHS, found - 1):
        found = table.find(0xFF, found + 1)
    return found >= 0


def _walk_rows(cursor: Cursor, count: int, versions: Versions) -> list[str]:
    names = []
    for _ in range(count):
        names.append(cursor.text())
        if versions.ue4 >= UE4.NAME_HASHES:
            cursor.skip(_HASHES_SIZE)
    return names
