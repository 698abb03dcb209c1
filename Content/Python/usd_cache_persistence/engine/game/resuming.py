"""Resuming: the one clean restore is the first, early in a fresh play session."""

from __future__ import annotations

from typing import Callable

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps
from usd_cache_persistence.engine.game import play_session, running, saving
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.engine.game.saving import Stored
from usd_cache_persistence.engine.ticks import Job, Steps, T, until
from usd_cache_persistence.errors import EngineError, RefusedError, UcpError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import admission
from usd_cache_persistence.world.settings import Settings
from usd_cache_persistence.world.store import Store

START_SECONDS, STOP_SECONDS, PAWN_SECONDS = 5.0, 30.0, 5.0
UNATTENDED_START_SECONDS = 60.0


class Restore:
    """One snapshot on its way into the engine. Making it reads the file and verifies its checksum."""

    def __init__(self, project: Project, name: str, force: bool) -> None:
        running.require_enabled()
        self._project = project
        self._force = force
        self.snapshot, self._bytes = Store(project).load(name)
        self._payload = read_payload(self._bytes)

    def check(self) -> list[str]:
        header = self.snapshot.header
        admission.check_map(header, running.open_map())
        settings = Settings(self._project)
        return admission.check_contents(header, self._payload, runtime.version(), settings, LiveClasses(), self._force)

    def into_game(self) -> list[str]:
        game, header = Game(), self.snapshot.header
        session = play_session.current(game.path)
        if session.restored or session.id == header.session:
            again = f'"{session.restored}" was already restored into'
            cause = again if session.restored else f'"{header.name}" comes from'
            raise RefusedError(f"{cause} this play session, so restoring would duplicate its actors. Use resume.")
        notes = self.check()
        admission.check_session(header, self._payload, game.instance, game.is_sublevel, self._force)
        recorded = {actor.class_path for level in self._payload.levels for actor in level.spawned}
        if present := self._unplaced(game, recorded):
            notes.append(
                f"The game already has {count(len(present), 'respawnable actor')} ({some(present)}), "
                "probably from BeginPlay. Any that the snapshot also holds will exist twice."
            )
        tracked = _tracked(game)
        game.initialize(self._bytes)
        session.restored, session.untracked = header.name, sorted(tracked - _tracked(game))
        return [*notes, *saving.untracked_warning(session.untracked)]

    def _unplaced(self, game: Game, class_paths: set[str]) -> list[str]:
        """Python cannot ask whether an actor is map-placed, but the manager records only those that are not."""
        if not class_paths or not game.actors(class_paths):
            return []
        now = read_payload(game.capture())
        found = [actor.class_path for level in now.levels for actor in level.spawned if actor.class_path in class_paths]
        return [path.rpartition(".")[2] for path in found]

    def place_player(self) -> bool:
        player = self.snapshot.header.player
        return not player or not running.is_playing() or Game().place_player(player)


def _tracked(game: Game) -> set[str]:
    return {path for level in read_payload(game.capture(current=False)).levels for path in level.objects}


def stop_playing() -> Steps[None]:
    running.request_stop()
    if not (yield from until(lambda: not running.is_playing(), STOP_SECONDS)):
        raise UcpError("The running game did not stop. Stop it by hand, and try again.")


def start_unattended() -> Steps[None]:
    running.request_play()
    if not (yield from until(running.is_ready, UNATTENDED_START_SECONDS)):
        raise UcpError("Play did not start. The editor needs an active viewport, so it cannot run with -nullrhi.")


def in_use() -> set[str]:
    """The snapshot that is being resumed, and the one that this play session came from."""
    if not running.has_manager_api() or runtime.is_commandlet():
        return set()
    watch = play_session.watch()
    return {watch.resuming, watch.session.restored if watch.session else ""}


def start(steps: Steps[T], resumes: bool) -> Job[T]:
    """Begin work that plays. A resume takes the place of one that is still under way."""
    if runtime.is_commandlet():
        raise EngineError("A commandlet cannot play. Use -ExecutePythonScript, as `ucp` does for this command.")
    if not resumes:
        return Job(steps)
    play_session.watch().cancel_resume()
    job = Job(steps)
    play_session.watch().cancel_resume = job.cancel
    return job


def _restore_and_place(restore: Restore) -> Steps[list[str]]:
    notes = restore.into_game()
    if not (yield from until(restore.place_player, PAWN_SECONDS)):
        notes.append("No player pawn appeared, so the player was not put back.")
    return notes


def resume(restore: Restore, store: Store, on_waiting: Callable[[str], None]) -> Steps[Stored]:
    name, watch, previous = restore.snapshot.name, play_session.watch(), None
    watch.resuming = name
    try:
        if running.is_playing():
            previous = saving.save_before("resume", store)
            yield from stop_playing()
        running.request_play()
        if not (yield from until(running.is_ready, START_SECONDS)):
            status = f'Play did not start by itself. "{name}" will be resumed when you next press Play.'
            on_waiting(status)
            yield status
            yield from until(running.is_ready, float("inf"))
        return Stored(restore.snapshot, (yield from _restore_and_place(restore)), previous)
    finally:
        watch.resuming = ""


def open_map(package: str) -> None:
    if running.open_map().lower() == package.lower():
        return
    registry.complete()
    if not maps.is_map(package):
        why = " The headless engine cannot read a real map." if runtime.project().sandboxed else ""
        raise UcpError(f"There is no map {package}.{why}")
    if unsaved := [name for name in packages.unsaved() if name in maps.open_levels() or "__External" in name]:
        raise RefusedError(f"Opening {package} would discard changes to {some(unsaved)}. Save them first.")
    if not running.load_map(package):
        raise UcpError(f"The editor could not open {package}. Its log has the cause.")


def play(restore: Restore | None, seconds: float, at_end: Callable[[], T]) -> Steps[tuple[str, list[str], T]]:
    """Returns the map, the notes of the restore, and what `at_end` gave while the game still ran."""
    watch = play_session.watch()
    watch.quiet = True
    try:
        yield from start_unattended()
        try:
            notes = (yield from _restore_and_place(restore)) if restore else []
            end = running.seconds_played() + seconds
            yield from until(lambda: running.seconds_played() >= end, float("inf"))
            if not running.is_playing():
                raise UcpError(f"The game ended by itself before {seconds:g} s had passed, so nothing was saved.")
            played = running.open_map(), notes, at_end()
        finally:
            running.request_stop()
        yield from stop_playing()
    finally:
        watch.quiet = False
    return played
