"""The undo buffer. It has what was modified, spawned or destroyed inside a transaction."""

from __future__ import annotations

from typing import Union

from fake_unreal.core.base import hidden
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.table import ObjectTable
from fake_unreal.values import copy_of


class _PropertyChange:
    """An object's other property values: the earlier ones, or after an undo the later ones."""

    def __init__(self, obj: Obj) -> None:
        self._obj = obj
        self._other_props = {name: copy_of(value) for name, value in obj.props.items()}

    def swap(self) -> None:
        """Undo the change, or if it is undone, redo it."""
        obj = self._obj
        replaced = obj.props
        obj.props = dict(self._other_props)
        self._other_props = replaced
        # Metadata belongs to the package, so undoing a change to the object leaves it alone.
        if hidden.METADATA in replaced:
            obj.props[hidden.METADATA] = replaced[hidden.METADATA]
        obj.modify()
        if obj.state:
            for name in obj.props:
                if not name.startswith(hidden.PREFIX) and obj.props[name] != replaced.get(name):
                    obj.state.changed(name)


class _ExistenceChange:
    """The spawning or the destruction of an actor."""

    def __init__(self, objects: ObjectTable, actor: Obj) -> None:
        self._objects = objects
        self._actor = actor

    def swap(self) -> None:
        """Take the actor away if it exists, and otherwise bring it back."""
        actor = self._actor
        if actor.valid:
            self._objects.destroy(actor)
        else:
            for part in actor.walk():
                part.valid = True
                self._objects.add(part)
        actor.modify()
        if actor.state and actor.valid:
            actor.state.entered_level()
        elif actor.state:
            actor.state.left_level()


_Transaction = list[Union[_PropertyChange, _ExistenceChange]]


class Transactions:
    """Transactions may nest. Only the outermost one becomes a step that can be undone."""

    def __init__(self, objects: ObjectTable) -> None:
        self._objects = objects
        self.depth = 0
        self._open: _Transaction = []
        # The objects whose properties the open transaction already has.
        self._recorded: set[Obj] = set()
        self._done: list[_Transaction] = []
        self._undone: list[_Transaction] = []

    def _forget_open(self) -> None:
        self._open = []
        self._recorded = set()

    def begin(self) -> int:
        """Start a transaction, and return how many were already open."""
        self.depth += 1
        return self.depth - 1

    def end(self) -> int:
        """End a transaction, and return how many were open."""
        depth = self.depth
        self.depth = max(depth - 1, 0)
        if depth == 1 and self._open:
            self._done.append(self._open)
            self._undone = []
            self._forget_open()
        return depth

    def cancel(self) -> None:
        """End all open transactions. Their changes stay, and only cannot be undone."""
        self.depth = 0
        self._forget_open()

    def reset(self) -> None:
        """Empty the buffer, as the engine does before it deletes or unloads anything."""
        self._forget_open()
        self._done = []
        self._undone = []

    def record_properties(self, obj: Obj) -> None:
        """Remember an object's properties. Call it before they change."""
        if self.depth and obj not in self._recorded:
            self._recorded.add(obj)
            self._open.append(_PropertyChange(obj))

    def record_existence(self, actor: Obj) -> None:
        """Remember that an actor is being spawned or destroyed."""
        if self.depth:
            self._open.append(_ExistenceChange(self._objects, actor))

    def undo(self) -> None:
        """Take back the last transaction, unless one is open."""
        self._replay(self._done, self._undone)

    def redo(self) -> None:
        """Make the last transaction that was undone again, unless one is open."""
        self._replay(self._undone, self._done)

    def _replay(self, source: list[_Transaction], target: list[_Transaction]) -> None:
        if self.depth or not source:
            return
        changes = list(reversed(source.pop()))
        target.append(changes)
        for change in changes:
            change.swap()
