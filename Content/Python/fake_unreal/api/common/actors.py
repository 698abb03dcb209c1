"""Worlds, levels, actors and their components, in the editor and in a game alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from fake_unreal.api.common.objects import Class, Object, class_of, unwrap
from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.levels import world
from fake_unreal.core.levels.actors import location_of, root_of
from fake_unreal.core.objects import templates
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Array, Name, Rotator, Transform, Vector, array_of, copy_of, with_float_members


class World(Object):
    """A map, or a game's copy of one."""

    _module = "Engine"

    @classmethod
    def _make_state(cls, obj: Obj) -> world.World:
        return world.World(obj, current().packages, current().actors)


class Level(Object):
    """The outer of a world's actors."""

    _module = "Engine"
    _protected = {"map_build_data": None}


class MapBuildDataRegistry(Object):
    """A map's baked lighting. The `unreal` module has no name for this class."""

    _module = "Engine"


class ActorComponent(Object):
    """A part of an actor."""

    _module = "Engine"

    def get_owner(self) -> Actor | None:
        owner = self.get_outer()
        return owner if isinstance(owner, Actor) else None

    def _store(self, property_key: str, value: Any) -> None:
        if templates.is_template(self._obj):
            templates.pass_on_to_instances(current().runtime, self._obj, property_key, value)
        super()._store(property_key, value)

    def _edited(self, property_key: str) -> None:
        """A component is registered even in a level that is only loaded, so its actor is constructed again."""
        component = self._obj
        if component.valid and component.outer and component.outer.is_a(class_paths.ACTOR):
            templates.rerun_construction_script(current().runtime, component.outer)


class SceneComponent(ActorComponent):
    """A component that has a transform. Nothing is attached to anything here."""

    _properties = {
        "relative_location": Vector(),
        "relative_rotation": Rotator(),
        "relative_scale3d": Vector(1.0, 1.0, 1.0),
    }
    _visible = tuple(_properties)


class PrimitiveComponent(SceneComponent):
    """A component that can be drawn."""


class Actor(Object):
    """Moving an actor neither marks its level as changed nor can be undone, unless `modify` is called first."""

    _module = "Engine"
    _properties = {"tags": []}
    _visible: ClassVar[tuple[str, ...]] = ("root_component",)
    _writable = ("tags",)

    @property
    def _transform_props(self) -> dict[str, Any]:
        return root_of(self._obj).props

    def _get_rootcomponent(self) -> SceneComponent:
        return wrap(root_of(self._obj))

    def _get_tags(self) -> Array[Name]:
        """The array is the actor's own list, so appending to it changes the actor."""
        names = [Name(tag) for tag in self._obj.props["tags"]]
        self._obj.props["tags"] = names
        tags: Array[Name] = Array(Name)
        tags._items = names
        return tags

    def actor_has_tag(self, tag: Name | str) -> bool:
        return Name(tag) in self._obj.props["tags"]

    def get_level(self) -> Level:
        return wrap(self._obj.outer)

    def get_actor_label(self, create_if_none: bool = True) -> str:
        return self._obj.props.get(hidden.LABEL, self._obj.name)

    def set_actor_label(self, new_actor_label: str, mark_dirty: bool = True) -> None:
        """A label need not be unique, and the object keeps its name."""
        label = new_actor_label.strip()
        if label and label != self.get_actor_label():
            self.modify(mark_dirty)
            self._obj.props[hidden.LABEL] = label

    def get_folder_path(self) -> Name:
        return Name(self._obj.props.get(hidden.FOLDER, ""))

    def set_folder_path(self, new_folder_path: Name | str) -> None:
        self.modify()
        self._obj.props[hidden.FOLDER] = str(new_folder_path)

    def get_components_by_class(self, component_class: Class | type | None = None) -> Array[Any]:
        """Without a class there are none."""
        if component_class is None:
            return array_of([])
        klass = class_of(component_class)
        return array_of(wrap(part) for part in self._obj.children.values() if klass in part.klass.lineage())

    def get_component_by_class(self, component_class: Class | type | None = None) -> Any:
        return next(iter(self.get_components_by_class(component_class)), None)

    def get_actor_location(self) -> Vector:
        return copy_of(location_of(self._obj))

    def get_actor_rotation(self) -> Rotator:
        return copy_of(self._transform_props["relativerotation"])

    def get_actor_scale3d(self) -> Vector:
        return copy_of(self._transform_props["relativescale3d"])

    def get_actor_transform(self) -> Transform:
        return Transform(self.get_actor_location(), self.get_actor_rotation(), self.get_actor_scale3d())

    def set_actor_location(self, new_location: Vector, sweep: bool, teleport: bool) -> Any:
        self._transform_props["relativelocation"] = with_float_members(new_location)

    def add_actor_world_offset(self, delta_location: Vector, sweep: bool, teleport: bool) -> Any:
        self.set_actor_location(self.get_actor_location() + delta_location, sweep, teleport)

    def set_actor_rotation(self, new_rotation: Rotator, teleport_physics: bool) -> bool:
        self._transform_props["relativerotation"] = with_float_members(new_rotation)
        return True

    def set_actor_scale3d(self, new_scale3d: Vector) -> None:
        self._transform_props["relativescale3d"] = with_float_members(new_scale3d)

    def set_actor_location_and_rotation(
        self, new_location: Vector, new_rotation: Rotator, sweep: bool, teleport: bool
    ) -> Any:
        self.set_actor_location(new_location, sweep, teleport)
        self.set_actor_rotation(new_rotation, teleport)

    def set_actor_transform(self, new_transform: Transform, sweep: bool, teleport: bool) -> Any:
        rotation = new_transform.rotation.rotator()
        self.set_actor_location_and_rotation(new_transform.translation, rotation, sweep, teleport)
        self.set_actor_scale3d(new_transform.scale3d)

    def destroy_actor(self) -> None:
        current().actors.destroy(self._obj)


class PawnMovementComponent(ActorComponent):
    """Lets a pawn fall while no cell of a World Partition map is visible."""

    def stop_movement_immediately(self) -> None:
        current().play.falling_speed = 0.0


class Pawn(Actor):
    """The player's body. World Partition loads cells around it."""

    def get_movement_component(self) -> PawnMovementComponent | None:
        return wrap(self._obj.children.get("movement"))


class Controller(Actor):
    """What steers a pawn."""

    def get_control_rotation(self) -> Rotator:
        return copy_of(self._obj.props.get(hidden.CONTROL_ROTATION, Rotator()))

    def set_control_rotation(self, new_rotation: Rotator) -> None:
        self._obj.props[hidden.CONTROL_ROTATION] = copy_of(new_rotation)


class PlayerController(Controller):
    """The player's controller."""

    _properties = {"enable_streaming_source": True}
    _writable = ("enable_streaming_source",)
    if TYPE_CHECKING:
        enable_streaming_source: bool


def is_game_world(world_context_object: Object | None) -> bool:
    """Return whether a script has passed the running game's world."""
    return world_context_object is not None and unwrap(world_context_object) is current().play.game


def levels_of(world_context_object: Object | None) -> list[Obj]:
    """Return the game's visible levels if that is the game's world, and otherwise the editor's levels."""
    if is_game_world(world_context_object):
        return current().play.visible_levels()
    return [each.state.level for each in current().levels.worlds]


def actors_of_class(world_context_object: Object | None, actor_class: Class | type) -> list[Obj]:
    """Return the actors of a class, transient ones too, in the levels that `levels_of` gives."""
    klass = class_of(actor_class)
    actors = (actor for level in levels_of(world_context_object) for actor in level.children.values())
    return [actor for actor in actors if klass in actor.klass.lineage()]
