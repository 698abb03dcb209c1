"""Level Streaming Persistence: what the manager remembers, and when."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fake_unreal.core import ini, tags
from fake_unreal.core.guard import EngineCrash
from fake_unreal.core.layout import string
from fake_unreal.core.objects import Obj, State, key
from fake_unreal.core.wire import Archive, LevelRecords, Record, Spawn, Writer
from fake_unreal.core.worlds import location_of
from fake_unreal.values import copy_of

if TYPE_CHECKING:
    from fake_unreal.core.session import Session


@dataclass(frozen=True)
class Rule:
    class_path: str
    name: str
    public: bool
    objects: list[str]
    outers: list[str]

    def covers(self, obj: Obj) -> bool:
        return (
            obj.is_a(self.class_path)
            and key(self.name) in obj.props
            and (not self.objects or obj.is_a(*self.objects))
            and (not self.outers or bool(obj.outer and obj.outer.is_a(*self.outers)))
        )


class Manager(State):
    def __init__(self, session: Session, obj: Obj) -> None:
        self.session = session
        self.levels: dict[str, LevelRecords] = {}
        self.modern = session.launch.version == "5.8"
        settings = session.persistence_settings
        self.settings = settings if self.modern else {"properties": settings.get("properties", [])}
        self.rules: list[Rule] = []

    def _flag(self, name: str) -> bool:
        return any(map(ini.is_true, self.settings.get(name, [])[-1:]))

    def warn(self, message: str) -> None:
        self.session.log.write("LogLevelStreamingPersistence", "Warning", message)

    @property
    def enabled(self) -> bool:
        return ini.is_true(self.session.cvars["s.levelstreamingpersistence.enabled"])

    def respawns(self, actor: Obj) -> bool:
        return actor.is_a(*self.settings.get("runtimerespawnedactorclasses", []))

    def remembers_removal(self, actor: Obj) -> bool:
        allowed = self.settings.get("persistedactordestructionallowlist", [])
        return self._flag("bpersistallactordestruction") or actor.is_a(*allowed)

    def start(self, persistent_level: Obj) -> None:
        for text in self.settings.get("properties", []):
            class_path, _, name = "".join(ini.member(text, "Path")).partition(":")
            klass = self.session.classes.load(class_path)
            if klass and key(name) in klass.defaults():
                public = ini.is_true("".join(ini.member(text, "bIsPublic")))
                filters = ini.member(text, "ObjectClassFilter"), ini.member(text, "OuterClassFilter")
                self.rules.append(Rule(class_path, name, public, *filters))
            else:
                self.session.log.write("LogLevelStreamingPersistence", "Log", f"Unresolved property path in {text}")
        if self._flag("bincludepersistentlevel"):
            self.show(persistent_level)

    def _names(self, obj: Obj, public: bool) -> list[str]:
        return list({rule.name: None for rule in self.rules if rule.public == public and rule.covers(obj)})

    def _fill(self, record: Record, obj: Obj, baseline: dict[str, Any] | None) -> Record:
        """Without a `baseline` it is public. A private value at the class's default is listed, with no tag."""
        private, defaults, values = baseline is not None, obj.klass.defaults(), obj.props
        names = [n for n in self._names(obj, not private) if baseline is None or values[key(n)] != baseline.get(key(n))]
        written = [name for name in names if not private or values[key(name)] != defaults[key(name)]]
        data = b"".join(tags.tag(name, values[key(name)], defaults[key(name)], private) for name in written)
        record.names, record.data, record.found = names, (b"\0" * private + data + string("None")) * bool(names), None
        return record

    def _apply(self, obj: Obj | None, record: Record, public: bool) -> None:
        """A reference is looked up, and never loaded."""
        if obj:
            wanted = set(map(key, self._names(obj, public))).intersection(map(key, record.names))
            find = self.session.objects.find if record.found is None else record.found.get
            for name, found in record.tags(public).items() if wanted else ():
                if key(name) in wanted:
                    default = obj.klass.defaults()[key(name)]
                    old = obj.props[key(name)] if obj.props[key(name)] not in ([], {}) else default
                    obj.props[key(name)] = tags.loaded(
                        found, old, None if public else default, lambda p: find(p) if p else None
                    )

    def _index(self, level: Obj, records: LevelRecords) -> None:
        fresh = set()
        for obj in level.walk():
            for public, table in ((False, records.private), (True, records.public)):
                if self._names(obj, public):
                    record = table.setdefault(obj.path, Record(obj.klass.path))
                    if record.baseline is None:
                        record.baseline = {name: copy_of(value) for name, value in obj.props.items()}
                        fresh.add(obj.path)
        # Only what was indexed just now survives. After a late initialize_from that drops every
        # object of a visible level that the payload did not mention.
        if fresh:
            records.private = {path: record for path, record in records.private.items() if path in fresh}
            records.public = {path: record for path, record in records.public.items() if path in fresh}
        records.indexed = True

    def show(self, level: Obj, visible: bool = True) -> None:
        """Apply what is remembered to a level. One that is only becoming visible waits for `shown` with the rest."""
        if not self.enabled:
            return
        session = self.session
        records = self.levels.setdefault(level.path, LevelRecords())
        if not records.indexed:
            self._index(level, records)
        for public, table in ((False, records.private), (True, records.public)):
            for path, record in table.items():
                self._apply(session.objects.find(path), record, public)
        if visible:
            self.shown(level)

    def shown(self, level: Obj) -> None:
        session, records = self.session, self.levels.get(level.path, LevelRecords())
        for name in list(records.removed):
            if (actor := level.children.get(name.lower())) and self.remembers_removal(actor):
                session.worlds.destroy(actor)
        for spawn in records.spawned:
            klass = session.classes.load(spawn.class_path)
            if klass and self.respawns(session.default_object(klass)):
                self._respawn(spawn, level)

    def capture(self, level: Obj) -> None:
        if not self.enabled:
            return
        records = self.levels.setdefault(level.path, LevelRecords())
        for path, record in records.private.items():
            if (obj := self.session.objects.find(path)) and record.baseline:
                self._fill(record, obj, record.baseline)
        for path, record in records.public.items():
            if obj := self.session.objects.find(path):
                self._fill(record, obj, None)
        records.spawned = [
            self._spawn_record(actor)
            for actor in level.children.values()
            if self.respawns(actor) and (not actor.placed or actor.name in records.removed)
        ]

    def _spawn_record(self, actor: Obj) -> Spawn:
        parts = {}
        for obj in actor.walk():
            private, public = (self._fill(Record(obj.klass.path), obj, base) for base in (obj.klass.defaults(), None))
            if obj is actor or private.names or public.names:
                parts["" if obj is actor else obj.name] = (private, public)
        return Spawn(actor.klass.path, copy.copy(location_of(actor)), parts)

    def _respawn(self, spawn: Spawn, level: Obj) -> Obj | None:
        worlds = self.session.worlds
        if worlds.failing_spawns:
            worlds.failing_spawns -= 1
            return None
        actor = worlds.spawn(self.session.classes.get(spawn.class_path), level, location=spawn.location)
        for name, (private, public) in spawn.parts.items():
            target = actor.children.get(name.lower()) if name else actor
            self._apply(target, private, False)
            self._apply(target, public, True)
        return actor

    def destroyed(self, actor: Obj) -> None:
        records = self.levels.get(actor.outer.path) if actor.outer else None
        remembered = self.enabled and actor.placed and self.remembers_removal(actor)
        if remembered and records and actor.name not in records.removed:
            records.removed.append(actor.name)

    def serialize(self, force_update: bool) -> bytes:
        if force_update:
            for level in self.session.worlds.game_levels():
                if level.path in self.levels:
                    self.capture(level)
        return Writer(int(self.modern)).payload(self.levels)

    def _sanitize(self, record: Record, public: bool) -> bool:
        klass = self.session.classes.load(record.class_path)
        resolved = [name for name in record.names if klass and key(name) in klass.defaults()]
        if not public and bool(resolved) != bool(record.data):
            raise EngineCrash(f"Assertion failed: {record.class_path} has data, and none of {record.names}.")
        listed = {key(r.name) for r in self.rules if r.public == public and klass and klass.descends(r.class_path)}
        # The bytes stay, even if no name does.
        record.names = [name for name in resolved if key(name) in listed]
        if public:
            record.found = {
                path: self.session.objects.find(path) for path in re.findall(r"/[ -~]+", record.data.decode("latin-1"))
            }
        record.tags(public)
        return bool(record.names)

    def initialize(self, payload: bytes) -> bool:
        """Merge, never rewind."""
        incoming = Archive(payload).payload()
        if incoming is None:
            self.session.log.write("LogLevelStreamingPersistence", "Error", "Tagged property serialization mismatch.")
            return False
        visible = self.session.worlds.game_levels()
        for path, loaded in incoming.items():
            if visible and path == visible[0].path and not self._flag("bincludepersistentlevel"):
                continue
            records = self.levels.setdefault(path, LevelRecords())
            private = {name: record for name, record in loaded.private.items() if self._sanitize(record, False)}
            public = {name: record for name, record in loaded.public.items() if self._sanitize(record, True)}
            for pair in (pair for spawn in loaded.spawned for pair in spawn.parts.values()):
                self._sanitize(pair[0], False)
                self._sanitize(pair[1], True)
            records.private.update(private)
            records.public.update(public)
            records.spawned = loaded.spawned
            records.removed += [name for name in loaded.removed if name not in records.removed]
            records.indexed &= not (private or public or loaded.spawned)
        for level in visible:
            if level.path in self.levels:
                self.show(level)
        return True

    def eject(self, actor: Obj | None) -> bool:
        if not self.enabled:
            self.warn("EjectPlacedActor: persistence is off.")
        elif not (actor and actor.valid and actor.placed and actor.outer):
            self.warn("EjectPlacedActor: the actor is not map-placed.")
        elif actor.outer.path not in self.levels:
            self.warn("EjectPlacedActor: its level is not tracked.")
        elif not self.remembers_removal(actor):
            self.warn("EjectPlacedActor: its class is not eligible for destruction.")
        else:
            self.destroyed(actor)
            return True
        return False

    def recreate(self, actor: Obj | None, level: Obj | None) -> Obj | None:
        if not (actor and actor.valid and level and level.valid):
            self.warn("RecreateActorInLevel: the actor or the level is invalid.")
            return None
        if actor.outer is level:
            return actor
        if level.path not in self.levels:
            self.warn(f"RecreateActorInLevel: {level.path} is not tracked, so the actor will be lost at unload.")
        if not self.respawns(actor) or (actor.placed and not self.remembers_removal(actor)):
            self.warn(f"RecreateActorInLevel: {actor.name} is not eligible.")
            return None
        spawn = self._spawn_record(actor)
        self.session.worlds.destroy(actor)
        return self._respawn(spawn, level)

    def debug_command(self, verb: str, world_name: str) -> None:
        file = self.session.saved / "LevelStreamingPersistence" / f"LevelStreamingPersistence-{world_name}.bin"
        if verb == "savetofile":
            payload = self.serialize(force_update=False)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(len(payload).to_bytes(4, "little") + payload)
        elif verb == "loadfromfile" and file.exists():
            self.initialize(file.read_bytes()[4:])
