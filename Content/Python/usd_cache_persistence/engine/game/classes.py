"""Whether classes and properties resolve in this editor."""

from __future__ import annotations

import functools

import unreal


class LiveClasses:
    """Remembers its answers, so it lives for one command only."""

    def __init__(self) -> None:
        # Each failed load is a warning in the log, so it is tried once.
        self.exists = functools.cache(lambda class_path: bool(class_path and unreal.load_class(None, class_path)))
        self.has_property = functools.cache(self._has_property)
        self.descends = functools.cache(self._descends)

    def load(self, class_path: str) -> unreal.Class | None:
        return unreal.load_class(None, class_path) if self.exists(class_path) else None

    def _has_property(self, class_path: str, name: str) -> bool:
        klass = self.load(class_path)
        return klass is not None and _has(unreal.get_default_object(klass), name)

    def _descends(self, class_path: str, base: str) -> bool:
        klass, parent = self.load(class_path), self.load(base)
        return bool(klass and parent and unreal.MathLibrary.class_is_child_of(klass, parent))


def _has(default: unreal.Object, name: str) -> bool:
    try:
        default.get_editor_property(name)
    except Exception as error:
        # A property that Python may not read, or cannot convert, raises too. It exists all the same.
        return "Failed to find property" not in str(error)
    return True
