"""`--filter`: showing only the actors, classes, properties and fields whose names match a pattern."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import bare, short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, PlacedRecord, SpawnedActor
from usd_cache_persistence.formats.properties import Members, Property, properties_of
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.world.level_names import object_name


class NameFilter:
    """A pattern in any letter case. With `*` or `?` it must match a whole name, and without them any part of one."""

    def __init__(self, pattern: str) -> None:
        self.pattern = bare(pattern)
        if not self.pattern:
            raise UsageError("--filter needs a pattern, such as Door or BP_Door*.")
        regex = re.escape(self.pattern).replace(r"\*", ".*").replace(r"\?", ".")
        has_wildcards = "*" in self.pattern or "?" in self.pattern
        self._search = re.compile(f"^{regex}$" if has_wildcards else regex, re.IGNORECASE).search

    def matches(self, *names: str) -> bool:
        return any(self._search(name) for name in names)

    def matches_class(self, class_path: str) -> bool:
        """Its folder counts only for a pattern that has a slash, or all that is in /Game/Doors would be a Door."""
        return self.matches(class_path if "/" in self.pattern else short_name(class_path))

    def matches_object(self, name: str, class_path: str) -> bool:
        """`name` is that of an actor, or ACTOR.COMPONENT."""
        return self.matches(name, *name.split(".")) or self.matches_class(class_path)

    def matches_property(self, owner: str, prop: Property) -> bool:
        """Whether a property matches by itself, as OWNER.PROPERTY, or by a member of a struct in it."""
        return self.matches(prop.name, f"{owner}.{prop.name}", *_member_names(prop.value))

    def payload(self, payload: Payload) -> Payload:
        """Return the part of a payload that matches. It is only good for showing."""
        levels = [level for level in map(self._level, payload.levels) if level.placed_records() or level.has_state]
        return replace(payload, levels=levels)

    def _level(self, level: Level) -> Level:
        removed = [name for name in level.removed if self.matches(name)]
        spawned = [actor for actor in map(self._spawned_actor, level.spawned) if actor]
        return Level(level.path, self._placed(level.private), self._placed(level.public), removed, spawned)

    def _placed(self, records: list[PlacedRecord]) -> list[PlacedRecord]:
        kept = []
        for path, record in records:
            name = object_name(path)
            if self.matches_object(name, record.class_path):
                kept.append((path, record))
            elif (narrowed := self._record(name, record)).names:
                kept.append((path, narrowed))
        return kept

    def _record(self, owner: str, record: Record) -> Record:
        # A later element of a C array is called NAME[INDEX].
        matching = {prop.name.partition("[")[0] for prop in properties_of(record) if self.matches_property(owner, prop)}
        return record._replace(names=tuple(sorted(matching)))

    def _spawned_actor(self, actor: SpawnedActor) -> SpawnedActor | None:
        if self.matches_class(actor.class_path):
            return actor
        parts = []
        for part in actor.parts:
            if part.path and self.matches_object(part.path, part.class_path):
                parts.append(part)
            else:
                parts.append(ObjectState(part.path, tuple(self._record(part.path, record) for record in part.stored)))
        return replace(actor, parts=parts) if any(part.properties for part in parts) else None


def _member_names(value: Any) -> Iterator[str]:
    if isinstance(value, Members):
        yield from value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _member_names(item)
