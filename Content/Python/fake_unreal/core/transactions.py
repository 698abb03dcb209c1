"""The undo buffer. It has what was modified, spawned or destroyed inside a transaction."""

from __future__ import annotations

from typing import Any, Callable

from fake_unreal.core.objects import Obj, ObjectTable, State
from fake_unreal.values import copy_of

# Takes a change back, and when it is called again makes it once more.
Swap = Callable[[], None]
# A package's metadata is not a part of its objects.
METADATA = "#metadata"


class Transactions:
    def __init__(self, objects: ObjectTable) -> None:
        self._objects = objects
        self.depth = 0
        self._open: dict[tuple[Obj, str], Swap] = {}
        self._done: list[list[Swap]] = []
        self._undone: list[list[Swap]] = []

    def begin(self) -> int:
        self.depth += 1
        return self.depth - 1

    def end(self) -> int:
        depth, self.depth = self.depth, max(self.depth - 1, 0)
        if depth == 1 and self._open:
            self._done.append(list(self._open.values()))
            self._open, self._undone = {}, []
        return depth

    def cancel(self) -> None:
        """The changes stay. They only cannot be undone."""
        self.depth, self._open = 0, {}

    def reset(self) -> None:
        self._open, self._done, self._undone = {}, [], []

    def record(self, obj: Obj) -> None:
        """Before it is changed."""
        if not self.depth or (obj, "values") in self._open:
            return
        other: dict[str, Any] = {name: copy_of(value) for name, value in obj.props.items()}

        def swap() -> None:
            nonlocal other
            metadata = {METADATA: obj.props[METADATA]} if METADATA in obj.props else {}
            obj.props, other = {**other, **metadata}, obj.props
            obj.modify()
            for name in (name for name in obj.props if obj.props[name] != other.get(name) and name[0] != "#"):
                if isinstance(obj.state, State):
                    obj.state.changed(name)

        self._open[obj, "values"] = swap

    def record_life(self, actor: Obj, toggled: Callable[[], None]) -> None:
        """That it is spawned or destroyed."""

        def swap() -> None:
            if actor.valid:
                self._objects.destroy(actor)
            else:
                for part in actor.walk():
                    part.valid = True
                    self._objects.add(part)
            actor.modify()
            toggled()

        if self.depth:
            self._open[actor, f"life {actor.valid} {len(self._open)}"] = swap

    def step(self, back: bool) -> None:
        source, target = (self._done, self._undone) if back else (self._undone, self._done)
        if source and not self.depth:
            target.append(source.pop()[::-1])
            for swap in target[-1]:
                swap()
