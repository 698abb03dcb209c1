"""Whether a snapshot may reach `initialize_from`, which itself checks next to nothing."""

from __future__ import annotations

from typing import Callable

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, pie_instance, without_pie
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.settings import Classes, Settings
from usd_cache_persistence.world.snapshot_file import Header


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def check_map(header: Header, open_map: str) -> None:
    if header.map.lower() != open_map.lower():
        raise RefusedError(
            f'Snapshot "{header.name}" is from {header.map}, but {open_map} is open. Open that map and resume again.'
        )


def check_session(
    header: Header, payload: Payload, instance: int | None, is_sublevel: Callable[[str], bool], force: bool
) -> None:
    """Levels are keyed by their full path in play. With another, the engine restores nothing and says true."""
    name = f'Snapshot "{header.name}"'
    instances = {pie_instance(level.path) for level in payload.levels} or {header.instance}
    if instance not in instances and (payload.levels or not header.foreign):
        theirs = next(iter(instances))
        source = "a packaged or standalone game" if theirs is None else f"PIE instance {theirs}"
        raise RefusedError(f"{name} is from {source}, and this is PIE instance {instance}: no level would match.")
    # World Partition cells are named after their map, and other sublevels are known to it.
    world = f".{short_name(header.map)}:".lower()
    paths = [without_pie(level.path) for level in payload.levels]
    belongs = any(world in path.lower() or is_sublevel(package_of(path)) for path in paths)
    if header.foreign and paths and not belongs and not force:
        raise RefusedError(
            f"{name} was imported for {header.map}, but holds {some([package_of(path) for path in paths])}. "
            "Import it again with the right --map, or force it if the game streams those in by itself."
        )


def check_contents(
    header: Header, payload: Payload, engine: str, settings: Settings, classes: Classes, force: bool
) -> list[str]:
    """Refuse what would crash the editor or restore nothing. Returns warnings about what will be dropped."""
    name = f'Snapshot "{header.name}"'
    if _numbers(header.engine) > _numbers(engine):
        raise RefusedError(f"{name} is from engine {header.engine}, and this is {engine}. Resume it with that one.")
    if payload.problem and header.foreign and not force:
        raise RefusedError(f"{name} was imported and is {payload.problem}. It could crash the editor; force it to try.")
    judge = _Judge(settings, classes)
    for level in payload.levels:
        judge.weigh(level, header.map)
    if judge.fatal:
        raise RefusedError(
            f"{name} would crash the editor: {some(judge.fatal, 10)} no longer resolve. "
            "Give them their old names back to resume it; `world show` still reads it."
        )
    if payload.problem:
        return [*judge.dropped, f"It is {payload.problem}, so its classes could not all be checked."]
    if not payload.levels:
        raise RefusedError(f"{name} holds no level, so nothing would be restored. `world lint` may say why.")
    if judge.dropped and not judge.restored:
        raise RefusedError(f"{name} would restore nothing under the present settings: {some(judge.dropped)}")
    return list(judge.dropped)


class _Judge:
    def __init__(self, settings: Settings, classes: Classes) -> None:
        self._settings = settings
        self._classes = classes
        self._redirected = settings.redirected_properties()
        self.fatal: dict[str, None] = {}
        self.dropped: dict[str, None] = {}
        self.restored = False

    def _resolves(self, class_path: str, name: str) -> bool:
        redirected = (short_name(class_path).lower(), name.lower()) in self._redirected
        return not redirected and self._classes.has_property(class_path, name)

    def _count(self, kept: bool, otherwise: str) -> None:
        self.restored |= kept
        if not kept:
            self.dropped[otherwise] = None

    def _properties(self, record: ObjectState) -> None:
        owner = record.class_path
        for prop in record.properties:
            name = prop.name.partition("[")[0]
            if not self._resolves(owner, name):
                self._count(False, f"{owner}:{name} no longer exists, and is dropped.")
            else:
                listed = self._settings.persists(self._classes, owner, name, prop.public)
                access = "public" if prop.public else "private"
                self._count(listed, f"{owner}:{name} is no longer a {access} entry of Properties, and is dropped.")

    def weigh(self, level: Level, map_path: str) -> None:
        settings, classes = self._settings, self._classes
        if package_of(without_pie(level.path)).lower() == map_path.lower() and not settings.includes_persistent_level:
            if level.has_state:
                self._count(False, f"The persistent level is dropped, because {keys.INCLUDE_PERSISTENT} is off.")
            return
        for record in level.records():
            private = [prop.name.partition("[")[0] for prop in record.properties if not prop.public]
            if private and not classes.exists(record.class_path):
                self.fatal[record.class_path] = None
            elif private and not any(self._resolves(record.class_path, name) for name in private):
                self.fatal.update(dict.fromkeys(f"{record.class_path}:{name}" for name in private))
        for record in level.objects.values():
            self._properties(record)
        for actor in level.spawned:
            respawns = settings.respawns(classes, actor.class_path)
            self._count(respawns, f"{actor.class_path} is gone or not in {keys.RESPAWNED}, and does not respawn.")
            for part in actor.parts if respawns else ():
                self._properties(part)
        if level.removed:
            remembered = settings.remembers_all_destruction or bool(settings.allow_list)
            removed = count(len(level.removed), "removed actor")
            self._count(remembered, f"{removed} will be back: no destruction persists.")
