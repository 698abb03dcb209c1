"""The project's Level Streaming Persistence settings, as the engine will read them."""

import re
from dataclasses import dataclass
from typing import Protocol

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.ini import TRUE, IniFile, Setting, effective, parse_value, read_ini
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.paths import Project

SECTION = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"
INCLUDE_PERSISTENT = "bIncludePersistentLevel"
ALL_DESTRUCTION = "bPersistAllActorDestruction"
RESPAWNED = "RuntimeRespawnedActorClasses"
ALLOW_LIST = "PersistedActorDestructionAllowList"
PROPERTIES = "Properties"


class Classes(Protocol):
    """The questions that only an engine can answer."""

    def exists(self, class_path: str) -> bool: ...

    def has_property(self, class_path: str, name: str) -> bool: ...

    def descends(self, class_path: str, base: str) -> bool: ...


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


class Settings:
    def __init__(self, project: Project) -> None:
        self.ini: IniFile = read_ini(project.config_file("DefaultEngine.ini"))
        self.includes_persistent_level = self.ini.last(SECTION, INCLUDE_PERSISTENT).lower() in TRUE
        self.remembers_all_destruction = self.ini.last(SECTION, ALL_DESTRUCTION).lower() in TRUE
        self.respawned = [bare(setting.text) for setting in self.lines(RESPAWNED)]
        self.allow_list = [bare(setting.text) for setting in self.lines(ALLOW_LIST)]
        self.rules = []
        for setting in self.lines(PROPERTIES):
            try:
                self.rules.append(rule_of(setting))
            except UsageError:
                continue

    def lines(self, key: str) -> list[Setting]:
        return effective(self.ini.select(SECTION, key))

    def redirected_properties(self) -> set[tuple[str, str]]:
        """Old names, as class and property in lower case. Python follows these redirects; the manager does not."""
        lines = (setting.raw for setting in self.ini.select("CoreRedirects", "PropertyRedirects"))
        names = (name.lower() for line in lines for name in re.findall(r'(?i)OldName\s*=\s*"?([^",)]+)', line))
        return {(parts[-2], parts[-1]) for name in names if len(parts := re.split(r"[/.:]", name)) > 1}

    def respawns(self, classes: Classes, class_path: str) -> bool:
        return any(classes.descends(class_path, base) for base in self.respawned)

    def remembers_destruction(self, classes: Classes, class_path: str) -> bool:
        return self.remembers_all_destruction or any(classes.descends(class_path, base) for base in self.allow_list)

    def persists(self, classes: Classes, class_path: str, name: str, public: bool) -> bool:
        rules = (rule for rule in self.rules if rule.public == public and rule.name.lower() == name.lower())
        return any(classes.descends(class_path, rule.class_path) for rule in rules)
