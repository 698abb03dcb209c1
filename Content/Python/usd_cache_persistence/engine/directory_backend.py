"""The cache policy's work on a directory cache."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Callable

import unreal

from usd_cache_persistence.cache.ports import Made, Measured, Options
from usd_cache_persistence.config.asset_paths import package_of
from usd_cache_persistence.engine import packages, registry, source_control
from usd_cache_persistence.engine.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.generating import Generating
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.wording import some

# The engine must load an asset to delete it or to track it.
BATCH = 200


def _batches(entries: dict[str, str]) -> Iterator[dict[str, str]]:
    items = list(entries.items())
    return (dict(items[start : start + BATCH]) for start in range(0, len(items), BATCH))


class Directory:
    def __init__(self, assets: DirectoryAssets) -> None:
        self.assets = assets
        self.path = package_of(assets.path)
        self.file = packages.file_of(self.path)
        self.directory = assets.directory
        self._folders: dict[str, str] = {}

    @cached_property
    def _references(self) -> registry.References:
        return registry.References()

    def tracked(self) -> dict[str, str]:
        return self.assets.paths()

    def in_use(self) -> dict[str, str]:
        return self.assets.in_use()

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        folders, files = self._folders, {}
        for hash, path in tracked.items():
            folder, _, name = path.partition(".")[0].rpartition("/")
            if folder not in folders:
                folders[folder] = packages.folder_of(folder)
            files[hash] = folders[folder] and f"{folders[folder]}/{name}.uasset"
        return files

    def in_memory(self, path: str) -> bool:
        return bool(path) and unreal.find_object(None, path) is not None and not self._was_saved(path)

    def _was_saved(self, path: str) -> bool:
        """An asset whose file was deleted behind the editor's back is lost, even while it is still loaded."""
        package = package_of(path)
        return bool(registry.get().get_assets_by_package_name(package, True)) and package not in packages.unsaved()

    def classes(self) -> dict[str, str]:
        return registry.classes_under(self.directory)

    def referencers(self, path: str) -> list[str]:
        return self._references.to(path.partition(".")[0])

    def sharing_caches(self) -> list[str]:
        """Found by what they refer to: asking another cache for its folder would load it."""
        caches = registry.get().get_assets_by_class(registry.class_path(self.assets.cache.get_class())) or ()
        inside = f"{self.directory.lower()}/"
        return sorted(
            package
            for package in (str(data.package_name) for data in caches)
            if package.lower() != self.path.lower()
            and any(used.lower().startswith(inside) for used in self._references.of(package))
        )

    def rescan(self) -> None:
        self.assets.cache.rescan_asset_directory()

    def save(self) -> None:
        packages.save([self.assets.cache])

    def _not_loaded(self, paths: dict[str, str]) -> list[str]:
        """The packages that loading these would bring in."""
        pending, found = [package_of(path) for path in paths.values()], {}
        while pending:
            package = pending.pop()
            if package not in found and package.startswith(self.directory) and not packages.is_loaded(package):
                found[package] = True
                pending += self._references.of(package)
        return list(found)

    def remove(self, entries: dict[str, str], after_batch: Callable[[list[str]], None]) -> None:
        for batch in _batches(entries):
            borrowed = self._not_loaded(batch)
            files = {hash: Path(file) for hash, file in self.files(batch).items() if os.path.exists(file)}
            # Before the delete, which clears references to what it deletes.
            for hash in batch:
                self.assets.cache.stop_tracking_asset(hash)
            try:
                self._delete([batch[hash] for hash in files], list(files.values()))
            finally:
                stuck = {hash: batch[hash] for hash, file in files.items() if file.exists()}
                self._track(stuck)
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
            registry.get().scan_files_synchronous([file.as_posix() for file in left], True)

    def _track(self, entries: dict[str, str]) -> None:
        for hash, path in entries.items():
            self.assets.cache.cache_asset(hash, unreal.SoftObjectPath(path))

    def restore(self, entries: dict[str, str], files: Sequence[Path]) -> None:
        registry.get().scan_files_synchronous([file.as_posix() for file in files], True)
        for batch in _batches(entries):
            borrowed = self._not_loaded(batch)
            self._track(batch)
            packages.unload(borrowed)

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        generator = _Generator(self)
        try:
            yield generator
        finally:
            generator.generating.probe.destroy()


class _Generator:
    def __init__(self, backend: Directory) -> None:
        self._backend = backend
        self._saved: list[str] = []
        self.generating = Generating(backend.assets, backend.assets.cache)

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> dict[str, Made]:
        try:
            found = self.generating.open(file, options, prims)
            paths = {hash: made.path for hash, (made, _) in found.items() if not made.volatile}
            # Only those without a file: unsaved edits to the others are the user's to save or not.
            new = [hash for hash, name in self._backend.files(paths).items() if not os.path.exists(name)]
            # Before the close, after which the engine deletes a stage's unsaved assets.
            packages.save([found[hash][1] for hash in new])
            self._saved += [package_of(paths[hash]) for hash in new]
            return {hash: made for hash, (made, _) in found.items()}
        finally:
            self.generating.probe.close()

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        # This bounds memory, and stops the engine's deferred task from marking them unsaved on the next tick.
        packages.unload(self._saved)
        self._saved = []
        return {}
