"""Worlds, levels, actors and the running game."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from fake_unreal.api.assets import StaticMesh
from fake_unreal.api.objects import Class, Object, class_of, unwrap, wrap
from fake_unreal.core import worlds
from fake_unreal.core.guard import current
from fake_unreal.values import Array, Name, Rotator, Transform, Vector, array, copy_of, floats


class World(Object):
    _module = "Engine"
    _state = worlds.World


class Level(Object):
    _module = "Engine"


class LevelStreaming(Object):
    _module = "Engine"


class ActorComponent(Object):
    _module = "Engine"

    def get_owner(self) -> Actor | None:
        owner = self.get_outer()
        return owner if isinstance(owner, Actor) else None


class SceneComponent(ActorComponent):
    _properties = {
        "relative_location": Vector(),
        "relative_rotation": Rotator(),
        "relative_scale3d": Vector(1.0, 1.0, 1.0),
    }
    _visible = tuple(_properties)


class PrimitiveComponent(SceneComponent):
    pass


class MeshComponent(PrimitiveComponent):
    def get_materials(self) -> Array[Object | None]:
        return array(map(wrap, self._obj.refs))


class StaticMeshComponent(MeshComponent):
    _properties = {"static_mesh": None}
    _visible = ("static_mesh",)

    def set_static_mesh(self, new_mesh: StaticMesh) -> bool:
        old, self._obj.props["staticmesh"] = self._obj.props["staticmesh"], unwrap(new_mesh)
        return old is not unwrap(new_mesh)


class Actor(Object):
    """Moving one neither marks its level as changed nor can be undone, unless `modify` is called first."""

    _module = "Engine"
    _properties = {"tags": []}
    _visible: ClassVar[tuple[str, ...]] = ("root_component",)
    _writable = ("tags",)

    @property
    def _place(self) -> dict[str, Any]:
        return worlds.root_of(self._obj).props

    def _get_rootcomponent(self) -> SceneComponent:
        return wrap(worlds.root_of(self._obj))

    def _get_tags(self) -> Array[Name]:
        tags: Array[Name] = Array(Name)
        tags._items = self._obj.props["tags"] = [Name(tag) for tag in self._obj.props["tags"]]
        return tags

    def actor_has_tag(self, tag: Name | str) -> bool:
        return Name(tag) in self._obj.props["tags"]

    def get_level(self) -> Level:
        return wrap(self._obj.outer)

    def get_actor_label(self, create_if_none: bool = True) -> str:
        return self._obj.props.get("#label", self._obj.name)

    def set_actor_label(self, new_actor_label: str, mark_dirty: bool = True) -> None:
        """It need not be unique, and the object keeps its name."""
        if new_actor_label.strip() not in ("", self.get_actor_label()):
            self.modify(mark_dirty)
            self._obj.props["#label"] = new_actor_label.strip()

    def get_folder_path(self) -> Name:
        return Name(self._obj.props.get("#folder", ""))

    def set_folder_path(self, new_folder_path: Name | str) -> None:
        self.modify()
        self._obj.props["#folder"] = str(new_folder_path)

    def get_components_by_class(self, component_class: Class | type | None = None) -> Array[Any]:
        parts = self._obj.children.values() if component_class else ()
        return array(wrap(part) for part in parts if class_of(component_class or Object) in part.klass.lineage())

    def get_component_by_class(self, component_class: Class | type | None = None) -> Any:
        return next(iter(self.get_components_by_class(component_class)), None)

    def get_actor_location(self) -> Vector:
        return copy_of(worlds.location_of(self._obj))

    def get_actor_rotation(self) -> Rotator:
        return copy_of(self._place["relativerotation"])

    def get_actor_scale3d(self) -> Vector:
        return copy_of(self._place["relativescale3d"])

    def get_actor_transform(self) -> Transform:
        return Transform(self.get_actor_location(), self.get_actor_rotation(), self.get_actor_scale3d())

    def set_actor_location(self, new_location: Vector, sweep: bool, teleport: bool) -> Any:
        self._place["relativelocation"] = floats(new_location)

    def add_actor_world_offset(self, delta_location: Vector, sweep: bool, teleport: bool) -> Any:
        self.set_actor_location(self.get_actor_location() + delta_location, sweep, teleport)

    def set_actor_rotation(self, new_rotation: Rotator, teleport_physics: bool) -> bool:
        self._place["relativerotation"] = floats(new_rotation)
        return True

    def set_actor_scale3d(self, new_scale3d: Vector) -> None:
        self._place["relativescale3d"] = floats(new_scale3d)

    def set_actor_location_and_rotation(
        self, new_location: Vector, new_rotation: Rotator, sweep: bool, teleport: bool
    ) -> Any:
        self._place.update(relativelocation=floats(new_location), relativerotation=floats(new_rotation))

    def set_actor_transform(self, new_transform: Transform, sweep: bool, teleport: bool) -> Any:
        self.set_actor_location_and_rotation(
            new_transform.translation, new_transform.rotation.rotator(), sweep, teleport
        )
        self.set_actor_scale3d(new_transform.scale3d)

    def destroy_actor(self) -> None:
        current().worlds.destroy(self._obj)


class StaticMeshActor(Actor):
    _root = "/Script/Engine.StaticMeshComponent"
    _visible = ("static_mesh_component",)
    _get_staticmeshcomponent = Actor._get_rootcomponent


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
    def get_accurate_real_time(cls) -> tuple[int, float]:
        whole_seconds, fraction = divmod(current().slate.clock, 1)
        return int(whole_seconds), fraction

    @classmethod
    def get_all_actors_of_class(cls, world_context_object: Object, actor_class: Class | type) -> Array[Actor]:
        state, klass = current().worlds, class_of(actor_class)
        playing = [actor for level in state.game_levels() for actor in level.children.values()]
        actors = playing if _in_game(world_context_object) else state.editor_actors()
        return array(wrap(actor) for actor in actors if klass in actor.klass.lineage())

    @classmethod
    def get_streaming_level(cls, world_context_object: Object, package_name: Name | str) -> LevelStreaming | None:
        return LevelStreaming() if str(package_name) in world_context_object._obj.state.streaming else None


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
