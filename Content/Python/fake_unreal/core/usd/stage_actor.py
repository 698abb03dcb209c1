"""The stage actor: it opens real USD and fills its cache (USDStageActor.cpp).

USD is slow to import, and many runs open no stage, so it is imported where it is used.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from fake_unreal.core.base import class_paths, ini
from fake_unreal.core.objects.obj import Obj, State, key
from fake_unreal.core.usd import opening
from fake_unreal.core.usd.generation import Generation
from fake_unreal.core.usd.links import Links
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.plugin import UsdPlugin
from fake_unreal.values import EnumBase, FilePath, Name
from fake_unreal.values.usd import UsdInitialLoadSet, UsdStageState

# Setting any other property opens the stage again.
_NO_RELOAD = ("tags", "time", "assetcache")
_LEVEL_SEQUENCE = "/Script/LevelSequence.LevelSequence"


class StageActor(State):
    """An actor's open stage, and what was generated for it. A new actor takes its options from the project's config."""

    def __init__(self, obj: Obj, plugin: UsdPlugin) -> None:
        self.obj = obj
        self._plugin = plugin
        self._runtime = plugin.packages.runtime
        # The property was renamed in 5.5.
        self._cache_key = "assetcache" if "assetcache" in obj.props else "usdassetcache"
        # These exist while a stage is loaded, the sequence even if nothing is animated.
        self.level_sequence: Obj | None = None
        self.links: Links | None = None
        # The cache that the loaded stage's assets came from.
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

    def set_root_layer(self, path: str) -> None:
        """Open another stage, or with an empty path close the stage. The path that is already open does nothing."""
        launch = self._runtime.launch
        if path and self._plugin.has_stage(self.obj) and opening.identifier_of(path, launch) == self._identifier:
            return
        if path.startswith(f"{launch.root}{os.sep}"):
            path = os.path.relpath(path, launch.root)
        self.obj.props["rootlayer"] = FilePath(path)
        self.changed("rootlayer")

    @property
    def _identifier(self) -> str:
        return opening.identifier_of(self.obj.props["rootlayer"].file_path, self._runtime.launch)

    def set_option(self, name: str, value: Any) -> None:
        """Change an option as its setter does. That loads the stage again, but does not mark the level as unsaved."""
        if value != self.obj.props[key(name)]:
            self._runtime.transactions.record_properties(self.obj)
            self.obj.props[key(name)] = value
            self.changed(key(name))

    def set_directory_cache(self, cache: Obj | None) -> None:
        """Change to another cache. The old one is marked as unsaved, and an open stage is not loaded again."""
        old_cache = self.obj.props["assetcache"]
        if old_cache and old_cache is not cache:
            old_cache.state.stage_closed(self.obj)
        self.set_option("asset_cache", cache)

    def open(self) -> None:
        """Open the root layer, and translate it before returning. A stage that fails to open raises nothing."""
        props = self.obj.props
        has_root_layer = bool(props["rootlayer"].file_path)
        if has_root_layer and props[self._cache_key] is None:
            props[self._cache_key] = self._plugin.default_cache()
        cache = props[self._cache_key]
        # The engine does this first, and so even when the root layer has just been emptied.
        if cache:
            cache.state.before_stage()
        if not has_root_layer or props["stagestate"] is UsdStageState.CLOSED:
            return
        stage = self._open_usd_stage()
        if stage is None:
            self._report_failure()
            return
        self._plugin.hold_stage(self.obj, stage)
        if props["stagestate"] is UsdStageState.OPENED_AND_LOADED:
            self._cache_in_use = cache
            self.level_sequence = self._runtime.new(_LEVEL_SEQUENCE, self._runtime.transient)
            self._generate(stage, cache)
            cache.state.after_stage()
            props["time"] = float(stage.GetRootLayer().startTimeCode)

    def _open_usd_stage(self) -> Any:
        from pxr import Tf

        self._plugin.stages_opened += 1
        if self._identifier in self._plugin.unopenable:
            return None
        loads_payloads = self.obj.props["initialloadset"] is UsdInitialLoadSet.LOAD_ALL
        try:
            root_layer = opening.find_or_open_layer(self._identifier, self._runtime.launch)
            return opening.shared_stage(root_layer, loads_payloads) if root_layer else None
        except Tf.ErrorException as error:
            self._runtime.log.write("LogUsd", "Error", " ".join(str(error).split()))
            return None

    def _report_failure(self) -> None:
        """Before 5.8 the actor keeps its root layer, and a file that is merely missing is not even logged."""
        if self._runtime.launch.version == "5.8":
            path = self.obj.props["rootlayer"].file_path
            self._runtime.log.write("LogUsd", "Error", f"Failed to open a stage from '{path}'.")
            self.obj.props["rootlayer"] = FilePath()

    def _generate(self, stage: Any, cache: Obj) -> None:
        from fake_unreal.core.usd.translation import translate

        plan = translate(stage, Options.of_actor(self.obj.props, self._runtime.launch.version))
        generation = Generation(self._plugin.packages, cache.state, self.obj)
        generation.run(plan)
        self.links = Links(generation, plan, self._plugin.hides_link)

    def close(self) -> None:
        """Close the stage, and stop being a referencer of its assets.

        The directory cache that the actor has now is told so, and is marked as unsaved, even if no stage was open.
        """
        cache = self.obj.props.get("assetcache", self._cache_in_use)
        self._cache_in_use = None
        self.links = None
        self.level_sequence = None
        self._plugin.release_stage(self.obj)
        if cache and cache.valid:
            cache.state.stage_closed(self.obj)

    # What the object system asks.

    def references(self) -> Iterable[Obj]:
        if self.links and self.level_sequence:
            return [self.level_sequence, *self.links.in_use]
        return []

    def changed(self, name: str) -> None:
        if name not in _NO_RELOAD:
            self.close()
            self.open()

    def entered_level(self) -> None:
        self.open()

    def left_level(self) -> None:
        self.close()

    def destroyed(self) -> None:
        self.close()


def _parse_like(default: Any, text: str) -> Any:
    """Return a config value as the type of `default`. A value of any other type than these is ignored."""
    if isinstance(default, EnumBase):
        return next(member for member in type(default) if key(member.name) == key(text))
    if isinstance(default, bool):
        return ini.is_true(text)
    if isinstance(default, (int, Name)):
        return type(default)(text)
    return default
