"""Stand-ins for the content that comes with the engine and its plugins, which the headless engine does not have."""

from __future__ import annotations

from fake_unreal.core.base import class_paths
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages.mounts import Mounts

_NEVER_ON_DISK = ("/Script/", "/Temp/", "/Memory/", "/Engine/Transient", "/Engine/USDImporter/Transient")


def is_engine_content(path: str, mounts: Mounts) -> bool:
    """Return whether an asset is taken to come with the engine. Any that is under no known mount point is."""
    is_asset = path.startswith("/") and path.count(".") == 1 and ":" not in path
    return is_asset and not mounts.is_mounted(path) and not path.startswith(_NEVER_ON_DISK)


def engine_asset(runtime: Runtime, path: str, klass: Klass | str) -> Obj:
    """Return an empty asset that stands for one of the engine's, so that a reference to it is not lost."""
    if asset := runtime.objects.find(path):
        return asset
    package_name, _, name = path.partition(".")
    package = runtime.objects.find(package_name) or runtime.new(class_paths.PACKAGE, None, package_name)
    asset = runtime.new(klass, package, name)
    asset.rooted = True
    if asset.is_a(class_paths.STATIC_MESH):
        # Without a slot, its components would drop their overrides.
        asset_settings.set_materials(asset, [None])
    return asset
