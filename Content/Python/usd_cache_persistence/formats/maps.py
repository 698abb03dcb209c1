"""The placed actors in a map's package or in an actor's own, and the World Partition grids of a map."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.package import Export, Package


class StoredComponent(NamedTuple):
    # Empty if the class is in the same package.
    class_path: str
    # Whether the actor's Blueprint made it. The engine makes those anew, so the Blueprint says if it still exists.
    is_from_blueprint: bool


class StoredActor(NamedTuple):
    class_path: str
    # The objects directly inside it, by their names in lower case.
    components: dict[str, StoredComponent]


def actor_names(package: Package) -> list[str]:
    """Return the names of the actors that are stored in a map's own package."""
    return [package.exports[number - 1].name for number in _numbers_in_level(package)]


def _numbers_in_level(package: Package) -> list[int]:
    numbered = list(enumerate(package.exports, start=1))
    levels = {number for number, export in numbered if export.name == "PersistentLevel"}
    return [number for number, export in numbered if export.outer in levels]


def stored_actors(package: Package) -> dict[str, StoredActor]:
    """Return the actors of a package by their names in lower case."""
    exports = package.exports
    # An actor that has a package of its own imports its level.
    external = [number for number, export in enumerate(exports, start=1) if export.outer < 0]
    actors = {
        number: StoredActor(package.imports.path_of(exports[number - 1].class_reference), {})
        for number in (*_numbers_in_level(package), *external)
    }
    for export in exports:
        if export.outer in actors:
            class_path = package.imports.path_of(export.class_reference)
            component = StoredComponent(class_path, _is_from_blueprint(package, export))
            actors[export.outer].components[export.name.lower()] = component
    return {exports[number - 1].name.lower(): actor for number, actor in actors.items()}


def _is_from_blueprint(package: Package, component: Export) -> bool:
    try:
        tags, _ = package.properties(component)
        return package.cursor(tags["CreationMethod"].data).name().endswith("SimpleConstructionScript")
    except (UnreadableError, KeyError, IndexError):
        # A native component has no such tag, and some other objects write data of their own before their tags.
        return False


def grid_names(package: Package) -> list[str]:
    """Return the names of a map's runtime grids, for either kind of runtime hash."""
    names = []
    for export in package.exports:
        with contextlib.suppress(UnreadableError, KeyError, IndexError):
            names += _grid_names_in(package, export)
    return names


def _grid_names_in(package: Package, export: Export) -> list[str]:
    if export.class_name == "RuntimePartitionLHGrid":
        tags, _ = package.properties(export)
        return [package.cursor(tags["Name"].data).name()]
    if export.class_name == "WorldPartitionRuntimeSpatialHash":
        tags, _ = package.properties(export)
        return [
            package.cursor(grid["GridName"].data).name() for grid in package.cursor(tags["Grids"].data).struct_array()
        ]
    return []
