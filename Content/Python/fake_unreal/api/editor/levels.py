"""The level that is open in the editor: its actors, and making, saving and playing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from fake_unreal.api.common.actors import Actor, Level, World, actors_of_class, levels_of
from fake_unreal.api.common.objects import Class, Object, class_of
from fake_unreal.api.common.subsystems import EditorSubsystem, forwarding, get_editor_subsystem, require_slate
from fake_unreal.api.editor.assets import Blueprint, StaticMesh
from fake_unreal.api.editor.meshes import StaticMeshActor
from fake_unreal.api.editor.saving import save_level
from fake_unreal.core.base.guard import engine_call
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.play.play_session import Request
from fake_unreal.core.session import current
from fake_unreal.values import Array, Rotator, Vector, array_of


class EditorActorSubsystem(EditorSubsystem):
    """All of these do nothing during play."""

    def spawn_actor_from_class(
        self, actor_class: Class | type, location: Vector, rotation: Rotator | None = None, transient: bool = False
    ) -> Any:
        """The new actor replaces the selection. A transient one does not mark the level as changed."""
        session = current()
        if session.refuses_in_play():
            return None
        world = session.levels.world.state
        klass = class_of(actor_class)
        actor = session.actors.spawn(klass, world.level, world.free_actor_name(klass.name), location)
        if world.is_partitioned and not transient:
            world.make_external(actor)
        wrapper = wrap(actor)
        wrapper.set_actor_rotation(rotation or Rotator(), False)
        session.levels.give_unique_label(actor, actor.klass.name.removesuffix("_C"))
        for part in actor.walk():
            part.transient = transient
        actor.modify()
        session.runtime.transactions.record_existence(actor)
        session.levels.selected_actors = [actor]
        return wrapper

    def spawn_actor_from_object(
        self, object_to_use: Object, location: Vector, rotation: Rotator | None = None, transient: bool = False
    ) -> Any:
        if isinstance(object_to_use, Blueprint):
            object_to_use = object_to_use.generated_class()
        if isinstance(object_to_use, Class):
            return self.spawn_actor_from_class(object_to_use, location, rotation, transient)
        if not isinstance(object_to_use, StaticMesh):
            raise NotImplementedError("fake_unreal places only a static mesh, a Blueprint or a class.")
        actor = self.spawn_actor_from_class(StaticMeshActor, location, rotation, transient)
        if actor:
            actor.static_mesh_component.set_static_mesh(object_to_use)
            current().levels.give_unique_label(actor._obj, object_to_use.get_name())
        return actor

    def destroy_actor(self, actor_to_destroy: Actor) -> bool:
        session = current()
        if session.refuses_in_play():
            return False
        session.runtime.transactions.record_existence(actor_to_destroy._obj)
        session.actors.destroy(actor_to_destroy._obj)
        return True

    def destroy_actors(self, actors_to_destroy: Iterable[Actor]) -> bool:
        results = [self.destroy_actor(actor) for actor in actors_to_destroy]
        return all(results)

    def get_all_level_actors(self) -> Array[Actor]:
        """Transient actors are left out."""
        actors = [] if current().refuses_in_play() else current().levels.actors()
        return array_of(wrap(actor) for actor in actors if not actor.transient)

    def get_selected_level_actors(self) -> Array[Actor]:
        actors = [] if current().refuses_in_play() else current().levels.selected_actors
        return array_of(wrap(actor) for actor in actors if actor.valid)

    def set_selected_level_actors(self, actors_to_select: Iterable[Actor]) -> None:
        if not current().refuses_in_play():
            current().levels.selected_actors = [actor._obj for actor in actors_to_select]

    def select_nothing(self) -> None:
        self.set_selected_level_actors([])


class SelectedActorIterator:
    """The selected actors of a class. Unlike the subsystem, it works during play."""

    @engine_call
    def __init__(self, world: World, type: Class | type = Actor) -> None:
        self._actors = actors_of_class(world, type)

    def __iter__(self) -> Iterator[Any]:
        return (wrap(actor) for actor in self._actors if actor in current().levels.selected_actors)


class UnrealEditorSubsystem(EditorSubsystem):
    """Gives the editor's world or the game's, and never both."""

    def get_editor_world(self) -> World | None:
        return None if current().refuses_in_play() else wrap(current().levels.world)

    def get_game_world(self) -> World | None:
        """With a client and a server in one process, this is the client's world."""
        play = current().play
        return wrap(play.client_world or play.game)


class LevelEditorSubsystem(EditorSubsystem):
    """Opening, saving and playing levels. A request to begin or end play is carried out on the next tick."""

    _module = "LevelEditor"
    _only_in = {"editor_request_begin_play": ("5.5", "5.6", "5.8")}

    def is_in_play_in_editor(self) -> bool:
        require_slate("is_in_play_in_editor")
        return current().play.game is not None

    def editor_request_begin_play(self) -> None:
        require_slate("editor_request_begin_play")
        play = current().play
        if play.options.has_viewport:
            play.request = Request.BEGIN

    def editor_request_end_play(self) -> None:
        current().play.request = Request.END

    def get_current_level(self) -> Level:
        return wrap(current().levels.world.state.level)

    def load_level(self, asset_path: str) -> bool:
        """Unsaved changes to the open level are lost without a word."""
        return not current().refuses_in_play() and current().levels.open(package_of(asset_path))

    def new_level(self, asset_path: str, is_partitioned_world: bool = False) -> bool:
        """This opens the new level and saves it. It fails if the package exists."""
        session = current()
        if session.refuses_in_play() or session.packages.files.exists(asset_path):
            return False
        session.levels.open_blank(asset_path)
        session.levels.world.state.is_partitioned = is_partitioned_world
        session.levels.world.modify()
        return self.save_current_level()

    def save_current_level(self) -> bool:
        session = current()
        return not session.refuses_in_play() and save_level(session.levels.world)

    def save_all_dirty_levels(self) -> bool:
        session = current()
        if session.refuses_in_play():
            return False
        results = [save_level(world, only_dirty=True) for world in session.levels.worlds]
        return all(results)


class EditorLevelUtils(Object):
    _module = "UnrealEd"

    @classmethod
    def get_levels(cls, world: World) -> Array[Level]:
        """The persistent level comes first."""
        return array_of(map(wrap, levels_of(world)))


@forwarding(
    LevelEditorSubsystem,
    "load_level",
    "save_current_level",
    "save_all_dirty_levels",
    editor_end_play="editor_request_end_play",
)
@forwarding(UnrealEditorSubsystem, "get_editor_world", "get_game_world")
@forwarding(
    EditorActorSubsystem,
    "spawn_actor_from_class",
    "spawn_actor_from_object",
    "destroy_actor",
    "get_all_level_actors",
    "get_selected_level_actors",
    "set_selected_level_actors",
    "select_nothing",
)
class EditorLevelLibrary(Object):
    """The older way to call the three subsystems above."""

    _module = "EditorScriptingUtilities"

    @classmethod
    def new_level(cls, asset_path: str) -> bool:
        return get_editor_subsystem(LevelEditorSubsystem).new_level(asset_path)

    @classmethod
    def get_pie_worlds(cls, include_dedicated_server: bool) -> Array[World]:
        """Where there is a client's world, the game's is the dedicated server's."""
        play = current().play
        worlds = [play.client_world] if play.client_world else []
        if play.game and (include_dedicated_server or not play.client_world):
            worlds.append(play.game)
        return array_of(map(wrap, worlds))
