"""The class table: the engine's own classes, and a game's, which are kept on disk."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from fake_unreal.core.objects import Klass, Obj, ObjectTable, key
from fake_unreal.values import from_stored, to_stored


class Classes:
    def __init__(self, objects: ObjectTable, faces: dict[str, type], game_file: Path) -> None:
        self._objects = objects
        self._game_file = game_file
        self._by_face: dict[type, Klass] = {}
        self._paths = {face: path for path, face in faces.items()}
        for face in faces.values():
            self.of(face)
        for obj in objects.all:
            obj.klass = self.get("/Script/CoreUObject." + ("Class" if isinstance(obj, Klass) else "Package"))

    def _declare(self, path: str, parent: Klass | None, face: type) -> Klass:
        package_name, name = path.split(".")
        package = self._objects.packages.get(package_name.lower())
        if package is None:
            package = self._objects.add(Obj(self._loaded("/Script/CoreUObject.Package"), package_name, None))
        klass = Klass(name, package, parent, face)
        klass.klass = self._loaded("/Script/CoreUObject.Class")  # type: ignore[assignment]
        self._objects.add(klass)
        return klass

    def declare_stand_in(self, path: str, parent: Klass) -> Klass:
        """Add a class that a real package needs. It has only what it inherits."""
        return self._declare(path, parent, parent.face)

    def _loaded(self, path: str) -> Klass | None:
        found = self._objects.find(path)
        return found if isinstance(found, Klass) else None

    def of(self, face: type) -> Klass:
        """The class behind a Python type."""
        if face not in self._by_face:
            base = next((base for base in face.__mro__[1:] if base in self._paths), None)
            path = self._paths.get(face, f"/Engine/PythonTypes.{face.__name__}")
            klass = self._declare(path, self.of(base) if base else None, face)
            klass.declared = dict(vars(face).get("_properties", {}))
            self._by_face[face] = klass
        return self._by_face[face]

    def load(self, path: str) -> Klass | None:
        if loaded := self._loaded(path):
            return loaded
        for name, saved in self._game_classes().items():
            if name.lower() == path.lower():
                parent = self.get(saved["parent"])
                klass = self._declare(name, parent, parent.face)
                klass.declared = {n: from_stored(value) for n, value in saved["properties"].items()}
                klass.protected = {key(n) for n in saved["protected"]}
                klass.components = saved["components"]
                return klass
        return None

    def get(self, path: str) -> Klass:
        klass = self.load(path)
        if klass is None:
            raise LookupError(f"The headless engine has no class {path}. Define it with Editor.define_class.")
        return klass

    def _game_classes(self) -> dict[str, Any]:
        return json.loads(self._game_file.read_bytes()) if self._game_file.exists() else {}

    def define(self, path: str, definition: dict[str, Any] | None) -> None:
        """Add, replace or (with None) delete a game class."""
        saved = self._game_classes()
        saved.pop(path, None)
        if definition:
            properties = {name: to_stored(value) for name, value in definition["properties"].items()}
            saved[path] = {**definition, "properties": properties}
        self._game_file.parent.mkdir(parents=True, exist_ok=True)
        self._game_file.write_text(json.dumps(saved), encoding="utf-8")
        if old := self._loaded(path):
            self._objects.detach(old)
