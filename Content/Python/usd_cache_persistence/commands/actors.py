"""`world eject` and `world move`: the manager's actor operations, checked first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.commands import saving
from usd_cache_persistence.commands.views.world import ActorOutcome, ActorResults
from usd_cache_persistence.config.asset_paths import package_of, short_name
from usd_cache_persistence.engine import game as games
from usd_cache_persistence.engine.classes import LiveClasses
from usd_cache_persistence.engine.game import Game
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.project import Project
from usd_cache_persistence.wording import some
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.payload import read_payload, without_pie
from usd_cache_persistence.world.settings import Settings
from usd_cache_persistence.world.store import Store


def _package(level: Any) -> str:
    return package_of(without_pie(level.get_path_name()))


class Actors:
    """`actors` are objects or names in the running game, or None for the selection."""

    def __init__(self, project: Project, actors: Any) -> None:
        self._project = project
        self._game = Game()
        self._settings, self._classes = Settings(project), LiveClasses()
        self._payload = read_payload(self._game.capture(current=False))
        given: Iterable[Any] = [actors] if isinstance(actors, str) or games.is_actor(actors) else actors
        chosen = self._game.selection() if actors is None else map(self._find, given)
        self._actors = list({actor.get_path_name(): actor for actor in chosen}.values())
        if not self._actors:
            raise UsageError("No actor is selected in the running game. Select some, or name them.")

    def _find(self, actor: Any) -> Any:
        if games.is_actor(actor):
            if not games.is_alive(actor) or actor.get_level() not in self._game.levels():
                raise UsageError(f"{actor.get_path_name()} is not in the running game.")
            return actor
        found = [each for each in self._game.actors() if actor in (each.get_name(), each.get_path_name())]
        if len(found) != 1:
            raise UsageError(
                f"The running game has {len(found)} actors named {actor}. Give the actor, or its whole path."
            )
        return found[0]

    def _untracked(self, level: Any) -> str:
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

    def eject(self) -> ActorResults:
        outcomes = []
        for actor in self._actors:
            name, class_path = actor.get_name(), actor.get_class().get_path_name()
            if problem := self._not_destructible(class_path) or self._untracked(actor.get_level()):
                outcomes.append(ActorOutcome(name, "refused", problem))
            elif self._game.manager.eject_placed_actor(actor):
                caution = self._not_respawnable(class_path)
                outcomes.append(
                    ActorOutcome(name, "ejected", caution and f"It will be gone at the next reload. {caution}")
                )
            else:
                outcomes.append(
                    ActorOutcome(name, "refused", "It was spawned in play, and only a placed actor can be ejected.")
                )
        return ActorResults(outcomes)

    def _level(self, level: Any) -> Any:
        levels = self._game.levels()
        if level is None or level in levels:
            return level or levels[0]
        wanted = str(level).strip().lower()
        found = [each for each in levels if wanted in (_package(each).lower(), short_name(_package(each)).lower())]
        if len(found) != 1:
            raise UsageError(f"{level} does not name one loaded level. Loaded: {some([*map(_package, levels)], 10)}.")
        return found[0]

    def move(self, level: Any) -> ActorResults:
        target = self._level(level)
        if problem := self._untracked(target):
            raise RefusedError(f"Nothing was moved, since it would be lost at the next unload. {problem}")
        result = ActorResults([])
        for actor in self._actors:
            name, class_path = actor.get_name(), actor.get_class().get_path_name()
            if actor.get_level() == target:
                result.actors.append(ActorOutcome(name, "moved", "It was there already."))
            elif problem := self._not_respawnable(class_path) or self._untracked_source(actor):
                result.actors.append(ActorOutcome(name, "refused", problem))
            else:
                result.snapshot = result.snapshot or saving.save_before("move", Store(self._project)).name
                result.actors.append(self._recreate(actor, name, class_path, target))
        return result

    def _untracked_source(self, actor: Any) -> str:
        problem = self._untracked(actor.get_level())
        return problem and f"No snapshot would hold it, and a placed actor would come back twice. {problem}"

    def _recreate(self, actor: Any, name: str, class_path: str, target: Any) -> ActorOutcome:
        moved = self._game.manager.recreate_actor_in_level(actor, target)
        if moved is not None:
            return ActorOutcome(name, "moved", f"It is now {moved.get_name()} in {_package(target)}.")
        # The engine destroys before it spawns, so None can mean either.
        if games.is_alive(actor):
            return ActorOutcome(name, "refused", self._not_destructible(class_path) or "Game code vetoed the move.")
        return ActorOutcome(
            name, "lost", "The engine destroyed it and could not respawn it. Resume the snapshot below."
        )
