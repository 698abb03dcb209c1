"""Preparing a payload for a restore after `BeginPlay`, which is the earliest that Python can reach the game.

The engine expects a restore before any level is visible. In a level that is visible already, it stops tracking each
object that the payload has no value for, so later changes to that object would never be saved.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from usd_cache_persistence.formats.payload import BAG_GUID, Level, Payload, PlacedRecord
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.tags import write_tags
from usd_cache_persistence.world.level_names import actor_name
from usd_cache_persistence.world.settings import Classes, Settings

# A control byte, and the end of the tags.
_NO_TAGS = b"\0" + write_tags([])


def without_removed_actors(records: list[PlacedRecord], level: Level) -> list[PlacedRecord]:
    """Return the records whose actor the level has not removed."""
    removed = {name.lower() for name in level.removed}
    return [(path, record) for path, record in records if actor_name(path).lower() not in removed]


def keep_objects_tracked(
    payload: Payload, fresh: Payload, visible: Collection[str], settings: Settings, classes: Classes
) -> Payload:
    """Return the payload with a record that changes nothing for each object that would otherwise go untracked.

    `fresh` is the game's own state before the restore, and `visible` has its visible levels' paths in lower case.
    """
    levels = {level.path.lower(): level for level in payload.levels}
    versions = dict(payload.versions)
    for fresh_level in fresh.levels:
        key = fresh_level.path.lower()
        if key not in visible:
            continue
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
