"""A payload as it is laid out. Writing what was read gives the same bytes, and no value is decoded."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.strings import counted, int32, read, write

MANAGER_GUID = struct.pack("<4I", 0xB4E2D1C0, 0x5A3F8B7E, 0x92461035, 0xD7F8E9A0)
BAG_GUID = struct.pack("<4I", 0x134A157E, 0xD5E249A3, 0x8D4E843C, 0x98FE9E31)
NEWEST_MANAGER, NEWEST_BAG = 1, 5


class Descriptor(NamedTuple):
    """What a property bag says of one of its properties."""

    type_object: str
    guid: bytes
    name: str
    rest: bytes


class Record(NamedTuple):
    """The private or the public values of one object. Only the tags that `names` lists count."""

    class_path: str
    public: bool
    data: bytes = b""
    names: tuple[str, ...] = ()
    # None for a private record, and for a public one that has no bag.
    descriptors: tuple[Descriptor, ...] | None = None


class Part(NamedTuple):
    """A spawned actor, under the path "", or one of its components."""

    path: str
    private: Record
    public: Record


class Spawn(NamedTuple):
    class_path: str
    transform: bytes
    parts: tuple[Part, ...]


@dataclass
class LevelData:
    path: str
    private: list[tuple[str, Record]] = field(default_factory=list)
    public: list[tuple[str, Record]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    spawned: list[Spawn] = field(default_factory=list)

    def placed(self) -> list[tuple[str, Record]]:
        return self.private + self.public

    def records(self) -> Iterator[Record]:
        yield from (record for _, record in self.placed())
        yield from (record for spawn in self.spawned for part in spawn.parts for record in part[1:])


@dataclass
class Document:
    """With `problem`, `levels` has what came before the place where reading stopped, and it cannot be written."""

    versions: list[tuple[bytes, int]] = field(default_factory=list)
    levels: list[LevelData] = field(default_factory=list)
    # The classes to load before respawning: package, name and sub-path.
    classes: list[tuple[str, str, bytes]] = field(default_factory=list)
    problem: UnreadableError | None = None
    end: int = 0

    @property
    def version(self) -> int:
        return dict(self.versions).get(MANAGER_GUID, 0)

    @property
    def bag_version(self) -> int:
        return dict(self.versions).get(BAG_GUID, 0)


def read_document(data: bytes, start: int = 0, embedded: bool = False) -> Document:
    """Never raises. An `embedded` payload may have other bytes after it."""
    document, cursor = Document(), Cursor(data, start)
    try:
        _read(cursor, document)
        if cursor.remaining and not embedded:
            raise UnreadableError(cursor.offset, f"{cursor.remaining} bytes follow its end")
    except UnreadableError as problem:
        document.problem = problem.with_traceback(None)
    document.end = cursor.offset
    return document


def _take(cursor: Cursor, size: int) -> bytes:
    return cursor.data[cursor.skip(size) : cursor.offset]


def _read(cursor: Cursor, document: Document) -> None:
    document.versions = [cursor.unpack("<16si") for _ in cursor.items(20)]
    version, bag = document.version, document.bag_version
    if not 0 <= version <= NEWEST_MANAGER:
        raise UnreadableError(cursor.offset, f"manager version {version} is not known")
    if not cursor.boolean():
        raise UnreadableError(cursor.offset - 4, "it is not in tagged serialization")
    for _ in cursor.items(12):
        document.levels.append(level := LevelData(read(cursor)))
        for _ in cursor.items(16):
            level.private.append((read(cursor), _private(cursor)))
        for _ in cursor.items(16):
            level.public.append((read(cursor), _public(cursor, bag)))
        if version:
            level.removed = [read(cursor) for _ in cursor.items()]
            for _ in cursor.items(112):
                class_path, transform = read(cursor), _take(cursor, 80)
                parts = [Part("", _private(cursor), _public(cursor, bag))]
                parts += [Part(read(cursor), _private(cursor), _public(cursor, bag)) for _ in cursor.items(28)]
                level.spawned.append(Spawn(class_path, transform, tuple(parts)))
    for _ in cursor.items(12) if version else ():
        document.classes.append((read(cursor), read(cursor), _take(cursor, cursor.integer())))


def _names(cursor: Cursor) -> tuple[str, ...]:
    return tuple([read(cursor) for _ in cursor.items()])


def _private(cursor: Cursor) -> Record:
    return Record(read(cursor), False, _take(cursor, cursor.integer()), _names(cursor))


def _public(cursor: Cursor, version: int) -> Record:
    class_path = read(cursor)
    if not cursor.boolean():
        return Record(class_path, True, b"", _names(cursor))
    if not 0 < version <= NEWEST_BAG:
        raise UnreadableError(cursor.offset, f"property bag version {version} is not known")
    descriptors = tuple([_descriptor(cursor, version) for _ in cursor.items(30)])
    return Record(class_path, True, _take(cursor, cursor.integer()), _names(cursor), descriptors)


def _descriptor(cursor: Cursor, version: int) -> Descriptor:
    type_object, guid, name, start = read(cursor), _take(cursor, 16), read(cursor), cursor.skip(1)
    containers = cursor.byte()
    cursor.skip(containers if version >= 2 else 0)
    if cursor.boolean():
        for _ in range(2 * len(cursor.items(8)) + (version >= 3)):
            cursor.text()
    # Versions 4 and 5 are assumed, from third-party readers. The self-test probes them.
    cursor.skip(8 * (version >= 4) + (version >= 5))
    if version >= 5:
        cursor.text()
    return Descriptor(type_object, guid, name, cursor.data[start : cursor.offset])


def write_record(record: Record) -> bytes:
    class_path, public, data, names, descriptors = record
    body = int32(len(data)) + data
    if public and descriptors is not None:
        body = int32(1) + counted([write(a) + guid + write(name) + rest for a, guid, name, rest in descriptors]) + body
    return write(class_path) + (int32(0) if public and descriptors is None else body) + counted([*map(write, names)])


def write_spawn(spawn: Spawn) -> bytes:
    own, *components = [write_record(private) + write_record(public) for _, private, public in spawn.parts]
    named = [write(part.path) + records for part, records in zip(spawn.parts[1:], components)]
    return write(spawn.class_path) + spawn.transform + own + counted(named)


def write_level(level: LevelData, version: int) -> bytes:
    parts = [counted([write(path) + write_record(r) for path, r in each]) for each in (level.private, level.public)]
    parts += [counted([*map(write, level.removed)]), counted([*map(write_spawn, level.spawned)])] if version else []
    return b"".join([write(level.path), *parts])


def write_document(document: Document) -> bytes:
    assert not document.problem
    version = document.version
    start = counted([guid + int32(number) for guid, number in document.versions]) + int32(1)
    classes = counted([write(package) + write(name) + int32(len(sub)) + sub for package, name, sub in document.classes])
    return start + counted([write_level(level, version) for level in document.levels]) + (classes if version else b"")
