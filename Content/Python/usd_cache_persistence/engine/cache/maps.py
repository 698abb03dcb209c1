"""A map's stage actors, read without opening the map, so that the user's level stays as it is."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.source.reader import MapContents, StageUse
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache import stage_actors
from usd_cache_persistence.errors import RefusedError, UcpError
from usd_cache_persistence.formats.names import bare, package_of


def open_levels() -> list[str]:
    """Return the packages of the map that is open in the editor, and then of its sublevels."""
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    levels = unreal.EditorLevelUtils.get_levels(world) if world else ()
    return [level.get_outermost().get_name() for level in levels]


def belongs_to(package: str, level: str) -> bool:
    """Tell whether a package is a level, its built data, or one of its actors or objects."""
    package = package.lower()
    mount, _, rest = level.lower()[1:].partition("/")
    folders = (f"/{mount}/{registry.EXTERNAL_ACTORS.lower()}/{rest}/", f"/{mount}/__externalobjects__/{rest}/")
    return package in (level.lower(), f"{level.lower()}_builtdata") or package.startswith(folders)


def in_the_open_level(names: Collection[str]) -> list[str]:
    """Return those of the packages that belong to the open map or to one of its sublevels."""
    levels = open_levels()
    return [name for name in names if any(belongs_to(name, level) for level in levels)]


def unsaved_levels() -> list[str]:
    """Return the packages whose changes would be lost if the open map were closed."""
    return in_the_open_level(packages.unsaved())


@contextlib.contextmanager
def level_closed(names: Collection[str]) -> Iterator[None]:
    """Switch to an empty level until the block ends, if any of the packages belongs to the open one.

    An open level is never saved or reloaded: on 5.8 its stage actors have cleared the paths that they could not open.
    """
    if not in_the_open_level(names):
        yield
        return
    level = open_levels()[0]
    if unsaved := unsaved_levels():
        raise RefusedError(
            f"{level} has to be closed, but has unsaved changes in {some(unsaved)}. Save or discard them."
        )
    utils = unreal.EditorLoadingAndSavingUtils
    utils.new_blank_map(False)
    if level in open_levels():
        raise UcpError(f"The editor could not close {level}, so it was left alone. Open another level, and try again.")
    try:
        yield
    finally:
        utils.load_map(level)


def is_map(package: str) -> bool:
    return registry.class_of(package) == "World"


def _with_sublevels(package: str) -> list[str]:
    return [package, *(name for name in registry.References().of(package) if is_map(name))]


def _external_stage_actors(package: str) -> list[unreal.AssetData]:
    _, mount, rest = package.split("/", 2)
    found = registry.get().get_assets_by_path(f"/{mount}/{registry.EXTERNAL_ACTORS}/{rest}", True, True) or ()
    if not found:
        return []
    derived = registry.get().get_derived_class_names([registry.class_path(unreal.UsdStageActor.static_class())], [])
    classes = {str(path.asset_name) for path in derived}
    return [data for data in found if str(data.asset_class_path.asset_name) in classes]


def files_of(package: str) -> list[Path]:
    """Return the files that hold a map's stage actors: its own, its sublevels', and World Partition's."""
    if not is_map(package):
        return []
    levels = _with_sublevels(package)
    external = (str(data.package_name) for level in levels for data in _external_stage_actors(level))
    return [*(packages.file_of(level, ".umap") for level in levels), *map(packages.file_of, external)]


def using(cache: str) -> list[str]:
    """Return the maps that refer to a cache, themselves or through an actor's package."""
    maps: set[str] = set()
    for package in registry.References().to(cache):
        if registry.EXTERNAL_ACTORS in package:
            # The actor's own path names its map.
            found = list(registry.get().get_assets_by_package_name(package) or ())
            maps.update(package_of(bare(data.get_export_text_name())) for data in found[:1])
        elif is_map(package):
            maps.add(package)
    return sorted(maps)


def read(package: str) -> MapContents:
    """Return a map's stage actors. What has to be loaded for that is unloaded again."""
    opened = open_levels()
    is_open = bool(opened) and opened[0].lower() == package.lower()
    if not is_open and not is_map(package):
        raise UcpError("there is no such map. Map paths look like /Game/Maps/Harbour.")
    levels = _with_sublevels(package)
    if is_open:
        # A sublevel may have been added since the map was saved.
        levels = list(dict.fromkeys([*opened, *levels]))
    borrowed = [level for level in levels if not packages.is_loaded(level)]
    try:
        uses, unloaded = _contents(levels, opened)
        return MapContents(uses, unloaded, has_file=is_map(package), unsaved=package in packages.unsaved())
    finally:
        packages.unload(borrowed)


def _contents(levels: list[str], opened: list[str]) -> tuple[list[StageUse], int]:
    """Return what the levels' stage actors open, and how many more actors are not loaded."""
    external = []
    for level in levels:
        if level not in opened and unreal.load_asset(level) is None:
            raise UcpError(f"the editor could not load {level}. Its log has the cause.")
        found = _external_stage_actors(level)
        external += [bare(data.get_export_text_name()) for data in found]
        # In the open level, World Partition alone decides what is loaded.
        if level not in opened:
            for data in found:
                data.get_asset()
    inside = tuple(f"{level.lower()}." for level in levels)
    actors = [actor for actor in stage_actors.with_a_stage() if actor.get_path_name().lower().startswith(inside)]
    return stage_actors.uses_of(actors), sum(unreal.find_object(None, path) is None for path in external)
