"""What a payload of the persistence manager holds, read without the engine."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.properties import Property, read_private, read_public

MANAGER_GUID = struct.pack("<4I", 0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
BAG_GUID = struct.pack("<4I", 0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)
NEWEST_MANAGER = 1
_PIE = re.compile(r"UEDPIE_(\d{1,9})_")


def without_pie(path: str) -> str:
    return _PIE.sub("", path)


def pie_instance(path: str) -> int | None:
    found = _PIE.search(path)
    return int(found[1]) if found else None


@dataclass
class ObjectState:
    path: str
    class_path: str
    properties: list[Property] = field(default_factory=list)


@dataclass
class Spawned:
    class_path: str
    # Relative to the level: rotation as a quaternion, location, scale.
    transform: tuple[float, ...]
    # The actor under the path "", then its components.
    parts: list[ObjectState]

    @property
    def location(self) -> tuple[float, ...]:
        return self.transform[4:7]


@dataclass
class Level:
    path: str
    objects: dict[str, ObjectState] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    spawned: list[Spawned] = field(default_factory=list)

    def records(self) -> Iterator[ObjectState]:
        yield from self.objects.values()
        yield from (part for actor in self.spawned for part in actor.parts)

    @property
    def has_state(self) -> bool:
        return bool(self.removed or self.spawned) or any(each.properties for each in self.objects.values())


@dataclass
class Payload:
    """With `problem`, `levels` has what came before the place where reading stopped."""

    levels: list[Level] = field(default_factory=list)
    problem: UnreadableError | None = None
    version: int = 0
    bag_version: int = 0
    end: int = 0


def read_payload(data: bytes, start: int = 0, embedded: bool = False) -> Payload:
    """Never raises. An `embedded` payload may have other bytes after it."""
    payload, cursor = Payload(), Cursor(data, start)
    try:
        _read(cursor, payload)
        if cursor.remaining and not embedded:
            raise UnreadableError(cursor.offset, f"{cursor.remaining} bytes follow its end")
    except UnreadableError as problem:
        payload.problem = problem.with_traceback(None)
    payload.end = cursor.offset
    return payload


def _read(cursor: Cursor, payload: Payload) -> None:
    versions = dict(cursor.unpack("<16si") for _ in cursor.items(20))
    payload.version, payload.bag_version = versions.get(MANAGER_GUID, 0), versions.get(BAG_GUID, 0)
    if not 0 <= payload.version <= NEWEST_MANAGER:
        raise UnreadableError(cursor.offset, f"manager version {payload.version} is not known")
    if not cursor.boolean():
        raise UnreadableError(cursor.offset - 4, "it is not in tagged serialization")
    for _ in cursor.items(12):
        payload.levels.append(Level(cursor.text()))
        _read_level(cursor, payload, payload.levels[-1])
    for _ in cursor.items(12) if payload.version else ():
        cursor.text()
        cursor.text()
        # The sub-path is UTF-8 without an end mark in newer engines, and empty for a class in all.
        cursor.part(cursor.integer())


def _read_level(cursor: Cursor, payload: Payload, level: Level) -> None:
    for public in (False, True):
        for _ in cursor.items(16):
            path = cursor.text()
            class_path, properties = read_public(cursor, payload.bag_version) if public else read_private(cursor)
            level.objects.setdefault(path, ObjectState(path, class_path)).properties.extend(properties)
    if payload.version:
        level.removed = [cursor.text() for _ in cursor.items()]
        for _ in cursor.items(112):
            actor = Spawned(cursor.text(), cursor.unpack("<10d"), [_read_part(cursor, payload, "")])
            actor.parts += [_read_part(cursor, payload, cursor.text()) for _ in cursor.items(28)]
            level.spawned.append(actor)


def _read_part(cursor: Cursor, payload: Payload, path: str) -> ObjectState:
    class_path, private = read_private(cursor)
    other_class, public = read_public(cursor, payload.bag_version)
    return ObjectState(path, class_path or other_class, private + public)
