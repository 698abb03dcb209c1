"""Reading a cache in the live editor. Nothing here loads a cached asset or moves the eviction order."""

from __future__ import annotations

import functools
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source.reader import (
    Budgets,
    CacheClass,
    LoadedAsset,
    MapContents,
    Options,
    Source,
    saved_cache,
)
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps, stage_actors
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.discovery import needs_of
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.usd_exports import Stored


class LiveSource(Source):
    """What both classes of cache answer alike. Without `assets`, it stands for a cache that does not exist yet."""

    is_live = True

    def __init__(self, path: str, assets: CacheAssets | None = None) -> None:
        self._cache = assets
        self.path = path
        self.file = packages.file_of(path)
        self.exists = assets is not None
        self.cache_class = CacheClass(assets.kind if assets else runtime.cache_class())
        self.engine = runtime.version()

    def tracked(self) -> dict[str, str]:
        return self._cache.paths() if self._cache else {}

    def in_use(self) -> dict[str, str]:
        return self._cache.in_use() if self._cache else {}

    def unsaved(self) -> list[str]:
        return packages.unsaved()

    def editor_can_read(self, package: str) -> bool:
        return bool(registry.class_of(package))

    def default_options(self) -> Options:
        return stage_actors.default_options()

    def maps_using(self) -> list[str]:
        return maps.using(self.path)

    def map_files(self, package: str) -> list[Path]:
        return maps.files_of(package)

    def read_map(self, package: str, digests: list[str]) -> MapContents:
        return maps.read(package)


class BudgetedSource(LiveSource):
    budgeted = True

    def __init__(self, assets: BudgetedAssets) -> None:
        super().__init__(package_of(assets.path), assets)
        self._assets = assets

    def budgets(self) -> Budgets:
        return self._assets.budgets()

    def loaded(self) -> dict[str, LoadedAsset]:
        return {
            hash: LoadedAsset(asset.get_class().get_name(), needs_of(self._assets, asset))
            for hash, asset in self._assets.loaded().items()
        }

    def stored(self) -> dict[str, Stored]:
        saved = saved_cache(self.file)
        return saved.stored if saved else {}

    def is_blocked(self, hash: str) -> bool:
        return not self._assets.cache.can_remove_asset(hash)


class DirectorySource(LiveSource):
    def __init__(self, assets: DirectoryAssets) -> None:
        super().__init__(package_of(assets.path), assets)
        self.directory = assets.directory
        self._folder_of = functools.cache(packages.folder_of)

    @functools.cached_property
    def _references(self) -> registry.References:
        return registry.References()

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        files = {}
        for hash, path in tracked.items():
            folder, _, name = path.partition(".")[0].rpartition("/")
            place = self._folder_of(folder)
            files[hash] = f"{place}/{name}.uasset" if place else ""
        return files

    def in_memory(self, path: str) -> bool:
        return bool(path) and unreal.find_object(None, path) is not None and not self._was_saved(path)

    def _was_saved(self, path: str) -> bool:
        """An asset whose file was deleted behind the editor's back is lost, even while it is still loaded."""
        package = package_of(path)
        is_on_disk_by_the_registry = bool(registry.get().get_assets_by_package_name(package, True))
        return is_on_disk_by_the_registry and package not in packages.unsaved()

    def classes(self) -> dict[str, str]:
        return registry.classes_under(self.directory)

    def referencers(self, path: str) -> list[str]:
        return self._references.to(package_of(path))
