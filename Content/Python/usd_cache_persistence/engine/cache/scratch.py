"""Opening a stage on an empty cache in memory, to learn which textures the engine would generate for it today.

A texture's hash covers its image's bytes and its settings, and only the engine can work it out.
"""

from __future__ import annotations

from pathlib import PureWindowsPath
from typing import NamedTuple

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.references import textures_of
from usd_cache_persistence.engine.cache.stage_actors import Probe


class TextureSource(NamedTuple):
    """What a texture was made from. Within one stage, two textures with the same source are the same."""

    file: str
    srgb: bool
    compression: str

    @classmethod
    def of(cls, texture: unreal.Object) -> TextureSource:
        import_data: unreal.AssetImportData | None = texture.get_editor_property("asset_import_data")
        file = import_data.get_first_filename() if import_data else ""
        compression = texture.get_editor_property("compression_settings").name
        return cls(file.lower(), texture.get_editor_property("srgb"), compression)

    @property
    def file_name(self) -> str:
        """The folder differs from machine to machine. A Windows path can have either kind of slash."""
        return PureWindowsPath(self.file).name


class FreshTextures(NamedTuple):
    # By the texture's hash.
    sources: dict[str, TextureSource]
    # By the hash of a material, the hash of the texture in each of its parameters.
    parameters: dict[str, dict[str, str]]


def fresh_textures(file: RootLayer, options: Options) -> FreshTextures:
    """Generate a stage into a transient cache, whose assets are transient too, so that the project is not touched."""
    assets = DirectoryAssets(unreal.new_object(unreal.UsdAssetCache))
    fresh = FreshTextures({}, {})
    with Probe(assets.cache) as probe:
        probe.open(file, options, ())
        for hash, asset in assets.loaded().items():
            if isinstance(asset, unreal.Texture):
                fresh.sources[hash] = TextureSource.of(asset)
            elif textures := textures_of(asset):
                fresh.parameters[hash] = {name: assets.hash_of(texture) or "" for name, texture in textures.items()}
    return fresh
