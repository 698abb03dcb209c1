"""Generating a stage's assets into a directory cache."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer
from usd_cache_persistence.cache.source.writer import Measured, OpenStage
from usd_cache_persistence.engine import packages
from usd_cache_persistence.engine.cache import materialx, references
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.discovery import Discovery
from usd_cache_persistence.engine.cache.scratch import FreshTextures, TextureSource, fresh_textures
from usd_cache_persistence.formats.asset_settings import streams_virtually
from usd_cache_persistence.formats.names import TEMPORARY_IMPORTS, is_temporary_import, is_transient, package_of
from usd_cache_persistence.formats.package import read_package


class DirectoryGenerator(Discovery):
    """The engine loads each entry that a stage asks for, so what one stage loaded is unloaded before the next.

    This cache's `remove_asset_referencer` cannot tell what was asked for: it answers True for any asset, as long as the
    actor holds one.
    """

    def __init__(self, assets: DirectoryAssets) -> None:
        super().__init__(assets)
        saved = (path for path in assets.paths().values() if path and not is_transient(path))
        self._folders = {assets.directory, *(path.rpartition("/")[0] for path in saved)}
        # The packages that were in memory before and after the open stage's load.
        self._loaded_before: set[str] = set()
        self._loaded_after: list[str] = []
        # The packages that our loads have brought in.
        self._borrowed: set[str] = set()
        self._directory_assets = assets
        self._open_stage: tuple[RootLayer, Options] | None = None

    def _after_load(self, file: RootLayer, options: Options) -> None:
        loaded = packages.loaded_under(TEMPORARY_IMPORTS, *self._folders)
        if any(map(is_temporary_import, loaded)):
            new = [name for name in loaded if name not in self._loaded_before and not is_temporary_import(name)]
            unsaved = [name for name in new if not packages.file_of(name).exists()]
            materialx.use_cached_textures(self._directory_assets, unsaved, file, options)
            loaded = packages.loaded_under(*self._folders)
        self._loaded_after = loaded
        self._borrowed.update(name for name in loaded if name not in self._loaded_before)

    def _in_memory(self) -> dict[str, unreal.Object]:
        loaded = {}
        for name in self._loaded_after:
            asset = unreal.find_object(None, f"{name}.{name.rpartition('/')[2]}")
            if asset and (hash := self._assets.hash_of(asset)):
                loaded[hash] = asset
        return loaded

    def _was_asked_for(self, asset: unreal.Object) -> bool | None:
        return None if package_of(asset.get_path_name()) in self._loaded_before else True

    @contextlib.contextmanager
    def opened(self, file: RootLayer, options: Options, prims: Sequence[str]) -> Iterator[OpenStage]:
        self._unload_borrowed()
        self._loaded_before = set(packages.loaded_under(*self._folders))
        self._open_stage = (file, options)
        unsaved_before = set(packages.unsaved())
        try:
            with self._discovered(file, options, prims) as stage:
                dirtied = set(packages.unsaved()) - unsaved_before
                for hash, asset in stage.assets.items():
                    if package_of(asset.path) in dirtied:
                        asset.altered = _has_switched_to_virtual_streaming(self._objects[hash])
                yield stage
        finally:
            self._discard_changes(set(packages.unsaved()) - unsaved_before)

    def _discard_changes(self, dirtied: Collection[str]) -> None:
        """Take back what our load did to saved assets. Unreal 5.5 resets the collision of each mesh that it reuses.

        Left unsaved, they would stop a prune, and the user's next Save All would overwrite tuned collision.
        """
        cache = package_of(self._assets.path)
        in_folders = tuple(f"{folder}/" for folder in self._folders)
        assets = [name for name in dirtied if name.startswith(in_folders) and name != cache]
        packages.reload(*[name for name in assets if packages.file_of(name).exists()])

    def repainted_among(self, materials: Collection[str]) -> list[str]:
        assert self._open_stage is not None
        fresh = fresh_textures(*self._open_stage)
        return [hash for hash in materials if self._has_an_earlier_texture(hash, fresh)]

    def _has_an_earlier_texture(self, material: str, fresh: FreshTextures) -> bool:
        textures = references.textures_of(self._objects[material])
        for parameter, expected in fresh.parameters.get(material, {}).items():
            texture = textures.get(parameter)
            if texture is None or expected not in fresh.sources or self._assets.hash_of(texture) in (None, expected):
                continue
            # A texture from an image of another name is one that a person chose.
            if TextureSource.of(texture).file_name == fresh.sources[expected].file_name:
                return True
        return False

    def save(self, hashes: Sequence[str]) -> None:
        packages.save([self._objects[hash] for hash in hashes])

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        self._unload_borrowed()
        return {}

    def _unload_borrowed(self) -> None:
        # This also bounds memory, and stops the engine's deferred task from marking them unsaved on the next tick.
        packages.unload(sorted(self._borrowed))
        self._borrowed.clear()


def _has_switched_to_virtual_streaming(asset: unreal.Object) -> bool:
    """A material can switch a saved texture to virtual streaming, and then needs it saved that way."""
    if not isinstance(asset, unreal.Texture) or not asset.get_editor_property("virtual_texture_streaming"):
        return False
    file = packages.file_of(package_of(asset.get_path_name()))
    return file.exists() and not read_package(file, streams_virtually)
