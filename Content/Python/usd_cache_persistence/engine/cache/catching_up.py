"""Bringing a loaded cache up to date with a file that another process has saved since."""

from __future__ import annotations

import contextlib
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source import saved_cache
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import package_of

# The size and time of each cache's file, when this process last had all that was in it.
_known: dict[Path, tuple[int, int]] = {}


def _mark(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def note(file: Path) -> None:
    with contextlib.suppress(OSError):
        _known[file] = _mark(file)


def scan(assets: BudgetedAssets | DirectoryAssets) -> None:
    if isinstance(assets, DirectoryAssets):
        registry.get().scan_paths_synchronous([assets.directory], True)


def is_unregistered(assets: BudgetedAssets | DirectoryAssets) -> bool:
    """Whether the cache has files that were saved after the registry's search."""
    if not isinstance(assets, DirectoryAssets) or not registry.get().is_search_all_assets():
        return False
    known = registry.classes_under(assets.directory)
    lacking = (path for path in assets.paths().values() if path not in known and path.startswith(assets.directory))
    return any(packages.file_of(package_of(path)).is_file() for path in lacking)


def catch_up(assets: BudgetedAssets | DirectoryAssets) -> None:
    """Saving the copy in memory would otherwise undo the other's work."""
    package = package_of(assets.path)
    file = packages.file_of(package)
    if not file.exists() or _known.get(file) == _mark(file):
        return
    found, mine = saved_cache(file), assets.paths()
    if found and (saved := found.paths) != mine:
        clean = package.lower() not in map(str.lower, packages.unsaved())
        scan(assets)
        # A queued clean-up points at the cache that is loaded.
        if isinstance(assets, DirectoryAssets) and (not clean or assets.cleans_up):
            _merge(assets, saved)
        elif clean and (isinstance(assets, DirectoryAssets) or file in _known or saved.keys() - mine.keys()):
            _reload(package)
        elif saved.keys() - mine.keys():
            _refuse(package, file)
    note(file)


def _reload(package: str) -> None:
    if error := packages.reload(package):
        raise RefusedError(f"Another process has saved {package}, which could not be reloaded ({error}). Restart.")


def _refuse(package: str, file: Path) -> None:
    """Without an earlier look, what the file has more may as well have been evicted here."""
    if file in _known:
        raise RefusedError(
            f"{package} has unsaved changes, and its file has been saved since with entries that this editor lacks. "
            "Reload it to keep the file's, or save it to keep this editor's, and try again."
        )


def _merge(assets: DirectoryAssets, saved: dict[str, str]) -> None:
    assets.cache.rescan_asset_directory()
    mine = assets.paths()
    for hash, path in saved.items():
        if hash not in mine and not assets.owns(path) and packages.file_of(package_of(path)).is_file():
            assets.cache.cache_asset(hash, unreal.SoftObjectPath(path))
