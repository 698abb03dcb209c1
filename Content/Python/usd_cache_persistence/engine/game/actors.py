"""`world eject` and `world move`: the manager's actor operations, checked first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine.game import saving, settings
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import read_payload, without_pie
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.store import Store


class ActorOutcome(NamedTuple):
    actor: str
    # "ejected", "moved", "refused" or "lost".
    outcome: str
    detail: str = ""


def _package(level: unreal.Level) -> str:
    return package_of(without_pie(level.get_path_name()))


class Actors:
    """`actors` are objects or names in the running game, or None for the selection."""

    def __init__(self, project: Project, actors: str | unreal.Actor | Iterable[str | unreal.Actor] | None) -> None:
        self._project = project
        self._game = Game()
        self._settings, self._classes = settings.current(), LiveClasses()
        self._payload = read_payload(self._game.capture(current=False))
        given = [actors] if isinstance(actors, (str, unreal.Actor)) else actors
        chosen = self._game.selection() if given is None else map(self._find, given)
        self._actors = list({actor.get_path_name(): actor for actor in chosen}.values())
        if not self._actors:
            raise UsageError("No actor is selected in the running game. Select some, or name them.")

    def _find(self, actor: str | unreal.Actor) -> unreal.Actor:
        if isinstance(actor, unreal.Actor):
            if not unreal.SystemLibrary.is_valid(actor) or actor.get_level() not in self._game.levels():
                raise UsageError(f"{actor.get_path_name()} is not in the running game.")
            return actor
        everyone = self._game.actors()
        found = [each for each in everyone if actor in (each.get_name(), each.get_path_name())]
        found = found or [each for each in everyone if each.get_actor_label() == actor]
        if len(found) != 1:
            raise UsageError(f"The running game has {len(found)} actors named {actor}. Give the actor, or its path.")
        return found[0]

    def _untracked(self, level: unreal.Level | None) -> str:
        assert level
        persistent = level == self._game.levels()[0]
        if self._payload.problem:
            tracked = not persistent or self._settings.includes_persistent_level
        else:
            tracked = any(known.path.lower() == level.get_path_name().lower() for known in self._payload.levels)
        remedy = f"Set {keys.INCLUDE_PERSISTENT}=True and play again." if persistent else "Wait until it is visible."
        return "" if tracked else f"The manager does not track {_package(level)}. {remedy}"

    def _not_destructible(self, class_path: str) -> str:
        remembered = self._settings.remembers_destruction(self._classes, class_path)
        return "" if remembered else f"Its removal from the map would not persist. Add +{keys.ALLOW_LIST}={class_path}."

    def _not_respawnable(self, class_path: str) -> str:
        respawns = self._settings.respawns(self._classes, class_path)
        return "" if respawns else f"Its class does not respawn. Add +{keys.RESPAWNED}={class_path}."

    def eject(self) -> list[ActorOutcome]:
        outcomes = []
        for actor in self._actors:
            name, class_path = actor.get_name(), actor.get_class().get_path_name()
            if problem := self._not_destructible(class_path) or self._untracked(actor.get_level()):
                outcomes.append(ActorOutcome(name, "refused", problem))
            elif self._game.manager.eject_placed_actor(actor):
                caution = self._not_respawnable(class_path)
                detail = caution and f"It will be gone at the next reload. {caution}"
                outcomes.append(ActorOutcome(name, "ejected", detail))
            else:
                detail = "It was spawned in play, and only a placed actor can be ejected."
                outcomes.append(ActorOutcome(name, "refused", detail))
        return outcomes

    def _level(self, level: str | unreal.Level | None) -> unreal.Level:
        levels = self._game.levels()
        if not isinstance(level, str) and level in (None, *levels):
            return level or levels[0]
        wanted = str(level).strip().lower()
        found = [each for each in levels if wanted in (_package(each).lower(), short_name(_package(each)).lower())]
        if len(found) != 1:
            raise UsageError(f"{level} does not name one loaded level. Loaded: {some([*map(_package, levels)], 10)}.")
        return found[0]

    def move(self, level: str | unreal.Level | None) -> tuple[list[ActorOutcome], str]:
        """Also returns the snapshot that was saved first."""
        target = self._level(level)
        if problem := self._untracked(target):
            raise RefusedError(f"Nothing was moved, since it would be lost at the next unload. {problem}")
        outcomes, snapshot = [], ""
        for actor in self._actors:
            name, class_path = actor.get_name(), actor.get_class().get_path_name()
            if actor.get_level() == target:
                outcomes.append(ActorOutcome(name, "moved", "It was there already."))
            elif problem := self._not_respawnable(class_path) or self._untracked_source(actor):
                outcomes.append(ActorOutcome(name, "refused", problem))
            else:
                snapshot = snapshot or saving.save_before("move", Store(self._project))
                outcomes.append(self._recreate(actor, name, class_path, target))
        return outcomes, snapshot

    def _untracked_source(self, actor: unreal.Actor) -> str:
        problem = self._untracked(actor.get_level())
        return problem and f"No snapshot would hold it, and a placed actor would come back twice. {problem}"

    def _recreate(self, actor: unreal.Actor, name: str, class_path: str, target: unreal.Level) -> ActorOutcome:
        moved = self._game.manager.recreate_actor_in_level(actor, target)
        if moved is not None:
            return ActorOutcome(name, "moved", f"It is now {moved.get_name()} in {_package(target)}.")
        # The engine destroys before it spawns, so None can mean either.
        if unreal.SystemLibrary.is_valid(actor):
            return ActorOutcome(name, "refused", self._not_destructible(class_path) or "Game code vetoed the move.")
        return ActorOutcome(name, "lost", "The engine destroyed it, and could not respawn it. Resume the snapshot.")
