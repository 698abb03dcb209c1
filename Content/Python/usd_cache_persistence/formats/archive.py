"""Reading the engine's primitives from bytes that may be anything."""

from __future__ import annotations

import struct
from typing import Any, TypeVar

from usd_cache_persistence.errors import DamagedError

C = TypeVar("C", bound="Cursor")


class UnreadableError(DamagedError):
    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(f"unreadable at offset {offset}: {problem}")
        self.offset = offset


_INTEGER = struct.Struct("<i").unpack_from


class Cursor:
    """Never reads past `end`, and never allocates for a count that the bytes cannot hold."""

    def __init__(self, data: bytes, start: int = 0, end: int | None = None) -> None:
        self.data = data
        self.offset = start
        self.end = len(data) if end is None else end

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def skip(self, size: int) -> int:
        """Step over `size` bytes, and return where they start."""
        start = self.offset
        if not 0 <= start <= start + size <= self.end:
            raise UnreadableError(start, f"{size} bytes are wanted, and {self.remaining} remain")
        self.offset = start + size
        return start

    def part(self: C, size: int) -> C:
        """Step over `size` bytes, and return a cursor on them."""
        part = object.__new__(type(self))
        vars(part).update(vars(self), offset=self.skip(size), end=self.offset)
        return part

    def rest(self) -> bytes:
        return self.data[self.offset : self.end]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout)))

    def integer(self) -> int:
        return _INTEGER(self.data, self.skip(4))[0]

    def byte(self) -> int:
        return self.data[self.skip(1)]

    def boolean(self) -> bool:
        value = self.integer()
        if value not in (0, 1):
            raise UnreadableError(self.offset - 4, f"{value} is not a boolean")
        return bool(value)

    def items(self, smallest: int = 4) -> range:
        count = self.integer()
        if not 0 <= count * smallest <= self.end - self.offset:
            raise UnreadableError(self.offset - 4, f"a count of {count} with {self.remaining} bytes left")
        return range(count)

    def text(self, ended: bool = True) -> str:
        """Unless it is `ended`, the mark at its end may be missing."""
        count = _INTEGER(self.data, self.skip(4))[0]
        start = self.skip(count if count >= 0 else -2 * count)
        data = self.data[start : self.offset]
        text = data.decode("latin-1") if count >= 0 else data.decode("utf-16-le", "replace")
        if count and ended and text[-1] != "\0":
            raise UnreadableError(start - 4, "a string does not end")
        return text.removesuffix("\0")

    def skip_text(self, then: int = 0) -> None:
        """Step over a string, and so many more bytes."""
        count = _INTEGER(self.data, self.skip(4))[0]
        self.skip((count if count >= 0 else -2 * count) + then)

    def name(self) -> str:
        """Outside a package, a name is its text."""
        return self.text()
