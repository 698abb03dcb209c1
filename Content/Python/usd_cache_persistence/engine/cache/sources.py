"""The live editor as a source. Nothing here loads a cached asset or moves the eviction order."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import unreal

from usd_cache_persistence.cache.source import Budgets, CacheClass, MapContents, Options, Source, saved_cache
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps, stage_actors
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.generating import describe
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.usd_exports import Stored


class LiveSource(Source):
    def __init__(self, path: str, assets: CacheAssets | None = None) -> None:
        self.path, self.file, self._found, self.exists = path, packages.file_of(path), assets, bool(assets)
        self.cache_class, self.engine = CacheClass(assets.kind if assets else runtime.cache_class()), runtime.version()

    def tracked(self) -> dict[str, str]:
        return self._found.paths() if self._found else {}

    def in_use(self) -> dict[str, str]:
        return self._found.in_use() if self._found else {}

    def unsaved(self) -> list[str]:
        return packages.unsaved()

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

    def loaded(self) -> dict[str, dict[str, Any]]:
        made = {hash: describe(self._assets, asset) for hash, asset in self._assets.loaded().items()}
        return {hash: {"class": each.class_name, "needs": each.needs} for hash, each in made.items()}

    def stored(self) -> dict[str, Stored]:
        saved = saved_cache(self.file)
        return saved.stored if saved else {}

    def is_blocked(self, hash: str) -> bool:
        return not self._assets.cache.can_remove_asset(hash)


class DirectorySource(LiveSource):
    def __init__(self, assets: DirectoryAssets) -> None:
        super().__init__(package_of(assets.path), assets)
        self._assets = assets
        self.directory = assets.directory
        self._folder_of = functools.cache(packages.folder_of)

    @functools.cached_property
    def references(self) -> registry.References:
        return registry.References()

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        files = {}
        for hash, path in tracked.items():
            folder, _, name = path.partition(".")[0].rpartition("/")
            files[hash] = (place := self._folder_of(folder)) and f"{place}/{name}.uasset"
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
        return self.references.to(path.partition(".")[0])
