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
from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.project.paths import Project

# The section in DefaultEngine.ini, which is also the path of the settings' class, and its keys.
SECTION = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"
INCLUDE_PERSISTENT = "bIncludePersistentLevel"
ALL_DESTRUCTION = "bPersistAllActorDestruction"
RESPAWNED = "RuntimeRespawnedActorClasses"
ALLOW_LIST = "PersistedActorDestructionAllowList"
PROPERTIES = "Properties"
# Members of an entry of Properties.
OBJECT_FILTER = "ObjectClassFilter"
OUTER_FILTER = "OuterClassFilter"


class Classes(Protocol):
    """Answers about the project's classes. None means that it cannot be told, which is rare in an editor."""

    def exists(self, class_path: str) -> bool | None: ...

    def has_property(self, class_path: str, name: str) -> bool | None: ...

    def descends(self, class_path: str, base: str) -> bool | None:
        """Whether a class is `base`, or derives from it."""

    def type_of(self, class_path: str, name: str) -> ValueType | None:
        """Return what a property holds. It may also be the member of a struct."""

    def class_of(self, path: str) -> str | None:
        """Return the class of the asset or the class at a path. Empty if there is none."""

    def enum_values(self, enum_path: str) -> list[str] | None:
        """Return an enum's values in lower case, without the enum's name. Underscores may be missing from them."""


@dataclass(frozen=True)
class PersistentProperty:
    """One entry of Properties. It applies to subclasses too."""

    # Such as /Script/Module.Class:Property.
    path: str
    public: bool
    # If a filter has any classes, the object, or the object directly around it, must be of one of them.
    object_filter: tuple[str, ...] = ()
    outer_filter: tuple[str, ...] = ()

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
    is_public = str(members.get("bispublic", "")).lower() in TRUE
    return PersistentProperty(path, is_public, _filter(members, OBJECT_FILTER), _filter(members, OUTER_FILTER))


def _filter(members: dict[str, Value], name: str) -> tuple[str, ...]:
    given = members.get(name.lower()) or []
    paths = given if isinstance(given, list) else [given]
    return tuple(bare(str(path)) for path in paths)


def descends_from_any(classes: Classes, class_path: str, bases: Iterable[str]) -> bool | None:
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
        return descends_from_any(classes, class_path, self.respawned)

    def remembers_destruction(self, classes: Classes, class_path: str) -> bool | None:
        return self.remembers_all_destruction or descends_from_any(classes, class_path, self.allow_list)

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
