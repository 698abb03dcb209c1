"""The persistence manager's records, and their bytes in the engine's layout."""

from __future__ import annotations

import struct
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Callable, TypeVar

from fake_unreal.core import tags
from fake_unreal.core.layout import int32 as _int
from fake_unreal.core.layout import string as _text
from fake_unreal.values import Vector

T = TypeVar("T")

MANAGER_GUID = (0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
BAG_GUID = (0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)

# The number of each kind of property, and of container, in a property bag.
BAG_TYPES = dict(
    zip("Bool Int Double Name Str Text Enum Struct Object SoftObject".split(), (1, 3, 6, 7, 8, 9, 10, 11, 12, 13))
)
BAG_CONTAINERS = {"ArrayProperty": 1, "SetProperty": 2, "MapProperty": 3, "OptionalProperty": 0}


@dataclass
class Record:
    class_path: str = ""
    names: list[str] = field(default_factory=list)
    # Tags. A private record's begin with a control byte.
    data: bytes = b""
    # What a private record is compared with. Never serialized.
    baseline: dict[str, Any] | None = None
    # Of a public record that was loaded: the objects that its references found then.
    found: dict[str, Any] | None = None

    def tags(self, public: bool) -> dict[str, tuple[tags.Kind, int, bytes]]:
        return tags.Archive(self.data[0 if public else 1 :]).tags()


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


def _many(items: Collection[T], write: Callable[[T], bytes]) -> bytes:
    return _int(len(items)) + b"".join(map(write, items))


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
        return _text(record.class_path) + _int(len(record.data)) + record.data + _many(record.names, _text)

    def _public(self, record: Record) -> bytes:
        bag = _int(0)
        if record.data:
            self._wrote_bag = True
            bag = _int(1) + _many(record.tags(True).items(), self._descriptor) + _int(len(record.data)) + record.data
        return _text(record.class_path) + bag + _many(record.names, _text)

    def _descriptor(self, item: tuple[str, Any]) -> bytes:
        name, (kind, _, _) = item
        containers = bytes([BAG_CONTAINERS[kind[0]]] if kind[0] in BAG_CONTAINERS else [])
        kind, parts = kind[1][-1] if containers else kind
        type_object = f"{parts[0][1][0][0]}.{parts[0][0]}" if parts and parts[0][1] else ""
        about = bytes([BAG_TYPES.get(kind.removesuffix("Property"), 0), len(containers)]) + containers + _int(0)
        return (
            _text(type_object)
            + bytes(16)
            + _text(name)
            + about
            + (bytes(9) + _text("") if self._bag_version == 5 else b"")
        )

    def _spawn(self, spawn: Spawn) -> bytes:
        def pair(name: str) -> bytes:
            return self._private(spawn.parts[name][0]) + self._public(spawn.parts[name][1])

        at = spawn.location
        transform = struct.pack("<10d", 0, 0, 0, 1, at.x, at.y, at.z, 1, 1, 1)
        components = [name for name in spawn.parts if name]
        return _text(spawn.class_path) + transform + pair("") + _many(components, lambda n: _text(n) + pair(n))


class Archive(tags.Archive):
    _versions: dict[Any, int]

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
        return Record(class_path, [self.text() for _ in self.each()], data)

    def _public(self) -> Record:
        class_path, data = self.text(), b""
        if self.number():
            for _ in self.each():
                self.text(), self.take(16), self.text(), self.take(1), self.take(self.take(1)[0]), self.number()
                if self._versions.get(BAG_GUID) == 5:
                    self.take(9), self.text()
            data = self.take(self.number())
        return Record(class_path, [self.text() for _ in self.each()], data)
