"""Reading the engine's primitives from bytes that may be anything."""

from __future__ import annotations

import struct
from typing import Any

from usd_cache_persistence.errors import DamagedError


class UnreadableError(DamagedError):
    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(f"unreadable at offset {offset}: {problem}")
        self.offset = offset


class Cursor:
    """Never reads past `end`, and never allocates for a count that the bytes cannot hold."""

    def __init__(self, data: bytes, start: int = 0, end: int | None = None) -> None:
        self._data = data
        self.offset = start
        self.end = len(data) if end is None else end

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def part(self, size: int) -> Cursor:
        """Step over `size` bytes, and return a cursor on them."""
        if not 0 <= size <= self.remaining:
            raise UnreadableError(self.offset, f"{size} bytes are wanted, and {self.remaining} remain")
        self.offset += size
        return Cursor(self._data, self.offset - size, self.offset)

    def rest(self) -> bytes:
        return self._data[self.offset : self.end]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self._data, self.part(struct.calcsize(layout)).offset)

    def integer(self) -> int:
        return int(self.unpack("<i")[0])

    def byte(self) -> int:
        return int(self.unpack("B")[0])

    def boolean(self) -> bool:
        value = self.integer()
        if value not in (0, 1):
            raise UnreadableError(self.offset - 4, f"{value} is not a boolean")
        return bool(value)

    def items(self, smallest: int = 4) -> range:
        count = self.integer()
        if not 0 <= count * smallest <= self.remaining:
            raise UnreadableError(self.offset - 4, f"a count of {count} with {self.remaining} bytes left")
        return range(count)

    def text(self) -> str:
        start, count = self.offset, self.integer()
        data = self.part(count if count >= 0 else -2 * count).rest()
        text = data.decode("latin-1") if count >= 0 else data.decode("utf-16-le", "replace")
        if count and not text.endswith("\0"):
            raise UnreadableError(start, "a string does not end")
        return text[:-1]
