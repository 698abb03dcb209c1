"""Resuming: the one clean restore is the first, early in a fresh play session."""

from __future__ import annotations

from typing import Callable

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import maps
from usd_cache_persistence.engine.game import play_session, running, saving
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.engine.game.saving import Stored
from usd_cache_persistence.engine.ticks import Job, Steps, T, until
from usd_cache_persistence.errors import EngineError, RefusedError, UcpError
from usd_cache_persistence.formats.document import Document, read_document, write_document
from usd_cache_persistence.world import admission, places, restoring
from usd_cache_persistence.world.admission import Admission, Today
from usd_cache_persistence.world.rewriting import Rewriting
from usd_cache_persistence.world.store import Store

START_SECONDS, STOP_SECONDS, PAWN_SECONDS = 5.0, 30.0, 5.0
UNATTENDED_START_SECONDS = 60.0


class Restore:
    """One snapshot on its way into the engine. Making it reads the file and verifies its checksum."""

    def __init__(self, store: Store, name: str, force: bool, today: Today) -> None:
        running.require_enabled()
        self._today = today
        self.snapshot, self._bytes = store.load(name)
        self._admission = Admission(self.snapshot.header, read_document(self._bytes), today, force)
        self.map = self._admission.map

    def check(self) -> list[str]:
        """All that can refuse it, which needs no game."""
        admission.check_map(self.snapshot.name, self.map, running.open_map())
        return self._admission.require()

    def into_game(self) -> Stored:
        game, header = Game(), self.snapshot.header
        session = play_session.current(game.path)
        if session.restored or session.id == header.session:
            again = f'"{session.restored}" was already restored into'
            cause = again if session.restored else f'"{header.name}" comes from'
            raise RefusedError(f"{cause} this play session, so restoring would duplicate its actors. Use resume.")
        notes, way = self.check(), places.GAME if game.instance is None else game.instance
        source = self._admission.document
        if source.problem and places.way_of((level.path for level in source.levels), self.map) not in (way, None):
            raise RefusedError(
                f'"{header.name}" is {source.problem}, so it cannot be rewritten for this way of running.'
            )
        rewriting = Rewriting(source, self.map, way)
        game.flush_streaming()
        own_save = any(level.spawned or any(r.names for r in level.records()) for level in _read(game, False).levels)
        document, fresh, visible = rewriting.document, _read(game, True), _visible(game)
        today = self._today
        whole = not (document.problem or fresh.problem)
        sent = restoring.completed(document, fresh, visible, today.settings, today.classes) if whole else document
        game.initialize(self._bytes if document.problem else write_document(sent))
        now = _read(game, True)
        session.restored, session.untracked = header.name, sorted(filter(_finds, _tracked(fresh) - _tracked(now)))
        session.unmatched = restoring.unmatched(document, self.map, visible, _finds, today.files.has_level)
        if places.way_of((level.path for level in source.levels), self.map) != way and document.levels:
            notes += [admission.carried_note(rewriting)] * bool(rewriting.carried)
        notes += ["The game restored a save of its own as play began, so this is a mix of both."] * own_save
        notes += [*restoring.grown(header.name, document, fresh), *saving.untracked_warning(session.untracked)]
        differing = restoring.not_taken(document, now, visible, _finds)
        return Stored(self.snapshot, notes, None, session.unmatched, differing + ["the game's own save"] * own_save)

    def place_player(self) -> bool:
        player = self.snapshot.header.player
        if not player or not running.is_playing():
            return True
        placed = (game := Game()).place_player(player)
        if placed:
            game.flush_streaming()
            session, files = play_session.current(game.path), self._today.files
            document = Rewriting(self._admission.document, self.map, game.instance).document
            found = restoring.unmatched(document, self.map, _visible(game), _finds, files.has_level)
            session.unmatched += [key for key in found if key not in session.unmatched]
        return placed


def _read(game: Game, current: bool) -> Document:
    return read_document(game.capture(current))


def _visible(game: Game) -> set[str]:
    return {level.get_path_name().lower() for level in game.levels()}


def _finds(path: str) -> bool:
    return unreal.SystemLibrary.is_valid(unreal.find_object(None, path))


def _tracked(document: Document) -> set[str]:
    return {path for level in document.levels for path, _ in level.placed()}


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


def _restore_and_place(restore: Restore) -> Steps[Stored]:
    stored = restore.into_game()
    if not (yield from until(restore.place_player, PAWN_SECONDS)):
        stored.notes.append("No player pawn appeared, so the player was not put back.")
    return stored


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
        return (yield from _restore_and_place(restore))._replace(previous=previous)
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


def play(restore: Restore | None, seconds: float, at_end: Callable[[], T]) -> Steps[tuple[str, Stored | None, T]]:
    """Returns the map, how the restore went, and what `at_end` gave while the game still ran."""
    watch = play_session.watch()
    watch.quiet = True
    try:
        yield from start_unattended()
        try:
            restored = (yield from _restore_and_place(restore)) if restore else None
            end = running.seconds_played() + seconds
            yield from until(lambda: running.seconds_played() >= end, float("inf"))
            if not running.is_playing():
                raise UcpError(f"The game ended by itself before {seconds:g} s had passed, so nothing was saved.")
            played = running.open_map(), restored, at_end()
        finally:
            running.request_stop()
        yield from stop_playing()
    finally:
        watch.quiet = False
    return played
