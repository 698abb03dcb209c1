"""Questions for the asset registry. None of them loads an asset."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import unreal

from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.formats.usd_exports import BUDGETED, DIRECTORY

EXTERNAL_ACTORS = "__ExternalActors__"


def get() -> unreal.AssetRegistry:
    return unreal.AssetRegistryHelpers.get_asset_registry()


def complete() -> None:
    """Finish the registry's scan. Until then everything looks unreferenced, and a commandlet does not start one."""
    registry = get()
    if not registry.is_search_all_assets():
        registry.search_all_assets(True)
    if registry.is_loading_assets():
        registry.wait_for_completion()
    if registry.is_loading_assets():
        raise RefusedError("The asset registry is still scanning the project. Try again when it has finished.")


def scan_files(files: Iterable[Path]) -> None:
    """Tell the registry of files that were written or deleted behind the editor's back."""
    get().scan_files_synchronous([file.as_posix() for file in files], True)


class References:
    """Hard and soft references between saved packages."""

    def __init__(self) -> None:
        self._registry = get()
        self._options = unreal.AssetRegistryDependencyOptions(
            include_soft_package_references=True, include_hard_package_references=True
        )

    def to(self, package: str) -> list[str]:
        """Return the packages that refer to this one."""
        return [str(name) for name in self._registry.get_referencers(package, self._options) or ()]

    def of(self, package: str) -> list[str]:
        """Return the packages that this one refers to."""
        return [str(name) for name in self._registry.get_dependencies(package, self._options) or ()]


def class_of(package: str) -> str:
    """Return the class name of a package's asset. Empty if the registry does not know it."""
    found = get().get_assets_by_package_name(package)
    return str(found[0].asset_class_path.asset_name) if found else ""


def caches() -> list[str]:
    """Return the package of each cache that the registry knows of so far."""
    classes = [unreal.TopLevelAssetPath("/Script/USDClasses", name) for name in (BUDGETED, DIRECTORY)]
    return sorted(str(data.package_name) for path in classes for data in get().get_assets_by_class(path) or ())


def classes_under(folder: str) -> dict[str, str]:
    """Return the class name of each asset in and below a folder, by its object path."""
    # An export name, as in /Script/Engine.StaticMesh'/Game/A.A', gives both with one engine call for each asset.
    names = (data.get_export_text_name() for data in get().get_assets_by_path(folder, True) or ())
    return {bare(name): name.partition("'")[0].rpartition(".")[2] for name in names}


def class_path(klass: unreal.Class) -> unreal.TopLevelAssetPath:
    """Return a class in the form that the registry's filters take."""
    package, _, name = klass.get_path_name().partition(".")
    return unreal.TopLevelAssetPath(package, name)
