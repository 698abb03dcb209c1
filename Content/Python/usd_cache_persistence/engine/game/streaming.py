"""Unloading a running game's World Partition cells, and waiting for them to load again.

A level that appears after a restore gets its values before its actors' `BeginPlay`, so they look as they should.
Levels are given by their paths in lower case.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from typing import Callable

import unreal

from usd_cache_persistence.engine.game import running
from usd_cache_persistence.engine.game.running import Game, Player
from usd_cache_persistence.engine.ticks import Steps, until

# Unloading takes a tick or two. A cell that another source keeps loaded stays, however long we wait.
UNLOAD_SECONDS = 2.0
LOAD_SECONDS = 120.0


def _controller() -> unreal.PlayerController | None:
    world = running.server_world()
    return unreal.GameplayStatics.get_player_controller(world, 0) if world else None


def _switch_source(is_on: bool) -> None:
    if controller := _controller():
        controller.enable_streaming_source = is_on


def player_is_a_source() -> bool:
    """Whether World Partition loads the cells around the first player."""
    controller = _controller()
    return controller is not None and controller.enable_streaming_source


@contextlib.contextmanager
def source_off() -> Iterator[None]:
    """Have World Partition want no cell for the player. The source is switched on again, however the work ends."""
    _switch_source(False)
    try:
        yield
    finally:
        _switch_source(True)


def _hold(player: Player | None) -> None:
    """Keep the pawn where it is. While its cell is gone it has no ground to stand on."""
    if player:
        Game().place_player(player)


def unload(cells: Collection[str], player: Player | None) -> Steps[set[str]]:
    """With the source off, wait for the cells to go. Return those that are hidden, but that something keeps in memory.

    The engine would show such a level again as it was, and would respawn nothing in it.
    """

    def have_gone() -> bool:
        _hold(player)
        game = Game()
        game.flush_streaming()
        return game.visible_level_paths().isdisjoint(cells)

    yield from until(have_gone, UNLOAD_SECONDS)
    # Unlike SystemLibrary.collect_garbage, this does not wait for the next frame.
    unreal.SystemLibrary.execute_console_command(None, "obj gc")
    return set(filter(running.object_exists, set(cells) - Game().visible_level_paths()))


def load(player: Player | None, each_tick: Callable[[], None] = lambda: None) -> Steps[bool]:
    """Wait until the cells around the player are visible. Return False if that takes too long."""

    def is_complete() -> bool:
        _hold(player)
        Game().flush_streaming()
        each_tick()
        return _is_streaming_complete()

    # Only a tick of the world asks for cells. Until then, the engine answers for where the player was before.
    yield None
    return (yield from until(is_complete, LOAD_SECONDS))


def _is_streaming_complete() -> bool:
    world = Game().world
    # Python cannot ask a world for its subsystem.
    subsystems: list[unreal.WorldPartitionSubsystem] = list(unreal.ObjectIterator(unreal.WorldPartitionSubsystem))
    return all(subsystem.is_all_streaming_completed() for subsystem in subsystems if subsystem.get_outer() == world)
