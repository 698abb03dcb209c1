"""The persistence settings that this editor started with."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import unreal

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.formats.values import ROWS
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.settings import PropertyRule, Settings, SettingsFile

# Structs that write themselves, and so keep their values in a private record.
_WHOLE = {*ROWS, "Guid", "SoftObjectPath", "SoftClassPath", "GameplayTagContainer"}


def running() -> Settings | None:
    """From their default object, which the manager reads. Before 5.8 it has only some of them."""
    klass = unreal.load_class(None, keys.SECTION) if hasattr(unreal, "LevelStreamingPersistenceManager") else None
    if klass is None:
        return None
    default: unreal.Object = unreal.get_default_object(klass)
    read = default.get_editor_property

    def paths(name: str) -> list[str]:
        found: list[unreal.SoftObjectPath] = list(read(name))
        return [path.export_text().strip('"') for path in found]

    rules: list[unreal.StructBase] = list(read(keys.PROPERTIES))
    return Settings(
        bool(read(keys.INCLUDE_PERSISTENT)),
        bool(read(keys.ALL_DESTRUCTION)),
        paths(keys.RESPAWNED),
        paths(keys.ALLOW_LIST),
        [PropertyRule(str(r.get_editor_property("Path")), bool(r.get_editor_property("bIsPublic"))) for r in rules],
    )


def current() -> Settings:
    return running() or SettingsFile(runtime.project()).settings


def tagged_struct(rule: PropertyRule) -> str:
    """The struct in a property's default value whose members a private record leaves out, if there is one."""
    klass = LiveClasses().load(rule.class_path)
    values: list[Any] = []
    # The engine raises no narrower type for a property that Python may not read.
    with contextlib.suppress(Exception):
        default: unreal.Object | None = unreal.get_default_object(klass) if klass else None
        value = default.get_editor_property(rule.name) if default else None
        values = (
            [*value.values()]
            if isinstance(value, Mapping)
            else [*value]
            if isinstance(value, (list, unreal.Array))
            else [value]
        )
    names = (type(value).__name__ for value in values if isinstance(value, unreal.StructBase))
    return next((name for name in names if name not in _WHOLE), "")
