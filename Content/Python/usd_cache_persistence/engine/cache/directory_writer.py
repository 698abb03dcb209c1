"""Adding to a directory cache."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source.reader import Options
from usd_cache_persistence.cache.source.writer import Measured, OpenStage
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache import reloading
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.discovery import Discovery
from usd_cache_persistence.formats.names import is_transient, package_of

# How many assets are loaded, or deleted, at a time.
BATCH = 200


def batches(entries: Mapping[str, str]) -> Iterator[dict[str, str]]:
    items = list(entries.items())
    for start in range(0, len(items), BATCH):
        yield dict(items[start : start + BATCH])


class LiveDirectoryWriter:
    """The editor's `DirectoryWriter`."""

    def __init__(self, assets: DirectoryAssets) -> None:
        self.assets = assets

    def rescan(self) -> None:
        self.assets.cache.rescan_asset_directory()

    def save(self) -> None:
        packages.save([self.assets.cache])
        reloading.note_in_step(packages.file_of(package_of(self.assets.path)))

    def track(self, entries: Mapping[str, str], files: Sequence[Path]) -> None:
        registry.scan_files(files)
        for batch in batches(entries):
            # The engine loads each asset that it is told to track.
            borrowed = self._not_loaded(batch.values())
            for hash, path in batch.items():
                self.assets.cache.cache_asset(hash, unreal.SoftObjectPath(path))
            packages.unload(borrowed)

    def untrack(self, hashes: Collection[str]) -> None:
        cache = self.assets.cache
        for hash in hashes:
            cache.stop_tracking_asset(hash)

    def _not_loaded(self, paths: Iterable[str]) -> list[str]:
        """Return the packages of the cache's folder that loading these assets would bring into memory."""
        directory = self.assets.directory
        references = registry.References()
        pending = [package_of(path) for path in paths]
        found: dict[str, None] = {}
        while pending:
            package = pending.pop()
            if package not in found and package.startswith(directory) and not packages.is_loaded(package):
                found[package] = None
                pending += references.of(package)
        return list(found)

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        with _Generator(self.assets) as generator:
            yield generator


class _Generator(Discovery):
    """The engine loads each entry that a stage asks for, so what one stage loaded is unloaded before the next.

    This cache's `remove_asset_referencer` cannot tell what was asked for: it answers True for any asset, as long as the
    actor holds one.
    """

    def __init__(self, assets: DirectoryAssets) -> None:
        super().__init__(assets)
        saved = (path for path in assets.paths().values() if path and not is_transient(path))
        self._folders = {assets.directory, *(path.rpartition("/")[0] for path in saved)}
        # The packages that were in memory before the open stage's load, and those that our loads have brought in.
        self._loaded_before: set[str] = set()
        self._borrowed: set[str] = set()

    def _in_memory(self) -> dict[str, unreal.Object]:
        names = packages.loaded_under(*self._folders)
        self._borrowed.update(name for name in names if name not in self._loaded_before)
        loaded = {}
        for name in names:
            asset = unreal.find_object(None, f"{name}.{name.rpartition('/')[2]}")
            if asset and (hash := self._assets.hash_of(asset)):
                loaded[hash] = asset
        return loaded

    def _was_asked_for(self, asset: unreal.Object) -> bool | None:
        return None if package_of(asset.get_path_name()) in self._loaded_before else True

    @contextlib.contextmanager
    def opened(self, file: Path, options: Options, prims: Sequence[str]) -> Iterator[OpenStage]:
        self._unload_borrowed()
        self._loaded_before = set(packages.loaded_under(*self._folders))
        unsaved_before = set(packages.unsaved())
        with self._discovered(file, options, prims) as stage:
            dirtied = set(packages.unsaved()) - unsaved_before
            for asset in stage.assets.values():
                package = package_of(asset.path)
                # A material can switch a saved texture to virtual streaming, and then needs it saved that way.
                is_dirtied_texture = asset.class_name.startswith("Texture") and package in dirtied
                asset.altered = is_dirtied_texture and packages.file_of(package).exists()
            yield stage

    def save(self, hashes: Sequence[str]) -> None:
        packages.save([self._objects[hash] for hash in hashes])

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        self._unload_borrowed()
        return {}

    def _unload_borrowed(self) -> None:
        # This also bounds memory, and stops the engine's deferred task from marking them unsaved on the next tick.
        packages.unload(sorted(self._borrowed))
        self._borrowed.clear()
