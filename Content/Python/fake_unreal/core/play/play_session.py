"""Beginning and ending play."""

from __future__ import annotations

import enum
from pathlib import Path
from typing import Any, Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.paths import short_name
from fake_unreal.core.levels.actors import Actors, location_of
from fake_unreal.core.levels.editor_levels import EditorLevels
from fake_unreal.core.objects.obj import Obj, key
from fake_unreal.core.packages import Packages
from fake_unreal.core.persistence.plugin import MANAGER_CLASS, PersistencePlugin
from fake_unreal.core.play import cells
from fake_unreal.core.play.options import PlayOptions, Way
from fake_unreal.core.play.streaming import GameMap, Streaming
from fake_unreal.values import Vector, from_stored

# In centimetres and seconds.
GRAVITY = 980.0


class Request(enum.Enum):
    """What the editor has been asked to do on its next tick."""

    BEGIN = enum.auto()
    END = enum.auto()


class PlaySession:
    """The game that the editor runs, if it runs one. It plays a copy of the open map."""

    def __init__(self, packages: Packages, actors: Actors, editor_levels: EditorLevels) -> None:
        self._runtime = packages.runtime
        self._packages = packages
        self._actors = actors
        self._editor_levels = editor_levels
        self.persistence = PersistencePlugin(self._runtime, actors)
        self.options = PlayOptions()
        self.request: Request | None = None
        # Scripts' callbacks. Each is told whether this is a simulation, which it never is.
        self.on_begin: list[Callable[[bool], object]] = []
        self.on_end: list[Callable[[bool], object]] = []
        # The paths of the game's objects that Python still held when play ended.
        self.leaks: list[str] = []
        self.time = 0.0
        self.falling_speed = 0.0
        self._map_package = ""
        # These are set only during play. With a client and a server in one process, `game` is the server's world.
        self.game: Obj | None = None
        self.client_world: Obj | None = None
        self.manager: Obj | None = None
        self.pawn: Obj | None = None
        self.controller: Obj | None = None
        self._streaming: Streaming | None = None
        actors.on_destroyed.append(self._actor_destroyed)
        commands = self._runtime.console.commands
        commands["s.levelstreamingpersistence.debug.savetofile"] = self._save_to_debug_file
        commands["s.levelstreamingpersistence.debug.loadfromfile"] = self._load_from_debug_file
        commands["wp.editor.dumpstreaminggenerationlog"] = self._dump_streaming_log

    @property
    def streaming(self) -> Streaming:
        """The levels of the running game."""
        if self._streaming is None:
            raise RuntimeError("No game is running. Call start_play first.")
        return self._streaming

    def visible_worlds(self) -> dict[str, Obj]:
        """Return the world of each visible level by its name, the map first. Outside play there are none."""
        return self._streaming.visible if self._streaming else {}

    def visible_levels(self) -> list[Obj]:
        """Return the visible levels, the persistent one first."""
        return [world.state.level for world in self.visible_worlds().values()]

    def flush_streaming(self) -> None:
        """Finish all streaming, if a game runs."""
        if self._streaming:
            self._streaming.flush()

    def tick(self, seconds: float) -> None:
        """Advance the game, and then begin or end play if that was asked for."""
        self.time += seconds
        if self._streaming:
            self._streaming.tick()
            self._let_pawn_fall(seconds)
        request = self.request
        self.request = None
        if request is Request.BEGIN and not self.game:
            self._begin()
        elif request is Request.END and self.game:
            self._end()

    def _let_pawn_fall(self, seconds: float) -> None:
        if self.streaming.has_ground:
            self.falling_speed = 0.0
        elif self.pawn and self.pawn.valid:
            self.falling_speed += GRAVITY * seconds
            location_of(self.pawn).z -= self.falling_speed * seconds

    def _duplicate(self, package: str, world_name: str, stored: dict[str, Any]) -> Obj:
        """Make the game's copy of a level, which is never saved."""
        outer = self._runtime.new(class_paths.PACKAGE, None, self.options.package_in_game(package))
        outer.transient = True
        world = self._runtime.new(class_paths.WORLD, outer, world_name)
        world.rooted = True
        world.state.load(stored)
        return world

    def _begin(self) -> None:
        """Start the game. Its sublevels are still partway to visible when this returns."""
        for callback in list(self.on_begin):
            callback(False)
        if self.options.way is not Way.COOKED:
            self._log_cells("PIE" if self.options.way is Way.PIE else "Game")
        game = self._copy_open_map()
        self._runtime.new("/Script/Engine.WorldPartitionSubsystem", game).rooted = True
        self.time = 0.0
        self._streaming = Streaming(GameMap(self._map_package, game, self.options), self._packages, self._duplicate)
        self._start_manager(game)
        level = game.state.level
        classes = self._runtime.classes
        self.pawn = self._actors.spawn(classes.get("/Script/Engine.Pawn"), level)
        self.controller = self._actors.spawn(classes.get("/Script/Engine.PlayerController"), level)
        self._runtime.new("/Script/Engine.PawnMovementComponent", self.pawn, "Movement")
        self._streaming.source = self.pawn
        self._streaming.controller = self.controller
        self._streaming.begin()
        for stored in game.state.begin_play:
            actor = self._actors.spawn(classes.get(stored["class"]), level, location=Vector(*stored["at"]))
            actor.props.update({key(name): from_stored(value) for name, value in stored["props"].items()})

    def _copy_open_map(self) -> Obj:
        editor_world = self._editor_levels.world
        self._map_package = editor_world.package.name
        stored = editor_world.state.store_for_play()
        # Outside Play In Editor the copy has the map's own name, so the map must make way.
        if self.options.way is not Way.PIE:
            self._editor_levels.open_blank()
        self.game = self._duplicate(self._map_package, editor_world.name, stored)
        if self.options.is_client and self.options.has_server:
            self.client_world = self._duplicate(f"{self._map_package}_Client", editor_world.name, stored)
        return self.game

    def _start_manager(self, game: Obj) -> None:
        """A network client has no persistence manager, and nor has a game without the plugin."""
        has_authority = self.options.has_server or not self.options.is_client
        if has_authority and self._runtime.classes.load(MANAGER_CLASS):
            self.manager = self._runtime.new(MANAGER_CLASS, game)
            self.streaming.manager = self.manager.state
            self.manager.state.start(game.state.level)

    def _end(self) -> None:
        """End the game. The callbacks run first, while the manager is still there."""
        for callback in list(self.on_end):
            callback(False)
        worlds = [*self.streaming.visible.values(), *self.streaming.loading.values()]
        worlds += [world for world in self.streaming.hidden.values() if world.valid]
        if self.client_world:
            worlds.append(self.client_world)
        for world in worlds:
            self.leaks += [obj.path for obj in world.package.walk() if obj.is_held_by_python]
            self._runtime.objects.destroy(world.package, purge=True)
        if self.manager:
            # An object iterator still meets the dead manager until the next garbage collection.
            self.manager.valid = True
            self.manager.purged = False
        self.game = self.client_world = self.manager = self.pawn = self.controller = None
        self._streaming = None
        if self.options.way is not Way.PIE:
            self._editor_levels.open(self._map_package)

    def _actor_destroyed(self, actor: Obj) -> None:
        if self.manager:
            self.manager.state.note_removal(actor)

    def _log_cells(self, kind: str) -> None:
        world = self._editor_levels.world
        if world.state.is_partitioned:
            file = cells.write_log(self._runtime.launch.saved, kind, world)
            self._runtime.log.write("LogWorldPartition", "Display", f"Streaming generation details logged to '{file}'")

    def _dump_streaming_log(self, arguments: list[str]) -> None:
        if not self.game:
            self._log_cells("DumpStreamingGeneration")

    def _debug_file(self) -> Path:
        name = f"LevelStreamingPersistence-{short_name(self._map_package)}.bin"
        return self._runtime.launch.saved / "LevelStreamingPersistence" / name

    def _save_to_debug_file(self, arguments: list[str]) -> None:
        if self.manager:
            self.manager.state.save_to_file(self._debug_file())

    def _load_from_debug_file(self, arguments: list[str]) -> None:
        if self.manager:
            self.manager.state.load_from_file(self._debug_file())
