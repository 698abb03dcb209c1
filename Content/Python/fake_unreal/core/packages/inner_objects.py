"""Objects that are saved inside an asset, such as a material's expressions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.core.packages.loader import PackageLoader, store_props


def store_inner_objects(outer: Obj) -> list[dict[str, Any]]:
    """Return the objects directly inside another as JSON."""
    saved = (child for child in outer.children.values() if not child.transient)
    return [{"name": child.name, "class": child.klass.path, "props": store_props(child)} for child in saved]


def load_inner_objects(packages: PackageLoader, outer: Obj, stored: list[dict[str, Any]]) -> None:
    """Make the objects that `store_inner_objects` described."""
    for each in stored:
        packages.load_props(packages.runtime.new(each["class"], outer, each["name"]), each["props"])


class InnerObjects(State):
    """The state of an asset that keeps the objects inside it alive, and saves them."""

    def __init__(self, obj: Obj, packages: PackageLoader) -> None:
        self._obj = obj
        self._packages = packages

    def references(self) -> Iterable[Obj]:
        return self._obj.children.values()

    def store(self) -> list[dict[str, Any]]:
        return store_inner_objects(self._obj)

    def load(self, stored: list[dict[str, Any]] | None) -> None:
        load_inner_objects(self._packages, self._obj, stored or [])
