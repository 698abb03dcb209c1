"""The USD plugin: both caches and the stage actor."""

from __future__ import annotations

import weakref
from typing import Any

from fake_unreal import values
from fake_unreal.api.actors import Actor, SceneComponent
from fake_unreal.api.assets import Factory
from fake_unreal.api.objects import Class, Object, class_of, unwrap, wrap
from fake_unreal.core.budgeted import BudgetedCache
from fake_unreal.core.directory import DirectoryCache
from fake_unreal.core.guard import EnsureFailed
from fake_unreal.core.stage import StageActor
from fake_unreal.values import Array, DirectoryPath, Map, Name, SoftObjectPath, array, mapping


class UsdAssetCache2(Object):
    """The budgeted cache. Up to 5.4 this is `unreal.UsdAssetCache`."""

    _module = "USDClasses"
    _state = BudgetedCache
    _properties = {"persistent_asset_storage_size_mb": 500.0, "unreferenced_asset_storage_size_mb": 500.0}
    _read_only = ("asset_storage",)

    @property
    def _cache(self) -> BudgetedCache:
        return self._obj.state

    def _get_assetstorage(self) -> Map[str, Object]:
        return mapping({hash: wrap(info.asset) for hash, info in self._cache.infos.items() if info.asset})

    def add_asset_reference(self, asset: Object, referencer: Object) -> bool:
        info = self._cache.info_of(unwrap(asset))
        if info and referencer:
            info.referencers.add(weakref.ref(referencer._obj))
        return bool(info and referencer)

    def cache_asset(self, hash: str, asset: Object, referencer: Object | None = None) -> None:
        self._cache.cache(hash, unwrap(asset), unwrap(referencer))

    def can_remove_asset(self, hash: str) -> bool:
        return self._cache.can_remove(hash)

    def get_all_asset_hashes(self) -> Array[str]:
        return array(self._cache.infos)

    def get_all_cached_asset_paths(self) -> Array[str]:
        return array(map(self._cache.path, self._cache.infos.values()))

    def get_all_loaded_assets(self) -> Array[Object]:
        return array(map(wrap, self._cache.references()))

    def get_cached_asset(self, hash: str) -> Object | None:
        return wrap(self._cache.get(hash))

    def get_hash_for_asset(self, asset: Object) -> str:
        info = self._cache.info_of(unwrap(asset))
        return info.hash if info else ""

    def get_num_assets(self) -> int:
        return len(self._cache.infos)

    def is_asset_owned_by_cache(self, asset_path: str) -> bool:
        owner, _, name = asset_path.lower().partition(":")
        return owner == self._obj.path.lower() and name in self._cache.by_name

    def refresh_storage(self) -> None:
        self._cache.refresh()

    def remove_all_asset_references(self, referencer: Object) -> bool:
        return referencer is not None and self._cache.release(referencer._obj)

    def remove_asset(self, hash: str) -> Object | None:
        return wrap(self._cache.remove(hash))

    def remove_asset_reference(self, asset: Object, referencer: Object | None = None) -> bool:
        info = self._cache.info_of(unwrap(asset))
        if info is None:
            return False
        dropped = info.referencers & {weakref.ref(referencer._obj)} if referencer else set(info.referencers)
        info.referencers -= dropped
        return bool(dropped)

    def reset(self) -> None:
        self._obj.modify()
        self._cache.infos.clear()
        self._cache.by_name.clear()

    def touch_asset(self, asset: Object, referencer: Object | None = None) -> bool:
        if info := self._cache.info_of(unwrap(asset)):
            self._obj.modify()
            self._cache.touch(info, unwrap(referencer))
        return info is not None


class UsdAssetCache3(Object):
    """The directory cache. From 5.5 this is `unreal.UsdAssetCache`."""

    _module = "USDClasses"
    _state = DirectoryCache
    _properties = {
        "asset_directory": DirectoryPath(),
        "clean_up_unreferenced_assets": False,
        "only_handle_assets_within_asset_directory": False,
    }

    @property
    def _cache(self) -> DirectoryCache:
        return self._obj.state

    def _get_assetdirectory(self) -> DirectoryPath:
        return DirectoryPath(self._cache.directory)

    def _get_hashtoassetpaths(self) -> Map[str, SoftObjectPath]:
        return self.get_all_tracked_assets()

    def add_asset_referencer(self, asset: Object, referencer: Object) -> bool:
        self._obj.modify()
        return self._cache.refer(self._cache.hash_of(unwrap(asset)), unwrap(referencer))

    def cache_asset(self, hash: str, asset_path: SoftObjectPath, referencer: Object | None = None) -> None:
        self._cache.cache(hash, asset_path._path, unwrap(referencer))

    def delete_unreferenced_assets(self, show_confirmation: bool = False) -> None:
        self._cache.delete_unreferenced()

    def delete_unreferenced_assets_with_confirmation(self) -> None:
        self._cache.delete_unreferenced()

    def get_all_tracked_assets(self) -> Map[str, SoftObjectPath]:
        return mapping({hash: SoftObjectPath(path) for hash, path in self._cache.paths.items()})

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
        asset, created = self._cache.get_or_create(hash, class_of(class_).path, desired_name, unwrap(referencer))
        return wrap(asset), created

    def is_asset_deletable(self, asset: Object) -> bool:
        return asset._obj in self._cache.deletable

    def is_asset_tracked_by_cache(self, asset_path: SoftObjectPath) -> bool:
        return asset_path._path.lower() in self._cache.hashes

    def load_and_get_all_tracked_assets(self) -> Map[str, Object]:
        return mapping({hash: wrap(self._cache.get(hash)) for hash in self._cache.paths})

    def remove_all_asset_referencers(self) -> bool:
        self._obj.modify()
        had, self._cache.referencers = any(self._cache.referencers.values()), {}
        return had

    def remove_all_referencer_assets(self, referencer: Object) -> bool:
        self._obj.modify()
        return self._cache.release(referencer._obj, list(self._cache.referencers))

    def remove_all_referencers_for_asset(self, asset: Object) -> bool:
        self._obj.modify()
        return bool(self._cache.referencers.pop(self._cache.hash_of(unwrap(asset)), None))

    def remove_asset_referencer(self, asset: Object, referencer: Object) -> bool:
        """True if either has any reference at all, whether or not to the other."""
        self._obj.modify()
        hash, table = self._cache.hash_of(unwrap(asset)), self._cache.referencers
        known = hash in table or any(weakref.ref(referencer._obj) in held for held in table.values())
        self._cache.release(referencer._obj, [hash])
        return bool(hash) and known

    def rescan_asset_directory(self) -> None:
        self._cache.rescan()

    def set_asset_deletable(self, asset: Object, is_deletable: bool) -> None:
        self._obj.modify()
        (self._cache.deletable.add if is_deletable else self._cache.deletable.discard)(asset._obj)

    def stop_tracking_asset(self, hash: str) -> SoftObjectPath:
        return SoftObjectPath(self._cache.untrack(hash))


class UsdAssetCacheFactory(Factory):
    _module = "USDClassesEditor"


STAGE_PROPERTIES: dict[str, Any] = {
    "root_layer": values.FilePath(),
    "time": 0.0,
    "stage_state": values.UsdStageState.OPENED_AND_LOADED,
    "initial_load_set": values.UsdInitialLoadSet.LOAD_ALL,
    "interpolation_type": values.UsdInterpolationType.LINEAR,
    "kinds_to_collapse": 18,
    "merge_identical_material_slots": True,
    "purposes_to_load": 3,
    "nanite_triangle_threshold": 1_000_000,
    "render_context": Name("unreal"),
    "material_purpose": Name("preview"),
    "subdivision_level": 0,
    "metadata_options": values.UsdMetadataImportOptions(),
}
BEFORE_5_5 = {"usd_asset_cache": None, "reuse_identical_assets": True}
FROM_5_5 = {"asset_cache": None, "share_assets_for_identical_prims": True, "use_prim_kinds_for_collapsing": True}


class UsdStageActor(Actor):
    _module = "USDStage"
    _state = StageActor
    _visible = tuple(name for name in (*STAGE_PROPERTIES, *BEFORE_5_5, *FROM_5_5) if name != "time")

    def set_initial_load_set(self, new_load_set: values.UsdInitialLoadSet) -> None:
        self.set_editor_property("initial_load_set", new_load_set)

    def set_purposes_to_load(self, new_purposes_to_load: int) -> None:
        self.set_editor_property("purposes_to_load", new_purposes_to_load)

    def set_render_context(self, new_render_context: Name | str) -> None:
        self.set_editor_property("render_context", new_render_context)

    def set_root_layer(self, root_file_path: str) -> None:
        self._obj.state.set_root_layer(root_file_path)

    def set_asset_cache(self, new_cache: UsdAssetCache2) -> None:
        self.set_editor_property("usd_asset_cache", new_cache)

    def set_usd_asset_cache(self, new_cache: UsdAssetCache3) -> None:
        self.set_editor_property("asset_cache", new_cache)

    def get_time(self) -> float:
        return self._obj.props["time"]

    def set_time(self, time: float) -> None:
        self._obj.props["time"] = float(time)

    def get_generated_component(self, prim_path: str) -> SceneComponent | None:
        return wrap(self._obj.state.components.get(prim_path))

    def get_generated_assets(self, prim_path: str) -> Array[Object | None]:
        if prim_path.startswith("/__Prototype_"):
            raise EnsureFailed(f"get_generated_assets was asked about the prototype prim {prim_path}.")
        return array(wrap(asset if asset.valid else None) for asset in self._obj.state.generated.get(prim_path, ()))

    def get_source_prim_path(self, object: Object) -> str:
        return next((prim for prim, assets in self._obj.state.generated.items() if unwrap(object) in assets), "")
