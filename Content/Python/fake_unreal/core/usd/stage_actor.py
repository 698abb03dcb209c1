"""The stage actor: it opens real USD and fills its cache (USDStageActor.cpp).

USD is slow to import, and many runs open no stage, so it is imported where it is used.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from fake_unreal.core.base import class_paths, ini
from fake_unreal.core.objects.obj import Obj, State, key
from fake_unreal.core.usd.plugin import UsdPlugin
from fake_unreal.core.usd.recipe import Recipe
from fake_unreal.values import EnumBase, FilePath, Name
from fake_unreal.values.usd import UsdInitialLoadSet, UsdStageState

# Setting any other property opens the stage again.
_NO_RELOAD = ("tags", "time")


class StageActor(State):
    """An actor's open stage, and what was generated for it. A new actor takes its options from the project's config."""

    def __init__(self, obj: Obj, plugin: UsdPlugin) -> None:
        self.obj = obj
        self._plugin = plugin
        self._runtime = plugin.packages.runtime
        # The property was renamed in 5.5.
        self._cache_key = "assetcache" if "assetcache" in obj.props else "usdassetcache"
        # What is linked to each prim, by its path.
        self.generated: dict[str, list[Obj]] = {}
        self.components: dict[str, Obj] = {}
        # All that was generated, linked or not, and the cache that it came from.
        self._in_use: list[Obj] = []
        self._cache_in_use: Obj | None = None
        self._apply_config()

    def _apply_config(self) -> None:
        props = self.obj.props
        config = self._runtime.launch.config_file("DefaultUSDImporter.ini")
        for setting, values in ini.read_section(config, class_paths.STAGE_ACTOR).items():
            # In C++, and so in config, the name of a bool starts with a `b`.
            for name in (setting, setting.removeprefix("b")):
                if name in props:
                    props[name] = _parse_like(props[name], values[-1])

    def _absolute(self, path: str) -> str:
        """A relative root layer is relative to the project's folder."""
        return os.path.normpath(self._runtime.launch.root / path)

    def set_root_layer(self, path: str) -> None:
        """Open another stage, or with an empty path close the stage. The path that is already open does nothing."""
        is_open = self._plugin.has_stage(self.obj)
        if is_open and path and self._absolute(path) == self._absolute(self.obj.props["rootlayer"].file_path):
            return
        root = self._runtime.launch.root
        if path.startswith(f"{root}{os.sep}"):
            path = os.path.relpath(path, root)
        self.obj.props["rootlayer"] = FilePath(path)
        self.changed("rootlayer")

    def open(self) -> None:
        """Open the root layer, and translate it before returning. A stage that fails to open raises nothing."""
        props = self.obj.props
        if not props["rootlayer"].file_path or props["stagestate"] is UsdStageState.CLOSED:
            return
        cache = props[self._cache_key] or self._plugin.default_cache()
        props[self._cache_key] = cache
        stage = self._open_usd_stage()
        if stage is None:
            props["rootlayer"] = FilePath()
            return
        self._plugin.hold_stage(self.obj, stage)
        if props["stagestate"] is UsdStageState.OPENED_AND_LOADED:
            self._cache_in_use = cache
            cache.state.before_stage()
            self._generate(stage, cache)
            cache.state.after_stage()
            props["time"] = float(stage.GetRootLayer().startTimeCode)

    def _open_usd_stage(self) -> Any:
        from pxr import Tf, Usd

        path = self.obj.props["rootlayer"].file_path
        loads_payloads = self.obj.props["initialloadset"] is UsdInitialLoadSet.LOAD_ALL
        self._plugin.stages_opened += 1
        try:
            return _shared_stage(self._absolute(path), Usd.Stage.LoadAll if loads_payloads else Usd.Stage.LoadNone)
        except Tf.ErrorException:
            self._runtime.log.write("LogUsd", "Error", f"Failed to open a stage from '{path}'.")
            return None

    def _generate(self, stage: Any, cache: Obj) -> None:
        from fake_unreal.core.usd.translate import Translator

        translation = Translator(stage, self.obj.props, self._runtime.launch.version).translate()
        for prim, (recipe, *textures) in translation.linked.items():
            asset = self._provide(cache, recipe)
            # A cached material brings its own textures, which need not be those that its files would give now.
            assets = [asset, *asset.refs] if textures else [asset]
            self._in_use += assets
            self.generated[prim] = [each for each in assets if not self._plugin.hides_link(prim, each)]
        for prim, mesh in translation.component_meshes.items():
            component = self._runtime.new(class_paths.STATIC_MESH_COMPONENT, self._runtime.transient)
            component.props["staticmesh"] = self._provide(cache, mesh)
            component.refs = [self._provide(cache, material) for material in mesh.needs]
            self._in_use.append(component)
            if not self._plugin.hides_link(prim, component):
                self.components[prim] = component

    def _provide(self, cache: Obj, recipe: Recipe) -> Obj:
        """A material's textures are read only if the material is not cached, so a repaint never reaches the cache."""
        is_cached_material = recipe.class_path == class_paths.MATERIAL_INSTANCE and cache.state.has(recipe.hash)
        needs = [] if is_cached_material else [self._provide(cache, need) for need in recipe.needs]
        asset: Obj = cache.state.provide(recipe, needs, self.obj)
        return asset

    def close(self) -> None:
        """Close the stage, and stop being a referencer of its assets."""
        cache = self._cache_in_use
        self._cache_in_use = None
        self._in_use = []
        self.generated = {}
        self.components = {}
        self._plugin.release_stage(self.obj)
        if cache and cache.valid:
            cache.state.stage_closed(self.obj)

    # What the object system asks.

    def references(self) -> Iterable[Obj]:
        return self._in_use

    def changed(self, name: str) -> None:
        if name not in _NO_RELOAD:
            self.close()
            self.open()

    def entered_level(self) -> None:
        self.open()

    def left_level(self) -> None:
        self.close()

    def destroyed(self) -> None:
        """Destroying the actor marks a directory cache as unsaved, even if no stage was open."""
        self.close()
        if directory_cache := self.obj.props.get("assetcache"):
            directory_cache.modify()


def _shared_stage(file: str, initial_load_set: Any) -> Any:
    """Open a stage through USD's global cache. One that is already open is used as it is (UnrealUSDWrapper.cpp)."""
    from pxr import Sdf, Usd, UsdUtils

    root_layer = Sdf.Layer.Find(file)
    if root_layer and (stage := UsdUtils.StageCache.Get().FindOneMatching(root_layer)):
        return stage
    stage = Usd.Stage.Open(file, initial_load_set)
    # The engine also composes this layer if it lies beside the root layer (USDLayerUtils.cpp).
    stem, extension = os.path.splitext(file)
    state_layer = f"{stem}-UE-persistent-state{extension}"
    if os.path.isfile(state_layer):
        stage.GetSessionLayer().subLayerPaths.append(state_layer)
    UsdUtils.StageCache.Get().Insert(stage)
    return stage


def _parse_like(default: Any, text: str) -> Any:
    """Return a config value as the type of `default`. A value of any other type than these is ignored."""
    if isinstance(default, EnumBase):
        return next(member for member in type(default) if key(member.name) == key(text))
    if isinstance(default, bool):
        return ini.is_true(text)
    if isinstance(default, (int, Name)):
        return type(default)(text)
    return default
