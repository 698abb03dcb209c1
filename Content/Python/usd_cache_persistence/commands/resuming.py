"""Resuming: the one clean restore is the first, early in a fresh play session."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Callable

from usd_cache_persistence.commands import boundary, saving
from usd_cache_persistence.commands.views.base import Result
from usd_cache_persistence.commands.views.world import Saved, snapshot_json
from usd_cache_persistence.engine import game as games
from usd_cache_persistence.engine import play_session, runtime
from usd_cache_persistence.engine.classes import LiveClasses
from usd_cache_persistence.engine.game import Game
from usd_cache_persistence.engine.ticks import Job, Steps, until
from usd_cache_persistence.errors import RefusedError, UcpError
from usd_cache_persistence.project import Project
from usd_cache_persistence.wording import count, some
from usd_cache_persistence.world import admission
from usd_cache_persistence.world.payload import read_payload
from usd_cache_persistence.world.settings import Settings
from usd_cache_persistence.world.store import Store

START_SECONDS, STOP_SECONDS, PAWN_SECONDS = 5.0, 30.0, 5.0
UNATTENDED_START_SECONDS = 60.0


@dataclass(repr=False)
class Pending(Result):
    """Work that goes on over later ticks. Print it at any time to see where it is."""

    status: str
    job: Job[Result] | None = None

    @property
    def done(self) -> bool:
        return bool(self.job and self.job.done)

    @property
    def ok(self) -> bool:
        return not (self.job and (self.job.error or (self.job.value and not self.job.value.ok)))

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _data(self) -> dict[str, Any]:
        return {"done": self.done, "status": str(self.job.error if self.job and self.job.error else self.status)}

    def _lines(self) -> Iterable[str]:
        return [self._data()["status"]]

    def to_json(self) -> dict[str, Any]:
        return {**self.job.value.to_json(), "done": True} if self.job and self.job.value else super().to_json()

    def __str__(self) -> str:
        return str(self.job.value) if self.job and self.job.value else super().__str__()


class Restore:
    """One snapshot on its way into the engine. Making it reads the file and verifies its checksum."""

    def __init__(self, project: Project, name: str, force: bool) -> None:
        games.require_enabled()
        self._project = project
        self._force = force
        with boundary.command():
            self.snapshot, self._bytes = Store(project).load(name)
            self._payload = read_payload(self._bytes)

    def check(self) -> list[str]:
        header = self.snapshot.header
        admission.check_map(header, games.open_map())
        settings = Settings(self._project)
        return admission.check_contents(header, self._payload, runtime.version(), settings, LiveClasses(), self._force)

    def into_game(self) -> Saved:
        game, header = Game(), self.snapshot.header
        session = play_session.current(game.path)
        if session.restored or session.id == header.session:
            cause = (
                f'"{session.restored}" was already restored into' if session.restored else f'"{header.name}" comes from'
            )
            raise RefusedError(
                f"{cause} this play session, so restoring would duplicate its actors. Use resume instead."
            )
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
        result = Saved("Restored", self.snapshot)
        result.notes, result.headless = [*notes, *saving.untracked_warning(session.untracked)], runtime.headless()
        return result

    def _unplaced(self, game: Game, class_paths: set[str]) -> list[str]:
        """Python cannot ask whether an actor is map-placed, but the manager records only those that are not."""
        if not class_paths or not game.actors(class_paths):
            return []
        now = read_payload(game.capture())
        found = [actor.class_path for level in now.levels for actor in level.spawned if actor.class_path in class_paths]
        return [path.rpartition(".")[2] for path in found]

    def place_player(self) -> bool:
        player = self.snapshot.header.player
        return not player or not games.is_playing() or Game().place_player(player)


def _tracked(game: Game) -> set[str]:
    return {path for level in read_payload(game.capture(current=False)).levels for path in level.objects}


def stop_playing() -> Steps[None]:
    games.request_stop()
    if not (yield from until(lambda: not games.is_playing(), STOP_SECONDS)):
        raise UcpError("The running game did not stop. Stop it by hand, and try again.")


def start_unattended() -> Steps[None]:
    games.request_play()
    if not (yield from until(games.is_ready, UNATTENDED_START_SECONDS)):
        raise UcpError("Play did not start. The editor needs an active viewport, so it cannot run with -nullrhi.")


def restore_and_place(restore: Restore) -> Steps[Saved]:
    result = restore.into_game()
    if not (yield from until(restore.place_player, PAWN_SECONDS)):
        result.notes = [*result.notes, "No player pawn appeared, so the player was not put back."]
    return result


def resume(restore: Restore, store: Store, pending: Pending, on_waiting: Callable[[str], None]) -> Steps[Result]:
    name, watch, previous = restore.snapshot.name, play_session.watch(), None
    watch.resuming = name
    try:
        if games.is_playing():
            previous = saving.save_before("resume", store).name
            yield from stop_playing()
        games.request_play()
        if not (yield from until(games.is_ready, START_SECONDS)):
            pending.status = f'Play did not start by itself. "{name}" will be resumed when you next press Play.'
            on_waiting(pending.status)
            yield from until(games.is_ready, float("inf"))
        result = yield from restore_and_place(restore)
    finally:
        watch.resuming = ""
    result.verb, result.previous = "Resumed", previous
    return result


@dataclass(repr=False)
class Played(Result):
    map: str
    seconds: float
    resumed: str | None
    saved: Saved | None

    def _data(self) -> dict[str, Any]:
        saved = snapshot_json(self.saved.snapshot) if self.saved else None
        return {"map": self.map, "seconds": self.seconds, "resumed": self.resumed, "saved": saved}

    def _lines(self) -> Iterable[str]:
        start = f' from "{self.resumed}"' if self.resumed else ""
        yield f"Played {self.map}{start} for {self.seconds:g} s."
        yield from self.saved._lines() if self.saved else ()


def play(store: Store, restore: Restore | None, seconds: float, name: str | None, overwrite: bool) -> Steps[Result]:
    watch, saved = play_session.watch(), None
    notes: list[str] = []
    watch.quiet = True
    try:
        yield from start_unattended()
        try:
            if restore:
                notes += (yield from restore_and_place(restore)).notes
            end = games.seconds_played() + seconds
            yield from until(lambda: games.seconds_played() >= end, float("inf"))
            if not games.is_playing():
                raise UcpError(f"The game ended by itself before {seconds:g} s had passed, so nothing was saved.")
            saved = None if name is None else saving.save(store, name, overwrite)
        finally:
            games.request_stop()
        result = Played(games.open_map(), seconds, restore.snapshot.name if restore else None, saved)
        yield from stop_playing()
    finally:
        watch.quiet = False
    result.notes, result.headless = [*dict.fromkeys([*notes, *(saved.notes if saved else ())])], runtime.headless()
    return result
