"""Preparing a payload for a restore after `BeginPlay`, which is the earliest that Python can reach the game.

The engine expects a restore before any level is visible. In a level that has been visible, it stops tracking each
object that the payload has no value for, so later changes to that object would never be saved. In one that is visible,
it also starts to track the objects that play has made, such as the player's pawn, as if they were placed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Callable, NamedTuple

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import BAG_GUID, Level, Payload, PlacedRecord, read_payload, write_payload
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.tags import write_tags
from usd_cache_persistence.formats.values import hard_references
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX, actor_name, object_name
from usd_cache_persistence.world.rewriting import may_hold_a_reference
from usd_cache_persistence.world.settings import Classes, Settings

# A control byte, and the end of the tags.
_NO_TAGS = b"\0" + write_tags([])


def without_removed_actors(records: list[PlacedRecord], level: Level) -> list[PlacedRecord]:
    """Return the records whose actor the level has not removed."""
    removed = {name.lower() for name in level.removed}
    return [(path, record) for path, record in records if actor_name(path).lower() not in removed]


def keep_objects_tracked(payload: Payload, fresh: Payload, settings: Settings, classes: Classes) -> Payload:
    """Return the payload with a record that changes nothing for each object that would otherwise go untracked.

    `fresh` is the game's own state before the restore.
    """
    levels = {level.path.lower(): level for level in payload.levels}
    versions = dict(payload.versions)
    for fresh_level in fresh.levels:
        key = fresh_level.path.lower()
        if key not in levels:
            # For a level that the payload lacks, the engine would spawn again what this session has recorded.
            levels[key] = Level(fresh_level.path)
            continue
        level = levels[key]
        level = replace(level, private=_with_private_placeholders(level, fresh_level, settings, classes))
        public = _with_fresh_public_records(level, fresh_level)
        # A payload has one version for all its property bags, so bags of another version cannot be added to it.
        if public and versions.setdefault(BAG_GUID, fresh.bag_version) == fresh.bag_version:
            level = replace(level, public=public)
        levels[key] = level
    return Payload(list(versions.items()), list(levels.values()), payload.classes)


def _with_private_placeholders(
    level: Level, fresh_level: Level, settings: Settings, classes: Classes
) -> list[PlacedRecord]:
    """Return a level's private records, where each unchanged object lists a property and has no tag for it."""
    records = {path.lower(): (path, record) for path, record in level.private}
    for path, fresh_record in without_removed_actors(fresh_level.private, level):
        persistent = settings.private_properties(classes, fresh_record.class_path)
        _, saved = records.get(path.lower(), (path, None))
        saved_names = {name.lower() for name in saved.names} if saved else set()
        if persistent and saved_names.isdisjoint(name.lower() for name in persistent):
            records[path.lower()] = (path, Record(fresh_record.class_path, False, _NO_TAGS, (persistent[0],)))
    return list(records.values())


def _with_fresh_public_records(level: Level, fresh_level: Level) -> list[PlacedRecord] | None:
    """Return a level's public records, with the game's own for each object that lacks one. None if none does."""
    saved = [(path, record) for path, record in level.public if record.names]
    saved_paths = {path.lower() for path, _ in saved}
    fresh_records = without_removed_actors(fresh_level.public, level)
    added = [(path, record) for path, record in fresh_records if path.lower() not in saved_paths]
    return saved + added if added else None


class Reference(NamedTuple):
    """A hard reference in a saved value."""

    # The path of the level that the value is saved in, in lower case.
    level: str
    # As OBJECT.PROPERTY.
    holder: str
    public: bool
    target: str

    @property
    def target_level(self) -> str:
        """The path of the level that its target is in, in lower case. Empty if that is an asset or a class."""
        world, found, _ = self.target.partition(f"{LEVEL_SUFFIX}.")
        return (world + LEVEL_SUFFIX).lower() if found else ""


def references_in(payload: Payload) -> list[Reference]:
    references = []
    for level in payload.levels:
        for name, record in _named_records(level):
            if not may_hold_a_reference(record.data):
                continue
            listed = {each.lower() for each in record.names}
            for field in record.fields():
                targets = hard_references(field) if field.tag.name.lower() in listed else ()
                holder = f"{name}.{field.tag.name}"
                references += [Reference(level.path.lower(), holder, record.public, target) for target in targets]
    return references


def _named_records(level: Level) -> Iterator[tuple[str, Record]]:
    for path, record in without_removed_actors(level.placed_records(), level):
        yield object_name(path), record
    for actor in level.spawned:
        for part in actor.parts:
            for record in part.stored:
                yield f"{short_name(actor.class_path)}.{part.path}".rstrip("."), record


def resolved_at_once_in(
    levels: Collection[str], references: Iterable[Reference], staying: Collection[str]
) -> list[Reference]:
    """Return the references that would be lost if these levels were unloaded for the restore, with others `staying`.

    A public reference is looked up as the payload is read, and a private one as soon as its own level is visible.
    """
    return [each for each in references if each.target_level in levels and (each.public or each.level in staying)]


@dataclass(frozen=True)
class Traces:
    """What a late restore leaves in the manager that is no state of the game."""

    # The paths of objects that play had made. No level has them, so their records would match nothing.
    runtime_objects: frozenset[str] = frozenset()
    # Our own records for levels that were not visible. The manager keeps them as they are until such a level appears.
    placeholders: frozenset[PlacedRecord] = frozenset()

    def removed_from(self, data: bytes) -> bytes:
        """Return a payload's bytes without them."""
        if not self.runtime_objects and not self.placeholders:
            return data
        payload = read_payload(data)
        if payload.problem:
            return data
        levels = [
            replace(level, private=self._cleaned(level.private), public=self._cleaned(level.public))
            for level in payload.levels
        ]
        return write_payload(replace(payload, levels=levels))

    def _cleaned(self, records: list[PlacedRecord]) -> list[PlacedRecord]:
        return [
            (path, Record(record.class_path, public=False) if (path, record) in self.placeholders else record)
            for path, record in records
            if path not in self.runtime_objects
        ]


def traces(
    saved: Payload,
    sent: Payload,
    before: Payload,
    after: Payload,
    visible: Collection[str],
    exists: Callable[[str], bool],
) -> Traces:
    """Find the traces of a restore, from the snapshot, what was sent for it, and the game's state around that."""
    placed = {path for level in before.levels for path, _ in level.placed_records()}
    runtime_objects = frozenset(
        path
        for level in after.levels
        if level.path.lower() in visible
        for path, _ in level.placed_records()
        if path not in placed and exists(path)
    )
    own = {placed_record for level in saved.levels for placed_record in level.private}
    hidden = [level for level in sent.levels if level.path.lower() not in visible]
    return Traces(runtime_objects, frozenset(each for level in hidden for each in level.private if each not in own))
