"""Correcting a MaterialX material that the engine has just generated.

The engine imports a whole document into a temporary folder, and moves into the cache only the assets that the cache
lacks. So a new material whose texture is already cached keeps the temporary copy, which is gone after a restart.
"""

from __future__ import annotations

import functools
from collections.abc import Collection

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer
from usd_cache_persistence.engine.cache import references
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.scratch import TextureSource, fresh_textures
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import is_temporary_import


def use_cached_textures(
    assets: DirectoryAssets, new_packages: Collection[str], file: RootLayer, options: Options
) -> None:
    """Give the open stage's new materials the cache's own textures, in place of the temporary copies."""

    @functools.cache
    def hashes_by_source() -> dict[TextureSource, str]:
        return {source: hash for hash, source in fresh_textures(file, options).sources.items()}

    def cached_twin(texture: unreal.Object) -> unreal.Object | None:
        if not isinstance(texture, unreal.Texture) or not is_temporary_import(texture.get_path_name()):
            return None
        source = TextureSource.of(texture)
        hash = hashes_by_source().get(source)
        twin = assets.get(hash) if hash else None
        if twin is None:
            raise UcpError(
                f"the engine gave a MaterialX material a temporary copy of {source.file_name}, and the cache's own "
                "cannot be loaded. Nothing was saved for this stage. Sync the project, and warm again."
            )
        return twin

    holders = references.objects_in(new_packages, unreal.MaterialInstanceConstant, unreal.MaterialExpressionTextureBase)
    for own in holders.values():
        for holder in own:
            references.substitute_in_asset(holder, cached_twin)
