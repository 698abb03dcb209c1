"""Reading a payload's bytes as the engine does, which is with hardly any check."""

from __future__ import annotations

import io
import struct
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base.guard import EngineCrash
from fake_unreal.core.formats.properties import HAS_ARRAY_INDEX, HAS_GUID, TypeName

# Beyond these, the engine would fail to allocate the memory.
_LARGEST_SIZE = 2**28
_LARGEST_COUNT = 2**20


@dataclass(frozen=True)
class SavedProperty:
    """One tag of a payload, with its value not yet decoded."""

    type: TypeName
    flags: int
    data: bytes


class Archive:
    """Past the end everything reads as zero, and nonsense is a crash. Unlike in a package, names are spelled out."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)

    def take(self, size: int) -> bytes:
        """Read the next `size` bytes."""
        if not 0 <= size < _LARGEST_SIZE:
            raise EngineCrash(f"Assertion failed while reading a payload: a size of {size}.")
        return self._stream.read(size).ljust(size, b"\0")

    def unpack(self, layout: str) -> Any:
        """Read the values of a `struct` format."""
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def byte(self) -> int:
        return self.take(1)[0]

    def int32(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def items(self) -> range:
        """Read the count that starts an array, and return a range to loop over."""
        count = self.int32()
        if not 0 <= count < _LARGEST_COUNT:
            raise EngineCrash(f"Assertion failed while reading a payload: a count of {count}.")
        return range(count)

    def string(self) -> str:
        """Read an FString, or a name."""
        length = self.int32()
        if length < 0:
            return self.take(-2 * length).decode("utf-16-le", "replace")[:-1]
        return self.take(length).decode("latin-1")[:-1]

    def strings(self) -> list[str]:
        """Read an array of strings."""
        return [self.string() for _ in self.items()]

    def _type_name(self) -> TypeName:
        return TypeName(self.string(), tuple(self._type_name() for _ in self.items()))

    def properties(self) -> dict[str, SavedProperty]:
        """Read tags up to the name "None", and return them by name."""
        found = {}
        while (name := self.string()) not in ("None", ""):
            type_name = self._type_name()
            size = self.int32()
            flags = self.byte()
            if flags & HAS_ARRAY_INDEX:
                self.take(4)
            if flags & HAS_GUID:
                self.take(16)
            found[name] = SavedProperty(type_name, flags, self.take(size))
        return found
