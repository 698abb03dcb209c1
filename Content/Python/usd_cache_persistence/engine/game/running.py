"""The running game and its persistence manager. No game object may be kept past the current tick."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable

import unreal

from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import EngineError, RefusedError, UcpError, UnsupportedError
from usd_cache_persistence.formats.names import pie_instance, without_pie
from usd_cache_persistence.formats.payload import Payload, read_payload
from usd_cache_persistence.world.level_names import Standalone, Way

CVAR = "s.LevelStreamingPersistence.Enabled"
# Where the player is, as a snapshot's header has it.
Player = dict[str, list[float]]


def has_manager_api() -> bool:
    """Whether Python can save and restore, which needs Unreal 5.8 with the Level Streaming Persistence plugin on."""
    return hasattr(getattr(unreal, "LevelStreamingPersistenceManager", None), "serialize_to")


def require_manager_api() -> None:
    if has_manager_api():
        return
    if version_numbers(runtime.version()) < (5, 8):
        raise UnsupportedError(
            f"Saving and resuming need Unreal 5.8, and this is {runtime.version()}. From 5.3, use the console commands "
            "s.LevelStreamingPersistence.Debug.SaveToFile and LoadFromFile; `ucp world import`, `show` and `export` "
            "handle their files."
        )
    raise EngineError(
        "The Level Streaming Persistence plugin is off. Enable it in Edit > Plugins, or run `ucp install --only world`."
    )


def require_enabled() -> None:
    """Refuse unless persistence works. When it is switched off, the manager's methods still report success."""
    require_manager_api()
    if not unreal.SystemLibrary.get_console_variable_bool_value(CVAR):
        raise RefusedError(f"Persistence is switched off by the console variable {CVAR}. Set it to 1, and play again.")


def is_playing() -> bool:
    return runtime.game_world() is not None


def seconds_played() -> float:
    """Return the game's own time. It is infinite once the game is over, so that any wait for it ends."""
    world = runtime.game_world()
    return unreal.GameplayStatics.get_time_seconds(world) if world else math.inf


def open_map() -> str:
    """Return the map that is being played, or else the one in the editor."""
    editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
    world = editor.get_game_world() or editor.get_editor_world()
    return without_pie(world.get_outermost().get_name()) if world else ""


def load_map(package: str) -> bool:
    return unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).load_level(package)


def request_play() -> None:
    """Ask for play. It starts on a later tick, and without an active viewport not at all."""
    unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).editor_request_begin_play()


def request_stop() -> None:
    unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).editor_request_end_play()


def managers(world: unreal.World) -> list[unreal.LevelStreamingPersistenceManager]:
    """Return a world's persistence managers: one, or none on a network client. Python cannot ask a world for it."""
    manager_class = unreal.LevelStreamingPersistenceManager
    # The iterator also has the class default object, other instances' managers and dead ones.
    all_managers: list[unreal.LevelStreamingPersistenceManager] = list(unreal.ObjectIterator(manager_class))
    return [manager for manager in all_managers if manager.get_outer() == world]


def object_exists(path: str) -> bool:
    """Whether an object is in memory and has not been destroyed. It loads nothing."""
    return unreal.SystemLibrary.is_valid(unreal.find_object(None, path))


def load_assets(paths: Iterable[str]) -> None:
    """Load each asset or class that is not in memory. In the editor, an asset then stays there."""
    for path in paths:
        if not object_exists(path):
            unreal.load_object(None, path)


def simple_value(path: str, name: str) -> bool | float | str | None:
    """Return a property of an object in memory, if it is a flag, a number or a text, and if Python may read it."""
    found: unreal.Object | None = unreal.find_object(None, path)
    value = None
    # The engine raises no narrower type for a property that it does not find, or that is protected.
    with contextlib.suppress(Exception):
        value = found.get_editor_property(name) if found else None
    if isinstance(value, (unreal.Name, unreal.Text)):
        return str(value)
    return value if isinstance(value, (bool, int, float, str)) else None


def server_world() -> unreal.World | None:
    """Return the game world. In multiplayer that is the server's if it is in this process, and else a client's."""
    world = runtime.game_world()
    if world is None or unreal.SystemLibrary.is_server(world):
        return world
    for other_world in unreal.EditorLevelLibrary.get_pie_worlds(True):
        if unreal.SystemLibrary.is_server(other_world):
            return other_world
    return world


def is_ready() -> bool:
    """Whether a game has started and has its manager. A network client never gets one, so it is ready at once."""
    world = server_world()
    if world is None:
        return False
    return bool(managers(world)) or not unreal.SystemLibrary.is_server(world)


class Game:
    """The running game and its manager. Making one raises an error that says why, if there is none."""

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
            raise UcpError("The running game has no persistence manager. Run `ucp selftest` to find out why.")
        self.world = world
        self.manager = found[0]
        # The world's package, with its PIE prefix.
        self.path = world.get_outermost().get_name()
        self.map = without_pie(self.path)
        self.instance = pie_instance(self.path)

    @property
    def way(self) -> Way:
        return Standalone.GAME if self.instance is None else self.instance

    def capture(self, update: bool = True) -> bytes:
        """Return the manager's payload. Without `update`, a visible level has the values that it appeared with."""
        payload = self.manager.serialize_to(update)
        if payload is None:
            raise UcpError("The engine could not serialize the world. Its log has the cause.")
        return bytes(payload)

    def read_state(self, update: bool = True) -> Payload:
        return read_payload(self.capture(update))

    def initialize(self, payload: bytes) -> None:
        """Merge a payload into the game. The engine checks next to nothing, so `world.load_check` must come first."""
        if not self.manager.initialize_from(payload):
            raise UcpError("The engine rejected the snapshot, because it was not saved with tagged serialization.")

    def player(self) -> Player | None:
        """Return where the first player is and looks, or None if there is no pawn."""
        pawn = unreal.GameplayStatics.get_player_pawn(self.world, 0)
        controller = unreal.GameplayStatics.get_player_controller(self.world, 0)
        if pawn is None:
            return None
        location = pawn.get_actor_location()
        rotation = pawn.get_actor_rotation()
        view = controller.get_control_rotation() if controller else rotation
        # The angles are in the order in which Python's Rotator takes them.
        return {
            "location": [location.x, location.y, location.z],
            "rotation": [rotation.roll, rotation.pitch, rotation.yaw],
            "view": [view.roll, view.pitch, view.yaw],
        }

    def place_player(self, player: Player) -> bool:
        """Teleport the first player. Return False if there is no pawn."""
        pawn = unreal.GameplayStatics.get_player_pawn(self.world, 0)
        if pawn is None:
            return False
        location = unreal.Vector(*player["location"])
        rotation = unreal.Rotator(*player["rotation"])
        pawn.set_actor_location_and_rotation(location, rotation, sweep=False, teleport=True)
        if movement := pawn.get_movement_component():
            # A teleport keeps the speed of a fall.
            movement.stop_movement_immediately()
        if controller := unreal.GameplayStatics.get_player_controller(self.world, 0):
            controller.set_control_rotation(unreal.Rotator(*player["view"]))
        return True

    def flush_streaming(self) -> None:
        """Finish the streaming that was asked for. A level that is partway to visible gets nothing from a restore."""
        unreal.GameplayStatics.flush_level_streaming(self.world)

    def levels(self) -> list[unreal.Level]:
        """Return the visible levels, the persistent one first."""
        return list(unreal.EditorLevelUtils.get_levels(self.world))

    def visible_level_paths(self) -> set[str]:
        """Return the paths of the visible levels in lower case, as the engine's own keys ignore case."""
        return {level.get_path_name().lower() for level in self.levels()}

    def actors(self) -> list[unreal.Actor]:
        return list(unreal.GameplayStatics.get_all_actors_of_class(self.world, unreal.Actor))

    def selection(self) -> list[unreal.Actor]:
        # The actor subsystem refuses during play.
        return list(unreal.SelectedActorIterator(self.world))
