"""Finding, creating and wrapping a cache."""

from __future__ import annotations

import unreal

from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import catching_up, maps
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.budgeted_writer import Budgeted
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.directory_writer import Directory
from usd_cache_persistence.engine.cache.sources import BudgetedSource, DirectorySource, LiveSource
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.project import scan


def wrap(cache: object) -> BudgetedAssets | DirectoryAssets:
    if isinstance(cache, unreal.Object) and hasattr(cache, "get_all_tracked_assets"):
        return DirectoryAssets(cache)
    if isinstance(cache, unreal.Object) and hasattr(cache, "refresh_storage"):
        return BudgetedAssets(cache)
    if isinstance(cache, unreal.Object):
        raise UsageError(f"{cache.get_path_name()} is a {cache.get_class().get_name()}, not a USD asset cache.")
    raise UsageError(f"A cache is named by its path, or is an unreal.UsdAssetCache, not a {type(cache).__name__}.")


def find(package: str) -> BudgetedAssets | DirectoryAssets | None:
    # Asked first, since loading what is not there makes the engine log a warning.
    if not packages.is_loaded(package) and not packages.file_of(package).exists():
        if maps.is_map(package):
            raise UsageError(f"{package} is a map, not a USD asset cache.")
        return None
    if not packages.is_loaded(package):
        catching_up.note(packages.file_of(package))
    cache = unreal.load_asset(package)
    if cache is None and packages.file_of(package).exists():
        file = packages.file_of(package)
        problem = scan.read_row(str(file))[-1]
        raise UcpError(f"The editor cannot load {file}{problem and f', which is {problem}'}. Sync it, or restore it.")
    return wrap(cache) if cache is not None else None


def source(package: str) -> LiveSource:
    runtime.require_usd()
    registry.complete()
    assets = find(package)
    if assets is None:
        return LiveSource(package)
    return BudgetedSource(assets) if isinstance(assets, BudgetedAssets) else DirectorySource(assets)


def catch_up(package: str, scan: bool = False) -> None:
    """For whoever has just taken the cache's lock. `scan` if another may have written to its folder."""
    runtime.require_usd()
    file = packages.file_of(package)
    if file.exists() and not registry.class_of(package):
        scan = registry.get().is_search_all_assets()
        registry.scan_files([file])
    was_loaded = packages.is_loaded(package)
    if assets := find(package):
        if was_loaded:
            catching_up.catch_up(assets)
        if scan or (not was_loaded and catching_up.is_unregistered(assets)):
            catching_up.scan(assets)


def writer(package: str) -> Budgeted | Directory:
    assets = wrap(unreal.load_asset(package))
    return Budgeted(assets) if isinstance(assets, BudgetedAssets) else Directory(assets)


def create(package: str, directory: str = "", like: str = "") -> None:
    """In memory only. Without `directory`, a directory cache gets the engine's choice. `like` is a cache to copy."""
    folder, _, name = package.rpartition("/")
    for path, place in ((package, folder), (directory, directory or folder)):
        if not packages.folder_of(place):
            raise UsageError(f"{path} is not in a content folder. Use a path under /Game.")
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    if like:
        registry.complete()
        cache = unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).duplicate_asset(like, package)
    else:
        cache = tools.create_asset(name, folder, unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())
    if cache is None:
        raise UcpError(f"The editor could not create {package}. Its log has the cause.")
    made: unreal.Object = cache
    if directory and isinstance(wrap(cache), DirectoryAssets):
        made.set_editor_property("asset_directory", unreal.DirectoryPath(directory))
