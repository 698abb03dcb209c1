"""A payload: the bytes in which the persistence manager keeps a world's state, read and written without the engine.

Writing what was read gives the same bytes. Reading decodes no value: that happens when one is asked for.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor, UnreadableError, pack_array, pack_bytes, pack_int32, pack_text
from usd_cache_persistence.formats.properties import Property, properties_of
from usd_cache_persistence.formats.records import Record, read_private_record, read_public_record, write_record

# A payload lists custom versions by GUID. These are the persistence manager's and the property bag's.
MANAGER_GUID = struct.pack("<4I", 0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
BAG_GUID = struct.pack("<4I", 0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)
# The manager's version in Unreal 5.8, which added removed and spawned actors. Before that it was 0.
WITH_ACTORS = 1
NEWEST_MANAGER = 1

CUSTOM_VERSION = struct.Struct("<16si")
# A rotation as a quaternion, a location and a scale.
TRANSFORM = struct.Struct("<10d")


@dataclass(frozen=True)
class ObjectState:
    """What is saved of one object."""

    path: str
    # Its records. A part of a spawned actor always has two: the private one, then the public one.
    stored: tuple[Record, ...]

    @property
    def class_path(self) -> str:
        # A record that holds nothing may name no class.
        return self.stored[0].class_path or self.stored[-1].class_path

    @cached_property
    def properties(self) -> list[Property]:
        return [prop for record in self.stored for prop in properties_of(record)]


@dataclass(frozen=True)
class SpawnedActor:
    """An actor that was spawned during play, and that the engine spawns again. It has no name."""

    class_path: str
    # Relative to its level, as TRANSFORM. It stays bytes, so that even a NaN is written back as it was.
    packed_transform: bytes
    # The actor itself, under the path "", and then its components.
    parts: list[ObjectState]

    @property
    def transform(self) -> tuple[float, ...]:
        return TRANSFORM.unpack(self.packed_transform)

    @property
    def rotation(self) -> tuple[float, ...]:
        return self.transform[:4]

    @property
    def location(self) -> tuple[float, ...]:
        return self.transform[4:7]

    @property
    def scale(self) -> tuple[float, ...]:
        return self.transform[7:]


# The path of an object that is placed in a level, and one of its records.
PlacedRecord = tuple[str, Record]


@dataclass(frozen=True)
class Level:
    """What is saved of one level, or of one World Partition cell."""

    path: str
    private: list[PlacedRecord] = field(default_factory=list)
    public: list[PlacedRecord] = field(default_factory=list)
    # The names of the placed actors that were destroyed.
    removed: list[str] = field(default_factory=list)
    spawned: list[SpawnedActor] = field(default_factory=list)

    def placed_records(self) -> list[PlacedRecord]:
        return self.private + self.public

    def all_records(self) -> Iterator[Record]:
        """Yield the records of its placed objects, then those of its spawned actors."""
        for _, record in self.placed_records():
            yield record
        for actor in self.spawned:
            for part in actor.parts:
                yield from part.stored

    @cached_property
    def objects(self) -> dict[str, ObjectState]:
        """Its placed objects by path, each with its private and its public record together."""
        records_by_path: dict[str, list[Record]] = {}
        for path, record in self.placed_records():
            records_by_path.setdefault(path, []).append(record)
        return {path: ObjectState(path, tuple(records)) for path, records in records_by_path.items()}

    def records(self) -> Iterator[ObjectState]:
        """Yield its placed objects, then the parts of its spawned actors. Users' scripts know it by this name."""
        yield from self.objects.values()
        for actor in self.spawned:
            yield from actor.parts

    @property
    def has_state(self) -> bool:
        """Whether restoring it would do anything. The engine also saves an empty record for each unchanged object."""
        return bool(self.removed or self.spawned) or any(record.names for _, record in self.placed_records())


class PreloadedClass(NamedTuple):
    """A class that the engine loads before it respawns actors."""

    package: str
    name: str
    sub_path: bytes = b""


@dataclass(frozen=True)
class Payload:
    """A parsed payload. With a `problem`, it has only what came before that place, and it cannot be written."""

    versions: list[tuple[bytes, int]] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    classes: list[PreloadedClass] = field(default_factory=list)
    problem: UnreadableError | None = None
    # The offset at which reading stopped.
    end: int = 0

    @property
    def version(self) -> int:
        return dict(self.versions).get(MANAGER_GUID, 0)

    @property
    def bag_version(self) -> int:
        """0 if it has no public values."""
        return dict(self.versions).get(BAG_GUID, 0)

    @property
    def level_paths(self) -> list[str]:
        return [level.path for level in self.levels]


def read_payload(data: bytes, start: int = 0, embedded: bool = False) -> Payload:
    """Parse a payload. It never raises: look at the result's `problem`. Other bytes may follow an `embedded` one."""
    cursor = Cursor(data, start)
    payload = Payload()
    problem = None
    try:
        _read_into(payload, cursor)
        if cursor.remaining and not embedded:
            raise UnreadableError(cursor.offset, f"{cursor.remaining} bytes follow its end")
    except UnreadableError as error:
        # The traceback would keep all the bytes in memory.
        problem = error.with_traceback(None)
    return Payload(payload.versions, payload.levels, payload.classes, problem, cursor.offset)


def _read_into(payload: Payload, cursor: Cursor) -> None:
    """Fill the payload's lists as the bytes are read, so that it keeps what came before any damage."""
    for _ in cursor.items(CUSTOM_VERSION.size):
        payload.versions.append(cursor.unpack(CUSTOM_VERSION))
    version = payload.version
    bag_version = payload.bag_version
    if not 0 <= version <= NEWEST_MANAGER:
        raise UnreadableError(cursor.offset, f"manager version {version} is not known")
    is_tagged = cursor.boolean()
    if not is_tagged:
        raise UnreadableError(cursor.offset - 4, "it is not in tagged serialization")
    for _ in cursor.items(12):
        level = Level(cursor.exact_text())
        payload.levels.append(level)
        _read_placed_records(level, cursor, bag_version)
        if version >= WITH_ACTORS:
            _read_actors(level, cursor, bag_version)
    if version >= WITH_ACTORS:
        for _ in cursor.items(12):
            package = cursor.exact_text()
            name = cursor.exact_text()
            payload.classes.append(PreloadedClass(package, name, cursor.take(cursor.integer())))


def _read_placed_records(level: Level, cursor: Cursor, bag_version: int) -> None:
    for _ in cursor.items(16):
        path = cursor.exact_text()
        level.private.append((path, read_private_record(cursor)))
    for _ in cursor.items(16):
        path = cursor.exact_text()
        level.public.append((path, read_public_record(cursor, bag_version)))


def _read_actors(level: Level, cursor: Cursor, bag_version: int) -> None:
    level.removed.extend([cursor.exact_text() for _ in cursor.items()])
    for _ in cursor.items(112):
        class_path = cursor.exact_text()
        transform = cursor.take(TRANSFORM.size)
        parts = [_read_part("", cursor, bag_version)]
        for _ in cursor.items(28):
            component = cursor.exact_text()
            parts.append(_read_part(component, cursor, bag_version))
        level.spawned.append(SpawnedActor(class_path, transform, parts))


def _read_part(path: str, cursor: Cursor, bag_version: int) -> ObjectState:
    private = read_private_record(cursor)
    public = read_public_record(cursor, bag_version)
    return ObjectState(path, (private, public))


def write_payload(payload: Payload) -> bytes:
    assert not payload.problem
    version = payload.version
    pieces = [
        pack_array([CUSTOM_VERSION.pack(guid, number) for guid, number in payload.versions]),
        pack_int32(True),  # It is in tagged serialization.
        pack_array([write_level(level, version) for level in payload.levels]),
    ]
    if version >= WITH_ACTORS:
        pieces.append(pack_array([_write_class(preloaded) for preloaded in payload.classes]))
    return b"".join(pieces)


def _write_class(preloaded: PreloadedClass) -> bytes:
    return pack_text(preloaded.package) + pack_text(preloaded.name) + pack_bytes(preloaded.sub_path)


def write_level(level: Level, version: int) -> bytes:
    pieces = [
        pack_text(level.path),
        pack_array([write_placed_record(path, record) for path, record in level.private]),
        pack_array([write_placed_record(path, record) for path, record in level.public]),
    ]
    if version >= WITH_ACTORS:
        pieces.append(pack_array([pack_text(name) for name in level.removed]))
        pieces.append(pack_array([write_spawned_actor(actor) for actor in level.spawned]))
    return b"".join(pieces)


def write_placed_record(path: str, record: Record) -> bytes:
    return pack_text(path) + write_record(record)


def write_spawned_actor(actor: SpawnedActor) -> bytes:
    itself, *components = actor.parts
    named_components = pack_array([pack_text(part.path) + _write_part(part) for part in components])
    return pack_text(actor.class_path) + actor.packed_transform + _write_part(itself) + named_components


def _write_part(part: ObjectState) -> bytes:
    private, public = part.stored
    return write_record(private) + write_record(public)
