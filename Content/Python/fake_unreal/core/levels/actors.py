"""Spawning and destroying actors, in the editor's levels and in a game's."""

from __future__ import annotations

from typing import Callable

from fake_unreal.core.objects import templates
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.values import Vector, with_float_members

# The name of an actor's root component, unless its class gives it another.
ROOT_NAME = "Root"


def root_of(actor: Obj) -> Obj:
    """Return the component that holds an actor's transform."""
    if actor.root_component is None:
        raise LookupError(f"{actor.path} was never spawned, so it has no root component.")
    return actor.root_component


def location_of(actor: Obj) -> Vector:
    """Return an actor's own location, and not a copy."""
    location: Vector = root_of(actor).props["relativelocation"]
    return location


class Actors:
    """Makes actors with their components, and tells whoever listens when one is destroyed."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.on_destroyed: list[Callable[[Obj], None]] = []

    def spawn(self, klass: Klass, level: Obj, name: str = "", location: Vector | None = None) -> Obj:
        """Make an actor in a level. That does not mark the level as unsaved."""
        actor = self._runtime.new(klass, level, name)
        root_name = getattr(klass.face, "_root_name", ROOT_NAME)
        actor.root_component = self._runtime.new(klass.root_component_class, actor, root_name)
        if location:
            actor.root_component.props["relativelocation"] = with_float_members(location)
        for ancestor in klass.lineage():
            for component_name, class_path in ancestor.components.items():
                self._runtime.new(class_path, actor, component_name)
        templates.construct_components(self._runtime, actor)
        return actor

    def destroy(self, actor: Obj) -> None:
        """Destroy an actor. Python's wrappers of it go on working until it is collected."""
        if actor.state:
            actor.state.destroyed()
        for listener in self.on_destroyed:
            listener(actor)
        actor.modify()
        if actor.external_package:
            # It must last until the map is saved, which deletes its file.
            actor.external_package.rooted = True
        self._runtime.objects.destroy(actor)
