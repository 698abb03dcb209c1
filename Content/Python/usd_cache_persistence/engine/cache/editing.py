"""Loading levels and assets in order to change them, and leaving the editor as it was afterwards."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence

import unreal

from usd_cache_persistence.cache.source.editing import Repointed, Repointing
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import caches, maps, references, relinking, stage_actors, tuning
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.asset_settings import Settings


class LiveEditing:
    """The editor's `Editing`."""

    level_closed = staticmethod(maps.level_closed)

    def in_an_unsaved_level(self, names: Collection[str]) -> list[str]:
        return maps.in_the_open_level(names) if maps.unsaved_levels() else []

    @contextlib.contextmanager
    def loaded(self, names: Sequence[str]) -> Iterator[_Loaded]:
        with packages.borrowing():
            loaded = _Loaded(names)
            try:
                yield loaded
            finally:
                loaded.let_go()

    def may_unload(self, cache: str) -> bool:
        """A clean-up that the engine has queued for the next tick holds a raw pointer to its cache."""
        assets = caches.find(cache)
        return runtime.is_commandlet() or not isinstance(assets, DirectoryAssets) or not assets.cleans_up


class _Loaded:
    def __init__(self, names: Sequence[str]) -> None:
        failed: list[str] = []
        self.failed: Collection[str] = failed
        # Nothing else holds an actor that was loaded by itself. The next garbage collection would take it, and saving
        # its empty package would then delete the file.
        self._held: list[unreal.Object] = []
        for name in names:
            # This gives an inactive world, in which stage actors open nothing. `load_map` would open their stages.
            found = registry.get().get_assets_by_package_name(name) if unreal.load_package(name) else None
            assets = [asset for data in found or () if (asset := data.get_asset())]
            self._held += assets
            if not assets:
                failed.append(name)

    def let_go(self) -> None:
        self._held = []

    def repoint(self, repointings: Mapping[str, Repointing]) -> dict[str, Repointed]:
        return relinking.repoint(repointings)

    def set_settings(self, path: str, settings: Settings) -> None:
        asset = unreal.load_asset(path)
        if asset is None:
            raise UcpError(f"The editor could not load {path}. Its log has the cause.")
        tuning.set_settings(asset, settings)

    def set_stage_actors_cache(self, package: str, actors: Collection[str], old: str, new: str) -> None:
        new_cache = unreal.load_asset(new)
        if new_cache is None:
            raise UcpError(f"The editor could not load {new}. Its log has the cause.")
        for actor in references.objects_in([package], unreal.UsdStageActor)[package]:
            stage_actors.replace_cache(actor, old, new_cache, is_named=actor.get_name() in actors)

    def saved_along_with(self, package: str) -> list[str]:
        """Saving a map also saves its built data and those of its actors' packages that are dirty."""
        if not maps.is_map(package):
            return []
        return [name for name in packages.unsaved() if name != package and maps.belongs_to(name, package)]
