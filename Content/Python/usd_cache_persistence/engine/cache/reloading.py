"""Bringing a loaded cache up to date with its file, which another process may have saved since.

Saving the copy in memory would otherwise undo the other process's work.
"""

from __future__ import annotations

import contextlib
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source.reader import saved_cache
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import package_of

# The size and the time that each cache's file had when this process last had all that was in it.
_in_step_at: dict[Path, tuple[int, int]] = {}


def _mark(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def note_in_step(file: Path) -> None:
    """Remember that the cache in memory has all that its file now has."""
    with contextlib.suppress(OSError):
        _in_step_at[file] = _mark(file)


def scan_folder(assets: BudgetedAssets | DirectoryAssets) -> None:
    """Have the asset registry read a directory cache's folder again."""
    if isinstance(assets, DirectoryAssets):
        registry.get().scan_paths_synchronous([assets.directory], True)


def has_unregistered_files(assets: BudgetedAssets | DirectoryAssets) -> bool:
    """Tell whether the cache has files that were saved after the asset registry's search."""
    if not isinstance(assets, DirectoryAssets) or not registry.get().is_search_all_assets():
        return False
    directory = assets.directory
    registered = registry.classes_under(directory)
    unregistered = (path for path in assets.paths().values() if path not in registered and path.startswith(directory))
    return any(packages.file_of(package_of(path)).is_file() for path in unregistered)


def take_in_saved_changes(assets: BudgetedAssets | DirectoryAssets) -> None:
    """Reload the cache if its file has changed, or merge the two if the one in memory has changed as well."""
    package = package_of(assets.path)
    file = packages.file_of(package)
    if not file.exists() or _in_step_at.get(file) == _mark(file):
        return
    saved = saved_cache(file)
    if saved and saved.paths != assets.paths():
        is_unsaved = package.lower() in map(str.lower, packages.unsaved())
        if isinstance(assets, DirectoryAssets):
            _update_directory_cache(assets, saved.paths, is_unsaved)
        else:
            _update_budgeted_cache(assets, saved.paths, is_unsaved, was_in_step=file in _in_step_at)
    note_in_step(file)


def _update_directory_cache(assets: DirectoryAssets, saved: dict[str, str], is_unsaved: bool) -> None:
    scan_folder(assets)
    # A clean-up that the engine has queued holds a raw pointer to the cache that is loaded.
    if not is_unsaved and not assets.cleans_up:
        _reload(package_of(assets.path))
        return
    assets.cache.rescan_asset_directory()
    in_memory = assets.paths()
    for hash, path in saved.items():
        if hash not in in_memory and not assets.owns(path) and packages.file_of(package_of(path)).is_file():
            assets.cache.cache_asset(hash, unreal.SoftObjectPath(path))


def _update_budgeted_cache(assets: BudgetedAssets, saved: dict[str, str], is_unsaved: bool, was_in_step: bool) -> None:
    """Its assets are inside its package, so two versions cannot be merged."""
    package = package_of(assets.path)
    file_has_more = bool(saved.keys() - assets.paths().keys())
    if not is_unsaved and (was_in_step or file_has_more):
        _reload(package)
    elif was_in_step and file_has_more:
        # If we had never been in step, what the file has more might just have been evicted here.
        raise RefusedError(
            f"{package} has unsaved changes, and its file has been saved since with entries that this editor "
            "lacks. Reload the cache to keep the file's entries, or save it to keep this editor's. Then try "
            "again."
        )


def _reload(package: str) -> None:
    if error := packages.reload(package):
        raise RefusedError(
            f"Another process has saved {package}, which could not be reloaded ({error}). Restart the editor."
        )
