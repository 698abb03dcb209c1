"""A payload: the manager's records as bytes, in the engine's layout (LevelStreamingPersistenceManager.cpp)."""

from __future__ import annotations

import struct
from collections.abc import Iterable

from fake_unreal.core.formats.binary import counted, int32, string
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.persistence.archive import Archive
from fake_unreal.core.persistence.property_types import path_of
from fake_unreal.core.persistence.records import ACTOR_PART, LevelRecords, Record, RecordPair, Spawn
from fake_unreal.values import Vector

# The keys of the custom versions that a payload starts with.
_MANAGER_GUID = (0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
_BAG_GUID = (0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)
_OLD_BAG_VERSION = 3
# From this version on, a bag's descriptor also has property flags, and the type of a map's keys.
_NEW_BAG_VERSION = 5
_FLAGS_AND_KEY_TYPE_SIZE = 9

# The number of each type, and of each container, in a property bag.
_BAG_TYPES = {
    "BoolProperty": 1,
    "ByteProperty": 2,
    "IntProperty": 3,
    "Int64Property": 4,
    "FloatProperty": 5,
    "DoubleProperty": 6,
    "NameProperty": 7,
    "StrProperty": 8,
    "TextProperty": 9,
    "EnumProperty": 10,
    "StructProperty": 11,
    "ObjectProperty": 12,
    "SoftObjectProperty": 13,
}
_BAG_CONTAINERS = {"OptionalProperty": 0, "ArrayProperty": 1, "SetProperty": 2, "MapProperty": 3}
# A quaternion, a location and a scale.
_TRANSFORM = "<10d"


def _strings(texts: Iterable[str]) -> bytes:
    return counted([string(text) for text in texts])


class Writer:
    """Writes one payload. `version` is the manager's: 1 in 5.8, which added removed and spawned actors, and else 0."""

    def __init__(self, version: int) -> None:
        self._version = version
        self._bag_version = _NEW_BAG_VERSION if version else _OLD_BAG_VERSION
        self._wrote_bag = False

    def payload(self, levels: dict[str, LevelRecords]) -> bytes:
        """Return the bytes for these levels, which are keyed by their paths."""
        uses_tagged_properties = int32(True)
        body = uses_tagged_properties + counted([string(path) + self._level(level) for path, level in levels.items()])
        if self._version:
            body += self._classes_to_respawn(levels.values())
        # Written last, since it lists only the versions that the body has used.
        return self._custom_versions() + body

    def _custom_versions(self) -> bytes:
        versions = []
        if self._version:
            versions.append(struct.pack("<4Ii", *_MANAGER_GUID, self._version))
        if self._wrote_bag:
            versions.append(struct.pack("<4Ii", *_BAG_GUID, self._bag_version))
        return counted(versions)

    def _classes_to_respawn(self, levels: Iterable[LevelRecords]) -> bytes:
        soft_paths = []
        for path in dict.fromkeys(spawn.class_path for level in levels for spawn in level.spawned):
            package, _, name = path.partition(".")
            soft_paths.append(string(package) + string(name) + string(""))
        return counted(soft_paths)

    def _level(self, level: LevelRecords) -> bytes:
        data = counted([string(path) + self._private(record) for path, record in level.private.items()])
        data += counted([string(path) + self._public(record) for path, record in level.public.items()])
        if self._version:
            data += _strings(level.removed) + counted([self._spawn(spawn) for spawn in level.spawned])
        return data

    def _private(self, record: Record) -> bytes:
        return string(record.class_path) + int32(len(record.data)) + record.data + _strings(record.names)

    def _public(self, record: Record) -> bytes:
        return string(record.class_path) + self._property_bag(record) + _strings(record.names)

    def _property_bag(self, record: Record) -> bytes:
        if not record.data:
            return int32(False)
        self._wrote_bag = True
        descriptors = [self._descriptor(name, saved.type) for name, saved in record.properties(public=True).items()]
        return int32(True) + counted(descriptors) + int32(len(record.data)) + record.data

    def _descriptor(self, name: str, type_name: TypeName) -> bytes:
        """Return a bag's description of one property (FPropertyBagPropertyDesc)."""
        containers = b""
        if type_name.name in _BAG_CONTAINERS:
            containers = bytes([_BAG_CONTAINERS[type_name.name]])
            type_name = type_name.parameters[-1]
        parts = [
            string(path_of(type_name)),
            bytes(16),  # The property's ID.
            string(name),
            bytes([_BAG_TYPES.get(type_name.name, 0), len(containers)]),
            containers,
            int32(False),  # It has no metadata.
        ]
        if self._bag_version == _NEW_BAG_VERSION:
            parts += [bytes(_FLAGS_AND_KEY_TYPE_SIZE), string("")]
        return b"".join(parts)

    def _spawn(self, spawn: Spawn) -> bytes:
        location = spawn.location
        transform = struct.pack(_TRANSFORM, 0, 0, 0, 1, location.x, location.y, location.z, 1, 1, 1)
        actor = self._pair(spawn.parts[ACTOR_PART])
        components = [string(name) + self._pair(pair) for name, pair in spawn.parts.items() if name != ACTOR_PART]
        return string(spawn.class_path) + transform + actor + counted(components)

    def _pair(self, pair: RecordPair) -> bytes:
        return self._private(pair.private) + self._public(pair.public)


class Reader(Archive):
    """Reads one payload."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._versions: dict[tuple[int, ...], int] = {}

    def payload(self) -> dict[str, LevelRecords] | None:
        """Return the levels by path, or None if the flag for tagged properties is off. The engine checks no more."""
        self._versions = {self.unpack("<4I"): self.int32() for _ in self.items()}
        if not self.int32():
            return None
        return {self.string(): self._level() for _ in self.items()}

    def _level(self) -> LevelRecords:
        level = LevelRecords()
        level.private = {self.string(): self._private() for _ in self.items()}
        level.public = {self.string(): self._public() for _ in self.items()}
        if self._versions.get(_MANAGER_GUID):
            level.removed = self.strings()
            level.spawned = [self._spawn() for _ in self.items()]
        return level

    def _spawn(self) -> Spawn:
        class_path = self.string()
        location = Vector(*self.unpack(_TRANSFORM)[4:7])
        parts = {ACTOR_PART: self._pair()}
        parts.update({self.string(): self._pair() for _ in self.items()})
        return Spawn(class_path, location, parts)

    def _pair(self) -> RecordPair:
        return RecordPair(self._private(), self._public())

    def _private(self) -> Record:
        class_path = self.string()
        data = self.take(self.int32())
        return Record(class_path, self.strings(), data)

    def _public(self) -> Record:
        class_path = self.string()
        data = b""
        if self.int32():
            for _ in self.items():
                self._skip_descriptor()
            data = self.take(self.int32())
        return Record(class_path, self.strings(), data)

    def _skip_descriptor(self) -> None:
        self.string()  # The path of its struct or enum.
        self.take(16)  # Its ID.
        self.string()  # Its name.
        self.byte()  # Its type.
        self.take(self.byte())  # Its containers.
        self.int32()  # Whether it has metadata.
        if self._versions.get(_BAG_GUID) == _NEW_BAG_VERSION:
            self.take(_FLAGS_AND_KEY_TYPE_SIZE)
            self.string()
