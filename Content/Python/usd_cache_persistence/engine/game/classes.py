"""Whether classes and properties resolve in this editor."""

from __future__ import annotations

import functools

import unreal


class LiveClasses:
    """The editor's answers to `world.settings.Classes`. It remembers them, so it lives for one command only."""

    def __init__(self) -> None:
        # Each failed load is a warning in the log, so it is tried only once.
        self.exists = functools.cache(self._exists)
        self.has_property = functools.cache(self._has_property)
        self.descends = functools.cache(self._descends)

    def load(self, class_path: str) -> unreal.Class | None:
        return unreal.load_class(None, class_path) if self.exists(class_path) else None

    def _exists(self, class_path: str) -> bool:
        return bool(class_path and unreal.load_class(None, class_path))

    def _has_property(self, class_path: str, name: str) -> bool:
        loaded = self.load(class_path)
        if loaded is None:
            return False
        default_object: unreal.Object = unreal.get_default_object(loaded)
        try:
            default_object.get_editor_property(name)
        except Exception as error:
            # The engine raises the same type for a property that exists, but that Python may not read or convert.
            return "Failed to find property" not in str(error)
        return True

    def _descends(self, class_path: str, base: str) -> bool:
        child = self.load(class_path)
        parent = self.load(base)
        return bool(child and parent and unreal.MathLibrary.class_is_child_of(child, parent))
