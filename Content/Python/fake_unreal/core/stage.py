"""The stage actor: opens real USD and fills its cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fake_unreal.core import ini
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
        self._stage: Any = None
        self._cache: Obj | None = None
        self._config = session.root / "Config" / "DefaultUSDImporter.ini"
        for name, values in ini.read_section(self._config, "/Script/USDStage.UsdStageActor").items():
            for prop in {name, name[1:]} & obj.props.keys():
                obj.props[prop] = _like(obj.props[prop], values[-1])

    def references(self) -> Iterable[Obj]:
        return [asset for assets in self.generated.values() for asset in assets]

    def changed(self, name: str) -> None:
        if name != "actorlabel":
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
        file = self._config if session.launch.version == "5.4" else self._config.with_name("DefaultUSDCore.ini")
        settings = ini.read_section(file, "/Script/USDClasses.UsdProjectSettings")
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

        from fake_unreal.core.translate import Translator

        cache = props[self.cache_property] = props[self.cache_property] or self._default_cache()
        load = Usd.Stage.LoadAll if props["initialloadset"] is UsdInitialLoadSet.LOAD_ALL else Usd.Stage.LoadNone
        self.session.stages_opened += 1
        try:
            self._stage = Usd.Stage.Open(self._absolute(path), load)
        except Tf.ErrorException:
            self.session.log.write("LogUsd", "Error", f"Failed to open a stage from '{path}'.")
            props["rootlayer"] = FilePath()
            return
        if props["stagestate"] is UsdStageState.OPENED_AND_LOADED:
            self._cache = cache
            cache.state.before_stage()
            for prim, recipes in Translator(self._stage, props, self.session.launch.version).recipes().items():
                self.generated[prim] = [self._provide(cache, recipe) for recipe in recipes]
            cache.state.after_stage()

    def _provide(self, cache: Obj, recipe: Recipe) -> Obj:
        asset: Obj = cache.state.provide(recipe, [self._provide(cache, need) for need in recipe.needs], self.obj)
        return asset

    def close(self) -> None:
        cache, self._cache, self._stage, self.generated = self._cache, None, None, {}
        if cache and cache.valid:
            cache.state.stage_closed(self.obj)


def _like(default: Any, text: str) -> Any:
    if isinstance(default, EnumBase):
        return next(member for member in type(default) if key(member.name) == key(text))
    if isinstance(default, bool):
        return ini.is_true(text)
    return type(default)(text) if isinstance(default, (int, Name)) else default
