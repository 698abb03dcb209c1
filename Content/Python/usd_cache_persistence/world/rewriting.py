"""A payload under other names, for another way of running, or both. What cannot be decoded is carried unchanged."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.document import Document, LevelData, Part, Record, Spawn
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.values import Changes, Field, Path, read_tagged, write_fields
from usd_cache_persistence.world import places
from usd_cache_persistence.world.places import LEVEL, Way
from usd_cache_persistence.world.renames import Renames

# A reference starts with a slash, and so does the package of a type.
_MAY_REFER = re.compile(rb"/(?!Script/(?:CoreUObject|Engine)\0)").search


class Rewriting:
    """`document` is the result and `map` its map. With no `way` it stays as it is."""

    def __init__(self, source: Document, map: str, way: Way | None = None, renames: Renames | None = None) -> None:
        self._old_map, self._renames = map, renames or Renames()
        self.map = package_of(self._renames.top(map)) or map
        keys = [level.path for level in source.levels]
        self._same = way is None or way == places.way_of(keys, map)
        self._way = places.way_of(keys, map) if way is None else way
        self._levels = {map.lower(), *(places.plain(*places.split(key)[:2], map).lower() for key in keys)}
        # Properties that may hold a path which could not be rewritten, or whose tag could not be renamed.
        self.carried: dict[str, None] = {}
        self._top = functools.cache(self._new_top)
        levels = [new for level in source.levels if (new := self._level(level))]
        repeated = len(keys) - len({key.lower() for key in keys})
        if len(levels) - len({level.path.lower() for level in levels}) > repeated:
            raise UsageError("Two levels of the payload would get one name. Drop one of them.")
        self.document = Document(source.versions, levels, self._classes(source), source.problem, source.end)

    def _classes(self, source: Document) -> list[tuple[str, str, bytes]]:
        classes = []
        for package, name, sub in source.classes:
            new = self._renames.respawns(old := f"{package}.{name}") and self._renames.top(old)
            classes += [(package, name, sub) if new == old else (*places.split(new)[:2], sub)] if new else []
        return classes

    def _new_top(self, package: str, asset: str, in_level: bool) -> tuple[str, tuple[str, ...]]:
        """The new package and asset, which is empty if dropped, and the names that a rule may have for its level."""
        old = places.plain(package, asset, self._old_map)
        cell = places.cell_of(old, asset, self._old_map)
        new = self._renames.top(old if cell else f"{old}.{asset}".rstrip("."))
        if cell and new:
            new = f"{self.map}/{short_name(new)}.{short_name(self.map)}"
        names = (old, package_of(new), *(self._old_map, self.map) * bool(cell))
        if self._same and new.lower() == f"{old}.{asset}".rstrip(".").lower():
            return f"{package}.{asset}".rstrip("."), names
        if new and self._way is not None and (in_level or old != package or old.lower() in self._levels):
            moved, world, _ = places.split(new)
            new = f"{places.named(moved, world, self.map, self._way)}.{world}".rstrip(".")
        return new, names

    def path(self, path: str) -> str:
        """Of a level, an object or an asset. Empty if it is dropped."""
        if not path.startswith("/"):
            return path
        package, asset, rest = places.split(path)
        top, levels = self._top(package, asset, rest.startswith(LEVEL))
        if rest.startswith(f"{LEVEL}."):
            actor, dot, below = rest[len(LEVEL) + 1 :].partition(".")
            actor = self._renames.actor(levels, actor)
            top, rest = top if actor else "", f"{LEVEL}.{actor}{dot}{below}"
        return path if top + rest == path else top and top + rest

    def _level(self, level: LevelData) -> LevelData | None:
        if not (path := self.path(level.path)) and level.path:
            return None
        names = self._top(*places.split(level.path)[:2], True)[1]
        removed = [new for name in level.removed if (new := self._renames.actor(names, name)) or not name]
        spawned = [*filter(None, map(self._spawn, level.spawned))]
        return LevelData(path, self._placed(level.private), self._placed(level.public), removed, spawned)

    def _placed(self, records: Iterable[tuple[str, Record]]) -> list[tuple[str, Record]]:
        found = ((old, self.path(old), self._record(record)) for old, record in records)
        return [(path, record) for old, path, record in found if record and (path or not old)]

    def _spawn(self, spawn: Spawn) -> Spawn | None:
        class_path = self._class(spawn.class_path)
        if (spawn.class_path and not class_path) or not self._renames.respawns(spawn.class_path or "?"):
            return None
        parts = ((part, self._record(part.private), self._record(part.public)) for part in spawn.parts)
        kept = [
            Part(part.path, private or Record("", False), public or Record("", True))
            for index, (part, private, public) in enumerate(parts)
            if (private and public) or not index
        ]
        return Spawn(class_path, spawn.transform, tuple(kept))

    def _class(self, old: str) -> str:
        new = old and self._renames.top(old)
        return old if new == old else new

    def _record(self, record: Record) -> Record | None:
        old = record.class_path
        if not (class_path := self._class(old)) and old:
            return None
        listed = {*record.names, *(each.name for each in record.descriptors or ())}
        names = {name.lower(): new for name in listed if (new := self._renames.property(old, name)) != name}
        data = record.data
        if names or _MAY_REFER(data):
            tagged = read_tagged(data, record.public)
            if tagged is None:
                self.carried.update({f"{short_name(old)}:{name}": None for name in record.names})
                names = {name: new for name, new in names.items() if not new}
            else:
                data = self._data(record, *tagged, names)
        if not names:
            return record._replace(class_path=class_path, data=data)
        kept = tuple(new for name in record.names if (new := names.get(name.lower(), name)))
        if not kept:
            return Record(class_path, record.public)
        bag = record.descriptors and tuple(
            each._replace(name=new) for each in record.descriptors if (new := names.get(each.name.lower(), each.name))
        )
        return Record(class_path, record.public, data, kept, bag)

    def _data(self, record: Record, control: bytes, fields: list[Field], names: dict[str, str]) -> bytes:
        changed = False
        for field in fields:
            changed |= self._field(field, short_name(record.class_path))
            field.name = names.get(field.name.lower(), field.name)
        return control + write_fields([field for field in fields if field.name]) if changed or names else record.data

    def _field(self, field: Field, owner: str) -> bool:
        """Change it in place, and say whether anything did."""
        if not _MAY_REFER(field.raw or b""):
            return False
        if not field.is_exact():
            self.carried[f"{owner}:{field.name}"] = None
            return False
        field.value, raw = self._value(field.value, owner), field.raw
        field.raw = field.encoded()
        return field.raw != raw

    def _value(self, value: Any, owner: str) -> Any:
        if isinstance(value, Path):
            # A reference to what is dropped is left to dangle, as the engine would leave it.
            return self.path(value) or value
        if isinstance(value, Field):
            self._field(value, owner)
        elif isinstance(value, Changes):
            return Changes(self._value(value.removed, owner), self._value(value.items, owner))
        elif isinstance(value, list):
            return [self._value(item, owner) for item in value]
        return value


def mended(document: Document) -> int:
    """Empty each private record that has data and no names, or the reverse, which fails a check in the engine."""
    broken = 0

    def whole(record: Record) -> Record:
        nonlocal broken
        broken += (odd := bool(record.names) != bool(record.data))
        return Record(record.class_path, False) if odd else record

    for level in document.levels:
        level.private = [(path, whole(record)) for path, record in level.private]
        parts = ([part._replace(private=whole(part.private)) for part in spawn.parts] for spawn in level.spawned)
        level.spawned = [spawn._replace(parts=tuple(each)) for spawn, each in zip(level.spawned, parts)]
    return broken
