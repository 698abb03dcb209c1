"""`world eject` and `world move`. The manager's own operations fail with only a line in the log, so we check first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine.game import saving, settings
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import package_of, short_name, without_pie
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.store import Store


class ActorOutcome(NamedTuple):
    """What became of one actor."""

    actor: str
    outcome: Literal["ejected", "moved", "refused", "lost"]
    detail: str = ""


def _package(level: unreal.Level) -> str:
    return package_of(without_pie(level.get_path_name()))


def _class_path(actor: unreal.Actor) -> str:
    return actor.get_class().get_path_name()


class Actors:
    """Some actors of the running game, given as objects or by name, or with None those that are selected."""

    def __init__(self, project: Project, actors: str | unreal.Actor | Iterable[str | unreal.Actor] | None) -> None:
        self._project = project
        self._game = Game()
        self._settings = settings.current()
        self._classes = LiveClasses()
        # Only its payload tells which levels the manager tracks.
        self._payload = self._game.read_state(update=False)
        if actors is None:
            chosen = self._game.selection()
        elif isinstance(actors, (str, unreal.Actor)):
            chosen = [self._find_actor(actors)]
        else:
            chosen = [self._find_actor(actor) for actor in actors]
        if not chosen:
            raise UsageError("No actor is selected in the running game. Select some, or name them.")
        self._actors = list({actor.get_path_name(): actor for actor in chosen}.values())

    def _find_actor(self, wanted: str | unreal.Actor) -> unreal.Actor:
        if isinstance(wanted, unreal.Actor):
            if not unreal.SystemLibrary.is_valid(wanted) or wanted.get_level() not in self._game.levels():
                raise UsageError(f"{wanted.get_path_name()} is not in the running game.")
            return wanted
        actors = self._game.actors()
        matches = [actor for actor in actors if wanted in (actor.get_name(), actor.get_path_name())]
        if not matches:
            matches = [actor for actor in actors if actor.get_actor_label() == wanted]
        if len(matches) != 1:
            raise UsageError(f"The running game has {len(matches)} actors named {wanted}. Give the path of one actor.")
        return matches[0]

    def _find_level(self, wanted: str | unreal.Level | None) -> unreal.Level:
        levels = self._game.levels()
        if wanted is None:
            return levels[0]
        if not isinstance(wanted, str) and wanted in levels:
            return wanted
        name = str(wanted).strip().lower()
        matches = [level for level in levels if name in (_package(level).lower(), short_name(_package(level)).lower())]
        if len(matches) != 1:
            loaded = some([_package(level) for level in levels], 10)
            raise UsageError(f"{wanted} does not name one loaded level. These are loaded: {loaded}.")
        return matches[0]

    # Each `_why_` method returns sentences that say what is in the way and how to change it, or nothing.

    def _why_untracked(self, level: unreal.Level | None) -> str:
        assert level
        is_persistent = level == self._game.levels()[0]
        if self._payload.problem:
            is_tracked = not is_persistent or self._settings.includes_persistent_level
        else:
            is_tracked = level.get_path_name().lower() in map(str.lower, self._payload.level_paths)
        if is_tracked:
            return ""
        remedy = f"Set {keys.INCLUDE_PERSISTENT}=True and play again." if is_persistent else "Wait until it is visible."
        return f"The persistence manager does not track {_package(level)}. {remedy}"

    def _why_removal_is_forgotten(self, class_path: str) -> str:
        if self._settings.remembers_destruction(self._classes, class_path):
            return ""
        return f"Its removal from the map would not persist. Add +{keys.ALLOW_LIST}={class_path}."

    def _why_no_respawn(self, class_path: str) -> str:
        if self._settings.respawns(self._classes, class_path):
            return ""
        return f"Its class does not respawn. Add +{keys.RESPAWNED}={class_path}."

    def _why_unmovable(self, actor: unreal.Actor) -> str:
        if problem := self._why_no_respawn(_class_path(actor)):
            return problem
        if problem := self._why_untracked(actor.get_level()):
            return f"No snapshot would hold it, and a placed actor would come back twice. {problem}"
        return ""

    def eject(self) -> list[ActorOutcome]:
        """Turn placed actors into spawned ones, which their level does not bring back."""
        return [self._eject(actor) for actor in self._actors]

    def _eject(self, actor: unreal.Actor) -> ActorOutcome:
        name = actor.get_name()
        class_path = _class_path(actor)
        if problem := self._why_removal_is_forgotten(class_path) or self._why_untracked(actor.get_level()):
            return ActorOutcome(name, "refused", problem)
        # Python cannot ask whether an actor is placed, but that is the only cause of failure that is left.
        if not self._game.manager.eject_placed_actor(actor):
            return ActorOutcome(name, "refused", "It was spawned in play, and only a placed actor can be ejected.")
        if problem := self._why_no_respawn(class_path):
            return ActorOutcome(name, "ejected", f"It will be gone at the next reload. {problem}")
        return ActorOutcome(name, "ejected")

    def move(self, level: str | unreal.Level | None) -> tuple[list[ActorOutcome], str]:
        """Recreate the actors in a level. Also return the name of the snapshot that was saved first, if any was."""
        target = self._find_level(level)
        if problem := self._why_untracked(target):
            raise RefusedError(f"Nothing was moved, because the actors would be lost at the next unload. {problem}")
        outcomes = []
        snapshot = ""
        for actor in self._actors:
            if actor.get_level() == target:
                outcomes.append(ActorOutcome(actor.get_name(), "moved", "It was there already."))
            elif problem := self._why_unmovable(actor):
                outcomes.append(ActorOutcome(actor.get_name(), "refused", problem))
            else:
                if not snapshot:
                    snapshot = saving.save_before("move", Store(self._project))
                outcomes.append(self._recreate(actor, target))
        return outcomes, snapshot

    def _recreate(self, actor: unreal.Actor, target: unreal.Level) -> ActorOutcome:
        name = actor.get_name()
        class_path = _class_path(actor)
        moved = self._game.manager.recreate_actor_in_level(actor, target)
        if moved is not None:
            return ActorOutcome(name, "moved", f"It is now {moved.get_name()} in {_package(target)}.")
        # The engine destroys before it spawns, so None can mean that it refused, or that the actor is gone.
        if unreal.SystemLibrary.is_valid(actor):
            problem = self._why_removal_is_forgotten(class_path) or "The game's own code refused the move."
            return ActorOutcome(name, "refused", problem)
        detail = "The engine destroyed it, and could not respawn it. Resume the snapshot from before the move."
        return ActorOutcome(name, "lost", detail)
