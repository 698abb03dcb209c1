"""The safe wrapper of the directory cache (5.5 on)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

import unreal

from usd_cache_persistence.cache.source.reader import default_directory
from usd_cache_persistence.engine import registry
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.formats.names import package_of


def text_of(path: unreal.SoftObjectPath) -> str:
    """Return a soft path as text, for which the engine has no accessor. A null path is empty."""
    text = path.export_text().strip('"')
    return "" if text == "None" else text


class DirectoryAssets(CacheAssets):
    """`remove` forgets an entry and leaves its file, which the engine's next rescan adopts again."""

    kind = "directory"

    @property
    def cache(self) -> unreal.UsdAssetCache:
        return cast("unreal.UsdAssetCache", self.engine_cache())

    @property
    def directory(self) -> str:
        """The content folder that new assets go into."""
        chosen = str(self.cache.get_editor_property("asset_directory").path).rstrip("/")
        return chosen or default_directory(package_of(self.path))

    @property
    def cleans_up(self) -> bool:
        """Whether the engine deletes a stage's unsaved assets on the tick after the stage closes."""
        return bool(self.cache.get_editor_property("clean_up_unreferenced_assets"))

    def paths(self) -> dict[str, str]:
        return {hash: text_of(path) for hash, path in self.cache.get_all_tracked_assets().items()}

    def assign(self, paths: Mapping[str, str]) -> None:
        """Replace all mappings at once. `cache_asset` would load each asset, and overwrite the hash that is in it."""
        # The notification that comes with this makes the engine build its map from paths to hashes again.
        self.cache.set_editor_property(
            "hash_to_asset_paths", {hash: unreal.SoftObjectPath(path) for hash, path in paths.items()}
        )

    def loaded(self) -> dict[str, unreal.Object]:
        found = {hash: unreal.find_object(None, path) for hash, path in self.paths().items() if path}
        return {hash: asset for hash, asset in found.items() if asset}

    def hash_of(self, asset: unreal.Object) -> str | None:
        return self.cache.get_hash_for_asset(unreal.SoftObjectPath(asset.get_path_name())) or None

    def owns(self, path: str) -> bool:
        return self.cache.is_asset_tracked_by_cache(unreal.SoftObjectPath(path))

    def can_remove(self, hash: str) -> bool:
        if not self._has(hash):
            return True
        users = registry.References().to(package_of(text_of(self.cache.get_cached_asset_path(hash))))
        consumed = any(self.owns(f"{package}.{package.rpartition('/')[2]}") for package in users)
        return not consumed and hash not in self.in_use()

    def _has(self, hash: str) -> bool:
        return bool(text_of(self.cache.get_cached_asset_path(hash)))

    def _add(self, hash: str, asset: unreal.Object) -> None:
        self.cache.cache_asset(hash, unreal.SoftObjectPath(asset.get_path_name()))

    def _remove(self, hash: str) -> unreal.Object | None:
        return unreal.find_object(None, text_of(self.cache.stop_tracking_asset(hash)))

    def _refer(self, asset: unreal.Object, referencer: unreal.Object) -> None:
        self.cache.add_asset_referencer(asset, referencer)

    def _unrefer(self, asset: unreal.Object | None, referencer: unreal.Object) -> None:
        if asset is None:
            self.cache.remove_all_referencer_assets(referencer)
        else:
            self.cache.remove_asset_referencer(asset, referencer)

    def _settle(self) -> None:
        """There is no refresh."""
