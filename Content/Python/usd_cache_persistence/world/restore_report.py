"""What came of a restore. The engine reports nothing, so we compare the game with the snapshot afterwards.

Throughout, `visible` has the paths of the game's visible levels in lower case, and `exists` tells whether the game
has an object at a path.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import Callable

from usd_cache_persistence.base.shell import quoted
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, Payload
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.diff import describe, diff
from usd_cache_persistence.world.late_restore import without_removed_actors
from usd_cache_persistence.world.level_names import object_name
from usd_cache_persistence.world.project_files import ProjectFiles


def unmatched(
    payload: Payload, map: str, visible: Collection[str], exists: Callable[[str], bool], files: ProjectFiles
) -> list[str]:
    """Return the objects and levels that match nothing in the game, named as `world migrate` takes them.

    Nothing can be said of a level that is not loaded, unless its file is gone.
    """
    names = []
    for level in payload.levels:
        package = level_names.level_package(level.path, map)
        if level.path.lower() in visible:
            for path, record in without_removed_actors(level.placed_records(), level):
                if record.names and not exists(path):
                    names.append(f"{package}:{object_name(path)}")
        elif not level_names.is_cell(level.path, map) and files.has_level(package) is False:
            names.append(package)
    return list(dict.fromkeys(names))


def not_taken(wanted: Payload, actual: Payload, visible: Collection[str], exists: Callable[[str], bool]) -> list[str]:
    """Return how the game differs from the snapshot in the visible levels, apart from spawned actors."""
    levels = {path.lower() for path in wanted.level_paths}.intersection(visible)
    changes = diff(_placed_state(wanted, levels, exists), _placed_state(actual, levels, exists))
    public_properties = {
        (object_name(path), name) for level in actual.levels for path, record in level.public for name in record.names
    }
    differences = []
    for change in changes:
        # The game leaves out a private value that equals the level's own, so its absence says nothing.
        if change.kind == "property" and not change.after:
            continue
        # The game saves every public value, changed or not, so one that the snapshot lacks says nothing either.
        if not change.before and (change.object, change.property) in public_properties:
            continue
        differences.append(describe(change))
    return differences


def _placed_state(payload: Payload, level_paths: Collection[str], exists: Callable[[str], bool]) -> Payload:
    """Return what a payload has for these levels, without spawned actors and without objects that the game lacks."""
    levels = []
    for level in payload.levels:
        if level.path.lower() in level_paths:
            private = [(path, record) for path, record in level.private if exists(path)]
            public = [(path, record) for path, record in level.public if exists(path)]
            levels.append(Level(level.path, private, public, level.removed))
    return Payload(levels=levels)


def duplicate_warnings(name: str, payload: Payload, fresh: Payload) -> list[str]:
    """Warn of each class that both the snapshot and the game's `BeginPlay` spawn. `fresh` is the game before.

    Which of the snapshot's actors came from `BeginPlay` cannot be told, so none is destroyed.
    """
    recorded = _spawned_by_class(payload)
    warnings = []
    for class_path, present in _spawned_by_class(fresh).items():
        if class_path not in recorded:
            continue
        command = f"world migrate {quoted(name)} --name {quoted(f'{name}-clean')} --drop spawned:{class_path} --apply"
        warnings.append(
            f"The game already has {count(present, 'respawnable actor')} of {short_name(class_path)}, probably from "
            f"BeginPlay, so {recorded[class_path]:,} grew to {recorded[class_path] + present:,}. The number grows at "
            f"each save and resume. Run `{command}` for a copy of the snapshot without them."
        )
    return warnings


def _spawned_by_class(payload: Payload) -> Counter[str]:
    return Counter(actor.class_path for level in payload.levels for actor in level.spawned)
