"""The persistence settings that this editor started with, which may no longer be those in the file."""

from __future__ import annotations

from collections.abc import Mapping

import unreal

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.formats.values import NATIVE_STRUCTS
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.settings import PersistentProperty, Settings, SettingsFile


def running() -> Settings | None:
    """Return the settings from their class's default object, as the manager reads them. None before Unreal 5.8."""
    if not hasattr(unreal, "LevelStreamingPersistenceManager"):
        return None
    settings_class = unreal.load_class(None, keys.SECTION)
    if settings_class is None:
        return None
    defaults: unreal.Object = unreal.get_default_object(settings_class)
    entries: list[unreal.StructBase] = list(defaults.get_editor_property(keys.PROPERTIES))
    return Settings(
        includes_persistent_level=bool(defaults.get_editor_property(keys.INCLUDE_PERSISTENT)),
        remembers_all_destruction=bool(defaults.get_editor_property(keys.ALL_DESTRUCTION)),
        respawned=_class_paths(defaults, keys.RESPAWNED),
        allow_list=_class_paths(defaults, keys.ALLOW_LIST),
        properties=[_persistent_property(entry) for entry in entries],
    )


def _class_paths(owner: unreal.Object | unreal.StructBase, key: str) -> list[str]:
    paths: list[unreal.SoftObjectPath] = list(owner.get_editor_property(key))
    # A soft path has no other way to give its text.
    return [path.export_text().strip('"') for path in paths]


def _persistent_property(entry: unreal.StructBase) -> PersistentProperty:
    return PersistentProperty(
        path=str(entry.get_editor_property("Path")),
        public=bool(entry.get_editor_property("bIsPublic")),
        object_filter=tuple(_class_paths(entry, keys.OBJECT_FILTER)),
        outer_filter=tuple(_class_paths(entry, keys.OUTER_FILTER)),
    )


def current() -> Settings:
    """Return the editor's own settings if it can tell them, and otherwise those in the file."""
    return running() or SettingsFile(runtime.project()).settings


def tagged_struct(entry: PersistentProperty) -> str:
    """Return the name of a struct in a property's default value that a private record would save empty, or nothing."""
    for value in _default_values(entry):
        struct_name = type(value).__name__
        if isinstance(value, unreal.StructBase) and struct_name not in NATIVE_STRUCTS:
            return struct_name
    return ""


def _default_values(entry: PersistentProperty) -> list[object]:
    """Return a property's default value, or the values in it if it is an array or a map."""
    owner = LiveClasses().load(entry.class_path)
    if owner is None:
        return []
    defaults: unreal.Object = unreal.get_default_object(owner)
    try:
        value: object = defaults.get_editor_property(entry.name)
        if isinstance(value, Mapping):
            return list(value.values())
        return list(value) if isinstance(value, (list, unreal.Array)) else [value]
    except Exception:
        # The engine raises no narrower type for a value that Python may not read or cannot convert.
        return []
