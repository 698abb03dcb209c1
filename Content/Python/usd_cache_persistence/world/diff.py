"""What changed between two payloads, down to the member of a struct or the element of a container."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from usd_cache_persistence.formats.names import short_name, without_pie
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, SpawnedActor
from usd_cache_persistence.formats.properties import Elements, Members, Property, format_property, format_value
from usd_cache_persistence.world.filtering import NameFilter
from usd_cache_persistence.world.level_names import Standalone, object_name
from usd_cache_persistence.world.rewriting import rewrite

# Beyond this many pairs, spawned actors of a class are matched in order and not by distance.
MOST_PAIRS = 250_000
_NOT_SAVED = "not saved (its starting value applies)"
# In place of a level, for a change in a save game's own fields.
SAVE_GAME = "Save game"


@dataclass(frozen=True)
class Change:
    """One difference between two payloads."""

    level: str
    # "level" is for one that only one payload has. "restored" is for an actor that is no longer removed.
    kind: Literal["level", "property", "removed", "restored", "spawned", "despawned"]
    object: str = ""
    property: str = ""
    # The values as text. None if that payload has no value.
    before: str | None = None
    after: str | None = None


class _ValueChange(NamedTuple):
    property: str
    before: str | None
    after: str | None


def comparable(payload: Payload, map: str) -> Payload:
    """Return a payload with the same names whichever way the game was run."""
    return rewrite(payload, map, Standalone.GAME).payload


def diff(first: Payload, second: Payload, only: NameFilter | None = None) -> list[Change]:
    """Return the changes from the first payload to the second, level by level, or `only` those that match."""
    old_levels = {without_pie(level.path): level for level in first.levels}
    new_levels = {without_pie(level.path): level for level in second.levels}
    changes = []
    for path in sorted(old_levels.keys() | new_levels.keys()):
        if path not in new_levels and not only:
            changes.append(Change(path, "level", before="visited"))
        if path not in old_levels and not only:
            changes.append(Change(path, "level", after="visited"))
        old = old_levels.get(path, Level(path))
        new = new_levels.get(path, Level(path))
        own_changes = list(_level_changes(path, old, new))
        changes += _matching(own_changes, only, [old, new]) if only and own_changes else own_changes
    return changes


def _matching(changes: list[Change], only: NameFilter, levels: list[Level]) -> Iterator[Change]:
    classes = {object_name(path): state.class_path for level in levels for path, state in level.objects.items()}
    for level in levels:
        for actor in level.spawned:
            label = spawned_label(actor)
            classes[label] = actor.class_path
            classes.update({f"{label}.{part.path}": part.class_path for part in actor.parts[1:]})
    for change in changes:
        if only.matches_object(change.object, classes.get(change.object, "")) or _names_a_match(change, only):
            yield change


def _names_a_match(change: Change, only: NameFilter) -> bool:
    """Whether the changed property matches, or a struct that it is a member of."""
    names = re.split(r"[][.]+", change.property)
    return bool(change.property) and only.matches(f"{change.object}.{change.property}", change.property, *names)


def diff_fields(first: Iterable[Property], second: Iterable[Property], only: NameFilter | None = None) -> list[Change]:
    """Return the changes in the fields of a save game, apart from those within its payloads."""
    old = {field.name: field for field in first}
    new = {field.name: field for field in second}
    changes = [
        Change(SAVE_GAME, "property", "", *change)
        for name in {**old, **new}
        for change in _property_changes(name, old.get(name), new.get(name))
    ]
    return [change for change in changes if not only or _names_a_match(change, only)]


def describe(change: Change) -> str:
    """Return a change as one line, to be shown under the name of its level."""
    if change.kind == "property":
        name = f"{change.object}.{change.property}" if change.object else change.property
        return f"{name}: {change.before or _NOT_SAVED} -> {change.after or _NOT_SAVED}"
    if change.kind == "level":
        return f"this level is only in the {'first' if change.before else 'second'} save"
    if change.kind == "restored":
        return f"no longer removed {change.object}"
    return f"{change.kind} {change.object}"


def spawned_label(actor: SpawnedActor) -> str:
    """Return what to call a spawned actor, which has no name in a payload."""
    return f"{short_name(actor.class_path)} at {format_value(actor.location)}"


def _level_changes(path: str, old: Level, new: Level) -> Iterator[Change]:
    old_objects = {object_name(state.path): state for state in old.objects.values()}
    new_objects = {object_name(state.path): state for state in new.objects.values()}
    yield from _object_changes(path, "", old_objects, new_objects)
    for name in sorted(set(new.removed) - set(old.removed)):
        yield Change(path, "removed", name)
    for name in sorted(set(old.removed) - set(new.removed)):
        yield Change(path, "restored", name)
    for class_path in sorted({actor.class_path for actor in old.spawned + new.spawned}):
        old_actors = [actor for actor in old.spawned if actor.class_path == class_path]
        new_actors = [actor for actor in new.spawned if actor.class_path == class_path]
        yield from _spawned_changes(path, old_actors, new_actors)


def _object_changes(
    level: str, actor: str, old_objects: dict[str, ObjectState], new_objects: dict[str, ObjectState]
) -> Iterator[Change]:
    """Compare objects by name: those placed in a level, or the parts of the spawned actor that is called `actor`."""
    for name in sorted(old_objects.keys() | new_objects.keys()):
        old = old_objects.get(name)
        new = new_objects.get(name)
        # Most objects have the same bytes in both, and are never decoded.
        if old and new and old.stored == new.stored:
            continue
        label = f"{actor}.{name}" if actor and name else actor or name
        old_properties = _properties_by_name(old)
        new_properties = _properties_by_name(new)
        for prop in sorted(old_properties.keys() | new_properties.keys()):
            for change in _property_changes(prop, old_properties.get(prop), new_properties.get(prop)):
                yield Change(level, "property", label, change.property, change.before, change.after)


def _properties_by_name(state: ObjectState | None) -> dict[str, Property]:
    return {prop.name: prop for prop in state.properties} if state else {}


def _property_changes(name: str, old: Property | None, new: Property | None) -> Iterator[_ValueChange]:
    if old and new and old.type == new.type and not old.digest and not new.digest:
        yield from _value_changes(name, old.value, new.value)
        return
    before = format_property(old) if old else None
    after = format_property(new) if new else None
    if before != after:
        yield _ValueChange(name, before, after)


def _value_changes(name: str, old: Any, new: Any) -> Iterator[_ValueChange]:
    """Yield each member or element that differs."""
    if type(old) is not type(new) or not isinstance(old, (list, dict)):
        if format_value(old) != format_value(new):
            yield _ValueChange(name, format_value(old), format_value(new))
        return
    old_parts = _parts_by_name(name, old)
    new_parts = _parts_by_name(name, new)
    for part, old_value in old_parts.items():
        if part in new_parts:
            yield from _value_changes(part, old_value, new_parts[part])
        else:
            yield _ValueChange(part, format_value(old_value), "absent")
    for part, new_value in new_parts.items():
        if part not in old_parts:
            yield _ValueChange(part, "absent", format_value(new_value))


def _parts_by_name(name: str, value: list[Any] | dict[str, Any]) -> dict[str, Any]:
    if isinstance(value, Members):
        return {f"{name}.{member}": item for member, item in value.items()}
    if isinstance(value, dict):
        return {f"{name}[{key}]": item for key, item in value.items()}
    if isinstance(value, Elements):
        return {f"{name}[{format_value(item)}]": item for item in value}
    return {f"{name}[{index}]": item for index, item in enumerate(value)}


def _spawned_changes(level: str, old: list[SpawnedActor], new: list[SpawnedActor]) -> Iterator[Change]:
    """Compare the spawned actors of one class. They have no names, so equal ones pair off, and then the nearest."""
    only_old = dict(enumerate(_without_equals(old, new)))
    only_new = dict(enumerate(_without_equals(new, old)))
    for old_index, new_index in _likeliest_pairs(list(only_old.values()), list(only_new.values())):
        if old_index in only_old and new_index in only_new:
            yield from _actor_changes(level, only_old.pop(old_index), only_new.pop(new_index))
    for actor in only_old.values():
        yield Change(level, "despawned", spawned_label(actor))
    for actor in only_new.values():
        yield Change(level, "spawned", spawned_label(actor))


def _whole_state(actor: SpawnedActor) -> Hashable:
    return (actor.packed_transform, *actor.parts)


def _without_equals(actors: list[SpawnedActor], others: list[SpawnedActor]) -> list[SpawnedActor]:
    """Return the actors that are left when each of the others has taken away one that equals it."""
    by_state = {_whole_state(actor): actor for actor in actors}
    left = Counter(map(_whole_state, actors)) - Counter(map(_whole_state, others))
    return [by_state[state] for state in left.elements()]


def _likeliest_pairs(old: list[SpawnedActor], new: list[SpawnedActor]) -> list[tuple[int, int]]:
    """Return pairs of indexes into the two lists, those first that are most likely the same actor."""
    if len(old) * len(new) > MOST_PAIRS:
        return [(index, index) for index in range(min(len(old), len(new)))]
    old_locations = [actor.location for actor in old]
    new_locations = [actor.location for actor in new]
    pairs = itertools.product(range(len(old)), range(len(new)))
    return sorted(pairs, key=lambda pair: math.dist(old_locations[pair[0]], new_locations[pair[1]]))


def _actor_changes(level: str, old: SpawnedActor, new: SpawnedActor) -> Iterator[Change]:
    label = spawned_label(new)
    for name in ("location", "rotation", "scale"):
        before = format_value(getattr(old, name))
        after = format_value(getattr(new, name))
        if before != after:
            yield Change(level, "property", label, name, before, after)
    old_parts = {part.path: part for part in old.parts}
    new_parts = {part.path: part for part in new.parts}
    yield from _object_changes(level, label, old_parts, new_parts)
