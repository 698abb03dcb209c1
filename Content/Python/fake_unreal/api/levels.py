"""The level that is open in the editor: its actors, and making, saving and playing it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from fake_unreal.api.actors import Actor, Level, StaticMeshActor, World
from fake_unreal.api.assets import Blueprint, EditorSubsystem, StaticMesh
from fake_unreal.api.editor import forwarding, get_editor_subsystem, require_slate
from fake_unreal.api.objects import Class, Object, class_of, wrap
from fake_unreal.core.guard import current
from fake_unreal.core.objects import Obj
from fake_unreal.core.stage import StageActor
from fake_unreal.values import Array, Rotator, Vector, array


def _record_life(actor: Obj) -> None:
    def toggled() -> None:
        if isinstance(actor.state, StageActor):
            actor.state.open() if actor.valid else actor.state.close()

    current().transactions.record_life(actor, toggled)


def _label(actor: Obj, wanted: str) -> None:
    taken = {each.props.get("#label") for each in current().worlds.editor_actors() if each is not actor}
    labels = (f"{wanted}{number if number > 1 else ''}" for number in itertools.count(1))
    actor.props["#label"] = next(label for label in labels if label not in taken)


class EditorActorSubsystem(EditorSubsystem):
    def spawn_actor_from_class(
        self, actor_class: Class | type, location: Vector, rotation: Rotator | None = None, transient: bool = False
    ) -> Any:
        session = current()
        if session.refuses_in_play():
            return None
        actor = session.worlds.spawn(class_of(actor_class), session.worlds.editor.state.level, location=location)
        wrap(actor).set_actor_rotation(rotation or Rotator(), False)
        _label(actor, actor.klass.name.removesuffix("_C"))
        for part in actor.walk():
            part.transient = transient
        actor.modify()
        _record_life(actor)
        session.slate.selected_actors = [actor]
        return wrap(actor)

    def spawn_actor_from_object(
        self, object_to_use: Object, location: Vector, rotation: Rotator | None = None, transient: bool = False
    ) -> Any:
        if isinstance(object_to_use, Blueprint):
            object_to_use = object_to_use.generated_class()
        if isinstance(object_to_use, Class):
            return self.spawn_actor_from_class(object_to_use, location, rotation, transient)
        if not isinstance(object_to_use, StaticMesh):
            raise NotImplementedError("fake_unreal places only a static mesh, a Blueprint or a class.")
        if actor := self.spawn_actor_from_class(StaticMeshActor, location, rotation, transient):
            actor.static_mesh_component.set_static_mesh(object_to_use)
            _label(actor._obj, object_to_use.get_name())
        return actor

    def destroy_actor(self, actor_to_destroy: Actor) -> bool:
        if current().refuses_in_play():
            return False
        _record_life(actor_to_destroy._obj)
        current().worlds.destroy(actor_to_destroy._obj)
        return True

    def destroy_actors(self, actors_to_destroy: Iterable[Actor]) -> bool:
        return all([*map(self.destroy_actor, actors_to_destroy)])

    def get_all_level_actors(self) -> Array[Actor]:
        actors = [] if current().refuses_in_play() else current().worlds.editor_actors()
        return array(wrap(actor) for actor in actors if not actor.transient)

    def get_selected_level_actors(self) -> Array[Actor]:
        actors = [] if current().refuses_in_play() else current().slate.selected_actors
        return array(wrap(actor) for actor in actors if actor.valid)

    def set_selected_level_actors(self, actors_to_select: Iterable[Actor]) -> None:
        if not current().refuses_in_play():
            current().slate.selected_actors = [actor._obj for actor in actors_to_select]

    def select_nothing(self) -> None:
        self.set_selected_level_actors([])


class UnrealEditorSubsystem(EditorSubsystem):
    def get_editor_world(self) -> World | None:
        return None if current().refuses_in_play() else wrap(current().worlds.editor)

    def get_game_world(self) -> World | None:
        return wrap(current().worlds.client_world or current().worlds.game)


class LevelEditorSubsystem(EditorSubsystem):
    _module = "LevelEditor"

    def is_in_play_in_editor(self) -> bool:
        require_slate("is_in_play_in_editor")
        return current().worlds.game is not None

    def editor_request_begin_play(self) -> None:
        require_slate("editor_request_begin_play")
        if current().worlds.has_viewport:
            current().worlds.request = "begin"

    def editor_request_end_play(self) -> None:
        current().worlds.request = "end"

    def get_current_level(self) -> Level:
        return wrap(current().worlds.editor.state.level)

    def load_level(self, asset_path: str) -> bool:
        return not current().refuses_in_play() and current().worlds.open(asset_path.split(".")[0])

    def new_level(self, asset_path: str, is_partitioned_world: bool = False) -> bool:
        if current().refuses_in_play() or current().packages.on_disk(asset_path):
            return False
        current().worlds.open_blank(asset_path)
        return self.save_current_level()

    def save_current_level(self) -> bool:
        return not current().refuses_in_play() and current().packages.save(current().worlds.editor)

    def save_all_dirty_levels(self) -> bool:
        session = current()
        dirty = [world for world in session.worlds.editor_levels if world.package.dirty]
        return not session.refuses_in_play() and all([*map(session.packages.save, dirty)])


@forwarding(
    LevelEditorSubsystem, "load_level save_current_level save_all_dirty_levels editor_end_play=editor_request_end_play"
)
@forwarding(UnrealEditorSubsystem, "get_editor_world get_game_world")
@forwarding(
    EditorActorSubsystem,
    "spawn_actor_from_class spawn_actor_from_object destroy_actor get_all_level_actors get_selected_level_actors "
    "set_selected_level_actors select_nothing",
)
class EditorLevelLibrary(Object):
    _module = "EditorScriptingUtilities"

    @classmethod
    def new_level(cls, asset_path: str) -> bool:
        return get_editor_subsystem(LevelEditorSubsystem).new_level(asset_path)

    @classmethod
    def get_pie_worlds(cls, include_dedicated_server: bool) -> Array[World]:
        state = current().worlds
        dedicated = state.client_world is not None and not include_dedicated_server
        return array(wrap(world) for world in (state.client_world, None if dedicated else state.game) if world)
