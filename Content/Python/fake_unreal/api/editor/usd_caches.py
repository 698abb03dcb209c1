"""The USD plugin's two asset caches."""

from __future__ import annotations

import weakref
from collections.abc import Mapping

from fake_unreal.api.common.objects import Class, Object, class_of, unwrap
from fake_unreal.api.editor.assets import Factory
from fake_unreal.core.formats.usd_exports import DEFAULT_BUDGET_MB
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.core.usd.budgeted_cache import BudgetedCache
from fake_unreal.core.usd.directory_cache import DirectoryCache
from fake_unreal.values import Array, DirectoryPath, Map, SoftObjectPath, array_of, map_of


class UsdAssetCache2(Object):
    """The budgeted cache. Up to 5.4 this is `unreal.UsdAssetCache`.

    Adding and removing referencers does not mark it as unsaved. Every other change does, and so does a touch.
    """

    _module = "USDClasses"
    _properties = {
        "persistent_asset_storage_size_mb": DEFAULT_BUDGET_MB,
        "unreferenced_asset_storage_size_mb": DEFAULT_BUDGET_MB,
    }
    _read_only = ("asset_storage",)
    _writable = tuple(_properties)

    @classmethod
    def _make_state(cls, obj: Obj) -> BudgetedCache:
        return BudgetedCache(obj, current().packages)

    @property
    def _cache(self) -> BudgetedCache:
        return self._obj.state

    def _get_assetstorage(self) -> Map[str, Object]:
        return map_of({hash: wrap(entry.asset) for hash, entry in self._cache.entries.items() if entry.asset})

    def add_asset_reference(self, asset: Object, referencer: Object) -> bool:
        entry = self._cache.entry_of(unwrap(asset))
        if entry is None or referencer is None:
            return False
        entry.referencers.add(weakref.ref(referencer._obj))
        return True

    def cache_asset(self, hash: str, asset: Object, referencer: Object | None = None) -> None:
        self._cache.cache(hash, unwrap(asset), unwrap(referencer))

    def can_remove_asset(self, hash: str) -> bool:
        return self._cache.can_remove(hash)

    def get_all_asset_hashes(self) -> Array[str]:
        """The most recently used come first, in the same order as in `get_all_cached_asset_paths`."""
        return array_of(self._cache.entries)

    def get_all_cached_asset_paths(self) -> Array[str]:
        return array_of(map(self._cache.path, self._cache.entries.values()))

    def get_all_loaded_assets(self) -> Array[Object]:
        return array_of(map(wrap, self._cache.references()))

    def get_cached_asset(self, hash: str) -> Object | None:
        """This loads the entry, and moves it to the front of the eviction order."""
        return wrap(self._cache.get(hash))

    def get_hash_for_asset(self, asset: Object) -> str:
        entry = self._cache.entry_of(unwrap(asset))
        return entry.hash if entry else ""

    def get_num_assets(self) -> int:
        return len(self._cache.entries)

    def is_asset_owned_by_cache(self, asset_path: str) -> bool:
        owner, _, name = asset_path.lower().partition(":")
        return owner == self._obj.path.lower() and name in self._cache.by_name

    def refresh_storage(self) -> None:
        self._cache.refresh()

    def remove_all_asset_references(self, referencer: Object) -> bool:
        return referencer is not None and self._cache.remove_referencer(referencer._obj)

    def remove_asset(self, hash: str) -> Object | None:
        """This gives None for an entry that was not loaded, although it has removed it."""
        return wrap(self._cache.remove(hash))

    def remove_asset_reference(self, asset: Object, referencer: Object | None = None) -> bool:
        """Without a referencer this drops them all, those of open stages too."""
        entry = self._cache.entry_of(unwrap(asset))
        if entry is None:
            return False
        count_before = len(entry.referencers)
        if referencer is None:
            entry.referencers.clear()
        else:
            entry.referencers.discard(weakref.ref(referencer._obj))
        return len(entry.referencers) < count_before

    def reset(self) -> None:
        self._cache.reset()

    def touch_asset(self, asset: Object, referencer: Object | None = None) -> bool:
        entry = self._cache.entry_of(unwrap(asset))
        if entry is None:
            return False
        self._obj.modify()
        self._cache.touch(entry, unwrap(referencer))
        return True


class UsdAssetCache3(Object):
    """The directory cache. From 5.5 this is `unreal.UsdAssetCache`.

    Even a change to its referencers marks it as unsaved, although they are never saved.
    """

    _module = "USDClasses"
    _properties = {
        "asset_directory": DirectoryPath(),
        "clean_up_unreferenced_assets": False,
        "only_handle_assets_within_asset_directory": False,
    }
    _writable = (*_properties, "hash_to_asset_paths")

    @classmethod
    def _make_state(cls, obj: Obj) -> DirectoryCache:
        return DirectoryCache(obj, current().packages)

    @property
    def _cache(self) -> DirectoryCache:
        return self._obj.state

    def _get_assetdirectory(self) -> DirectoryPath:
        return DirectoryPath(self._cache.directory)

    def _get_hashtoassetpaths(self) -> Map[str, SoftObjectPath]:
        return self.get_all_tracked_assets()

    def _set_hashtoassetpaths(self, paths: Mapping[str, SoftObjectPath]) -> None:
        for hash, path in paths.items():
            if not isinstance(hash, str) or not isinstance(path, SoftObjectPath):
                raise TypeError(f"Failed to convert '{hash}: {path}' to property 'hash_to_asset_paths'")
        self._cache.paths = {hash: path._path for hash, path in paths.items()}

    def add_asset_referencer(self, asset: Object, referencer: Object) -> bool:
        self._obj.modify()
        return self._cache.add_referencer(self._cache.hash_of(unwrap(asset)), unwrap(referencer))

    def cache_asset(self, hash: str, asset_path: SoftObjectPath, referencer: Object | None = None) -> None:
        self._cache.cache(hash, asset_path._path, unwrap(referencer))

    def delete_unreferenced_assets(self, show_confirmation: bool = False) -> None:
        """This skips every asset that was ever saved."""
        self._cache.delete_unreferenced()

    def delete_unreferenced_assets_with_confirmation(self) -> None:
        self._cache.delete_unreferenced()

    def get_all_tracked_assets(self) -> Map[str, SoftObjectPath]:
        """This loads nothing, and includes paths that no longer resolve."""
        return map_of({hash: SoftObjectPath(path) for hash, path in self._cache.paths.items()})

    def get_cached_asset(self, hash: str) -> Object | None:
        return wrap(self._cache.get(hash))

    def get_cached_asset_path(self, hash: str) -> SoftObjectPath:
        return SoftObjectPath(self._cache.paths.get(hash, ""))

    def get_hash_for_asset(self, asset_path: SoftObjectPath) -> str:
        return self._cache.hashes.get(asset_path._path.lower(), "")

    def get_num_assets(self) -> int:
        return len(self._cache.paths)

    def get_or_create_cached_asset(
        self, hash: str, class_: Class | type, desired_name: str, desired_flags: int, referencer: Object | None = None
    ) -> tuple[Object, bool]:
        asset, is_new = self._cache.get_or_create(hash, class_of(class_).path, desired_name, unwrap(referencer))
        return wrap(asset), is_new

    def is_asset_deletable(self, asset: Object) -> bool:
        return asset._obj in self._cache.deletable

    def is_asset_tracked_by_cache(self, asset_path: SoftObjectPath) -> bool:
        return asset_path._path.lower() in self._cache.hashes

    def load_and_get_all_tracked_assets(self) -> Map[str, Object]:
        return map_of({hash: wrap(self._cache.get(hash)) for hash in self._cache.paths})

    def remove_all_asset_referencers(self) -> bool:
        self._obj.modify()
        had_any = any(self._cache.referencers.values())
        self._cache.referencers.clear()
        return had_any

    def remove_all_referencer_assets(self, referencer: Object) -> bool:
        self._obj.modify()
        return self._cache.remove_referencer(referencer._obj, self._cache.referencers)

    def remove_all_referencers_for_asset(self, asset: Object) -> bool:
        self._obj.modify()
        return bool(self._cache.referencers.pop(self._cache.hash_of(unwrap(asset)), None))

    def remove_asset_referencer(self, asset: Object, referencer: Object) -> bool:
        """This answers true if either of the two has any reference at all, whether or not it is to the other."""
        self._obj.modify()
        hash = self._cache.hash_of(unwrap(asset))
        referencers = self._cache.referencers
        asset_has_any = hash in referencers
        referencer_has_any = any(weakref.ref(referencer._obj) in users for users in referencers.values())
        self._cache.remove_referencer(referencer._obj, [hash])
        return bool(hash) and (asset_has_any or referencer_has_any)

    def rescan_asset_directory(self) -> None:
        self._cache.rescan()

    def set_asset_deletable(self, asset: Object, is_deletable: bool) -> None:
        self._obj.modify()
        if is_deletable:
            self._cache.deletable.add(asset._obj)
        else:
            self._cache.deletable.discard(asset._obj)

    def stop_tracking_asset(self, hash: str) -> SoftObjectPath:
        """This deletes nothing, so the next rescan adopts the asset again."""
        return SoftObjectPath(self._cache.untrack(hash))


# The name that Python has for it.
UsdAssetCache = UsdAssetCache3


class UsdAssetCacheFactory(Factory):
    _module = "USDClassesEditor"
