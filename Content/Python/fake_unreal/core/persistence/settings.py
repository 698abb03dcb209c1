"""The project's persistence settings (LevelStreamingPersistenceSettings.h)."""

from __future__ import annotations

from dataclasses import dataclass

from fake_unreal.core.base import ini
from fake_unreal.core.base.launch import Launch
from fake_unreal.core.objects.obj import Obj

_SECTION = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"


@dataclass(frozen=True)
class PropertyRule:
    """One `+Properties` line: a property that persists."""

    # The line itself, for messages.
    text: str
    # It is `class_path:name`.
    path: str
    class_path: str
    name: str
    is_public: bool
    # If there are any, the object or its outer must be of one of these classes.
    object_classes: list[str]
    outer_classes: list[str]

    @classmethod
    def parse(cls, text: str) -> PropertyRule:
        """Read a line such as `(Path="/Script/Game.Door:Open",bIsPublic=True)`."""
        path = ini.member_value(text, "Path")
        class_path, _, name = path.partition(":")
        is_public = ini.is_true(ini.member_value(text, "bIsPublic"))
        object_classes = ini.member_values(text, "ObjectClassFilter")
        outer_classes = ini.member_values(text, "OuterClassFilter")
        return cls(text, path, class_path, name, is_public, object_classes, outer_classes)


@dataclass(frozen=True)
class Settings:
    """What `DefaultEngine.ini` says. All but `properties` came with 5.8."""

    properties: tuple[PropertyRule, ...]
    includes_persistent_level: bool = False
    persists_all_destruction: bool = False
    # Class paths.
    destruction_allow_list: tuple[str, ...] = ()
    respawned_classes: tuple[str, ...] = ()

    @classmethod
    def read(cls, launch: Launch) -> Settings:
        """Read the settings that the running version has."""
        section = ini.read_section(launch.config_file("DefaultEngine.ini"), _SECTION)
        properties = tuple(map(PropertyRule.parse, section.get("properties", [])))
        if launch.version != "5.8":
            return cls(properties)
        return cls(
            properties,
            includes_persistent_level=ini.is_true(ini.last_value(section, "bincludepersistentlevel")),
            persists_all_destruction=ini.is_true(ini.last_value(section, "bpersistallactordestruction")),
            destruction_allow_list=tuple(section.get("persistedactordestructionallowlist", [])),
            respawned_classes=tuple(section.get("runtimerespawnedactorclasses", [])),
        )

    def respawns(self, actor: Obj) -> bool:
        """Return whether such an actor, spawned during play, comes back with its level."""
        return actor.is_a(*self.respawned_classes)

    def remembers_removal(self, actor: Obj) -> bool:
        """Return whether such a placed actor stays destroyed when its level comes back."""
        return self.persists_all_destruction or actor.is_a(*self.destruction_allow_list)
