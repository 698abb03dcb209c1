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
    """Return the maps that have unsaved changes, or else the other assets that have."""
    unsaved = (asset_of(package) for package in current().runtime.objects.packages.values() if package.dirty)
    return [asset for asset in unsaved if asset and asset.is_a(class_paths.WORLD) == maps]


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
        packages = [package._obj for package in packages_to_save]
        assets = (asset_of(package) for package in packages if package.dirty or not only_dirty)
        return save_all(filter(None, assets))

    @classmethod
    def reload_packages(
        cls,
        packages_to_reload: Iterable[Package],
        interaction_mode: ReloadPackagesInteractionMode = ReloadPackagesInteractionMode.INTERACTIVE,
    ) -> tuple[bool, Text]:
        """Only ASSUME_POSITIVE discards unsaved changes. Return whether any package was reloaded."""
        discards_changes = interaction_mode is ReloadPackagesInteractionMode.ASSUME_POSITIVE
        packages = [package._obj for package in packages_to_reload]
        results = [current().packages.reload(package) for package in packages if discards_changes or not package.dirty]
        return any(results), Text()

    @classmethod
    def unload_packages(cls, packages_to_unload: Iterable[Package]) -> tuple[bool, Text]:
        return current().packages.unload([package._obj for package in packages_to_unload]), Text()

    @classmethod
    def save_current_level(cls) -> bool:
        return current().packages.save(current().levels.world)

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
        objects.destroy(copy.package, purge=True)
        return is_saved

    @classmethod
    def load_map(cls, filename: str) -> Any:
        levels = current().levels
        return wrap(levels.world) if levels.open(package_of(filename)) else None

    @classmethod
    def new_blank_map(cls, save_existing_map: bool) -> Any:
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
