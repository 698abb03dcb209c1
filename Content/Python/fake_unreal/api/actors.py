"""Worlds, levels, actors and the running game."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fake_unreal.api.objects import Class, Object, class_of, unwrap, wrap
from fake_unreal.core import worlds
from fake_unreal.core.guard import current
from fake_unreal.values import Array, Name, Rotator, Vector, array, copy_of


class World(Object):
    _module = "Engine"
    _state = worlds.World


class Level(Object):
    _module = "Engine"


class LevelStreaming(Object):
    _module = "Engine"


class ActorComponent(Object):
    _module = "Engine"


class SceneComponent(ActorComponent):
    _properties = {"relative_location": Vector(), "relative_rotation": Rotator()}


class PrimitiveComponent(SceneComponent):
    pass


class MeshComponent(PrimitiveComponent):
    def get_materials(self) -> Array[Object | None]:
        return array(map(wrap, self._obj.refs))


class StaticMeshComponent(MeshComponent):
    _properties = {"static_mesh": None}


class Actor(Object):
    _module = "Engine"

    def get_level(self) -> Level:
        return wrap(self._obj.outer)

    def get_actor_location(self) -> Vector:
        return copy_of(worlds.location_of(self._obj))

    def get_actor_rotation(self) -> Rotator:
        return copy_of(self._obj.children[worlds.ROOT].props["relativerotation"])

    def set_actor_location_and_rotation(
        self, new_location: Vector, new_rotation: Rotator, sweep: bool, teleport: bool
    ) -> Any:
        root = self._obj.children[worlds.ROOT]
        root.props.update(relativelocation=copy_of(new_location), relativerotation=copy_of(new_rotation))

    def destroy_actor(self) -> None:
        current().worlds.destroy(self._obj)


class Pawn(Actor):
    pass


class Controller(Actor):
    def get_control_rotation(self) -> Rotator:
        return copy_of(self._obj.props.get("#view", Rotator()))

    def set_control_rotation(self, new_rotation: Rotator) -> None:
        self._obj.props["#view"] = copy_of(new_rotation)


class PlayerController(Controller):
    pass


def _in_game(context: Object | None) -> bool:
    return context is not None and unwrap(context) is current().worlds.game


class GameplayStatics(Object):
    _module = "Engine"

    @classmethod
    def get_player_pawn(cls, world_context_object: Object, player_index: int) -> Pawn | None:
        pawn = current().worlds.pawn
        return wrap(pawn) if _in_game(world_context_object) and player_index == 0 and pawn and pawn.valid else None

    @classmethod
    def get_player_controller(cls, world_context_object: Object, player_index: int) -> PlayerController | None:
        return wrap(current().worlds.controller) if _in_game(world_context_object) and player_index == 0 else None

    @classmethod
    def flush_level_streaming(cls, world_context_object: Object) -> None:
        if _in_game(world_context_object):
            current().worlds.flush_streaming()

    @classmethod
    def get_time_seconds(cls, world_context_object: Object) -> float:
        return current().worlds.time

    @classmethod
    def get_all_actors_of_class(cls, world_context_object: Object, actor_class: Class | type) -> Array[Actor]:
        state, klass = current().worlds, class_of(actor_class)
        playing = [actor for level in state.game_levels() for actor in level.children.values()]
        actors = playing if _in_game(world_context_object) else state.editor_actors()
        return array(wrap(actor) for actor in actors if klass in actor.klass.lineage())

    @classmethod
    def get_streaming_level(cls, world_context_object: Object, package_name: Name | str) -> LevelStreaming | None:
        return LevelStreaming() if str(package_name) in world_context_object._obj.state.streaming else None


class EditorLevelLibrary(Object):
    _module = "EditorScriptingUtilities"

    @classmethod
    def get_pie_worlds(cls, include_dedicated_server: bool) -> Array[World]:
        state = current().worlds
        dedicated = state.client_world is not None and not include_dedicated_server
        return array(wrap(world) for world in (state.client_world, None if dedicated else state.game) if world)


class EditorLevelUtils(Object):
    _module = "UnrealEd"

    @classmethod
    def get_levels(cls, world: World) -> Array[Level]:
        state = current().worlds
        levels = state.game_levels() if _in_game(world) else [level.state.level for level in state.editor_levels]
        return array(map(wrap, levels))


class SelectedActorIterator:
    def __init__(self, world: World, type: Class | type = Actor) -> None:
        self._actors = GameplayStatics.get_all_actors_of_class(world, type)

    def __iter__(self) -> Iterator[Any]:
        return (actor for actor in self._actors if actor._obj in current().slate.selected_actors)


class MathLibrary(Object):
    _module = "Engine"

    @classmethod
    def class_is_child_of(cls, test_class: Class, parent_class: Class | type) -> bool:
        return class_of(parent_class) in class_of(test_class).lineage()
