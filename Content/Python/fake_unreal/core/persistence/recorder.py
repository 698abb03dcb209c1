"""Moving property values between objects and their records."""

from __future__ import annotations

import copy
from typing import Any

from fake_unreal.core.levels.actors import location_of
from fake_unreal.core.objects.obj import Klass, Obj, key
from fake_unreal.core.objects.table import ObjectTable
from fake_unreal.core.persistence import tag_reader, tag_writer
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


class Recorder:
    """Captures and applies the properties that `rules` name."""

    def __init__(self, objects: ObjectTable) -> None:
        self._objects = objects
        self.rules: list[PropertyRule] = []

    def names_for(self, obj: Obj, public: bool) -> list[str]:
        """Return the names of an object's public or private properties that persist."""
        return list(dict.fromkeys(rule.name for rule in self.rules if rule.is_public == public and rule.covers(obj)))

    def keys_for_class(self, klass: Klass, public: bool) -> set[str]:
        """Return the keys of the properties that persist for a class, whatever the rules' filters say."""
        return {key(rule.name) for rule in self.rules if rule.is_public == public and klass.descends(rule.class_path)}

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
        wanted = set(map(key, self.names_for(obj, public))).intersection(map(key, record.names))
        if not wanted:
            return
        find = self._objects.find if record.resolved_objects is None else record.resolved_objects.get
        defaults = obj.klass.defaults()
        for name, saved in record.properties(public).items():
            if key(name) not in wanted:
                continue
            default = defaults[key(name)]
            current = obj.props[key(name)]
            # An empty container does not show what its elements are like.
            if current in ([], {}):
                current = default
            obj.props[key(name)] = tag_reader.loaded_value(saved, current, None if public else default, find)


def _tags(obj: Obj, names: list[str], private: bool) -> bytes:
    defaults = obj.klass.defaults()
    tags = (tag_writer.tag(name, obj.props[key(name)], defaults[key(name)], private) for name in names)
    return b"".join(tags) + tag_writer.END_OF_TAGS


def _fill(record: Record, names: list[str], data: bytes) -> None:
    record.names = names
    record.data = data if names else b""
    record.resolved_objects = None
