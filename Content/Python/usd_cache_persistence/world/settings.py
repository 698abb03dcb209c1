"""The project's Level Streaming Persistence settings, as the engine will read them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import engine_values, read_engine_ini
from usd_cache_persistence.formats.ini import TRUE, Setting, parse_value
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.paths import Project

SECTION = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"
INCLUDE_PERSISTENT = "bIncludePersistentLevel"
ALL_DESTRUCTION = "bPersistAllActorDestruction"
RESPAWNED = "RuntimeRespawnedActorClasses"
ALLOW_LIST = "PersistedActorDestructionAllowList"
PROPERTIES = "Properties"


class Classes(Protocol):
    """An engine can always answer. The project's files may say None."""

    def exists(self, class_path: str) -> bool | None: ...

    def has_property(self, class_path: str, name: str) -> bool | None: ...

    def descends(self, class_path: str, base: str) -> bool | None: ...


@dataclass(frozen=True)
class PropertyRule:
    path: str
    public: bool

    @property
    def class_path(self) -> str:
        return self.path.partition(":")[0]

    @property
    def name(self) -> str:
        return self.path.partition(":")[2]


def members(setting: Setting) -> dict[str, object]:
    """A struct's members, by lower-case name."""
    value = parse_value(setting.raw)
    if not isinstance(value, dict):
        raise UsageError('it must look like (Path="/Script/Module.Class:Property",bIsPublic=False)')
    return {name.lower(): member for name, member in value.items()}


def rule_of(setting: Setting) -> PropertyRule:
    found = members(setting)
    return PropertyRule(str(found.get("path", "")).strip(), str(found.get("bispublic", "")).lower() in TRUE)


def _any(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return True if True in found else None if None in found else False


@dataclass(frozen=True)
class Settings:
    includes_persistent_level: bool
    remembers_all_destruction: bool
    respawned: list[str]
    allow_list: list[str]
    rules: list[PropertyRule]

    def respawns(self, classes: Classes, class_path: str) -> bool | None:
        return _any(classes.descends(class_path, base) for base in self.respawned)

    def remembers_destruction(self, classes: Classes, class_path: str) -> bool | None:
        return self.remembers_all_destruction or _any(classes.descends(class_path, base) for base in self.allow_list)

    def persists(self, classes: Classes, class_path: str, name: str, public: bool) -> bool | None:
        rules = (rule for rule in self.rules if rule.public == public and rule.name.lower() == name.lower())
        return _any(classes.descends(class_path, rule.class_path) for rule in rules)


class SettingsFile:
    """`DefaultEngine.ini` alone. An editor also reads the platform's and the user's layers, as it starts."""

    def __init__(self, project: Project) -> None:
        self.ini = read_engine_ini(project.config_file("DefaultEngine.ini"))

    def lines(self, key: str) -> list[Setting]:
        return engine_values(self.ini.select(SECTION, key))

    def _flag(self, key: str) -> bool:
        return any(setting.text.lower() in TRUE for setting in self.lines(key)[-1:])

    @cached_property
    def settings(self) -> Settings:
        rules = []
        for setting in self.lines(PROPERTIES):
            with contextlib.suppress(UsageError):
                rules.append(rule_of(setting))
        respawned, allowed = ([bare(setting.text) for setting in self.lines(key)] for key in (RESPAWNED, ALLOW_LIST))
        return Settings(self._flag(INCLUDE_PERSISTENT), self._flag(ALL_DESTRUCTION), respawned, allowed, rules)
