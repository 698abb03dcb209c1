"""What the Level Streaming Persistence plugin keeps for a whole run of the editor."""

from __future__ import annotations

import functools

from fake_unreal.core.base import ini
from fake_unreal.core.levels.actors import Actors
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.persistence.settings import Settings

MANAGER_CLASS = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceManager"
_ENABLED = "s.levelstreamingpersistence.enabled"


class PersistencePlugin:
    """The settings and the console variable, which outlive each game's manager."""

    def __init__(self, runtime: Runtime, actors: Actors) -> None:
        self.runtime = runtime
        self.actors = actors
        runtime.console.variables[_ENABLED] = "1"
        # How many of the next respawns fail, as when something stands in the way.
        self.failing_respawns = 0

    @functools.cached_property
    def settings(self) -> Settings:
        """The engine reads them once, as it starts. Here that is put off, so that a test may write them first."""
        return Settings.read(self.runtime.launch)

    @property
    def is_enabled(self) -> bool:
        """While this is off, nothing is captured or applied, but a payload can still be written."""
        return ini.is_true(self.runtime.console.variables[_ENABLED])

    def log(self, level: str, message: str) -> None:
        """Write a line in the plugin's category."""
        self.runtime.log.write("LogLevelStreamingPersistence", level, message)
