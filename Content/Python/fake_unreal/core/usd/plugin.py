"""What the USD plugin keeps for a whole run of the editor."""

from __future__ import annotations

from typing import Any, Callable

from fake_unreal.core.base import class_paths, ini
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages
from fake_unreal.core.usd import reference_materials, settings
from fake_unreal.core.usd.budgeted_cache import ON_DEMAND_LOADING

_FALLBACK_CACHE = "/Game/UsdAssetCache"


class UsdPlugin:
    """The open stages, and the project's default cache."""

    def __init__(self, packages: Packages) -> None:
        self.packages = packages
        packages.runtime.console.variables[ON_DEMAND_LOADING] = "1"
        # The USD stage of each actor that has one open.
        self._stages: dict[Obj, Any] = {}
        self.stages_opened = 0
        # The root layers on which a test has asked stage actors to fail.
        self.unopenable: set[str] = set()
        # Says whether an actor leaves out the link from a prim to an object. It stands for translators not yet read.
        self.hides_link: Callable[[str, Obj], bool] = lambda prim, obj: False

    def start(self) -> None:
        """Do what the plugin does as the editor starts."""
        launch = self.packages.runtime.launch
        settings.set_resolver_search_path(launch)
        if "USDImporter" in launch.plugins:
            reference_materials.load_all(self.packages)

    def default_cache(self) -> Obj:
        """Return the cache for an actor that has none (USDClassesModule.cpp).

        If the project names none, or the registry does not know it yet, the engine makes an unsaved one.
        """
        launch = self.packages.runtime.launch
        configured = ini.last_value(settings.read_project_settings(launch), "defaultassetcache")
        for path in filter(None, (configured, _FALLBACK_CACHE)):
            if cache := self.packages.load_if_registered(path):
                return cache
        cache_class = class_paths.BUDGETED_CACHE if launch.version == "5.4" else class_paths.DIRECTORY_CACHE
        cache = self.packages.create(_FALLBACK_CACHE, cache_class)
        cache.modify()
        return cache

    def has_stage(self, actor: Obj) -> bool:
        """Return whether an actor has a stage open."""
        return actor in self._stages

    def hold_stage(self, actor: Obj, stage: Any) -> None:
        """Note that an actor has opened a stage."""
        self._stages[actor] = stage

    def release_stage(self, actor: Obj) -> None:
        """Let go of an actor's stage. USD forgets the stage when no other actor shares it."""
        stage = self._stages.pop(actor, None)
        if stage and stage not in self._stages.values():
            from pxr import UsdUtils

            UsdUtils.StageCache.Get().Erase(stage)

    def shut_down(self) -> None:
        """Release every stage. Their layers are in USD's memory, which outlives this editor."""
        for actor in list(self._stages):
            self.release_stage(actor)
