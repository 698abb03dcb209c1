"""Everything that is in memory: finding objects by path, and collecting garbage."""

from __future__ import annotations

from fake_unreal.core.base import class_paths
from fake_unreal.core.objects.obj import Obj

# These keep all that is inside them alive: a world its level, a level its actors, and an actor its components.
_OWNERS_OF_THEIR_CHILDREN = (class_paths.WORLD, class_paths.LEVEL, class_paths.ACTOR)


def _is_kept_by_its_outer(obj: Obj) -> bool:
    """Loading an actor's own package does not add the actor to its level's list, and it is not RF_Standalone."""
    return not (obj.external_package and obj.placed)


class ObjectTable:
    """The objects in memory. Garbage stays in `all`, where an iterator meets it, until it is collected."""

    def __init__(self) -> None:
        # By lower-case name.
        self.packages: dict[str, Obj] = {}
        # A dict serves as a set that keeps the order of creation.
        self.all: dict[Obj, None] = {}
        self._last_numbers: dict[str, int] = {}

    def _siblings(self, outer: Obj | None) -> dict[str, Obj]:
        return outer.children if outer else self.packages

    def add(self, obj: Obj) -> Obj:
        """Make an object findable under its outer and its name."""
        self._siblings(obj.outer)[obj.name.lower()] = obj
        self.all[obj] = None
        return obj

    def detach(self, obj: Obj) -> None:
        """Free the object's name, so that it can no longer be found."""
        siblings = self._siblings(obj.outer)
        if siblings.get(obj.name.lower()) is obj:
            del siblings[obj.name.lower()]

    def move(self, obj: Obj, outer: Obj | None, name: str) -> None:
        """Give an object another outer and name."""
        self.detach(obj)
        obj.outer = outer
        obj.name = name
        self.add(obj)

    def unique_name(self, outer: Obj, base: str) -> str:
        """Return `base_N`, free in that outer. As in the engine, the number only ever rises during a run."""
        while True:
            number = self._last_numbers.get(base, -1) + 1
            self._last_numbers[base] = number
            name = f"{base}_{number}"
            if name.lower() not in outer.children:
                return name

    def find(self, path: str) -> Obj | None:
        """Return the live object at a path. Nothing is loaded."""
        package, *names = path.lower().replace(":", ".").split(".")
        obj = self.packages.get(package)
        for name in names:
            if obj is None:
                break
            obj = obj.children.get(name)
        return obj if obj and obj.valid else None

    def destroy(self, obj: Obj, purge: bool = False) -> None:
        """Mark an object and all inside it as garbage. `purge` also empties their wrappers, as a world's end does."""
        for inner in obj.walk():
            inner.valid = False
            inner.rooted = False
            inner.purged = purge
        self.detach(obj)

    def reachable(self) -> set[Obj]:
        """Return the objects that garbage collection would keep."""
        pending = [obj for obj in self.all if obj.rooted or obj.is_held_natively or obj.is_held_by_python]
        reached: set[Obj] = set()
        while pending:
            obj = pending.pop()
            if not obj.valid or obj in reached:
                continue
            reached.add(obj)
            pending.extend(obj.references())
            if obj.outer:
                pending.append(obj.outer)
                if obj.children and obj.is_a(*_OWNERS_OF_THEIR_CHILDREN):
                    pending.extend(filter(_is_kept_by_its_outer, obj.children.values()))
        return reached

    def collect(self) -> None:
        """Remove every object that nothing reaches."""
        reached = self.reachable()
        for obj in [obj for obj in self.all if obj not in reached]:
            obj.valid = False
            self.detach(obj)
            del self.all[obj]
