"""The stage actor: opens real USD and fills its cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fake_unreal.core import ini, usd_settings
from fake_unreal.core.objects import Obj, State, key
from fake_unreal.values import EnumBase, FilePath, Name, UsdInitialLoadSet, UsdStageState

if TYPE_CHECKING:
    from fake_unreal.core.session import Session
    from fake_unreal.core.translate import Recipe


class StageActor(State):
    def __init__(self, session: Session, obj: Obj) -> None:
        self.session = session
        self.obj = obj
        self.cache_property = "assetcache" if "assetcache" in obj.props else "usdassetcache"
        self.generated: dict[str, list[Obj]] = {}
        self.components: dict[str, Obj] = {}
        self._held: list[Obj] = []
        self._stage: Any = None
        self._cache: Obj | None = None
        self._config = session.root / "Config" / "DefaultUSDImporter.ini"
        for name, values in ini.read_section(self._config, "/Script/USDStage.UsdStageActor").items():
            for prop in {name, name[1:]} & obj.props.keys():
                obj.props[prop] = _like(obj.props[prop], values[-1])

    def references(self) -> Iterable[Obj]:
        return self._held

    def changed(self, name: str) -> None:
        if name not in ("tags", "time"):
            self.close()
            self.open()

    def _absolute(self, path: str) -> str:
        return os.path.normpath(self.session.root / path)

    def set_root_layer(self, path: str) -> None:
        if self._stage and path and self._absolute(path) == self._absolute(self.obj.props["rootlayer"].file_path):
            return
        if path.startswith(f"{self.session.root}{os.sep}"):
            path = os.path.relpath(path, self.session.root)
        self.obj.props["rootlayer"] = FilePath(path)
        self.changed("rootlayer")

    def _default_cache(self) -> Obj:
        session = self.session
        settings = usd_settings.read_project_settings(session.root, session.launch.version)
        for path in (*settings.get("defaultassetcache", [])[-1:], "/Game/UsdAssetCache"):
            known = path.split(".")[0].lower() in session.registry.headers
            if cache := session.packages.load(path) if known else session.packages.find_asset(path):
                return cache
        number = 3 if self.cache_property == "assetcache" else 2
        cache = session.packages.create("/Game/UsdAssetCache", f"/Script/USDClasses.UsdAssetCache{number}")
        cache.modify()
        return cache

    def open(self) -> None:
        props = self.obj.props
        path = props["rootlayer"].file_path
        if not path or props["stagestate"] is UsdStageState.CLOSED:
            return
        from pxr import Tf, Usd

        cache = props[self.cache_property] = props[self.cache_property] or self._default_cache()
        load = Usd.Stage.LoadAll if props["initialloadset"] is UsdInitialLoadSet.LOAD_ALL else Usd.Stage.LoadNone
        self.session.stages_opened += 1
        try:
            self._stage = _shared_stage(self._absolute(path), load)
        except Tf.ErrorException:
            self.session.log.write("LogUsd", "Error", f"Failed to open a stage from '{path}'.")
            props["rootlayer"] = FilePath()
            return
        self.session.open_stages.add(self)
        if props["stagestate"] is UsdStageState.OPENED_AND_LOADED:
            self._cache = cache
            cache.state.before_stage()
            self._generate(cache)
            cache.state.after_stage()
            props["time"] = float(self._stage.GetRootLayer().startTimeCode)

    def _generate(self, cache: Obj) -> None:
        from fake_unreal.core.translate import Translator

        session = self.session
        found = Translator(self._stage, self.obj.props, session.launch.version).translate()
        for prim, recipes in found.linked.items():
            # A material brings its own textures, which need not be those that its files would give now.
            main = self._provide(cache, recipes[0])
            self._held += (assets := [main, *main.refs] if len(recipes) > 1 else [main])
            self.generated[prim] = [asset for asset in assets if not session.hides_link(prim, asset)]
        for prim, (mesh, materials) in found.components.items():
            component = session.new("/Script/Engine.StaticMeshComponent", session.transient)
            component.props["staticmesh"] = self._provide(cache, mesh)
            component.refs = [self._provide(cache, material) for material in materials]
            self._held.append(component)
            if not session.hides_link(prim, component):
                self.components[prim] = component

    def _provide(self, cache: Obj, recipe: Recipe) -> Obj:
        """A material's textures are read only when the material itself is not in the cache."""
        hit = "Material" in recipe.class_path and cache.state.has(recipe.hash)
        needs = [] if hit else [self._provide(cache, need) for need in recipe.needs]
        asset: Obj = cache.state.provide(recipe, needs, self.obj)
        return asset

    def release_stage(self) -> None:
        stage, self._stage = self._stage, None
        self.session.open_stages.discard(self)
        if stage and not any(other._stage == stage for other in self.session.open_stages):
            from pxr import UsdUtils

            UsdUtils.StageCache.Get().Erase(stage)

    def close(self) -> None:
        cache, self._cache, self.generated, self.components, self._held = self._cache, None, {}, {}, []
        self.release_stage()
        if cache and cache.valid:
            cache.state.stage_closed(self.obj)


def _shared_stage(file: str, load: Any) -> Any:
    """A stage that is open on that root layer is used as it is, whatever is asked for."""
    from pxr import Sdf, Usd, UsdUtils

    root = Sdf.Layer.Find(file)
    if root and (stage := UsdUtils.StageCache.Get().FindOneMatching(root)):
        return stage
    stage = Usd.Stage.Open(file, load)
    stem, extension = os.path.splitext(file)
    if os.path.isfile(state := f"{stem}-UE-persistent-state{extension}"):
        stage.GetSessionLayer().subLayerPaths.append(state)
    UsdUtils.StageCache.Get().Insert(stage)
    return stage


def _like(default: Any, text: str) -> Any:
    if isinstance(default, EnumBase):
        return next(member for member in type(default) if key(member.name) == key(text))
    if isinstance(default, bool):
        return ini.is_true(text)
    return type(default)(text) if isinstance(default, (int, Name)) else default
