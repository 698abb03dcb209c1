"""Rewriting a payload under today's names, for another way of running, or both.

What cannot be decoded is carried over unchanged, and is listed.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import package_of, short_name, split_path
from usd_cache_persistence.formats.payload import (
    Level,
    ObjectState,
    Payload,
    PlacedRecord,
    PreloadedClass,
    SpawnedActor,
)
from usd_cache_persistence.formats.records import DecodedRecord, Descriptor, Record
from usd_cache_persistence.formats.tags import PropertyType, write_tags
from usd_cache_persistence.formats.value_types import path_in_tag, value_type_of
from usd_cache_persistence.formats.values import Delta, Field, ObjectPath, SoftPath
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX, Way
from usd_cache_persistence.world.renames import Renames

# Every reference starts with a slash, so bytes without one need no decoding. The packages of the engine's own structs
# start with one too, and are in most tags.
may_hold_a_reference = re.compile(rb"/(?!Script/(?:CoreUObject|Engine)\0)").search
_BEFORE_ACTOR = f"{LEVEL_SUFFIX}."


@dataclass(frozen=True)
class Rewritten:
    payload: Payload
    # Today's name of its map.
    map: str
    # The properties, as Class:Name, that could not be decoded and may still hold an old name or path.
    carried: list[str]
    # If the map has a new name: how many cells were renamed with it, and those for which that was not possible.
    # The latter keep their own names under the new map, which has no such cells.
    renamed_cells: int = 0
    unnamed_cells: tuple[str, ...] = ()

    def carried_notes(self) -> list[str]:
        """Return a note about the carried properties, if there are any."""
        if not self.carried:
            return []
        return [
            f"These values could not be decoded, so names and paths in them are unchanged: {some(self.carried, 10)}."
        ]


def cells_with_state(payload: Payload, map: str, cells: Collection[str]) -> list[str]:
    """Return those of the cells for which a payload would restore anything."""
    names = [short_name(level_names.level_package(level.path, map)) for level in payload.levels if level.has_state]
    return [name for name in names if name in cells]


def rewrite(payload: Payload, map: str, way: Way | None = None, renames: Renames | None = None) -> Rewritten:
    """Return a copy of a payload of `map` with the renames applied. Without a `way`, it keeps its own."""
    paths = _PathRewriter(payload, map, way, renames or Renames())
    rewriter = _PayloadRewriter(paths)
    rewritten = rewriter.payload(payload)
    return Rewritten(rewritten, paths.new_map, list(rewriter.carried), len(paths.renamed), tuple(paths.unnamed))


def rewrite_references(payload: Payload, map: str, new_path: Callable[[str, bool], str]) -> Payload:
    """Return a copy with the references in its values changed. `new_path` is also told whether one is soft."""
    return _PayloadRewriter(_PathRewriter(payload, map, None, Renames()), new_path).payload(payload)


def _asset_path(package: str, asset: str) -> str:
    return f"{package}.{asset}" if asset else package


class _NewAsset(NamedTuple):
    # Empty if it is dropped.
    path: str
    # If it is a level: the packages by which a rule about one of its actors may name it.
    level_names: tuple[str, ...]


class _PathRewriter:
    """Gives the new path of a level, an object or an asset. Empty means dropped."""

    def __init__(self, payload: Payload, map: str, way: Way | None, renames: Renames) -> None:
        self.renames = renames
        self._old_map = map
        self.new_map = package_of(renames.asset(map)) or map
        own_way = level_names.way_of(payload.level_paths, map)
        self._way = own_way if way is None else way
        self._keeps_its_way = self._way == own_way
        packages = [map, *(level_names.level_package(path, map) for path in payload.level_paths)]
        self._level_packages = {package.lower() for package in packages}
        # Thousands of objects are in the same level.
        self._asset = functools.cache(self._asset_uncached)
        self.renamed: list[str] = []
        self.unnamed: list[str] = []
        self._renames_cells = short_name(map) != short_name(self.new_map)
        self._new_cells: dict[str, str] = {}
        cells = [path for path in payload.level_paths if level_names.is_cell(path, map)]
        if self._renames_cells and cells:
            # The hash is of the map's name in its exact letter case, which the engine's own path has.
            self._hashed_map = f"{map.rpartition('/')[0]}/{split_path(cells[0])[1]}"
            # One search finds them all.
            self._find_new_cells([short_name(level_names.level_package(path, map)) for path in cells])
        else:
            self._hashed_map = map

    def _find_new_cells(self, cells: list[str]) -> None:
        found = self.renames.cells(self._hashed_map, self.new_map, cells)
        self._new_cells.update({cell: found.get(cell, "") for cell in cells})

    def _new_cell(self, cell: str) -> str:
        """Return the name that a cell has under the map's new name."""
        if not self._renames_cells:
            return cell
        if cell not in self._new_cells:
            self._find_new_cells([cell])
        new_cell = self._new_cells[cell]
        if not new_cell:
            self.unnamed.append(cell)
        elif new_cell != cell:
            self.renamed.append(cell)
        return new_cell or cell

    def path(self, path: str) -> str:
        if not path.startswith("/"):
            return path
        package, asset, rest = split_path(path)
        new_asset = self._asset(package, asset, rest.startswith(LEVEL_SUFFIX))
        if rest.startswith(_BEFORE_ACTOR):
            name = self._object_name(new_asset.level_names, rest[len(_BEFORE_ACTOR) :])
            if not name:
                return ""
            rest = _BEFORE_ACTOR + name
        if not new_asset.path:
            return ""
        return _keep_if_same(path, new_asset.path + rest)

    def _object_name(self, levels: tuple[str, ...], name: str) -> str:
        """Return the new name of an actor, or of ACTOR.COMPONENT."""
        actor, _, component = name.partition(".")
        new_actor = self.renames.actor(levels, actor)
        if not component or not new_actor:
            return new_actor
        component = self.renames.component(levels, actor, component)
        if component and new_actor != actor:
            component = self.renames.component(levels, new_actor, component)
        return f"{new_actor}.{component}" if component else ""

    def actor_name(self, level_path: str, name: str) -> str:
        package, world, _ = split_path(level_path)
        return self.renames.actor(self._asset(package, world, True).level_names, name)

    def class_path(self, class_path: str) -> str:
        return _keep_if_same(class_path, self.renames.asset(class_path))

    def _asset_uncached(self, package: str, asset: str, is_level: bool) -> _NewAsset:
        """Rules name a level as `-game` does, so a path is brought into that form, renamed, and converted back."""
        old_package = level_names.game_package(package, asset, self._old_map)
        if level_names.cell_of(old_package, asset, self._old_map):
            # A cell follows its map. A rule may name a cell's actor by the cell, or by the map.
            cell = short_name(self.renames.asset(old_package))
            if cell == short_name(old_package):
                cell = self._new_cell(cell)
            new_path = f"{self.new_map}/{cell}.{short_name(self.new_map)}" if cell else ""
            names: tuple[str, ...] = (old_package, package_of(new_path), self._old_map, self.new_map)
        else:
            new_path = self.renames.asset(_asset_path(old_package, asset))
            names = (old_package, package_of(new_path))

        if self._keeps_its_way and new_path.lower() == _asset_path(old_package, asset).lower():
            return _NewAsset(_asset_path(package, asset), names)
        is_level = is_level or old_package != package or old_package.lower() in self._level_packages
        if new_path and is_level and self._way is not None:
            new_package, world, _ = split_path(new_path)
            new_path = _asset_path(level_names.package_for(self._way, new_package, world, self.new_map), world)
        return _NewAsset(new_path, names)


def _keep_if_same(old: str, new: str) -> str:
    """Prefer the old string to an equal one, since it remembers if it was stored in an unusual way."""
    return old if new == old else new


def _is_dropped(old: str, new: str) -> bool:
    """A name that was empty to begin with has not been dropped."""
    return bool(old) and not new


class _PayloadRewriter:
    """Rewrites each part of a payload. A method returns None for a part that is dropped."""

    def __init__(self, paths: _PathRewriter, new_reference: Callable[[str, bool], str] | None = None) -> None:
        self._paths = paths
        self._renames = paths.renames
        self._new_reference = new_reference or (lambda path, is_soft: paths.path(path))
        self._type = functools.cache(self._type_uncached)
        # Used as a set that keeps its order.
        self.carried: dict[str, None] = {}

    def payload(self, payload: Payload) -> Payload:
        levels = [level for level in map(self._level, payload.levels) if level]
        if _repeated_paths(levels) > _repeated_paths(payload.levels):
            raise UsageError("The renames would give two levels of the payload the same name. Drop one of them.")
        classes = [preloaded for preloaded in map(self._preloaded_class, payload.classes) if preloaded]
        return Payload(payload.versions, levels, classes, payload.problem, payload.end)

    def _preloaded_class(self, preloaded: PreloadedClass) -> PreloadedClass | None:
        old_path = f"{preloaded.package}.{preloaded.name}"
        if self._renames.drops_spawned(old_path):
            return None
        new_path = self._renames.asset(old_path)
        if new_path == old_path:
            return preloaded
        package, name, _ = split_path(new_path)
        return PreloadedClass(package, name, preloaded.sub_path) if new_path else None

    def _level(self, level: Level) -> Level | None:
        path = self._paths.path(level.path)
        if _is_dropped(level.path, path):
            return None
        removed = []
        for name in level.removed:
            new_name = self._paths.actor_name(level.path, name)
            if not _is_dropped(name, new_name):
                removed.append(new_name)
        spawned = [actor for actor in map(self._spawned_actor, level.spawned) if actor]
        return Level(path, self._placed_records(level.private), self._placed_records(level.public), removed, spawned)

    def _placed_records(self, records: list[PlacedRecord]) -> list[PlacedRecord]:
        kept = []
        for path, record in records:
            new_path = self._paths.path(path)
            new_record = self._record(record)
            if new_record and not _is_dropped(path, new_path):
                kept.append((new_path, new_record))
        return kept

    def _spawned_actor(self, actor: SpawnedActor) -> SpawnedActor | None:
        class_path = self._paths.class_path(actor.class_path)
        if _is_dropped(actor.class_path, class_path) or self._renames.drops_spawned(actor.class_path):
            return None
        itself, *components = actor.parts
        private, public = map(self._record, itself.stored)
        # The layout requires the actor's own two records, if only empty.
        parts = [ObjectState(itself.path, (private or Record("", public=False), public or Record("", public=True)))]
        for component in components:
            private, public = map(self._record, component.stored)
            # A Blueprint's component is also one of its variables, and a rule names it as that.
            name = self._renames.property_name(actor.class_path, component.path)
            if private and public and not _is_dropped(component.path, name):
                parts.append(ObjectState(name, (private, public)))
        return SpawnedActor(class_path, actor.packed_transform, parts)

    def _record(self, record: Record) -> Record | None:
        class_path = self._paths.class_path(record.class_path)
        if _is_dropped(record.class_path, class_path):
            return None
        renamed = self._renamed_properties(record)
        data = record.data
        if renamed or may_hold_a_reference(data):
            decoded = record.decode()
            if decoded:
                data = self._tags(record, decoded, renamed)
            else:
                for name in record.names:
                    self._carry(record.class_path, name)
                # A rename must change the tag too. A drop need not, since only the listed tags count.
                renamed = {name: new_name for name, new_name in renamed.items() if not new_name}
        descriptors = record.descriptors if data is record.data else self._descriptors(record)
        rewritten = Record(class_path, record.public, data, record.names, descriptors)
        return _with_listed_names(rewritten, renamed) if renamed else rewritten

    def _descriptors(self, record: Record) -> tuple[Descriptor, ...] | None:
        """A property bag names each struct, enum or class again, and the engine goes by that."""
        if record.descriptors is None:
            return None
        return tuple(
            descriptor._replace(type_object=self._paths.class_path(descriptor.type_object) or descriptor.type_object)
            if descriptor.type_object
            else descriptor
            for descriptor in record.descriptors
        )

    def _renamed_properties(self, record: Record) -> dict[str, str]:
        """Return the new name of each property that has one, by its old name in lower case."""
        names = list(record.names)
        if record.descriptors:
            names += [descriptor.name for descriptor in record.descriptors if descriptor.name not in record.names]
        renamed = {}
        for name in names:
            new_name = self._renames.property_name(record.class_path, name)
            if new_name != name:
                renamed[name.lower()] = new_name
        return renamed

    def _tags(self, record: Record, decoded: DecodedRecord, renamed: dict[str, str]) -> bytes:
        """Return a record's data, with its tags renamed and the references in their values rewritten."""
        old_tags = [field.tag for field in decoded.fields]
        tags = [self._field(field, record.class_path).tag for field in decoded.fields]
        if renamed:
            tags = [tag._replace(name=renamed.get(tag.name.lower(), tag.name)) for tag in tags]
        elif tags == old_tags:
            return record.data
        return decoded.control + write_tags([tag for tag in tags if tag.name])

    def _field(self, field: Field, class_path: str) -> Field:
        if field.tag.type.parameters:
            field = self._with_new_type(field)
        if not may_hold_a_reference(field.tag.data):
            return field
        if not field.is_exact():
            self._carry(class_path, field.tag.name)
            return field
        return field.with_value(self._value(field.value, class_path))

    def _with_new_type(self, field: Field) -> Field:
        """Follow the renames of the structs and enums in a field's type."""
        new_type, new_enums = self._type(field.tag.type)
        if new_type == field.tag.type:
            return field
        renamed = field._replace(tag=field.tag._replace(type=new_type))
        if new_enums and field.is_exact():
            return renamed.with_value(_with_enums_renamed(field.value, new_enums))
        return renamed

    def _type_uncached(self, old_type: PropertyType) -> tuple[PropertyType, dict[str, str]]:
        """Return a type under today's names, and the new name of each enum in it by its old name."""
        value_type = value_type_of(old_type)
        if value_type.elements:
            parts = [self._type(parameter) for parameter in old_type.parameters]
            enums = {old: new for _, renamed in parts for old, new in renamed.items()}
            return old_type._replace(parameters=tuple(new_type for new_type, _ in parts)), enums
        if "." not in value_type.path:
            return old_type, {}
        named, *others = old_type.parameters
        package, name, _ = split_path(self._renames.asset(path_in_tag(named)) or value_type.path)
        new_type = old_type._replace(parameters=(PropertyType(name, (PropertyType(package),)), *others))
        return new_type, {named.name: name} if value_type.kind == "Enum" and name != named.name else {}

    def _value(self, value: Any, class_path: str) -> Any:
        if isinstance(value, ObjectPath):
            # A reference to what is dropped becomes a null one.
            return self._new_reference(value, type(value) is SoftPath)
        if isinstance(value, Field):
            return self._field(value, class_path)
        if isinstance(value, Delta):
            return Delta(self._value(value.removed, class_path), self._value(value.items, class_path))
        if isinstance(value, list):
            return [self._value(item, class_path) for item in value]
        return value

    def _carry(self, class_path: str, name: str) -> None:
        self.carried[f"{short_name(class_path)}:{name}"] = None


def _with_enums_renamed(value: Any, new_names: dict[str, str]) -> Any:
    """An enum's value is saved with the name of its enum, as in EState::Open."""
    if isinstance(value, Delta):
        return Delta(_with_enums_renamed(value.removed, new_names), _with_enums_renamed(value.items, new_names))
    if isinstance(value, list):
        return [_with_enums_renamed(item, new_names) for item in value]
    if type(value) is str:
        enum, separator, name = value.partition("::")
        if separator and enum in new_names:
            return f"{new_names[enum]}::{name}"
    return value


def _repeated_paths(levels: list[Level]) -> int:
    return len(levels) - len({level.path.lower() for level in levels})


def _with_listed_names(record: Record, renamed: dict[str, str]) -> Record:
    """Apply renames and drops to the names that a record lists, and to those in its property bag."""

    def new_name(name: str) -> str:
        return renamed.get(name.lower(), name)

    names = tuple(new_name(name) for name in record.names if new_name(name))
    if not names:
        # Data with no names would fail a check in the engine.
        return Record(record.class_path, record.public)
    descriptors = record.descriptors
    if descriptors:
        descriptors = tuple(each._replace(name=new_name(each.name)) for each in descriptors if new_name(each.name))
    return record._replace(names=names, descriptors=descriptors)
