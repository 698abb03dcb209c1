"""The running game and its persistence manager. Nothing here may be kept past the current tick."""

from __future__ import annotations

from collections.abc import Iterable

import unreal

from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.errors import EngineError, RefusedError, UcpError, UnsupportedError
from usd_cache_persistence.formats.payload import pie_instance, without_pie

CVAR = "s.LevelStreamingPersistence.Enabled"
Player = dict[str, list[float]]


def has_manager_api() -> bool:
    return hasattr(getattr(unreal, "LevelStreamingPersistenceManager", None), "serialize_to")


def require_manager_api() -> None:
    if has_manager_api():
        return
    if version_numbers(runtime.version()) < (5, 8):
        raise UnsupportedError(
            f"Saving and resuming need Unreal 5.8, and this is {runtime.version()}. From 5.3, use the console commands "
            "s.LevelStreamingPersistence.Debug.SaveToFile and LoadFromFile; `world import`, `show` and `export` "
            "handle their files."
        )
    raise EngineError(
        "The Level Streaming Persistence plugin is off. Enable it in Edit > Plugins, or run `ucp install`."
    )


def require_enabled() -> None:
    require_manager_api()
    if not unreal.SystemLibrary.get_console_variable_bool_value(CVAR):
        raise RefusedError(f"Persistence is switched off by the console variable {CVAR}. Set it to 1, and play again.")


def is_playing() -> bool:
    return runtime.game_world() is not None


def seconds_played() -> float:
    """Endless once the game is over."""
    world = runtime.game_world()
    return unreal.GameplayStatics.get_time_seconds(world) if world else float("inf")


def open_map() -> str:
    """The map that is being played, or else the one in the editor."""
    editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
    world = editor.get_game_world() or editor.get_editor_world()
    return without_pie(world.get_outermost().get_name()) if world else ""


def load_map(package: str) -> bool:
    return unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).load_level(package)


def request_play() -> None:
    """Takes effect on a later tick, and without an active viewport not at all."""
    unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).editor_request_begin_play()


def request_stop() -> None:
    unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).editor_request_end_play()


def managers(world: unreal.World) -> list[unreal.LevelStreamingPersistenceManager]:
    # The iterator also has the class default object, other instances' managers and dead ones.
    kind = unreal.LevelStreamingPersistenceManager
    found: list[unreal.LevelStreamingPersistenceManager] = [*unreal.ObjectIterator(kind)]
    return [each for each in found if each.get_outer() == world]


def server_world() -> unreal.World | None:
    """In multiplayer the editor's game world may be a client's. Failing a server in this process, it is that one."""
    world = runtime.game_world()
    if world is None or unreal.SystemLibrary.is_server(world):
        return world
    return next(filter(unreal.SystemLibrary.is_server, unreal.EditorLevelLibrary.get_pie_worlds(True)), world)


def is_ready() -> bool:
    """Whether a game runs that has a manager, or that never will have."""
    world = server_world()
    return world is not None and (bool(managers(world)) or not unreal.SystemLibrary.is_server(world))


class Game:
    def __init__(self) -> None:
        require_enabled()
        world = server_world()
        if world is None:
            raise RefusedError("No game is running, and only a running game has world state. Press Play first.")
        found = managers(world)
        if not found and not unreal.SystemLibrary.is_server(world):
            raise RefusedError(
                "The game world is a network client, which has no persistence manager. "
                "Play standalone, or with the server in this process."
            )
        if not found:
            raise UcpError("The running game has no persistence manager. `ucp selftest` may say why.")
        self.world, self.manager = world, found[0]
        self.path = world.get_outermost().get_name()
        self.map, self.instance = without_pie(self.path), pie_instance(self.path)

    def capture(self, current: bool = True) -> bytes:
        """Without a forced update, every visible level has the values that it had when it appeared."""
        payload = self.manager.serialize_to(current)
        if payload is None:
            raise UcpError("The engine could not serialize the world. Its log has the cause.")
        return bytes(payload)

    def initialize(self, payload: bytes) -> None:
        if not self.manager.initialize_from(payload):
            raise UcpError("The engine rejected the payload: its kind of serialization is not this engine's.")

    def player(self) -> Player | None:
        pawn = unreal.GameplayStatics.get_player_pawn(self.world, 0)
        controller = unreal.GameplayStatics.get_player_controller(self.world, 0)
        if pawn is None:
            return None
        at, facing = pawn.get_actor_location(), pawn.get_actor_rotation()
        view = controller.get_control_rotation() if controller else facing
        angles = {name: [r.roll, r.pitch, r.yaw] for name, r in (("rotation", facing), ("view", view))}
        return {"location": [at.x, at.y, at.z], **angles}

    def place_player(self, player: Player) -> bool:
        pawn = unreal.GameplayStatics.get_player_pawn(self.world, 0)
        if pawn is None:
            return False
        at, facing = unreal.Vector(*player["location"]), unreal.Rotator(*player["rotation"])
        pawn.set_actor_location_and_rotation(at, facing, False, True)
        if controller := unreal.GameplayStatics.get_player_controller(self.world, 0):
            controller.set_control_rotation(unreal.Rotator(*player["view"]))
        return True

    def flush_streaming(self) -> None:
        """A level that is partway to visible gets nothing from a restore."""
        unreal.GameplayStatics.flush_level_streaming(self.world)

    def levels(self) -> list[unreal.Level]:
        """The persistent level first."""
        return list(unreal.EditorLevelUtils.get_levels(self.world))

    def actors(self, class_paths: Iterable[str] = ("/Script/Engine.Actor",)) -> list[unreal.Actor]:
        classes = filter(None, map(LiveClasses().load, class_paths))
        found = (a for klass in classes for a in unreal.GameplayStatics.get_all_actors_of_class(self.world, klass))
        return list({actor.get_path_name(): actor for actor in found}.values())

    def selection(self) -> list[unreal.Actor]:
        # The actor subsystem refuses during play.
        return list(unreal.SelectedActorIterator(self.world))
