"""The world commands that need the engine, on top of those that do not."""

from __future__ import annotations

import math
from typing import Any, Callable

from usd_cache_persistence.commands import resuming, saving
from usd_cache_persistence.commands.actors import Actors
from usd_cache_persistence.commands.resuming import Pending, Restore
from usd_cache_persistence.commands.snapshots import Snapshots
from usd_cache_persistence.commands.views.base import Result
from usd_cache_persistence.commands.views.world import ActorResults, Saved
from usd_cache_persistence.config.asset_paths import parse_package
from usd_cache_persistence.engine import game, maps, packages, play_session, registry, runtime
from usd_cache_persistence.engine.classes import LiveClasses
from usd_cache_persistence.engine.ticks import Job
from usd_cache_persistence.errors import CancelledError, RefusedError, UcpError, UsageError
from usd_cache_persistence.wording import some
from usd_cache_persistence.world.settings import Classes
from usd_cache_persistence.world.store import clean_name


def in_use() -> set[str]:
    """The snapshot that is being resumed, and the one that this play session came from."""
    if not game.has_manager_api() or runtime.is_commandlet():
        return set()
    watch = play_session.watch()
    return {watch.resuming, watch.session.restored if watch.session else ""}


def _announce(job: Job[Result]) -> None:
    if not isinstance(job.error, CancelledError):
        (runtime.warn if job.error or (job.value and job.value.notes) else runtime.say)(str(job.error or job.value))


class World(Snapshots):
    """The open project's world state. It holds no engine object."""

    def __init__(self) -> None:
        super().__init__(runtime.project(), runtime.headless())

    def _classes(self) -> Classes:
        return LiveClasses()

    def _in_use(self) -> set[str]:
        return in_use()

    def save(self, name: str | None = None, overwrite: bool = False) -> Saved:
        """Snapshot the running game and its player. Without a name, the map and the time make one."""
        return self._stamped(saving.save(self.store, name, overwrite))

    def resume(self, name: str, force: bool = False, *, on_waiting: Callable[[str], None] = runtime.warn) -> Pending:
        """Start a fresh play session from a snapshot. A running game is saved first, then restarted.

        It finishes over the next ticks. `force` lets in an imported payload that cannot be checked.
        `on_waiting` is told if play does not start by itself.
        """
        restore = Restore(self.project, name, force)
        restore.check()
        watch = play_session.watch()
        if watch.job:
            watch.job.cancel()
        pending = self._stamped(Pending(f'Resuming "{restore.snapshot.name}" in a fresh play session.'))
        watch.job = pending.job = Job(resuming.resume(restore, self.store, pending, on_waiting))
        pending.job.when_done(_announce)
        return pending

    def restore(self, name: str, force: bool = False) -> Saved:
        """Merge a snapshot into the running game. The engine cannot rewind, so this works once a play session."""
        restore = Restore(self.project, name, force)
        result = restore.into_game()
        if not restore.place_player():
            result.notes = [*result.notes, "There is no player pawn, so the player was not put back."]
        return result

    def play(
        self,
        map: str,
        start_from: str | None = None,
        seconds: float = 5.0,
        save: str | None = None,
        overwrite: bool = False,
        force: bool = False,
    ) -> Pending:
        """Unattended: open a map, play it for so many seconds of game time, save, and stop."""
        game.require_enabled()
        runtime.require_not_playing("Playing a map")
        if not math.isfinite(seconds) or seconds < 0:
            raise UsageError(f"{seconds} is not a number of seconds to play.")
        if save is not None and not overwrite:
            self.store.require_free(clean_name(save))
        restore = Restore(self.project, start_from, force) if start_from is not None else None
        self._open(parse_package(map))
        if restore:
            restore.check()
        pending = self._stamped(Pending(f"Playing {map}."))
        pending.job = Job(resuming.play(self.store, restore, seconds, save, overwrite))
        return pending

    def _open(self, package: str) -> None:
        if game.open_map().lower() == package.lower():
            return
        registry.complete()
        if not maps.is_map(package):
            why = " The headless engine cannot read a real map." if self.project.sandboxed else ""
            raise UcpError(f"There is no map {package}.{why}")
        if unsaved := [name for name in packages.unsaved() if name in maps.open_levels() or "__External" in name]:
            raise RefusedError(f"Opening {package} would discard changes to {some(unsaved)}. Save them first.")
        if not game.load_map(package):
            raise UcpError(f"The editor could not open {package}. Its log has the cause.")

    def eject(self, actors: Any = None) -> ActorResults:
        """Make placed actors into spawned ones, which their level will not bring back. By default, the selection."""
        return self._stamped(Actors(self.project, actors).eject())

    def move(self, actors: Any = None, level: Any = None) -> ActorResults:
        """Recreate actors in a level, by default the persistent one. A snapshot is saved first."""
        return self._stamped(Actors(self.project, actors).move(level))
