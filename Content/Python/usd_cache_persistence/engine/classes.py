"""Whether classes and properties resolve in this editor."""

from __future__ import annotations

import unreal


class LiveClasses:
    """Remembers its answers, so it lives for one command only."""

    def __init__(self) -> None:
        self._exists: dict[str, bool] = {}
        self._answers: dict[tuple[str, str], bool] = {}

    def load(self, class_path: str) -> unreal.Class | None:
        # Each failed load is a warning in the log, so it is tried once.
        klass = unreal.load_class(None, class_path) if class_path and self._exists.get(class_path, True) else None
        self._exists[class_path] = klass is not None
        return klass

    def exists(self, class_path: str) -> bool:
        return self._exists[class_path] if class_path in self._exists else self.load(class_path) is not None

    def has_property(self, class_path: str, name: str) -> bool:
        if (class_path, name) not in self._answers:
            klass = self.load(class_path)
            self._answers[class_path, name] = klass is not None and _has(unreal.get_default_object(klass), name)
        return self._answers[class_path, name]

    def descends(self, class_path: str, base: str) -> bool:
        if (class_path, base) not in self._answers:
            klass, parent = self.load(class_path), self.load(base)
            self._answers[class_path, base] = bool(
                klass and parent and unreal.MathLibrary.class_is_child_of(klass, parent)
            )
        return self._answers[class_path, base]


def _has(default: unreal.Object, name: str) -> bool:
    try:
        default.get_editor_property(name)
    except Exception as error:
        # A property that Python may not read, or cannot convert, raises too. It exists all the same.
        return "Failed to find property" not in str(error)
    return True
