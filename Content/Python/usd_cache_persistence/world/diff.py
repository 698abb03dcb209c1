"""What changed between two payloads, down to the property."""

from __future__ import annotations

import math
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from usd_cache_persistence.formats.document import Document
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, Spawned, view, without_pie
from usd_cache_persistence.formats.properties import Property, differences, shown, value_of
from usd_cache_persistence.world.places import GAME
from usd_cache_persistence.world.rewriting import Rewriting

# Beyond this many pairs, spawned actors of a class are matched in order and not by distance.
MOST_PAIRS = 250_000


@dataclass(frozen=True)
class Change:
    level: str
    # "level", "property", "removed", "restored", "spawned" or "despawned".
    kind: str
    object: str = ""
    property: str = ""
    before: str | None = None
    after: str | None = None


def object_name(path: str) -> str:
    """Without its level."""
    return path.partition(":")[2].partition(".")[2] or path


def comparable(document: Document, map: str) -> Payload:
    """The same whichever way the game was run."""
    return view(Rewriting(document, map, GAME).document)


def diff(first: Payload, second: Payload) -> list[Change]:
    before, after = ({without_pie(level.path): level for level in payload.levels} for payload in (first, second))
    changes = []
    for path in sorted(before.keys() | after.keys()):
        old, new = before.get(path, Level(path)), after.get(path, Level(path))
        if (path in before) != (path in after):
            changes.append(Change(path, "level", "", "", *(("visited", None) if path in before else (None, "visited"))))
        objects = [{object_name(each.path): each for each in level.objects.values()} for level in (old, new)]
        changes += _properties(path, "", *objects)
        changes += [Change(path, "removed", name) for name in sorted(set(new.removed) - set(old.removed))]
        changes += [Change(path, "restored", name) for name in sorted(set(old.removed) - set(new.removed))]
        for class_path in sorted({actor.class_path for actor in (*old.spawned, *new.spawned)}):
            changes += _spawned(path, *([a for a in s.spawned if a.class_path == class_path] for s in (old, new)))
    return changes


def _properties(level: str, owner: str, old: dict[str, ObjectState], new: dict[str, ObjectState]) -> Iterator[Change]:
    for name in sorted(old.keys() | new.keys()):
        if name in old and name in new and old[name].stored == new[name].stored:
            continue
        before, after = ({p.name: p for p in s[name].properties} if name in s else {} for s in (old, new))
        for prop in sorted(before.keys() | after.keys()):
            for change in _differences(prop, before.get(prop), after.get(prop)):
                yield Change(level, "property", ".".join(filter(None, (owner, name))), *change)


def _differences(
    name: str, before: Property | None, after: Property | None
) -> Iterable[tuple[str, str | None, str | None]]:
    if before and after and before.type == after.type and not (before.digest or after.digest):
        return differences(name, before.value, after.value)
    old, new = (prop and value_of(prop) for prop in (before, after))
    return [(name, old or None, new or None)] if old != new else []


def _label(actor: Spawned) -> str:
    return f"{short_name(actor.class_path)} at {shown(actor.location)}"


def _unmatched(actors: list[Spawned], others: list[Spawned]) -> list[Spawned]:
    def key(actor: Spawned) -> object:
        return struct.pack("<10d", *actor.transform), *((part.path, part.stored) for part in actor.parts)

    by_key = {key(actor): actor for actor in actors}
    return [by_key[each] for each in (Counter(map(key, actors)) - Counter(map(key, others))).elements()]


def _spawned(level: str, old: list[Spawned], new: list[Spawned]) -> Iterator[Change]:
    """A spawned actor has no name in a payload. Equal ones pair off, then the nearest."""
    old, new = _unmatched(old, new), _unmatched(new, old)
    pairs = [(index, index) for index in range(min(len(old), len(new)))]
    if len(old) * len(new) <= MOST_PAIRS:
        everything = ((i, j) for i in range(len(old)) for j in range(len(new)))
        pairs = sorted(everything, key=lambda pair: math.dist(old[pair[0]].location, new[pair[1]].location))
    gone, come = dict(enumerate(old)), dict(enumerate(new))
    for i, j in pairs:
        if i in gone and j in come:
            before, after = gone.pop(i), come.pop(j)
            for name, part in (("location", slice(4, 7)), ("rotation", slice(0, 4)), ("scale", slice(7, 10))):
                values = shown(before.transform[part]), shown(after.transform[part])
                if values[0] != values[1]:
                    yield Change(level, "property", _label(after), name, *values)
            yield from _properties(level, _label(after), *({p.path: p for p in a.parts} for a in (before, after)))
    yield from (Change(level, "despawned", _label(actor)) for actor in gone.values())
    yield from (Change(level, "spawned", _label(actor)) for actor in come.values())


def describe(change: Change) -> str:
    if change.kind == "property":
        return f"{change.object}.{change.property}: {change.before or 'unchanged'} -> {change.after or 'unchanged'}"
    if change.kind == "level":
        return f"only in the {'first' if change.before else 'second'}"
    return f"{'no longer removed' if change.kind == 'restored' else change.kind} {change.object}"
