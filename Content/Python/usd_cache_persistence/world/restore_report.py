"""What came of a restore. The engine reports nothing, so we compare the game with the snapshot afterwards.

Throughout, `visible` has the paths of the game's visible levels in lower case, and `exists` tells whether the game
has an object at a path.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Callable

from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, Payload
from usd_cache_persistence.formats.properties import DEFAULT, Property, format_value
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.diff import Change, describe, diff
from usd_cache_persistence.world.late_restore import Reference, without_removed_actors
from usd_cache_persistence.world.level_names import object_name
from usd_cache_persistence.world.project_files import ProjectFiles

# Takes the path of an object and a property's name. Returns the value if it is a simple one, and otherwise None.
ValueReader = Callable[[str, str], object]
_REALS = ("Float", "Double")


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


def not_taken(
    wanted: Payload, actual: Payload, visible: Collection[str], exists: Callable[[str], bool], read: ValueReader
) -> list[str]:
    """Return how the game differs from the snapshot in the visible levels."""
    actual_levels = {level.path.lower(): level for level in actual.levels}
    differences: list[str] = []
    for level in wanted.levels:
        key = level.path.lower()
        if key in visible and key in actual_levels:
            differences += _placed_differences(level, actual_levels[key], exists, read)
            differences += _missing_spawned_actors(level, actual_levels[key])
    return differences


def _placed_differences(
    wanted: Level, actual: Level, exists: Callable[[str], bool], read: ValueReader
) -> Iterator[str]:
    wanted = _placed_state(wanted, exists)
    actual = _placed_state(actual, exists)
    saved_values = _values_by_name(wanted)
    game_values = _values_by_name(actual)
    for change in diff(Payload(levels=[wanted]), Payload(levels=[actual])):
        key = (change.object, change.property.partition(".")[0].partition("[")[0].lower())
        saved = saved_values.get(key)
        present = game_values.get(key)
        if change.kind != "property":
            yield describe(change)
        elif saved and not saved.public and (present is None or present.type == DEFAULT):
            # The game leaves out a private value that equals the level's own, so the object itself is asked.
            value = read(f"{wanted.path}.{change.object}", saved.name)
            if not _may_be_equal(saved.value, value):
                yield describe(replace(change, after=format_value(value)))
        elif _is_a_difference(saved, present):
            yield describe(change)


def _values_by_name(level: Level) -> dict[tuple[str, str], Property]:
    return {
        (object_name(path), prop.name.partition("[")[0].lower()): prop
        for path, state in level.objects.items()
        for prop in state.properties
    }


def _may_be_equal(saved: object, value: object) -> bool:
    if isinstance(saved, (int, float)) and isinstance(value, (int, float)):
        return math.isclose(saved, value, rel_tol=1e-6) or saved != saved
    if isinstance(saved, str) and isinstance(value, str):
        # A name is the same in any letter case.
        return saved.lower() == value.lower()
    return True


def _is_a_difference(saved: Property | None, present: Property | None) -> bool:
    """Whether a change from the snapshot to the game means that a value did not take, or is not the snapshot's."""
    if saved is None:
        # The game saves every public value, changed or not, so one that the snapshot lacks says nothing.
        return present is not None and not present.public
    if present is None or saved.type == present.type:
        return True
    # A private value of another type got there by a conversion. For a public one, only these two are converted.
    return saved.public and not (saved.type in _REALS and present.type in _REALS)


def _missing_spawned_actors(wanted: Level, actual: Level) -> list[str]:
    missing = Counter(actor.class_path for actor in wanted.spawned) - Counter(
        actor.class_path for actor in actual.spawned
    )
    return [f"{count(number, 'spawned actor')} of {short_name(class_path)}" for class_path, number in missing.items()]


def unresolved(references: Iterable[Reference], exists: Callable[[str], bool]) -> list[str]:
    """Return the references that find nothing at this moment. The engine makes those null."""
    return [f"{each.holder}: {each.target} is not loaded" for each in references if not exists(each.target)]


def cells_kept_note(references: list[Reference]) -> str:
    holders = some(dict.fromkeys(reference.holder for reference in references), 10)
    return (
        "The World Partition cells were not unloaded for the restore, because these references to their actors "
        f"would have been lost: {holders}."
    )


def late_notes(
    wanted: Payload, before: Payload, after: Payload, visible: Collection[str], files: ProjectFiles
) -> list[str]:
    """Name the actors that got a value from the snapshot after their `BeginPlay`, and may not look as they should."""
    saved = {object_name(path) for level in wanted.levels for path, record in level.placed_records() if record.names}
    changes = diff(_only_levels(before, visible), _only_levels(after, visible))
    late = [change.object.partition(".")[0] for change in changes if _sets_a_value(change) and change.object in saved]
    for level in wanted.levels:
        for actor in level.spawned:
            # The engine can fill in a Blueprint's components only once the actor has made them, and has begun play.
            if any(files.blueprint_component(actor.class_path, part.path) for part in actor.parts[1:]):
                late.append(f"the components of each respawned {short_name(actor.class_path)}")
    if not late:
        return []
    return [
        f"These were restored after BeginPlay: {some(dict.fromkeys(late), 20)}. Their variables are right, but what "
        "BeginPlay sets up from them may not be. For example, a door that is saved as open may look shut."
    ]


def _sets_a_value(change: Change) -> bool:
    return change.kind == "property" and change.after is not None


def _only_levels(payload: Payload, paths: Collection[str]) -> Payload:
    return Payload(levels=[replace(level, spawned=[]) for level in payload.levels if level.path.lower() in paths])


def _placed_state(level: Level, exists: Callable[[str], bool]) -> Level:
    """Return what is saved of a level, without spawned actors and without objects that the game lacks."""
    private = [(path, record) for path, record in level.private if exists(path)]
    public = [(path, record) for path, record in level.public if exists(path)]
    return Level(level.path, private, public, level.removed)


def duplicate_warnings(name: str, payload: Payload, fresh: Payload) -> list[str]:
    """Warn of each class that both the snapshot and the game's `BeginPlay` spawn. `fresh` is the game before.

    Which of the snapshot's actors came from `BeginPlay` cannot be told, so none is destroyed.
    """
    recorded = _spawned_by_class(payload)
    warnings = []
    for class_path, present in _spawned_by_class(fresh).items():
        if class_path not in recorded:
            continue
        words = ("world", "migrate", name, "--name", f"{name}-clean", "--drop", f"spawned:{class_path}", "--apply")
        warnings.append(
            f"The game already has {count(present, 'respawnable actor')} of {short_name(class_path)}, probably from "
            f"BeginPlay, so {recorded[class_path]:,} grew to {recorded[class_path] + present:,}. The number grows at "
            f"each save and resume. Run {Remedy((words,))} for a copy of the snapshot without them."
        )
    return warnings


def _spawned_by_class(payload: Payload) -> Counter[str]:
    return Counter(actor.class_path for level in payload.levels for actor in level.spawned)
