"""Adding to a directory cache."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache import reloading
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.directory_generator import DirectoryGenerator
from usd_cache_persistence.engine.cache.regenerating import regenerating
from usd_cache_persistence.formats.names import package_of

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
        if entries:
            self.assets.assign({**self.assets.paths(), **entries})

    def untrack(self, hashes: Collection[str]) -> None:
        cache = self.assets.cache
        for hash in hashes:
            cache.stop_tracking_asset(hash)

    def regenerating(self, paths: Collection[str], materials: Collection[str]) -> AbstractContextManager[None]:
        return regenerating(self.assets, paths, materials)

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[DirectoryGenerator]:
        with DirectoryGenerator(self.assets) as generator:
            yield generator
