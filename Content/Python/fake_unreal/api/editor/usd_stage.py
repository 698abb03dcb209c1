"""The USD plugin's stage actor."""

from __future__ import annotations

from typing import Any

from fake_unreal.api.common.actors import Actor, SceneComponent
from fake_unreal.api.common.objects import Object, unwrap
from fake_unreal.api.editor.usd_caches import UsdAssetCache2, UsdAssetCache3
from fake_unreal.core.base.guard import EnsureFailed
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.core.usd.stage_actor import StageActor
from fake_unreal.values import Array, FilePath, Name, array_of, usd

# The options of a new actor. They go into hashes and into ledgers, so stored projects depend on these defaults.
_IN_EVERY_VERSION: dict[str, Any] = {
    "root_layer": FilePath(),
    "time": 0.0,
    "stage_state": usd.UsdStageState.OPENED_AND_LOADED,
    "initial_load_set": usd.UsdInitialLoadSet.LOAD_ALL,
    "interpolation_type": usd.UsdInterpolationType.LINEAR,
    "kinds_to_collapse": 18,
    "merge_identical_material_slots": True,
    "purposes_to_load": 3,
    "nanite_triangle_threshold": 1_000_000,
    "render_context": Name("unreal"),
    "material_purpose": Name("preview"),
    "subdivision_level": 0,
    "metadata_options": usd.UsdMetadataImportOptions(),
}
_BEFORE_5_5 = {"usd_asset_cache": None, "reuse_identical_assets": True}
_FROM_5_5 = {"asset_cache": None, "share_assets_for_identical_prims": True, "use_prim_kinds_for_collapsing": True}


def stage_properties(version: str) -> dict[str, Any]:
    """Return the properties of a stage actor in that version of the engine, with their defaults."""
    if version == "5.4":
        return {**_IN_EVERY_VERSION, **_BEFORE_5_5}
    return {**_IN_EVERY_VERSION, **_FROM_5_5}


class LevelSequence(Object):
    """What a stage actor makes for the animation of a loaded stage. Here it has no tracks."""

    _module = "LevelSequence"


class UsdStageActor(Actor):
    """Setting an option opens the stage again, so a script sets the root layer last.

    `fake_unreal.shapes` gives it its `_properties`.
    """

    _module = "USDStage"
    _visible = tuple(name for name in (*_IN_EVERY_VERSION, *_BEFORE_5_5, *_FROM_5_5) if name != "time")
    _only_in = {"set_asset_cache": ("5.4", "5.5"), "set_usd_asset_cache": ("5.5", "5.6", "5.8")}

    @classmethod
    def _make_state(cls, obj: Obj) -> StageActor:
        return StageActor(obj, current().usd)

    @property
    def _stage_actor(self) -> StageActor:
        return self._obj.state

    def set_initial_load_set(self, new_load_set: usd.UsdInitialLoadSet) -> None:
        self._stage_actor.set_option("initial_load_set", new_load_set)

    def set_purposes_to_load(self, new_purposes_to_load: int) -> None:
        self._stage_actor.set_option("purposes_to_load", new_purposes_to_load)

    def set_render_context(self, new_render_context: Name | str) -> None:
        self._stage_actor.set_option("render_context", Name(new_render_context))

    def set_root_layer(self, root_file_path: str) -> None:
        self._stage_actor.set_root_layer(root_file_path)

    def set_asset_cache(self, new_cache: UsdAssetCache2) -> None:
        """5.5 still has this, but no longer uses the cache that it is given."""
        if current().launch.version == "5.4":
            self._stage_actor.set_option("usd_asset_cache", unwrap(new_cache))

    def set_usd_asset_cache(self, new_cache: UsdAssetCache3) -> None:
        self._stage_actor.set_directory_cache(unwrap(new_cache))

    def get_level_sequence(self) -> LevelSequence | None:
        """This is None unless a stage is open and loaded, so in every version it tells that one failed to open."""
        return wrap(self._stage_actor.level_sequence)

    def get_time(self) -> float:
        return self._obj.props["time"]

    def set_time(self, time: float) -> None:
        """The next stage's meshes are converted at this time."""
        self._obj.props["time"] = float(time)

    def get_generated_component(self, prim_path: str) -> SceneComponent | None:
        """Only a static mesh has a component here."""
        links = self._stage_actor.links
        return wrap(links.component_of(prim_path)) if links else None

    def get_generated_assets(self, prim_path: str) -> Array[Object | None]:
        """An asset that has been deleted since is None. Over all prims, the answers still miss some assets."""
        if prim_path.startswith("/__Prototype_"):
            raise EnsureFailed(f"get_generated_assets was asked about the prototype prim {prim_path}.")
        links = self._stage_actor.links
        assets = links.assets_of(prim_path) if links else []
        return array_of(wrap(asset) if asset.valid else None for asset in assets)

    def get_source_prim_path(self, object: Object) -> str:
        links = self._stage_actor.links
        return links.prim_of(object._obj) if links and object is not None else ""
