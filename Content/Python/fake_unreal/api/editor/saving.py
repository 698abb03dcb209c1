"""Saving, reloading and unloading whole packages and maps (FileHelpers.cpp)."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fake_unreal.api.common.objects import Object, Package
from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.paths import package_of, short_name
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.packages.loader import asset_of
from fake_unreal.core.session import current
from fake_unreal.values import Array, EnumBase, Text, array_of


class ReloadPackagesInteractionMode(EnumBase):
    INTERACTIVE = 0
    ASSUME_POSITIVE = 1
    ASSUME_NEGATIVE = 2


def _unsaved_assets(maps: bool) -> list[Obj]:
    """Return the maps that have unsaved changes, with their actors and built data, or else the other assets."""
    unsaved = (asset_of(package) for package in current().runtime.objects.packages.values() if package.dirty)
    map_classes = (class_paths.WORLD, class_paths.ACTOR, class_paths.BUILT_DATA)
    return [asset for asset in unsaved if asset and asset.is_a(*map_classes) == maps]


def _save_packages(packages: Iterable[Obj]) -> bool:
    results = [current().packages.save_package(package) for package in packages]
    return all(results)


def save_level(world: Obj, only_dirty: bool = False) -> bool:
    """Save a level as the editor does. The file of a partitioned map is left alone if only its actors have changed."""
    if world.package.dirty or not (only_dirty or world.state.is_partitioned):
        return current().packages.save(world)
    return _save_packages(world.state.packages_saved_with_it())


def _reload(package: Obj) -> bool:
    """The open map is closed and opened again."""
    levels = current().levels
    if package is levels.world.package:
        return levels.open(package.name)
    return current().packages.reload(package)


def save_all(assets: Iterable[Obj]) -> bool:
    """Save each asset, even after one has failed, and return whether all were saved."""
    results = [current().packages.save(asset) for asset in assets]
    return all(results)


class EditorLoadingAndSavingUtils(Object):
    """Unlike the editor's subsystems, these also work during play."""

    _module = "UnrealEd"

    @classmethod
    def get_dirty_map_packages(cls) -> Array[Package]:
        return array_of(wrap(asset.package) for asset in _unsaved_assets(maps=True))

    @classmethod
    def get_dirty_content_packages(cls) -> Array[Package]:
        return array_of(wrap(asset.package) for asset in _unsaved_assets(maps=False))

    @classmethod
    def save_dirty_packages(cls, save_map_packages: bool, save_content_packages: bool) -> bool:
        assets = []
        if save_content_packages:
            assets += _unsaved_assets(maps=False)
        if save_map_packages:
            assets += _unsaved_assets(maps=True)
        return save_all(assets)

    @classmethod
    def save_packages(cls, packages_to_save: Iterable[Package], only_dirty: bool) -> bool:
        """A map takes its unsaved actors and built data along. The file of a package that is empty is deleted."""
        packages = [package._obj for package in packages_to_save]
        return _save_packages([package for package in packages if package.dirty or not only_dirty])

    @classmethod
    def reload_packages(
        cls,
        packages_to_reload: Iterable[Package],
        interaction_mode: ReloadPackagesInteractionMode = ReloadPackagesInteractionMode.INTERACTIVE,
    ) -> tuple[bool, Text]:
        """Only ASSUME_POSITIVE discards unsaved changes. Return whether any package was reloaded."""
        discards_changes = interaction_mode is ReloadPackagesInteractionMode.ASSUME_POSITIVE
        packages = [package._obj for package in packages_to_reload]
        results = [_reload(package) for package in packages if discards_changes or not package.dirty]
        return any(results), Text()

    @classmethod
    def unload_packages(cls, packages_to_unload: Iterable[Package]) -> tuple[bool, Text]:
        """What Python holds stays loaded, and so do these packages themselves, empty, until a later collection.

        The answer says only whether any package had no unsaved changes. The open map is replaced by a new one.
        """
        session = current()
        packages = [package._obj for package in packages_to_unload]
        saved = [package for package in packages if not package.dirty]
        unsaved = ", ".join(package.name for package in packages if package.dirty)
        if session.levels.world.package in saved:
            session.levels.open_blank()
        if saved:
            session.packages.unload(saved)
        message = f"These assets have been modified and cannot be unloaded: {unsaved}" if unsaved else ""
        return bool(saved) or not packages, Text(message)

    @classmethod
    def save_current_level(cls) -> bool:
        return save_level(current().levels.world)

    @classmethod
    def save_map(cls, world: Object, asset_path: str) -> bool:
        """Under another name, a level that was never saved is renamed, and any other is copied."""
        packages = current().packages
        objects = current().runtime.objects
        level = world._obj
        target = package_of(asset_path)
        if packages.mounts.is_mounted(target) and level.package.name.startswith("/Temp/"):
            objects.move(level.package, None, target)
            objects.move(level, level.package, short_name(target))
        if target.lower() == level.package.name.lower():
            return packages.save(level)
        copy = packages.duplicate(level, target)
        is_saved = packages.save(copy)
        packages.discard(copy.package)
        return is_saved

    @classmethod
    def load_map(cls, filename: str) -> Any:
        levels = current().levels
        return wrap(levels.world) if levels.open(package_of(filename)) else None

    @classmethod
    def new_blank_map(cls, save_existing_map: bool) -> Any:
        """Unless they are saved first, the open map's changes are lost."""
        if save_existing_map and not cls.save_dirty_packages(True, False):
            return None
        levels = current().levels
        levels.open_blank()
        return wrap(levels.world)


class PackageTools(Object):
    _module = "UnrealEd"

    @classmethod
    def package_name_to_filename(cls, package_name: str, extension: str = "") -> str:
        """The file need not exist. A package under no mount point gives an empty text."""
        stem = current().packages.mounts.on_disk_path(package_name)
        return Path(stem + extension).as_posix() if stem else ""
