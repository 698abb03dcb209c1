"""The numbers and strings that the engine's binary formats are made of. All are little-endian.

A string is a 32-bit length and then its characters, with a final NUL. A negative length means UTF-16.
"""

from __future__ import annotations

import struct
from collections.abc import Collection
from typing import Any

from usd_cache_persistence.errors import DamagedError

GUID_SIZE = 16

_INT32 = struct.Struct("<i")
_unpack_int32 = _INT32.unpack_from
pack_int32 = _INT32.pack


class UnreadableError(DamagedError):
    """The bytes do not follow their format. The message completes the sentence "The payload is ..."."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(f"unreadable at offset {offset}: {problem}")
        self.offset = offset


class UnusualText(str):
    """A string that is not stored as the engine would store it today. It keeps its bytes, to be written back."""

    stored: bytes


class Fields:
    """Builds the `struct` layout of a run of fields of fixed size. Each field is named for the reader's sake."""

    def __init__(self) -> None:
        self._format = "<"

    def read(self, field: str, code: str) -> None:
        self._format += code

    def skip(self, field: str, size: int) -> None:
        self._format += f"{size}x"

    def compile(self) -> struct.Struct:
        return struct.Struct(self._format)


class Cursor:
    """A position in bytes that may be damaged. Each method reads at the position, and moves past what it read.

    It never reads past the end, and never allocates for a count that the bytes cannot hold: it raises
    UnreadableError. Reading spends most of its time here, so the smallest methods each check for themselves.
    """

    __slots__ = ("data", "end", "offset")

    def __init__(self, data: bytes, start: int = 0) -> None:
        if start < 0:
            raise UnreadableError(start, "an offset is negative")
        self.data = data
        self.offset = start
        self.end = len(data)

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def _too_few(self, size: int) -> UnreadableError:
        return UnreadableError(self.offset, f"{size} bytes are wanted, and {self.remaining} remain")

    def skip(self, size: int) -> None:
        stop = self.offset + size
        if size < 0 or stop > self.end:
            raise self._too_few(size)
        self.offset = stop

    def take(self, size: int) -> bytes:
        """Read so many bytes."""
        start = self.offset
        stop = start + size
        if size < 0 or stop > self.end:
            raise self._too_few(size)
        self.offset = stop
        return self.data[start:stop]

    def since(self, start: int) -> bytes:
        """Return the bytes that were read since the cursor was at `start`."""
        return self.data[start : self.offset]

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        start = self.offset
        stop = start + layout.size
        if stop > self.end:
            raise self._too_few(layout.size)
        self.offset = stop
        return layout.unpack_from(self.data, start)

    def integer(self) -> int:
        """Read a signed 32-bit integer."""
        start = self.offset
        if start + 4 > self.end:
            raise self._too_few(4)
        self.offset = start + 4
        return _unpack_int32(self.data, start)[0]

    def byte(self) -> int:
        return self.take(1)[0]

    def boolean(self) -> bool:
        """Read a boolean, which the engine stores in four bytes."""
        value = self.integer()
        if value not in (0, 1):
            raise UnreadableError(self.offset - 4, f"{value} is not a boolean")
        return value == 1

    def items(self, smallest: int = 4) -> range:
        """Read the count of an array whose items take at least `smallest` bytes, and return a range to loop over."""
        count = self.integer()
        if not 0 <= count * smallest <= self.end - self.offset:
            raise UnreadableError(self.offset - 4, f"a count of {count} with {self.remaining} bytes left")
        return range(count)

    def skip_text(self) -> None:
        length = self.integer()
        size = length if length >= 0 else -2 * length
        if self.offset + size > self.end:
            raise self._too_few(size)
        self.offset += size

    def text(self, require_nul: bool = True) -> str:
        """Read a string that will not be written back. What is not valid UTF-16 is replaced."""
        start = self.offset
        length = self.integer()
        stop = self.offset + length
        # Nearly every string has one byte a letter and ends as it should, so that case makes no further call.
        if length > 0 and stop <= self.end and self.data[stop - 1] == 0:
            self.offset = stop
            return self.data[start + 4 : stop - 1].decode("latin-1")
        text = self.take(length).decode("latin-1") if length >= 0 else self._wide_text(length, "replace")
        if require_nul and length and text[-1] != "\0":
            raise UnreadableError(start, "a string does not end")
        return text.removesuffix("\0")

    def exact_text(self) -> str:
        """Read a string so that `pack_text` gives the same bytes again."""
        start = self.offset
        length = self.integer()
        text = self.take(length).decode("latin-1") if length >= 0 else self._wide_text(length, "surrogatepass")
        if length and text[-1] != "\0":
            raise UnreadableError(start, "a string does not end")
        text = text[:-1]
        is_plain_ascii = length > 1 and text.isascii()
        if is_plain_ascii or pack_text(text) == self.since(start):
            return text
        unusual = UnusualText(text)
        unusual.stored = self.since(start)
        return unusual

    def _wide_text(self, length: int, errors: str) -> str:
        return self.take(-2 * length).decode("utf-16-le", errors)

    # Outside a package, the engine stores a name as its text.
    name = exact_text


def pack_text(text: str) -> bytes:
    """Return a string as the engine stores it: one byte a letter if it is ASCII, and otherwise UTF-16."""
    if type(text) is UnusualText:
        return text.stored
    if not text:
        return pack_int32(0)
    if text.isascii():
        return pack_int32(len(text) + 1) + text.encode() + b"\0"
    wide = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
    return pack_int32(-len(wide) // 2) + wide


def pack_bytes(data: bytes) -> bytes:
    """Return an array of bytes: their count, and then the bytes."""
    return pack_int32(len(data)) + data


def pack_array(items: Collection[bytes]) -> bytes:
    """Return an array of items that are packed already: their count, and then the items."""
    return pack_int32(len(items)) + b"".join(items)
