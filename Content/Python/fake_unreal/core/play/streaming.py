"""Streaming a running game's sublevels and World Partition cells in and out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable

from fake_unreal.core.formats.paths import short_name
from fake_unreal.core.levels.actors import ROOT_NAME, location_of
from fake_unreal.core.levels.world import StoredActor
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages
from fake_unreal.core.persistence import Manager
from fake_unreal.core.play.cells import cell_object_name
from fake_unreal.core.play.options import PlayOptions, Way
from fake_unreal.values import Vector, from_stored

# World Partition's default, in centimetres.
LOADING_RANGE = 25_600
# How many cells one tick asks for (wp.Runtime.MaxLoadingStreamingCells).
MOST_LOADING_CELLS = 4
# Makes the game's copy of a level from its package, its world's name, and what `World.store` returned.
Duplicate = Callable[[str, str, dict[str, Any]], Obj]


@dataclass(frozen=True)
class GameMap:
    """The map that a game runs."""

    # The name of the saved map, without any prefix for Play In Editor.
    package: str
    # The game's copy.
    world: Obj
    options: PlayOptions


class Streaming:
    """The levels of one game. A sublevel is named by its saved package, and a cell by its own name."""

    def __init__(self, game: GameMap, packages: Packages, duplicate: Duplicate) -> None:
        self._game = game
        self._packages = packages
        self._duplicate = duplicate
        # The world of each level, the map first.
        self.visible: dict[str, Obj] = {game.package: game.world}
        # Those that are partway to visible. The next tick or flush finishes them.
        self.loading: dict[str, Obj] = {}
        # The cells that have gone out of range. Each stays in memory until garbage is collected.
        self.hidden: dict[str, Obj] = {}
        # The cells that were in range at the last tick.
        self._wanted: list[str] = []
        # The pawn that cells load around, and its controller, which can switch that off.
        self.source: Obj | None = None
        self.controller: Obj | None = None
        # The manager that is told of each level, if the game has one.
        self.manager: Manager | None = None
        # The properties that each placed actor had when it last began play, by its path.
        self.at_begin_play: dict[str, dict[str, Any]] = {}

    def begin(self) -> None:
        """Start to load every sublevel, and the cells around the source."""
        self._begin_play(self._game.world)
        self._wanted = self._cells_in_range()
        for name in (*self._game.world.state.streaming, *self._wanted):
            self._start_loading(name)

    @property
    def is_complete(self) -> bool:
        """Whether the cells that the last tick wanted are visible."""
        return all(cell in self.visible for cell in self._wanted)

    @property
    def has_ground(self) -> bool:
        cells = self._game.world.state.cells
        return not cells or any(cell in self.visible for cell in cells)

    def tick(self) -> None:
        """Ask for cells and hide them by where the source is. Nothing else does that."""
        self._wanted = self._cells_in_range()
        for cell in self._game.world.state.cells:
            if cell in self.visible and cell not in self._wanted:
                self.hidden[cell] = self._hide(cell)
                self.hidden[cell].rooted = False
        for cell in [cell for cell in self._wanted if cell not in self.visible][:MOST_LOADING_CELLS]:
            self._request(cell)
        self.flush()

    def flush(self) -> None:
        """Make all that is loading visible."""
        for name in list(self.loading):
            world = self.loading.pop(name)
            self.visible[name] = world
            self._begin_play(world)
            if self.manager:
                self.manager.restore_actors(world.state.level)

    def _begin_play(self, world: Obj) -> None:
        for actor in world.state.actors():
            self.at_begin_play[actor.path] = dict(actor.props)

    def stream_in(self, name: str) -> None:
        """Make a level visible."""
        self._request(name)
        self.flush()

    def stream_out(self, name: str) -> None:
        """Unload a visible level, and collect it at once."""
        self._packages.runtime.objects.destroy(self._hide(name).package, purge=True)

    def _hide(self, name: str) -> Obj:
        world = self.visible.pop(name)
        if self.manager:
            self.manager.capture(world.state.level)
        return world

    def _request(self, name: str) -> None:
        if name not in self.visible and name not in self.loading:
            self._start_loading(name)

    def _start_loading(self, name: str) -> None:
        is_cell = name in self._game.world.state.cells
        world = self.hidden.pop(name, None)
        if world is None or not world.valid:
            world = self._copy_of_cell(name) if is_cell else self._copy_of_sublevel(name)
        world.rooted = True
        self.loading[name] = world
        # Values are applied now. A payload that arrives before the level is visible therefore misses it.
        if self.manager:
            self.manager.restore_properties(world.state.level)

    def _actors_of_cell(self, cell: str) -> list[StoredActor]:
        state = self._game.world.state
        return [state.external[name] for name in state.cells[cell]]

    def _copy_of_cell(self, cell: str) -> Obj:
        game = self._game
        package = game.options.cell_package(game.package, game.world.name, cell_object_name(game.world.name, cell))
        stored = {"actors": self._actors_of_cell(cell), "streaming": [], "begin_play": [], "external": {}}
        return self._duplicate(package, game.world.name, stored)

    def _copy_of_sublevel(self, package: str) -> Obj:
        """Play In Editor copies the level from memory, with its unsaved changes. A game reads the file."""
        if self._game.options.way is not Way.PIE and (record := self._packages.files.read_own(package)):
            return self._duplicate(package, short_name(package), record.body["state"])
        if source := self._packages.load(package):
            return self._duplicate(source.package.name, source.name, source.state.store())
        raise LookupError(f"There is no level {package}.")

    def _cells_in_range(self) -> list[str]:
        """A cell is loaded while the source is near one of its actors."""
        if self.source is None or not self.source.valid:
            return []
        if self.controller and not self.controller.props["enablestreamingsource"]:
            return []
        here = location_of(self.source)
        return [
            cell
            for cell in self._game.world.state.cells
            if any(_distance(actor, here) < LOADING_RANGE for actor in self._actors_of_cell(cell))
        ]


def _distance(actor: StoredActor, point: Vector) -> float:
    location = from_stored(actor["parts"][ROOT_NAME]["relativelocation"])
    return math.dist((location.x, location.y, location.z), (point.x, point.y, point.z))
