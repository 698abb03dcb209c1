"""Moving property values between objects and their records."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any, Callable

from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.levels.actors import location_of
from fake_unreal.core.objects.obj import Klass, Obj, key
from fake_unreal.core.objects.reflection import declaring_class
from fake_unreal.core.objects.table import ObjectTable
from fake_unreal.core.persistence import tag_reader, tag_writer
from fake_unreal.core.persistence.archive import SavedProperty
from fake_unreal.core.persistence.conversions import can_convert, is_compatible
from fake_unreal.core.persistence.property_types import declared_type
from fake_unreal.core.persistence.records import (
    ACTOR_PART,
    PRIVATE_CONTROL_BYTE,
    LevelRecords,
    Record,
    RecordPair,
    Spawn,
)
from fake_unreal.core.persistence.settings import PropertyRule
from fake_unreal.values import copy_of
from fake_unreal.values.gameplay import Typed


@dataclass
class PersistentProperty:
    """A property that the settings list. All the lines about it pool their filters, and one without any lifts none."""

    # The class that declares it, even if a line names it by a subclass.
    owner: str
    name: str
    is_public: bool
    object_classes: list[str] = field(default_factory=list)
    outer_classes: list[str] = field(default_factory=list)

    def covers(self, obj: Obj) -> bool:
        """Return whether this property of that object persists."""
        if not obj.is_a(self.owner) or key(self.name) not in obj.props:
            return False
        if self.object_classes and not obj.is_a(*self.object_classes):
            return False
        return not self.outer_classes or (obj.outer is not None and obj.outer.is_a(*self.outer_classes))


class Recorder:
    """Captures and applies the properties that persist. `load_class` gives the class at a path."""

    def __init__(self, objects: ObjectTable, load_class: Callable[[str], Klass | None]) -> None:
        self._objects = objects
        self._load_class = load_class
        self._properties: dict[tuple[str, str, bool], PersistentProperty] = {}

    def add_rule(self, rule: PropertyRule) -> bool:
        """Have the property in a line of the settings persist. Return False if it does not resolve."""
        klass = self._load_class(rule.class_path)
        owner = declaring_class(klass, rule.name) if klass else None
        if owner is None:
            return False
        new = PersistentProperty(owner.path, rule.name, rule.is_public)
        persistent = self._properties.setdefault((owner.path, rule.name.lower(), rule.is_public), new)
        persistent.object_classes += rule.object_classes
        persistent.outer_classes += rule.outer_classes
        return True

    def names_for(self, obj: Obj, public: bool) -> list[str]:
        """Return the names of an object's public or private properties that persist."""
        return [each.name for each in self._properties.values() if each.is_public == public and each.covers(obj)]

    def persists(self, klass: Klass, name: str, public: bool) -> bool:
        """Return whether a class has a property of that name that persists, whatever the filters say."""
        owner = declaring_class(klass, name)
        return owner is not None and (owner.path, name.lower(), public) in self._properties

    def index(self, level: Obj, records: LevelRecords) -> None:
        """Give each persisting object of a level a record, and that record the object's values as its baseline."""
        newly_indexed = set()
        for obj in level.walk():
            for public in (False, True):
                if not self.names_for(obj, public):
                    continue
                record = records.table(public).setdefault(obj.path, Record(obj.klass.path))
                if record.baseline is None:
                    record.baseline = {name: copy_of(value) for name, value in obj.props.items()}
                    newly_indexed.add(obj.path)
        # The engine keeps only what it has just indexed. After a late initialize_from, that drops from tracking every
        # object of a visible level which the payload did not mention.
        if newly_indexed:
            records.private = {path: record for path, record in records.private.items() if path in newly_indexed}
            records.public = {path: record for path, record in records.public.items() if path in newly_indexed}
        records.is_indexed = True

    def capture_private(self, record: Record, obj: Obj, baseline: dict[str, Any]) -> None:
        """Record the values that differ from `baseline`.

        One that has gone back to the class's default is listed but gets no tag, so it will not be restored.
        """
        defaults = obj.klass.defaults()
        names = [name for name in self.names_for(obj, False) if obj.props[key(name)] != baseline.get(key(name))]
        tagged = [name for name in names if obj.props[key(name)] != defaults[key(name)]]
        _fill(record, names, PRIVATE_CONTROL_BYTE + _tags(obj, tagged, private=True))

    def capture_public(self, record: Record, obj: Obj) -> None:
        """Record every public value, changed or not."""
        names = self.names_for(obj, True)
        _fill(record, names, _tags(obj, names, private=False))

    def capture_spawn(self, actor: Obj) -> Spawn:
        """Return all that is needed to spawn an actor again. Its baseline is its class's defaults."""
        parts = {}
        for obj in actor.walk():
            pair = RecordPair(Record(obj.klass.path), Record(obj.klass.path))
            self.capture_private(pair.private, obj, obj.klass.defaults())
            self.capture_public(pair.public, obj)
            if obj is actor:
                parts[ACTOR_PART] = pair
            elif pair.private.names or pair.public.names:
                parts[obj.name] = pair
        return Spawn(actor.klass.path, copy.copy(location_of(actor)), parts)

    def apply(self, obj: Obj, record: Record, public: bool) -> None:
        """Set the properties that the record lists and that still persist."""
        wanted = {name.lower() for name in self.names_for(obj, public)}.intersection(map(str.lower, record.names))
        if not wanted:
            return
        saved_class = self._load_class(record.class_path)
        for name, saved in record.properties(public).items():
            if name.lower() not in wanted or saved_class is None:
                continue
            if public and is_compatible(saved.type, type_of_property(obj.klass, name, saved.type)):
                self._load(obj, name, saved, None, record)
            # A private record holds the very properties of the class that it was saved with.
            if not public and _owner_path(saved_class, name) == _owner_path(obj.klass, name):
                self._load(obj, name, saved, obj.klass.defaults()[key(name)], record)

    def _load(self, obj: Obj, name: str, saved: SavedProperty, base: Any, record: Record) -> None:
        find = self._objects.find if record.resolved_objects is None else record.resolved_objects.get
        current = obj.props[key(name)]
        # An empty container does not show what its elements are like.
        example = obj.klass.defaults()[key(name)] if current in ([], {}) else current
        declared = type_of_property(obj.klass, name, saved.type)
        if not can_convert(saved.type, declared):
            return
        value = tag_reader.loaded_value(saved, declared, example, base, find)
        obj.props[key(name)] = value if _can_hold(_typed(obj.klass, name), value) else None


def _owner_path(klass: Klass, name: str) -> str:
    owner = declaring_class(klass, name)
    return owner.path if owner else ""


def _typed(klass: Klass, name: str) -> Typed | None:
    owner = declaring_class(klass, name)
    return owner.typed.get(key(name)) if owner else None


def type_of_property(klass: Klass, name: str, saved: TypeName) -> TypeName:
    """Return a property's type. A container whose default is empty is taken to have the `saved` elements."""
    default = klass.defaults()[key(name)]
    declared = declared_type(default, _typed(klass, name))
    return saved if default in ([], {}, set()) and saved.name == declared.name else declared


def _can_hold(typed: Typed | None, value: Any) -> bool:
    """A reference to an object of the wrong class becomes null."""
    if typed is None or not isinstance(value, Obj):
        return True
    if typed.kind == "class":
        return isinstance(value, Klass) and value.descends(typed.class_path)
    return value.is_a(typed.class_path)


def _tags(obj: Obj, names: list[str], private: bool) -> bytes:
    defaults = obj.klass.defaults()
    tags = (
        tag_writer.tag(name, obj.props[key(name)], defaults[key(name)], private, _typed(obj.klass, name))
        for name in names
    )
    return b"".join(tags) + tag_writer.END_OF_TAGS


def _fill(record: Record, names: list[str], data: bytes) -> None:
    record.names = names
    record.data = data if names else b""
    record.resolved_objects = None
