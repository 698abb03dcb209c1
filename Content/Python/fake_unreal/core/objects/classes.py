"""The class table: the engine's own classes, and a game's."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.objects.obj import Klass, Obj, key
from fake_unreal.core.objects.table import ObjectTable
from fake_unreal.values import from_stored, to_stored
from fake_unreal.values.gameplay import Typed


@dataclass(frozen=True)
class GameClass:
    """A class that a test has defined. It stands for the game's C++ code or for a Blueprint."""

    parent: str
    # The default of each property, by name.
    properties: Mapping[str, Any]
    # The class path of each component, by name.
    components: Mapping[str, str]
    protected: Sequence[str]

    @property
    def typed(self) -> dict[str, Typed]:
        return {name: value for name, value in self.properties.items() if isinstance(value, Typed)}

    @property
    def defaults(self) -> dict[str, Any]:
        return {**self.properties, **{name: typed.default for name, typed in self.typed.items()}}


class Classes:
    """Finds classes by path or by Python type. A game's are kept in `game_file`, so that they outlive a restart."""

    def __init__(self, objects: ObjectTable, faces: dict[str, type], game_file: Path) -> None:
        self._objects = objects
        self._game_file = game_file
        self._by_face: dict[type, Klass] = {}
        self._engine_paths = {face: path for path, face in faces.items()}
        self._class_class: Klass | None = None
        self._package_class: Klass | None = None
        for face in faces.values():
            self.of(face)
        # The classes and packages so far were made before their own classes were.
        self._class_class = self.get(class_paths.CLASS)
        self._package_class = self.get(class_paths.PACKAGE)
        for obj in objects.all:
            obj.klass = self._class_class if isinstance(obj, Klass) else self._package_class

    def _declare(self, path: str, parent: Klass | None, face: type) -> Klass:
        package_name, name = path.split(".")
        package = self._objects.packages.get(package_name.lower())
        if package is None:
            package = self._objects.add(Obj(self._package_class, package_name, None))
        klass = Klass(name, package, parent, face)
        if self._class_class:
            klass.klass = self._class_class
        self._objects.add(klass)
        return klass

    def declare_stand_in(self, path: str, parent: Klass) -> Klass:
        """Add a class that a real package or a Blueprint needs. It has only what it inherits."""
        return self._declare(path, parent, parent.face)

    def of(self, face: type) -> Klass:
        """Return the class behind a Python type. A script's own subclass is declared when it is first met."""
        if face not in self._by_face:
            base = next((base for base in face.__mro__[1:] if base in self._engine_paths), None)
            path = self._engine_paths.get(face, f"/Engine/PythonTypes.{face.__name__}")
            klass = self._declare(path, self.of(base) if base else None, face)
            protected = vars(face).get("_protected", {})
            klass.declared = {**vars(face).get("_properties", {}), **protected}
            klass.protected = {key(name) for name in protected}
            self._by_face[face] = klass
        return self._by_face[face]

    def _in_memory(self, path: str) -> Klass | None:
        found = self._objects.find(path)
        return found if isinstance(found, Klass) else None

    def load(self, path: str) -> Klass | None:
        """Return the class at a path, or None if neither the engine nor the game has it."""
        if klass := self._in_memory(path):
            return klass
        for saved_path, saved in self._read_game_classes().items():
            if saved_path.lower() == path.lower():
                parent = self.get(saved["parent"])
                klass = self._declare(saved_path, parent, parent.face)
                klass.declared = {name: from_stored(value) for name, value in saved["properties"].items()}
                klass.protected = {key(name) for name in saved["protected"]}
                klass.components = saved["components"]
                klass.is_from_game = True
                klass.typed = {key(name): Typed(*fields) for name, fields in saved.get("typed", {}).items()}
                return klass
        return None

    def get(self, path: str) -> Klass:
        """Return a class that must exist."""
        klass = self.load(path)
        if klass is None:
            raise LookupError(f"The headless engine has no class {path}. Define it with Editor.define_class.")
        return klass

    def _read_game_classes(self) -> dict[str, Any]:
        return json.loads(self._game_file.read_bytes()) if self._game_file.exists() else {}

    def define(self, path: str, definition: GameClass | None) -> None:
        """Add or replace a game class, or with None delete it. Objects that exist keep the class that they have."""
        saved = self._read_game_classes()
        saved.pop(path, None)
        if definition:
            saved[path] = {
                "parent": definition.parent,
                "properties": {name: to_stored(value) for name, value in definition.defaults.items()},
                "typed": {name: astuple(typed) for name, typed in definition.typed.items()},
                "components": dict(definition.components),
                "protected": list(definition.protected),
            }
        self._game_file.parent.mkdir(parents=True, exist_ok=True)
        self._game_file.write_text(json.dumps(saved), encoding="utf-8")
        if old := self._in_memory(path):
            self._objects.detach(old)
