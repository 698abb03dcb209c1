"""The persistence manager's records, and their bytes in the engine's layout."""

from __future__ import annotations

import io
import struct
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Callable, TypeVar

from fake_unreal.core.guard import EngineCrash
from fake_unreal.values import Name, Vector

T = TypeVar("T")

MANAGER_GUID = (0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
BAG_GUID = (0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)

# For each Python type: the property type as nodes in pre-order, and its number in a property bag.
TYPES: dict[type, tuple[list[tuple[str, int]], int]] = {
    bool: ([("BoolProperty", 0)], 1),
    int: ([("IntProperty", 0)], 3),
    float: ([("DoubleProperty", 0)], 6),
    Name: ([("NameProperty", 0)], 7),
    str: ([("StrProperty", 0)], 8),
    Vector: ([("StructProperty", 1), ("Vector", 1), ("/Script/CoreUObject", 0)], 11),
    list: ([("ArrayProperty", 1), ("IntProperty", 0)], 3),
}


@dataclass
class Record:
    class_path: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    # What a private record is compared with. Never serialized.
    baseline: dict[str, Any] | None = None


@dataclass
class Spawn:
    class_path: str
    location: Vector
    # The private and public record of the actor (under "") and of each component.
    parts: dict[str, tuple[Record, Record]]


@dataclass
class LevelRecords:
    private: dict[str, Record] = field(default_factory=dict)
    public: dict[str, Record] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    spawned: list[Spawn] = field(default_factory=list)
    indexed: bool = False


def _int(number: int) -> bytes:
    return struct.pack("<i", number)


def _text(text: str) -> bytes:
    if not text:
        return _int(0)
    if text.isascii():
        return _int(len(text) + 1) + text.encode() + b"\0"
    wide = (text + "\0").encode("utf-16-le")
    return _int(-len(wide) // 2) + wide


def _many(items: Collection[T], write: Callable[[T], bytes]) -> bytes:
    return _int(len(items)) + b"".join(map(write, items))


def _tags(values: dict[str, Any]) -> bytes:
    out = b""
    for name, value in values.items():
        flags = 0
        if isinstance(value, bool):
            data, flags = b"", 0x10 * value
        elif isinstance(value, Vector):
            data, flags = struct.pack("<3d", value.x, value.y, value.z), 0x08
        elif isinstance(value, (int, float)):
            data = _int(value) if isinstance(value, int) else struct.pack("<d", value)
        else:
            data = _many(value, _int) if isinstance(value, list) else _text(str(value))
        nodes = b"".join(_text(node) + _int(children) for node, children in TYPES[type(value)][0])
        out += _text(name) + nodes + _int(len(data)) + bytes([flags]) + data
    return out + _text("None")


class Writer:
    """`version` is the manager's: 0 before 5.8."""

    def __init__(self, version: int) -> None:
        self._version = version
        self._bag_version = 5 if version else 3
        self._wrote_bag = False

    def payload(self, levels: dict[str, LevelRecords]) -> bytes:
        body = _int(1) + _many(levels.items(), lambda item: _text(item[0]) + self._level(item[1]))
        versions = [(*BAG_GUID, self._bag_version)] if self._wrote_bag else []
        if self._version:
            versions.insert(0, (*MANAGER_GUID, self._version))
            classes = dict.fromkeys(spawn.class_path for level in levels.values() for spawn in level.spawned)
            body += _many(classes, lambda path: b"".join(map(_text, (*path.split("."), ""))))
        return _many(versions, lambda version: struct.pack("<4Ii", *version)) + body

    def _level(self, level: LevelRecords) -> bytes:
        out = _many(level.private.items(), lambda item: _text(item[0]) + self._private(item[1]))
        out += _many(level.public.items(), lambda item: _text(item[0]) + self._public(item[1]))
        return out + (_many(level.removed, _text) + _many(level.spawned, self._spawn) if self._version else b"")

    def _private(self, record: Record) -> bytes:
        data = b"\0" + _tags(record.values) if record.values else b""
        return _text(record.class_path) + _int(len(data)) + data + _many(record.values, _text)

    def _public(self, record: Record) -> bytes:
        bag = _int(0)
        if record.values:
            self._wrote_bag = True
            data = _tags(record.values)
            bag = _int(1) + _many(record.values.items(), self._descriptor) + _int(len(data)) + data
        return _text(record.class_path) + bag + _many(record.values, _text)

    def _descriptor(self, item: tuple[str, Any]) -> bytes:
        name, value = item
        type_object = "/Script/CoreUObject.Vector" if isinstance(value, Vector) else ""
        containers = b"\1\1" if isinstance(value, list) else b"\0"
        out = _text(type_object) + bytes(16) + _text(name) + bytes([TYPES[type(value)][1]]) + containers + _int(0)
        return out + (bytes(9) + _text("") if self._bag_version == 5 else b"")

    def _spawn(self, spawn: Spawn) -> bytes:
        def pair(name: str) -> bytes:
            return self._private(spawn.parts[name][0]) + self._public(spawn.parts[name][1])

        at = spawn.location
        transform = struct.pack("<10d", 0, 0, 0, 1, at.x, at.y, at.z, 1, 1, 1)
        components = [name for name in spawn.parts if name]
        return _text(spawn.class_path) + transform + pair("") + _many(components, lambda n: _text(n) + pair(n))


class Archive:
    """Reads as the engine does: past the end everything is zero, and nonsense is a crash."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)
        self._versions: dict[Any, int] = {}

    def take(self, size: int) -> bytes:
        if not 0 <= size < 2**28:
            raise EngineCrash(f"Assertion failed while reading a payload: a size of {size}.")
        return self._stream.read(size).ljust(size, b"\0")

    def unpack(self, layout: str) -> Any:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def number(self) -> int:
        return int(self.unpack("<i")[0])

    def each(self) -> Iterable[int]:
        count = self.number()
        if not 0 <= count < 2**20:
            raise EngineCrash(f"Assertion failed while reading a payload: a count of {count}.")
        return range(count)

    def text(self) -> str:
        size = self.number()
        return self.take(size if size >= 0 else -2 * size).decode("latin-1" if size >= 0 else "utf-16-le")[:-1]

    def payload(self) -> dict[str, LevelRecords] | None:
        """None if the tagged-serialization flag differs, which is all that the engine checks."""
        self._versions = {self.unpack("<4I"): self.number() for _ in self.each()}
        return {self.text(): self._level() for _ in self.each()} if self.number() else None

    def _level(self) -> LevelRecords:
        level = LevelRecords({self.text(): self._private() for _ in self.each()})
        level.public = {self.text(): self._public() for _ in self.each()}
        if self._versions.get(MANAGER_GUID):
            level.removed = [self.text() for _ in self.each()]
            level.spawned = [self._spawn() for _ in self.each()]
        return level

    def _spawn(self) -> Spawn:
        spawn = Spawn(self.text(), Vector(*self.unpack("<10d")[4:7]), {"": (self._private(), self._public())})
        spawn.parts.update({self.text(): (self._private(), self._public()) for _ in self.each()})
        return spawn

    def _private(self) -> Record:
        class_path, data = self.text(), self.take(self.number())
        return self._listed(class_path, Archive(data[1:]).tags())

    def _public(self) -> Record:
        class_path, values = self.text(), {}
        if self.number():
            for _ in self.each():
                self.text(), self.take(16), self.text(), self.take(1), self.take(self.take(1)[0]), self.number()
                if self._versions.get(BAG_GUID) == 5:
                    self.take(9), self.text()
            values = Archive(self.take(self.number())).tags()
        return self._listed(class_path, values)

    def _listed(self, class_path: str, values: dict[str, Any]) -> Record:
        names = [self.text() for _ in self.each()]
        return Record(class_path, {name: values[name] for name in names if name in values})

    def _type(self) -> str:
        name = self.text()
        for _ in self.each():
            self._type()
        return name

    def tags(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        while (name := self.text()) not in ("None", ""):
            kind, size, flags = self._type(), self.number(), self.take(1)[0]
            values[name] = Archive(self.take(size)).value(kind, flags)
        return values

    def value(self, kind: str, flags: int) -> Any:
        readers: dict[str, Callable[[], Any]] = {
            "BoolProperty": lambda: bool(flags & 0x10),
            "IntProperty": self.number,
            "DoubleProperty": lambda: self.unpack("<d")[0],
            "NameProperty": lambda: Name(self.text()),
            "StrProperty": self.text,
            "StructProperty": lambda: Vector(*self.unpack("<3d")),
            "ArrayProperty": lambda: [self.number() for _ in self.each()],
        }
        return readers.get(kind, lambda: None)()
