"""A Blueprint that has component templates. Its class exists only while it is loaded."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.objects.obj import Klass, Obj, State
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.inner_objects import load_inner_objects, store_inner_objects


class BlueprintState(State):
    """A Blueprint of `Editor.define_class` has nothing here: its class is in the game's table of classes."""

    def __init__(self, obj: Obj, packages: Packages) -> None:
        self.obj = obj
        self._packages = packages

    @property
    def generated_class(self) -> Obj | None:
        return self.obj.package.children.get(f"{self.obj.name}_c".lower())

    def declare_class(self) -> Klass:
        """Make the Blueprint's class, which descends from Actor."""
        classes = self._packages.runtime.classes
        klass = classes.declare_stand_in(f"{self.obj.path}_C", classes.get(class_paths.ACTOR))
        klass.refs = [self.obj]
        return klass

    def references(self) -> Iterable[Obj]:
        return [self.generated_class] if self.generated_class else []

    def renamed(self, old: str, new: str) -> None:
        objects = self._packages.runtime.objects
        klass = objects.find(f"{old}_C") if new == self.obj.path else None
        if klass and klass.children:
            objects.move(klass, self.obj.package, f"{self.obj.name}_C")

    def store(self) -> list[dict[str, Any]]:
        return store_inner_objects(self.generated_class) if self.generated_class else []

    def load(self, stored: list[dict[str, Any]] | None) -> None:
        if stored:
            load_inner_objects(self._packages, self.declare_class(), stored)
