"""The project's Level Streaming Persistence settings, as the engine will read them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import engine_values, read_engine_ini
from usd_cache_persistence.formats.ini import TRUE, Setting, Value, parse_value
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.paths import Project

# The section in DefaultEngine.ini, which is also the path of the settings' class, and its keys.
SECTION = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"
INCLUDE_PERSISTENT = "bIncludePersistentLevel"
ALL_DESTRUCTION = "bPersistAllActorDestruction"
RESPAWNED = "RuntimeRespawnedActorClasses"
ALLOW_LIST = "PersistedActorDestructionAllowList"
PROPERTIES = "Properties"


class Classes(Protocol):
    """Answers about the project's classes. An editor always knows. The project's files say None if they cannot tell."""

    def exists(self, class_path: str) -> bool | None: ...

    def has_property(self, class_path: str, name: str) -> bool | None: ...

    def descends(self, class_path: str, base: str) -> bool | None:
        """Whether a class is `base`, or derives from it."""


@dataclass(frozen=True)
class PersistentProperty:
    """One entry of Properties. It applies to subclasses too."""

    # Such as /Script/Module.Class:Property.
    path: str
    public: bool

    @property
    def class_path(self) -> str:
        return self.path.partition(":")[0]

    @property
    def name(self) -> str:
        return self.path.partition(":")[2]


def entry_members(setting: Setting) -> dict[str, Value]:
    """Return the members of a line of Properties, by their names in lower case. Raises UsageError."""
    value = parse_value(setting.raw)
    if not isinstance(value, dict):
        raise UsageError('it must look like (Path="/Script/Module.Class:Property",bIsPublic=False)')
    return {name.lower(): member for name, member in value.items()}


def parse_entry(setting: Setting) -> PersistentProperty:
    """Return the entry in a line of Properties. Raises UsageError."""
    members = entry_members(setting)
    path = str(members.get("path", "")).strip()
    return PersistentProperty(path, public=str(members.get("bispublic", "")).lower() in TRUE)


def _descends_from_any(classes: Classes, class_path: str, bases: Iterable[str]) -> bool | None:
    answers = {classes.descends(class_path, base) for base in bases}
    if True in answers:
        return True
    return None if None in answers else False


@dataclass(frozen=True)
class Settings:
    """What persists. A method returns None if `classes` cannot tell."""

    includes_persistent_level: bool
    remembers_all_destruction: bool
    # The base classes of the spawned actors that respawn, and of the placed actors whose destruction is remembered.
    respawned: list[str]
    allow_list: list[str]
    properties: list[PersistentProperty]

    def respawns(self, classes: Classes, class_path: str) -> bool | None:
        return _descends_from_any(classes, class_path, self.respawned)

    def remembers_destruction(self, classes: Classes, class_path: str) -> bool | None:
        return self.remembers_all_destruction or _descends_from_any(classes, class_path, self.allow_list)

    def persists(self, classes: Classes, class_path: str, name: str, public: bool) -> bool | None:
        """Whether a property of a class is listed, and as public or private as asked."""
        entries = [entry for entry in self.properties if entry.public == public and entry.name.lower() == name.lower()]
        return _descends_from_any(classes, class_path, [entry.class_path for entry in entries])

    def private_properties(self, classes: Classes, class_path: str) -> list[str]:
        """Return the names of the private properties that are known to persist for a class."""
        return [
            entry.name
            for entry in self.properties
            if not entry.public
            and classes.descends(class_path, entry.class_path)
            and classes.has_property(class_path, entry.name)
        ]


class SettingsFile:
    """The settings in `DefaultEngine.ini` alone. An editor also reads the platform's and the user's, as it starts."""

    def __init__(self, project: Project) -> None:
        self.ini = read_engine_ini(project.config_file("DefaultEngine.ini"))

    def lines(self, key: str) -> list[Setting]:
        """Return the lines of a key that are in effect."""
        return engine_values(self.ini.select(SECTION, key))

    def _flag(self, key: str) -> bool:
        lines = self.lines(key)
        return bool(lines) and lines[-1].text.lower() in TRUE

    def _class_paths(self, key: str) -> list[str]:
        return [bare(setting.text) for setting in self.lines(key)]

    @cached_property
    def settings(self) -> Settings:
        properties = []
        for setting in self.lines(PROPERTIES):
            # The engine skips a malformed entry. `world lint` reports it.
            with contextlib.suppress(UsageError):
                properties.append(parse_entry(setting))
        return Settings(
            includes_persistent_level=self._flag(INCLUDE_PERSISTENT),
            remembers_all_destruction=self._flag(ALL_DESTRUCTION),
            respawned=self._class_paths(RESPAWNED),
            allow_list=self._class_paths(ALLOW_LIST),
            properties=properties,
        )
