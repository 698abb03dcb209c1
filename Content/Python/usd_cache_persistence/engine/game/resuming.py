"""Starting and stopping play around a restore: `world resume` in an open editor, and the unattended `world play`.

The editor starts and stops play only on a later tick, so these are steps for `engine.ticks` to run.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Callable

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps
from usd_cache_persistence.engine.game import play_session, running, saving, streaming
from usd_cache_persistence.engine.game.restore import Restore, RestoreOutcome
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.engine.ticks import Job, Steps, T, until
from usd_cache_persistence.errors import EngineError, RefusedError, UcpError
from usd_cache_persistence.world.store import Store

# How long to wait for play to start before asking the user to press Play, and for how long if there is no user.
START_SECONDS = 5.0
UNATTENDED_START_SECONDS = 60.0
STOP_SECONDS = 30.0
# A game may spawn its player a moment after play starts.
PAWN_SECONDS = 5.0


def stop_playing() -> Steps[None]:
    running.request_stop()
    has_stopped = yield from until(lambda: not running.is_playing(), STOP_SECONDS)
    if not has_stopped:
        raise UcpError("The running game did not stop. Stop it by hand, and try again.")


def start_unattended() -> Steps[None]:
    """Start play, and fail if it does not start, since nobody is there to press Play."""
    running.request_play()
    has_started = yield from until(running.is_ready, UNATTENDED_START_SECONDS)
    if not has_started:
        raise UcpError("Play did not start. The editor needs an active viewport, so it cannot run with -nullrhi.")


def in_use() -> set[str]:
    """Return the names of the snapshot that is being resumed and of the one that this play session came from."""
    if not running.has_manager_api() or runtime.is_commandlet():
        return set()
    watch = play_session.watch()
    restored = watch.session.restored if watch.session else ""
    return {watch.resuming, restored}


def start(steps: Steps[T], resumes: bool) -> Job[T]:
    """Begin work that plays. A resume takes the place of one that is still under way."""
    if runtime.is_commandlet():
        raise EngineError("A commandlet cannot play. Use -ExecutePythonScript, as `ucp` does for this command.")
    if not resumes:
        return Job(steps)
    watch = play_session.watch()
    watch.cancel_resume()
    job = Job(steps)
    watch.cancel_resume = job.cancel
    return job


def _restore_and_place_player(restore: Restore) -> Steps[RestoreOutcome]:
    restore.prepare()
    start = Game().player()
    cells = restore.cells_to_reload() if streaming.player_is_a_source() else set()
    is_restored = False
    if cells:
        is_restored = yield from _restore_while_unloaded(restore, cells)
    if not is_restored:
        restore.into_game()
    player_is_placed = yield from until(restore.place_player, PAWN_SECONDS)
    if running.is_playing() and restore.has_cells:
        is_loaded = yield from streaming.load(restore.snapshot.header.player or start, restore.compare_new_levels)
        if not is_loaded:
            restore.notes.append("The cells around the player are still loading, so they were not all checked.")
    return restore.outcome(player_is_placed)


def _restore_while_unloaded(restore: Restore, cells: set[str]) -> Steps[bool]:
    """Restore while the cells are gone, so that their actors have their values at `BeginPlay`.

    Return False if that cannot be done. The cells are then back, and the restore is still to come.
    """
    player = Game().player()
    with streaming.source_off():
        kept_in_memory = yield from streaming.unload(cells, player)
        if not kept_in_memory:
            restore.into_game()
            # The source must come back at the player's new place, or the cells around the old one would load.
            restore.place_player()
            return True
    restore.notes.append(
        "The World Partition cells could not be unloaded for the restore, because something keeps "
        f"{len(kept_in_memory):,} of them in memory. That may be an actor in a variable of the Python console."
    )
    yield from streaming.load(player)
    return False


def resume(restore: Restore, store: Store, on_waiting: Callable[[str], None]) -> Steps[RestoreOutcome]:
    """Save and stop any running game, start a fresh one, and restore into that.

    If play does not start by itself, `on_waiting` is told, and the resume waits for the user to press Play.
    """
    name = restore.snapshot.name
    watch = play_session.watch()
    watch.resuming = name
    try:
        previous = None
        if running.is_playing():
            previous = saving.save_before("resume", store)
            yield from stop_playing()
        running.request_play()
        has_started = yield from until(running.is_ready, START_SECONDS)
        if not has_started:
            status = f'Play did not start by itself. "{name}" will be resumed when you next press Play.'
            on_waiting(status)
            yield status
            yield from until(running.is_ready, math.inf)
        outcome = yield from _restore_and_place_player(restore)
        return replace(outcome, previous=previous)
    finally:
        watch.resuming = ""


def open_map(package: str) -> None:
    """Open a map in the editor, unless that would discard unsaved changes."""
    if running.open_map().lower() == package.lower():
        return
    registry.complete()
    if not maps.is_map(package):
        hint = " The headless engine cannot read a real map." if runtime.project().sandboxed else ""
        raise UcpError(f"There is no map {package}.{hint}")
    # World Partition keeps a level's actors in packages under __ExternalActors__ and __ExternalObjects__.
    unsaved = [name for name in packages.unsaved() if name in maps.open_levels() or "__External" in name]
    if unsaved:
        raise RefusedError(f"Opening {package} would discard changes to {some(unsaved)}. Save them first.")
    if not running.load_map(package):
        raise UcpError(f"The editor could not open {package}. Its log has the cause.")


def play(
    restore: Restore | None, seconds: float, at_end: Callable[[], T]
) -> Steps[tuple[str, RestoreOutcome | None, T]]:
    """Play the open map for so many seconds of game time, and call `at_end` while the game still runs.

    Return the map that was played, the outcome of the restore if there was one, and what `at_end` returned.
    """
    watch = play_session.watch()
    watch.quiet = True
    try:
        yield from start_unattended()
        try:
            outcome = None
            if restore:
                outcome = yield from _restore_and_place_player(restore)
            yield from _let_the_game_run(seconds)
            map = running.open_map()
            result = at_end()
        finally:
            running.request_stop()
        yield from stop_playing()
    finally:
        watch.quiet = False
    return map, outcome, result


def _let_the_game_run(seconds: float) -> Steps[None]:
    end = running.seconds_played() + seconds
    yield from until(lambda: running.seconds_played() >= end, math.inf)
    if not running.is_playing():
        raise UcpError(f"The game ended by itself before {seconds:g} s had passed, so nothing was saved.")
