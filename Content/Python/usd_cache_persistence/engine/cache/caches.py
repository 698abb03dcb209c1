"""Finding, creating and wrapping a cache."""

from __future__ import annotations

import unreal

from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps, reloading
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.budgeted_writer import LiveBudgetedWriter
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.directory_writer import LiveDirectoryWriter
from usd_cache_persistence.engine.cache.sources import BudgetedSource, DirectorySource, LiveSource
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.project import scan


def wrap(cache: object) -> BudgetedAssets | DirectoryAssets:
    """Wrap one of the engine's caches. Its class is told by what it can do, since the names differ by version."""
    if not isinstance(cache, unreal.Object):
        raise UsageError(f"A cache is named by its path, or is an unreal.UsdAssetCache, not a {type(cache).__name__}.")
    if hasattr(cache, "get_all_tracked_assets"):
        return DirectoryAssets(cache)
    if hasattr(cache, "refresh_storage"):
        return BudgetedAssets(cache)
    raise UsageError(f"{cache.get_path_name()} is a {cache.get_class().get_name()}, not a USD asset cache.")


def find(package: str) -> BudgetedAssets | DirectoryAssets | None:
    """Load a cache. Returns None if there is no such package."""
    file = packages.file_of(package)
    if not packages.is_loaded(package):
        # Asked first, since loading what is not there makes the engine log a warning.
        if not file.exists():
            if maps.is_map(package):
                raise UsageError(f"{package} is a map, not a USD asset cache.")
            return None
        reloading.note_in_step(file)
    cache = unreal.load_asset(package)
    if cache is not None:
        return wrap(cache)
    if file.exists():
        problem = scan.read_row(str(file))[-1]
        cause = f", which is {problem}" if problem else ""
        raise UcpError(f"The editor cannot load {file}{cause}. Restore it from source control.")
    return None


def source(package: str) -> LiveSource:
    """Return the reader of a cache, which need not exist."""
    runtime.require_usd()
    registry.complete()
    assets = find(package)
    if assets is None:
        return LiveSource(package)
    return BudgetedSource(assets) if isinstance(assets, BudgetedAssets) else DirectorySource(assets)


def writer(package: str) -> LiveBudgetedWriter | LiveDirectoryWriter:
    """Return the writer of a cache that exists."""
    assets = wrap(unreal.load_asset(package))
    return LiveBudgetedWriter(assets) if isinstance(assets, BudgetedAssets) else LiveDirectoryWriter(assets)


def sync_with_disk(package: str, scan: bool = False) -> None:
    """Take in what other processes have saved, once we hold the cache's lock. `scan` if its folder may have changed."""
    runtime.require_usd()
    file = packages.file_of(package)
    if file.exists() and not registry.class_of(package):
        # The cache itself is new to this editor, so its assets will be too.
        scan = registry.get().is_search_all_assets()
        registry.scan_files([file])
    was_loaded = packages.is_loaded(package)
    assets = find(package)
    if assets is None:
        return
    if was_loaded:
        reloading.take_in_saved_changes(assets)
    if scan or (not was_loaded and reloading.has_unregistered_files(assets)):
        reloading.scan_folder(assets)


def create(package: str, directory: str = "", like: str = "") -> None:
    """Create a cache in memory. Without `directory` it gets the engine's choice. `like` is a cache to copy."""
    folder, _, name = package.rpartition("/")
    _require_content_folder(package, folder)
    if directory:
        _require_content_folder(directory, directory)
    cache = _duplicate(like, package) if like else _new_cache(folder, name)
    if cache is None:
        raise UcpError(f"The editor could not create {package}. Its log has the cause.")
    if directory and isinstance(wrap(cache), DirectoryAssets):
        cache.set_editor_property("asset_directory", unreal.DirectoryPath(directory))


def _duplicate(original: str, package: str) -> unreal.Object | None:
    registry.complete()
    return unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).duplicate_asset(original, package)


def _new_cache(folder: str, name: str) -> unreal.Object | None:
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    return tools.create_asset(name, folder, unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())


def _require_content_folder(path: str, folder: str) -> None:
    if not packages.folder_of(folder):
        raise UsageError(f"{path} is not in a content folder. Use a path under /Game.")
