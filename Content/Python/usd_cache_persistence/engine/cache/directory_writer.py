"""Changing a directory cache."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Callable

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.writer import Generated, Measured
from usd_cache_persistence.engine import packages, registry, source_control
from usd_cache_persistence.engine.cache import catching_up
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.generating import Generating
from usd_cache_persistence.engine.cache.sources import DirectorySource
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import is_transient, package_of

# The engine must load an asset to delete it or to track it.
BATCH = 200


def _batches(entries: dict[str, str]) -> Iterator[dict[str, str]]:
    items = list(entries.items())
    return (dict(items[start : start + BATCH]) for start in range(0, len(items), BATCH))


class Directory:
    def __init__(self, assets: DirectoryAssets) -> None:
        self.assets = assets
        self.source = DirectorySource(assets)

    def rescan(self) -> None:
        self.assets.cache.rescan_asset_directory()

    def save(self) -> None:
        packages.save([self.assets.cache])
        catching_up.note(self.source.file)

    def _not_loaded(self, paths: dict[str, str]) -> list[str]:
        """The packages that loading these would bring in."""
        pending, found = [package_of(path) for path in paths.values()], {}
        while pending:
            package = pending.pop()
            if package not in found and package.startswith(self.source.directory) and not packages.is_loaded(package):
                found[package] = True
                pending += self.source.references.of(package)
        return list(found)

    def remove(self, entries: dict[str, str], files: dict[str, Path], after_batch: Callable[[list[str]], None]) -> None:
        for batch in _batches(entries):
            doomed = {hash: files[hash] for hash in batch if hash in files}
            borrowed = self._not_loaded({hash: batch[hash] for hash in doomed})
            # An untracked file stands under its path.
            tracked = [hash for hash, path in batch.items() if hash != path]
            # Before the delete, which clears references to what it deletes.
            for hash in tracked:
                self.assets.cache.stop_tracking_asset(hash)
            try:
                self._delete([batch[hash] for hash in doomed], list(doomed.values()))
            finally:
                stuck = {hash: batch[hash] for hash, file in doomed.items() if file.exists()}
                self._track({hash: batch[hash] for hash in tracked if hash in stuck})
            if stuck:
                raise UcpError(
                    f"The editor could not delete {some(stuck.values())}. Close whatever has them open and prune "
                    "again, or run `cache undo`."
                )
            packages.unload(borrowed)
            after_batch(list(batch))

    def _delete(self, paths: list[str], files: list[Path]) -> None:
        assets = [asset for asset in map(unreal.load_asset, paths) if asset is not None]
        if assets and not unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_loaded_assets(assets):
            return
        # A damaged package does not load, and the engine sometimes leaves a file behind.
        left = [file for file in files if file.exists()]
        source_control.working_copy().delete(files)
        if left:
            registry.scan_files(left)

    def _track(self, entries: dict[str, str]) -> None:
        for hash, path in entries.items():
            self.assets.cache.cache_asset(hash, unreal.SoftObjectPath(path))

    def restore(self, entries: dict[str, str], files: Sequence[Path]) -> None:
        registry.scan_files(files)
        for batch in _batches(entries):
            borrowed = self._not_loaded(batch)
            self._track(batch)
            packages.unload(borrowed)

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        with _Generator(self.assets, self.source) as generator:
            yield generator


class _Generator(Generating):
    """The engine loads each entry that a stage asks for, so what one stage loaded is unloaded before the next.

    This cache's `remove_asset_referencer` cannot tell: it answers True for any asset while the actor holds one.
    """

    def __init__(self, assets: DirectoryAssets, source: DirectorySource) -> None:
        super().__init__(assets)
        self._source = source
        saved = (path for path in source.tracked().values() if not is_transient(path))
        self._folders = {source.directory, *filter(None, (path.rpartition("/")[0] for path in saved))}
        self._before: set[str] = set()
        self._borrowed: set[str] = set()

    def _in_memory(self) -> dict[str, unreal.Object]:
        names = packages.loaded_under(*self._folders)
        self._borrowed.update(name for name in names if name not in self._before)
        assets = (unreal.find_object(None, f"{name}.{name.rpartition('/')[2]}") for name in names)
        return {hash: asset for asset in assets if asset and (hash := self._assets.hash_of(asset))}

    def _was_asked_for(self, hash: str, asset: unreal.Object) -> bool | None:
        return None if package_of(asset.get_path_name()) in self._before else True

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> Generated:
        self.checkpoint(())
        self._before, unsaved = set(packages.loaded_under(*self._folders)), set(packages.unsaved())
        with self.opened(file, options, prims) as found:
            paths = {hash: made.path for hash, (made, _) in found.items() if not made.volatile}
            # Unsaved edits to those that have a file are the user's to save or not.
            new = [hash for hash, name in self._source.files(paths).items() if not os.path.exists(name)]
            # Before the close, after which the engine may delete a stage's unsaved assets.
            packages.save([found[hash][1] for hash in new])
            self._borrowed.update(package_of(paths[hash]) for hash in new)
            dirtied = set(packages.unsaved()) - unsaved
            for made, _ in found.values():
                made.altered = made.class_name.startswith("Texture") and package_of(made.path) in dirtied
            return Generated({hash: made for hash, (made, _) in found.items()}, self.unsure)

    def save(self, hashes: Sequence[str]) -> None:
        packages.save([asset for asset in map(self._assets.get, hashes) if asset])

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        # This also bounds memory, and stops the engine's deferred task from marking them unsaved on the next tick.
        packages.unload(sorted(self._borrowed))
        self._borrowed.clear()
        return {}
