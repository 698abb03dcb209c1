"""How the engine names a level in each way of running the game. A payload only matches the way that wrote it.

                 a map or a sublevel      a World Partition cell
PIE instance 0   /Game/UEDPIE_0_Bay       /Memory/UEDPIE_0_Bay_CELL
-game            /Game/Bay                /Game/Bay/CELL
cooked           /Game/Bay                /Game/Bay/_Generated_/CELL

A level's path is `<package>.<world>:PersistentLevel`, and only the package differs. A cell's world has the name of
its map. To compare levels, we name them all as `-game` does.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Sequence
from typing import Union

from usd_cache_persistence.formats.names import pie_instance, short_name, split_path, without_pie

# What follows the asset in the path of every level, streamed or not.
LEVEL_SUFFIX = ":PersistentLevel"


class Standalone(str, enum.Enum):
    """The ways of running outside the editor."""

    GAME = "game"
    COOKED = "cooked"


# A way of running: one of those, or the number of a PIE instance.
Way = Union[Standalone, int]


def object_name(path: str) -> str:
    """Return the path of an actor or a component within its level, such as "Door.Hinge"."""
    _, _, from_level = path.partition(":")
    return from_level.partition(".")[2] or path


def actor_name(path: str) -> str:
    """Return the name of the actor that an object is, or is a component of."""
    return object_name(path).partition(".")[0]


def cell_of(package: str, world: str, map: str) -> str:
    """Return the World Partition cell that a package is. Empty unless it is a cell of this map."""
    map_name = short_name(map)
    if world.lower() != map_name.lower():
        return ""
    # Earlier engines leave the map's name out in PIE.
    in_pie = rf"/Memory/UEDPIE_\d+_(?:{re.escape(map_name)}_)?"
    standalone = rf"{re.escape(map)}/(?:_Generated_/)?"
    match = re.fullmatch(rf"(?:{in_pie}|{standalone})([^/]+)", package, re.IGNORECASE)
    if not match:
        return ""
    cell = match[1]
    # /Game/Bay/Bay is another map, in a folder that is named like this one.
    is_another_map = cell.lower() == map_name.lower() and not package.lower().startswith("/memory")
    return "" if is_another_map else cell


def game_package(package: str, world: str, map: str) -> str:
    """Return a level's package as `-game` names it."""
    cell = cell_of(package, world, map)
    return f"{map}/{cell}" if cell else without_pie(package)


def level_package(level_path: str, map: str) -> str:
    """Return the package of a level in a payload, as `-game` names it."""
    package, world, _ = split_path(level_path)
    return game_package(package, world, map)


def is_cell(level_path: str, map: str) -> bool:
    package, world, _ = split_path(level_path)
    return bool(cell_of(package, world, map))


def is_persistent_level(level_path: str, map: str) -> bool:
    return level_package(level_path, map).lower() == map.lower()


def package_for(way: Way, package: str, world: str, map: str) -> str:
    """Return a level's package in a way of running, from the name that `-game` has for it."""
    cell = cell_of(package, world, map)
    if isinstance(way, int):
        if cell:
            return f"/Memory/UEDPIE_{way}_{short_name(map)}_{cell}"
        folder, _, name = package.rpartition("/")
        return f"{folder}/UEDPIE_{way}_{name}"
    if cell and way == Standalone.COOKED:
        return f"{map}/_Generated_/{cell}"
    return package


def way_of(level_paths: Sequence[str], map: str) -> Way | None:
    """Return the way of running that named these levels, or None if there are none."""
    for level_path in level_paths:
        package, world, _ = split_path(level_path)
        instance = pie_instance(package)
        if instance is not None:
            return instance
        if cell_of(package, world, map):
            return Standalone.COOKED if "/_generated_/" in package.lower() else Standalone.GAME
    # Without cells, the two standalone ways have the same names.
    return Standalone.COOKED if level_paths else None


def _words_in(place: str) -> list[str]:
    """Return the property names and keys in the place of a payload in a save game."""
    return re.split(r"[][().,]", without_pie(place))


def belongs_to_map(level_paths: Sequence[str], map: str, place: str = "") -> bool:
    """Whether a payload is this map's, by its levels or by its place in a save game."""
    words = {word.lower() for word in _words_in(place)}
    if any(word.startswith("/") for word in words):
        return map.lower() in words
    if short_name(map).lower() in words:
        return True
    return any(is_persistent_level(path, map) or is_cell(path, map) for path in level_paths)


def map_in_place(place: str) -> str:
    """Return the map that a save game files a payload under, or nothing if its place names none."""
    return next((word for word in _words_in(place) if word.startswith("/")), "")


def guess_map(level_paths: Sequence[str], place: str) -> str:
    """Return the map that a payload is most likely from, or nothing. A payload does not say, and may lack its map."""
    maps_with_cells = []
    maps_or_sublevels = []
    for level_path in level_paths:
        package, world, _ = split_path(without_pie(level_path))
        named_after_world = re.match(rf"(.*/{re.escape(world)})(/|$)", package)
        if named_after_world and named_after_world[2]:
            maps_with_cells.append(named_after_world[1])
        elif named_after_world:
            maps_or_sublevels.append(named_after_world[1])
    # Cells prove their map, also where a migration has renamed it and the save game still has the old name.
    if (filed_under := map_in_place(place)) and (not maps_with_cells or belongs_to_map(level_paths, filed_under)):
        return filed_under
    candidates = maps_with_cells + maps_or_sublevels
    words = _words_in(place)
    for candidate in candidates:
        if short_name(candidate) in words:
            return candidate
    return candidates[0] if candidates else ""
