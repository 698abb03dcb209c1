"""The engine's primitive types as little-endian bytes."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Sequence
from typing import Any

_NUMBERED_NAME = re.compile(r"(.+)_(0|[1-9][0-9]{0,8})")


class UnreadablePackageError(Exception):
    """The engine would not read this file. The message gives the reason."""


class NotAPackageError(UnreadablePackageError):
    """The file is something else, such as a Git LFS pointer."""


def int32(*values: int) -> bytes:
    """Encode each value as a signed 32-bit number."""
    return struct.pack(f"<{len(values)}i", *values)


def int64(*values: int) -> bytes:
    """Encode each value as a signed 64-bit number."""
    return struct.pack(f"<{len(values)}q", *values)


def string(text: str) -> bytes:
    """Encode an FString. Its length counts a final NUL, and is negative for UTF-16."""
    if not text:
        return int32(0)
    if text.isascii():
        return int32(len(text) + 1) + text.encode() + b"\0"
    wide = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
    return int32(-len(wide) // 2) + wide


def counted(items: Sequence[bytes]) -> bytes:
    """Encode a TArray: the number of items, and then the items."""
    return int32(len(items)) + b"".join(items)


def split_number(name: str) -> tuple[str, int]:
    """Split an FName as it is stored: `Cube_7` is `Cube` and 8, and a name with no number at its end has 0."""
    numbered = _NUMBERED_NAME.fullmatch(name)
    if numbered:
        return numbered[1], int(numbered[2]) + 1
    return name, 0


def name_row(name: str) -> bytes:
    """Encode a row of the name table. The engine skips the hashes at its end, so any will do."""
    text = string(name)
    return text + zlib.crc32(text).to_bytes(4, "little")


class ByteReader:
    """Reads `data` from `position` on. Reading past its end raises UnreadablePackageError."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        if not 0 <= position <= len(data):
            raise UnreadablePackageError(f"the offset {position} lies outside the file")
        self.data = data
        self.position = position

    def take(self, size: int) -> bytes:
        """Read the next `size` bytes."""
        end = self.position + size
        if size < 0 or end > len(self.data):
            raise UnreadablePackageError("it ends too early")
        piece = self.data[self.position : end]
        self.position = end
        return piece

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Read the values of a `struct` format."""
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def byte(self) -> int:
        return self.take(1)[0]

    def int32(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def int64(self) -> int:
        return int.from_bytes(self.take(8), "little", signed=True)

    def items(self) -> range:
        """Read the count that starts an array, and return a range to loop over."""
        count = self.int32()
        if not 0 <= count <= len(self.data) - self.position:
            raise UnreadablePackageError(f"an array cannot have {count} items")
        return range(count)

    def bits(self) -> list[bool]:
        """Read a TBitArray: the number of bits, and then the bits in whole 32-bit words."""
        count = self.int32()
        number = int.from_bytes(self.take((count + 31) // 32 * 4), "little")
        return [bool(number >> index & 1) for index in range(count)]

    def string(self, narrow_encoding: str = "latin-1") -> str:
        """Read an FString, which ends at a NUL if it has one."""
        length = self.int32()
        if length < 0:
            text = self.take(-2 * length).decode("utf-16-le", "replace")
        else:
            text = self.take(length).decode(narrow_encoding, "replace")
        return text.partition("\0")[0]
