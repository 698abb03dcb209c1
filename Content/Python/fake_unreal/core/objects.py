"""Objects, classes, outers and garbage collection."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.values import copy_of


def key(name: object) -> str:
    """Properties answer to their C++ name and to their Python name."""
    return str(name).replace("_", "").lower()


class State:
    """The native side of an object, for classes that have more than properties."""

    def references(self) -> Iterable[Obj]:
        return ()

    def changed(self, name: str) -> None:
        """An editor property was set."""

    def renamed(self, old: str, new: str) -> None:
        """An asset that it may refer to softly has another path."""

    def saved(self) -> None:
        """Its package was saved."""

    def read_export(self, package: RealPackage, export: Export) -> None:
        """Load what is not a plain property from a real package."""

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        """Write what is not a plain property into a real package, if it has changed."""


class Obj:
    """One engine object. Python holds wrappers of it, and a live wrapper is a strong reference."""

    def __init__(self, klass: Klass | None, name: str, outer: Obj | None) -> None:
        self.klass: Klass = klass  # type: ignore[assignment]
        self.name = name
        self.outer = outer
        self.children: dict[str, Obj] = {}
        self.props: dict[str, Any] = {k: copy_of(v) for k, v in klass.defaults().items()} if klass else {}
        self.refs: list[Obj] = []
        self.state: Any = None
        self.wrapper: weakref.ref[Any] | None = None
        self.transient = False
        self.rooted = False
        self.valid = True
        self.purged = False
        self.dirty = False
        self.placed = False
        self.root_component: Obj | None = None
        self.external_package: Obj | None = None

    @property
    def path(self) -> str:
        if self.outer is None:
            return self.name
        below_asset = self.outer.outer is not None and self.outer.outer.outer is None
        return f"{self.outer.path}{':' if below_asset else '.'}{self.name}"

    @property
    def package(self) -> Obj:
        if self.external_package:
            return self.external_package
        return self.outer.package if self.outer else self

    @property
    def held(self) -> bool:
        return self.wrapper is not None and self.wrapper() is not None

    def is_a(self, *class_paths: str) -> bool:
        return self.klass.descends(*class_paths)

    def modify(self) -> None:
        if not self.transient and not self.package.transient:
            self.package.dirty = True

    def walk(self) -> Iterator[Obj]:
        yield self
        for child in list(self.children.values()):
            yield from child.walk()

    def references(self) -> Iterator[Obj]:
        yield from self.refs
        if self.external_package:
            yield self.external_package
        yield from (value for value in self.props.values() if isinstance(value, Obj))
        if isinstance(self.state, State):
            yield from self.state.references()


class Klass(Obj):
    """A class. `face` is the Python type of its instances."""

    def __init__(self, name: str, outer: Obj, parent: Klass | None, face: type) -> None:
        super().__init__(None, name, outer)
        self.parent = parent
        self.face = face
        self.declared: dict[str, Any] = {}
        self.protected: set[str] = set()
        self.components: dict[str, str] = {}
        self.default_object: Obj | None = None
        self.rooted = True

    def lineage(self) -> Iterator[Klass]:
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def descends(self, *class_paths: str) -> bool:
        wanted = {path.lower() for path in class_paths}
        return any(klass.path.lower() in wanted for klass in self.lineage())

    def defaults(self) -> dict[str, Any]:
        return {key(name): value for klass in self.lineage() for name, value in klass.declared.items()}


class ObjectTable:
    """Everything that is in memory."""

    def __init__(self) -> None:
        self.packages: dict[str, Obj] = {}
        self.all: dict[Obj, None] = {}
        self._suffixes: dict[str, int] = {}

    def add(self, obj: Obj) -> Obj:
        self._siblings(obj.outer)[obj.name.lower()] = obj
        self.all[obj] = None
        return obj

    def _siblings(self, outer: Obj | None) -> dict[str, Obj]:
        return outer.children if outer else self.packages

    def detach(self, obj: Obj) -> None:
        """Free the object's name."""
        siblings = self._siblings(obj.outer)
        if siblings.get(obj.name.lower()) is obj:
            del siblings[obj.name.lower()]

    def move(self, obj: Obj, outer: Obj | None, name: str) -> None:
        self.detach(obj)
        obj.outer, obj.name = outer, name
        self.add(obj)

    def unique_name(self, outer: Obj, base: str) -> str:
        while True:
            self._suffixes[base] = self._suffixes.get(base, -1) + 1
            name = f"{base}_{self._suffixes[base]}"
            if name.lower() not in outer.children:
                return name

    def find(self, path: str) -> Obj | None:
        package, *names = path.lower().replace(":", ".").split(".")
        obj = self.packages.get(package)
        for name in names:
            obj = obj.children.get(name) if obj else None
        return obj if obj and obj.valid else None

    def destroy(self, obj: Obj, purge: bool = False) -> None:
        """Mark as garbage. `purge` also cuts Python's wrappers loose, as the end of a world does."""
        for inner in obj.walk():
            inner.valid = inner.rooted = False
            inner.purged = purge
        self.detach(obj)

    def reachable(self, python_holds: bool = True) -> set[Obj]:
        stack = [obj for obj in self.all if obj.valid and (obj.rooted or (python_holds and obj.held))]
        reached: set[Obj] = set()
        while stack:
            obj = stack.pop()
            if obj.valid and obj not in reached:
                reached.add(obj)
                stack.extend(obj.references())
                if obj.outer:
                    stack.append(obj.outer)
                    if obj.is_a("/Script/Engine.World", "/Script/Engine.Level", "/Script/Engine.Actor"):
                        stack.extend(obj.children.values())
        return reached

    def collect(self) -> None:
        reached = self.reachable()
        for obj in [obj for obj in self.all if obj not in reached]:
            obj.valid = False
            self.detach(obj)
            del self.all[obj]
