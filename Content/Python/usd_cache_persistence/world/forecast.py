"""What the engine would do with each part of a payload in today's project: restore it, drop it, or crash on it."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, Payload, SpawnedActor
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.current_project import CurrentProject


@dataclass(frozen=True)
class Loss:
    """A part of a save that the engine would drop without a word."""

    # The code of its finding.
    code: str
    # The level, actor, class or property, as `world migrate` takes it.
    subject: str
    # A sentence.
    cause: str
    # False if only a change to the settings would bring it back.
    can_migrate: bool = True

    @property
    def message(self) -> str:
        if not self.can_migrate:
            return self.cause
        return f"{self.cause} `world migrate` takes --rename {self.subject}=NEW, or --drop {self.subject}."


@dataclass(frozen=True)
class Forecast:
    losses: list[Loss]
    # The classes and properties of private records that no longer resolve, on which the engine asserts.
    crashes: list[str]
    # The classes and properties that the project's files cannot tell about. They are taken to be restored.
    unchecked: list[str]
    restores_anything: bool


def forecast_restore(payload: Payload, map: str, project: CurrentProject, look_for_actors: bool) -> Forecast:
    """Go through a payload of `map`. With `look_for_actors`, placed actors are looked for in their levels' files."""
    forecaster = _Forecaster(map, project, look_for_actors)
    restored = [forecaster.check_level(level) for level in payload.levels]
    losses = list(forecaster.losses.values())
    return Forecast(losses, list(forecaster.crashes), list(forecaster.unchecked), restores_anything=any(restored))


@dataclass(frozen=True)
class _LevelFile:
    """What the project has today for a level in the payload."""

    # For a World Partition cell, that of its map.
    package: str
    # The names of its actors in lower case. None if they were not looked for, or cannot be told.
    actors: frozenset[str] | None

    def lacks_actor(self, name: str) -> bool:
        return self.actors is not None and name.lower() not in self.actors


class _Forecaster:
    """Each `check_` method notes what is wrong with one part, and returns whether any of that part is restored.

    Callers collect the answers in a list before calling `any`, so that no part goes unchecked.
    """

    def __init__(self, map: str, project: CurrentProject, look_for_actors: bool) -> None:
        self._map = map
        self._settings = project.settings
        self._classes = project.classes
        self._files = project.files
        self._look_for_actors = look_for_actors
        self.losses: dict[tuple[str, str], Loss] = {}
        # Both are used as sets that keep their order.
        self.crashes: dict[str, None] = {}
        self.unchecked: dict[str, None] = {}
        # Thousands of records list the same properties of the same class.
        self._check_properties = functools.cache(self._check_properties_uncached)

    def _lose(self, code: str, subject: str, cause: str, can_migrate: bool = True) -> None:
        self.losses[code, subject] = Loss(code, subject, cause, can_migrate)

    def _assume_yes(self, answer: bool | None, subject: str) -> bool:
        """Return an answer about the project. None, for "cannot tell", counts as yes and is noted as unchecked."""
        if answer is None:
            self.unchecked[subject] = None
            return True
        return answer

    def check_level(self, level: Level) -> bool:
        if level_names.is_persistent_level(level.path, self._map) and not self._settings.includes_persistent_level:
            # The engine skips this level before it looks at any record, so nothing in it can crash either.
            if level.has_state:
                cause = f"The persistent level is dropped, because {keys.INCLUDE_PERSISTENT} is off."
                self._lose("not-persisted", "", cause, can_migrate=False)
            return False
        if not level.has_state:
            return False
        is_cell = level_names.is_cell(level.path, self._map)
        package = self._map if is_cell else level_names.level_package(level.path, self._map)
        exists = self._check_level_exists(package)
        file = _LevelFile(package, self._files.actors(package) if self._look_for_actors else None)
        restored = [
            self._check_placed_objects(level, file),
            *map(self._check_spawned_actor, level.spawned),
            self._check_removed_actors(level, file),
        ]
        return exists and any(restored)

    def _check_level_exists(self, package: str) -> bool:
        if self._files.has_level(package) is not False:
            return True
        code = "missing-map" if package.lower() == self._map.lower() else "missing-level"
        self._lose(code, package, f"The level {package} no longer exists, so nothing in it is restored.")
        return False

    def _check_placed_objects(self, level: Level, file: _LevelFile) -> bool:
        removed = {name.lower() for name in level.removed}
        restored = False
        for path, record in level.placed_records():
            if not record.names:
                continue
            actor = level_names.actor_name(path)
            # A removed actor that is gone is reported with the removals.
            is_gone = file.lacks_actor(actor) and actor.lower() not in removed
            if is_gone:
                cause = f"{file.package} no longer has the actor {actor}."
                self._lose("missing-actor", f"{file.package}:{actor}", cause)
            if self._check_record(record) and not is_gone:
                restored = True
        return restored

    def _check_spawned_actor(self, actor: SpawnedActor) -> bool:
        respawns = self._check_respawns(actor.class_path)
        for part in actor.parts:
            for record in part.stored:
                if respawns:
                    self._check_record(record)
                elif record.names:
                    # The engine loads the records of an actor that it will not spawn, and can crash on them.
                    self._resolve(record.class_path, record.names, record.public)
        return respawns

    def _check_respawns(self, class_path: str) -> bool:
        if not self._assume_yes(self._classes.exists(class_path), class_path):
            self._lose("missing-class", class_path, f"{class_path} no longer exists, and so does not respawn.")
            return False
        if not self._assume_yes(self._settings.respawns(self._classes, class_path), class_path):
            self._lose(
                "not-persisted", class_path, f"{class_path} is not in {keys.RESPAWNED}, and so does not respawn."
            )
            return False
        return True

    def _check_removed_actors(self, level: Level, file: _LevelFile) -> bool:
        if not level.removed:
            return False
        is_remembered = self._settings.remembers_all_destruction or bool(self._settings.allow_list)
        if not is_remembered:
            cause = (
                f"{count(len(level.removed), 'removed actor')} will be back in {short_name(file.package)}, because "
                f"neither {keys.ALL_DESTRUCTION} nor {keys.ALLOW_LIST} is set."
            )
            self._lose("not-persisted", file.package, cause, can_migrate=False)
        for name in level.removed:
            if file.lacks_actor(name):
                cause = f"{file.package} no longer has the removed actor {name}."
                self._lose("missing-actor", f"{file.package}:{name}", cause)
        return is_remembered

    def _check_record(self, record: Record) -> bool:
        if not record.names:
            return False
        return self._check_properties(record.class_path, record.names, record.public)

    def _resolve(self, class_path: str, names: tuple[str, ...], public: bool) -> list[str] | None:
        """Return those of a record's properties that still exist, or None if its class does not. Note a crash."""
        if not self._assume_yes(self._classes.exists(class_path), class_path):
            if not public:
                self.crashes[class_path] = None
            return None
        resolved = [
            name
            for name in names
            if self._assume_yes(self._classes.has_property(class_path, name), f"{class_path}:{name}")
        ]
        if not public and not resolved:
            self.crashes.update({f"{class_path}:{name}": None for name in names})
        return resolved

    def _check_properties_uncached(self, class_path: str, names: tuple[str, ...], public: bool) -> bool:
        resolved = self._resolve(class_path, names, public)
        if resolved is None:
            self._lose("missing-class", class_path, f"{class_path} no longer exists, and its values are dropped.")
            return False
        restored = False
        for name in names:
            path = f"{class_path}:{name}"
            if name not in resolved:
                self._lose("missing-property", path, f"{path} no longer exists, and is dropped.")
            elif self._assume_yes(self._settings.persists(self._classes, class_path, name, public), path):
                restored = True
            else:
                access = "public" if public else "private"
                cause = f"{path} is no longer a {access} entry of {keys.PROPERTIES}, and is dropped."
                self._lose("not-persisted", path, cause)
        return restored
