"""What a payload of the persistence manager holds, read without the engine."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.document import Document, LevelData, Record, Spawn, read_document
from usd_cache_persistence.formats.properties import Property, properties_of

_PIE = re.compile(r"UEDPIE_(\d{1,9})_")


def without_pie(path: str) -> str:
    return _PIE.sub("", path)


def pie_instance(path: str) -> int | None:
    found = _PIE.search(path)
    return int(found[1]) if found else None


@dataclass
class ObjectState:
    """Its values are decoded when they are first asked for."""

    path: str
    class_path: str
    stored: tuple[Record, ...] = ()

    @cached_property
    def properties(self) -> list[Property]:
        return [prop for record in self.stored for prop in properties_of(record)]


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
        return bool(self.removed or self.spawned) or any(r.names for each in self.objects.values() for r in each.stored)


@dataclass
class Payload:
    """With `problem`, `levels` has what came before the place where reading stopped."""

    levels: list[Level] = field(default_factory=list)
    problem: UnreadableError | None = None
    version: int = 0
    bag_version: int = 0
    end: int = 0


def read_payload(data: bytes) -> Payload:
    """Never raises."""
    return view(read_document(data))


def view(document: Document) -> Payload:
    return Payload(
        [*map(_level, document.levels)], document.problem, document.version, document.bag_version, document.end
    )


def _level(data: LevelData) -> Level:
    level = Level(data.path, {}, data.removed, [*map(_spawned, data.spawned)])
    for path, record in data.placed():
        level.objects.setdefault(path, ObjectState(path, record.class_path)).stored += (record,)
    return level


def _spawned(spawn: Spawn) -> Spawned:
    parts = [ObjectState(path, a.class_path or b.class_path, (a, b)) for path, a, b in spawn.parts]
    return Spawned(spawn.class_path, struct.unpack("<10d", spawn.transform), parts)
