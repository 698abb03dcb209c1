"""The persistence manager of one game: what it remembers, and when (LevelStreamingPersistenceManager.cpp)."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable

from fake_unreal.core.base.guard import EngineCrash
from fake_unreal.core.formats.binary import int32
from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.core.objects.reflection import declaring_class
from fake_unreal.core.persistence import payload
from fake_unreal.core.persistence.conversions import is_compatible
from fake_unreal.core.persistence.plugin import PersistencePlugin
from fake_unreal.core.persistence.recorder import Recorder, type_of_property
from fake_unreal.core.persistence.records import ACTOR_PART, LevelRecords, Record, Spawn

# Anything in a record's bytes that could be an object's path.
_PATH = re.compile(r"/[ -~]+")


class Manager(State):
    """A level's values are captured as it starts to go invisible, and applied as it starts to become visible.

    `visible_levels` gives the game's visible levels, the persistent one first.
    """

    def __init__(self, plugin: PersistencePlugin, visible_levels: Callable[[], list[Obj]]) -> None:
        self._plugin = plugin
        self._runtime = plugin.runtime
        self._settings = plugin.settings
        self._visible_levels = visible_levels
        self._recorder = Recorder(self._runtime.objects, self._runtime.classes.load)
        # By the level's path, which in Play In Editor has the instance's prefix in it.
        self.levels: dict[str, LevelRecords] = {}

    def start(self, persistent_level: Obj) -> None:
        """Resolve the settings as the game begins. A line whose class or property is missing is only logged."""
        for rule in self._settings.properties:
            if not self._recorder.add_rule(rule):
                self._plugin.log("Log", f"Unresolved property path in {rule.text}")
        if self._settings.includes_persistent_level:
            self._restore(persistent_level)

    # Levels coming and going.

    def _restore(self, level: Obj) -> None:
        self.restore_properties(level)
        self.restore_actors(level, was_visible=True)

    def restore_properties(self, level: Obj) -> None:
        """Start to track a level, and apply the values that are remembered of it."""
        if not self._plugin.is_enabled:
            return
        records = self.levels.setdefault(level.path, LevelRecords())
        if not records.is_indexed:
            self._recorder.index(level, records)
        for public in (False, True):
            for path, record in records.table(public).items():
                if obj := self._runtime.objects.find(path):
                    self._recorder.apply(obj, record, public)

    def restore_actors(self, level: Obj, was_visible: bool = False) -> None:
        """Destroy a visible level's removed actors, and spawn its recorded ones. Doing it twice duplicates those."""
        records = self.levels.get(level.path)
        if records is None or not self._plugin.is_enabled:
            return
        for name in list(records.removed):
            actor = level.children.get(name.lower())
            if actor and self._settings.remembers_removal(actor):
                self._plugin.actors.destroy(actor)
        is_shown_again = records.last_known_level is level and not was_visible
        records.last_known_level = level
        if is_shown_again:
            return
        for spawn in records.spawned:
            klass = self._runtime.classes.load(spawn.class_path)
            if klass and self._settings.respawns(self._runtime.default_object(klass)):
                self._respawn(spawn, level)

    def _respawn(self, spawn: Spawn, level: Obj) -> Obj | None:
        if self._plugin.failing_respawns:
            self._plugin.failing_respawns -= 1
            return None
        actor = self._plugin.actors.spawn(self._runtime.classes.get(spawn.class_path), level, location=spawn.location)
        for name, pair in spawn.parts.items():
            part = actor if name == ACTOR_PART else actor.children.get(name.lower())
            if part:
                self._recorder.apply(part, pair.private, public=False)
                self._recorder.apply(part, pair.public, public=True)
        return actor

    def capture(self, level: Obj) -> None:
        """Record the values of a level's tracked objects, and the actors to spawn in it again."""
        if not self._plugin.is_enabled:
            return
        records = self.levels.setdefault(level.path, LevelRecords())
        find = self._runtime.objects.find
        for path, record in records.private.items():
            if (obj := find(path)) and record.baseline:
                self._recorder.capture_private(record, obj, record.baseline)
        for path, record in records.public.items():
            if obj := find(path):
                self._recorder.capture_public(record, obj)
        actors = level.children.values()
        records.spawned = [self._recorder.capture_spawn(actor) for actor in actors if self._comes_back(actor, records)]

    def _comes_back(self, actor: Obj, records: LevelRecords) -> bool:
        """A placed actor is spawned again only after it was ejected, when it counts as removed from its map."""
        return self._settings.respawns(actor) and (not actor.placed or actor.name in records.removed)

    def note_removal(self, actor: Obj) -> None:
        """Remember that a placed actor is gone, if its class is eligible and its level is tracked."""
        records = self.levels.get(actor.outer.path) if actor.outer else None
        is_eligible = self._plugin.is_enabled and actor.placed and self._settings.remembers_removal(actor)
        if is_eligible and records and actor.name not in records.removed:
            records.removed.append(actor.name)

    # Payloads.

    def serialize(self, force_update: bool) -> bytes:
        """Return a payload. Without `force_update` it has stale values for every visible level."""
        if force_update:
            for level in self._visible_levels():
                if level.path in self.levels:
                    self.capture(level)
        version = 1 if self._runtime.launch.version == "5.8" else 0
        return payload.Writer(version).payload(self.levels)

    def initialize(self, data: bytes) -> bool:
        """Merge a payload into what is remembered, and apply it to the visible levels. Nothing is ever rewound."""
        incoming = payload.Reader(data).payload()
        if incoming is None:
            self._plugin.log("Error", "Tagged property serialization mismatch.")
            return False
        visible = self._visible_levels()
        if visible and not self._settings.includes_persistent_level:
            incoming.pop(visible[0].path, None)
        for path, loaded in incoming.items():
            self._merge(self.levels.setdefault(path, LevelRecords()), loaded)
        for level in visible:
            if level.path in self.levels:
                self._restore(level)
        return True

    def _merge(self, records: LevelRecords, loaded: LevelRecords) -> None:
        """Records replace those of the same object, spawned actors replace all, and removed actors are added."""
        for public in (False, True):
            for path, record in loaded.table(public).items():
                if self._sanitize(record, public):
                    records.table(public)[path] = record
                    records.is_indexed = False
        for spawn in loaded.spawned:
            for pair in spawn.parts.values():
                self._sanitize(pair.private, False)
                self._sanitize(pair.public, True)
            records.is_indexed = False
        records.spawned = loaded.spawned
        records.removed += [name for name in loaded.removed if name not in records.removed]

    def _sanitize(self, record: Record, public: bool) -> bool:
        """Drop the names that no longer resolve or persist, and return whether any is left. The bytes always stay.

        A private record that has data and none of whose names resolve fails a `check`. Renaming a variable is enough.
        """
        klass = self._runtime.classes.load(record.class_path)
        resolved = [name for name in record.names if klass and declaring_class(klass, name)]
        if not public and bool(resolved) != bool(record.data):
            raise EngineCrash(f"Assertion failed: {record.class_path} has data, and none of {record.names}.")
        record.names = [name for name in resolved if klass and self._recorder.persists(klass, name, public)]
        if public:
            # A property bag is decoded at once, so its references find only what is in memory now.
            paths = _PATH.findall(record.data.decode("latin-1"))
            record.resolved_objects = {path: self._runtime.objects.find(path) for path in paths}
        # Bytes that do not parse crash the editor now, and not when they are applied.
        properties = record.properties(public)
        if public and klass:
            for name in [name for name in record.names if name in properties]:
                if not is_compatible(properties[name].type, type_of_property(klass, name, properties[name].type)):
                    record.names.remove(name)
        return bool(record.names)

    def save_to_file(self, file: Path) -> None:
        """Do what the console's SaveToFile does. It does not force an update."""
        data = self.serialize(force_update=False)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(int32(len(data)) + data)

    def load_from_file(self, file: Path) -> None:
        """Do what the console's LoadFromFile does."""
        if file.exists():
            self.initialize(file.read_bytes()[4:])

    # Moving actors.

    def eject(self, actor: Obj | None) -> bool:
        """Count a placed actor as removed from its map, while it lives on. If that is refused, the log says why."""
        if not self._plugin.is_enabled:
            reason = "persistence is off"
        elif not (actor and actor.valid and actor.placed and actor.outer):
            reason = "the actor is not map-placed"
        elif actor.outer.path not in self.levels:
            reason = "its level is not tracked"
        elif not self._settings.remembers_removal(actor):
            reason = "its class is not eligible for destruction"
        else:
            self.note_removal(actor)
            return True
        self._plugin.log("Warning", f"EjectPlacedActor: {reason}.")
        return False

    def recreate(self, actor: Obj | None, level: Obj | None) -> Obj | None:
        """Move an actor to another level. It is destroyed before it is spawned, so None may mean that it is gone."""

        def warn(message: str) -> None:
            self._plugin.log("Warning", f"RecreateActorInLevel: {message}.")

        if not (actor and actor.valid and level and level.valid):
            warn("the actor or the level is invalid")
            return None
        if actor.outer is level:
            return actor
        if level.path not in self.levels:
            warn(f"{level.path} is not tracked, so the actor will be lost at unload")
        if not self._can_be_recreated(actor):
            warn(f"{actor.name} is not eligible")
            return None
        spawn = self._recorder.capture_spawn(actor)
        self._plugin.actors.destroy(actor)
        return self._respawn(spawn, level)

    def _can_be_recreated(self, actor: Obj) -> bool:
        can_leave_its_level = not actor.placed or self._settings.remembers_removal(actor)
        return can_leave_its_level and self._settings.respawns(actor)
