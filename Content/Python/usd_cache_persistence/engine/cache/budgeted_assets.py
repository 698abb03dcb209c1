"""The safe wrapper of the budgeted cache (5.2 to 5.4)."""

from __future__ import annotations

from typing import cast

import unreal

from usd_cache_persistence.base.wording import entries
from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.engine.cache import asset_graph, refresh_log
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.errors import RefusedError, UcpError, UsageError

PERSISTENT = "persistent_asset_storage_size_mb"
UNREFERENCED = "unreferenced_asset_storage_size_mb"


class BudgetedAssets(CacheAssets):
    """Each change is followed by a refresh, unless it is part of a batch."""

    kind = "budgeted"

    def __init__(self, cache: unreal.Object) -> None:
        super().__init__(cache)
        self._changed = False
        # Until a refresh, the engine does not know what these depend on.
        self._unrefreshed: dict[str, set[str | None]] = {}

    @property
    def cache(self) -> unreal.UsdAssetCache2:
        return cast("unreal.UsdAssetCache2", self.engine_cache())

    def paths(self) -> dict[str, str]:
        # Not get_cached_asset, which would load each entry and reverse the eviction order.
        cache = self.cache
        return dict(zip(cache.get_all_asset_hashes(), cache.get_all_cached_asset_paths()))

    def loaded(self) -> dict[str, unreal.Object]:
        cache = self.cache
        return {cache.get_hash_for_asset(asset): asset for asset in cache.get_all_loaded_assets() if asset}

    def storage(self) -> dict[str, unreal.Object]:
        """A copy of the engine's `asset_storage`."""
        return dict(cast("unreal.Map[str, unreal.Object]", self.cache.get_editor_property("asset_storage")).items())

    def hash_of(self, asset: unreal.Object) -> str | None:
        return self.cache.get_hash_for_asset(asset) or None

    def owns(self, path: str) -> bool:
        return self.cache.is_asset_owned_by_cache(path)

    def add(self, hash: str, asset: unreal.Object, replace: bool = False) -> None:
        if asset is not None and not self.hash_of(asset) and asset.get_outermost().get_name() != "/Engine/Transient":
            raise UsageError(f"A budgeted cache takes only transient assets, and {asset.get_path_name()} is not one.")
        super().add(hash, asset, replace)
        if not self._batches and not self._has(hash):
            raise UcpError(
                f"The engine evicted {hash} at once: it fits neither budget. Raise a budget, or add the asset "
                "inside a batch."
            )

    def can_remove(self, hash: str) -> bool:
        return self.cache.can_remove_asset(hash) and not any(hash in needs for needs in self._unrefreshed.values())

    def touch(self, asset: unreal.Object) -> None:
        if not self.cache.touch_asset(asset):
            raise UsageError(f"{asset.get_path_name()} is not in {self.path}, so it cannot be touched.")

    def refresh(self) -> None:
        with self.batch():
            self._changed = True

    def reset(self, force: bool = False) -> None:
        if not force and (used := self._with_a_referencer()):
            raise RefusedError(f"{self.path} has {entries(len(used))} in use. Pass force=True to discard them too.")
        self.cache.reset()
        self._unrefreshed.clear()

    def _with_a_referencer(self) -> list[str]:
        cache = self.cache
        blocked = [hash for hash in self.loaded() if not cache.can_remove_asset(hash)]
        if not blocked:
            return []
        # Only the refresh log tells a referencer from a consumer.
        lines = refresh_log.refresh(cache)
        return [hash for hash in blocked if hash not in lines or lines[hash].referencers]

    def budgets(self) -> Budgets:
        return Budgets(self.cache.get_editor_property(PERSISTENT), self.cache.get_editor_property(UNREFERENCED))

    def set_budgets(self, budgets: Budgets) -> None:
        """Each setter refreshes at once, so the budget that grows is set before the one that shrinks."""
        old = self.budgets()
        changes = [(PERSISTENT, budgets.persistent_mb), (UNREFERENCED, budgets.unreferenced_mb)]
        if budgets.persistent_bytes < old.persistent_bytes:
            changes.reverse()
        for name, megabytes in changes:
            if megabytes != self.cache.get_editor_property(name):
                self.cache.set_editor_property(name, float(megabytes))

    def _has(self, hash: str) -> bool:
        return hash in self.cache.get_all_asset_hashes()

    def _add(self, hash: str, asset: unreal.Object) -> None:
        self.cache.cache_asset(hash, asset)
        self._unrefreshed[hash] = set(map(self.hash_of, asset_graph.used_by(asset)))
        self._changed = True

    def _remove(self, hash: str) -> unreal.Object | None:
        self._changed = True
        self._unrefreshed.pop(hash, None)
        return take_out(self.cache, hash)

    def _refer(self, asset: unreal.Object, referencer: unreal.Object) -> None:
        self.cache.add_asset_reference(asset, referencer)

    def _unrefer(self, asset: unreal.Object | None, referencer: unreal.Object) -> None:
        if asset is None:
            self.cache.remove_all_asset_references(referencer)
        else:
            self.cache.remove_asset_reference(asset, referencer)

    def _settle(self) -> None:
        if self._changed:
            self._changed = False
            self._unrefreshed.clear()
            self.cache.refresh_storage()


def take_out(cache: unreal.UsdAssetCache2, hash: str) -> unreal.Object | None:
    """Remove an entry for good. The engine leaves a removed asset inside the cache's package, to be saved again."""
    asset = cache.remove_asset(hash)
    if asset is not None and asset.get_outer() == cache:
        asset.rename(outer=unreal.find_package("/Engine/Transient"))
    return asset
