"""Going through a whole payload: its levels, their placed objects, and their spawned and removed actors."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, Payload
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.world import engine_classes, level_names
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast.actors import Actors, Target
from usd_cache_persistence.world.forecast.records import Kind, Receiver, Records
from usd_cache_persistence.world.forecast.references import References
from usd_cache_persistence.world.forecast.remarks import (
    REDIRECTED,
    RESTORED,
    Outlook,
    Remark,
    Remarks,
    dropped,
    gone,
    is_lost,
    unchecked,
)
from usd_cache_persistence.world.forecast.values import Values

# Records by the fields of their `Kind`. A plain tuple is much quicker to make than a named one.
_Groups = dict[tuple[str, tuple[str, ...], bool, Receiver], list[Record]]


class Forecast:
    """All that there is to say of one payload, with each thing said once."""

    def __init__(self, remarks: Remarks) -> None:
        self._by_outlook: dict[Outlook, Remarks] = defaultdict(list)
        for remark in dict.fromkeys(remarks):
            self._by_outlook[remark.outlook].append(remark)

    def remarks(self, outlook: Outlook) -> Remarks:
        return self._by_outlook[outlook]

    def subjects(self, outlook: Outlook) -> list[str]:
        return [remark.subject for remark in self.remarks(outlook)]

    def has(self, *outlooks: Outlook) -> bool:
        return any(self._by_outlook[outlook] for outlook in outlooks)


class Forecaster:
    """Forecasts for the saves of one map. It remembers what it has looked up, since such saves have much in common."""

    def __init__(self, map: str, project: CurrentProject) -> None:
        self._map = map
        self._project = project
        self._settings = project.settings
        self._renames = project.renames()
        self._actors = Actors(map, project, self._renames)
        values = Values(project, self._renames, References(map, project, self._renames, self._actors))
        self._records = Records(project, self._renames, values)
        self._level_package = functools.cache(lambda path: level_names.level_package(path, map))
        self._respawning = functools.cache(self._respawning_uncached)
        self._spawned_part = functools.cache(self._spawned_part_uncached)
        self._placed_object = functools.cache(self._placed_object_uncached)

    def forecast(self, payload: Payload) -> Forecast:
        remarks = []
        # The removed actors that will be back, by their level's file and the reason.
        returning: Counter[tuple[str, str]] = Counter()
        for level in payload.levels:
            if level.has_state:
                remarks += self._level(level, returning)
        for (package, reason), number in returning.items():
            cause = f"{count(number, 'removed actor')} will be back in {short_name(package)}, because {reason}."
            remarks.append(Remark(Outlook.LOST, package, "not-persisted", cause))
        # The map need not be among the levels that have state.
        if self._map:
            about_map = self._actors.level(self._map)
            remarks += [remark for remark in about_map if remark.outlook in (Outlook.LOST, Outlook.REDIRECTED)]
        return Forecast(remarks)

    def _level(self, level: Level, returning: Counter[tuple[str, str]]) -> Remarks:
        package = self._level_package(level.path)
        if package.lower() == self._map.lower() and not self._settings.includes_persistent_level:
            # The engine skips this level before it looks at any record, so nothing in it can crash either.
            cause = f"The persistent level is dropped, because {keys.INCLUDE_PERSISTENT} is off."
            return [Remark(Outlook.LOST, "", "not-persisted", cause)]
        groups: _Groups = defaultdict(list)
        remarks = list(self._actors.level(package))
        remarks += self._placed_objects(level, package, groups)
        remarks += self._spawned_actors(level, package, groups)
        remarks += self._removed_actors(level, package, returning)
        for kind, records in groups.items():
            remarks += self._records.judge(Kind._make(kind), records, package)
        return remarks

    def _placed_objects(self, level: Level, package: str, groups: _Groups) -> Remarks:
        """Look each object up, and sort its records into `groups`."""
        remarks = []
        look_up = self._placed_object
        # This runs for every record, so it does nothing but a remembered look-up.
        for path, record in level.placed_records():
            class_path, public, _, names, _ = record
            if names:
                own_remarks, receiver = look_up(path, class_path, package)
                remarks += own_remarks
                groups[class_path, names, public, receiver].append(record)
        return remarks

    def _placed_object_uncached(self, path: str, saved_class: str, package: str) -> tuple[Remarks, Receiver]:
        name = level_names.object_name(path)
        target = self._actors.placed_object(package, name)
        subject = f"{self._actors.package_with_file(package)}:{name}"
        return target.remarks, _receiver(target, saved_class, subject, is_placed=True)

    def _spawned_actors(self, level: Level, package: str, groups: _Groups) -> Remarks:
        if not level.spawned:
            return []
        remarks = self._actors.spawning_in(package)
        has_level = not is_lost(remarks + self._actors.level(package))
        for actor in level.spawned:
            for part in actor.parts:
                own_remarks, receiver = self._spawned_part(actor.class_path, part.path, part.class_path, has_level)
                remarks += own_remarks
                for record in part.stored:
                    if record.names:
                        groups[record.class_path, record.names, record.public, receiver].append(record)
        return remarks

    def _spawned_part_uncached(
        self, actor_class: str, component: str, saved_class: str, has_level: bool
    ) -> tuple[Remarks, Receiver]:
        target = self._respawning(actor_class)
        subject = f"{actor_class}:{component}"
        if component and target.exists:
            own_class = self._project.files.component(actor_class, component)
            target = self._actors.component(own_class, actor_class, component, subject)
        target = target._replace(exists=target.exists and has_level)
        remarks = [*target.remarks, RESTORED] if target.exists else target.remarks
        return remarks, _receiver(target, saved_class, subject, is_placed=False)

    def _respawning_uncached(self, class_path: str) -> Target:
        if self._renames.asset(class_path) != class_path:
            return Target([REDIRECTED], exists=False)
        exists = self._project.classes.exists(class_path)
        if exists is False:
            cause = f"{class_path} no longer exists, and so does not respawn."
            return Target([gone("missing-class", class_path, cause)], exists=False)
        respawns = self._settings.respawns(self._project.classes, class_path)
        if respawns is False:
            cause = f"{class_path} is not in {keys.RESPAWNED}, and so does not respawn."
            return Target([dropped("not-persisted", f"spawned:{class_path}", cause)], exists=False)
        remarks = [] if exists and respawns else [unchecked(class_path)]
        return Target(remarks, True, class_path, engine_classes.LEVEL)

    def _removed_actors(self, level: Level, package: str, returning: Counter[tuple[str, str]]) -> Remarks:
        remarks = []
        for name in level.removed:
            actor = self._actors.placed_object(package, name)
            remarks += actor.remarks
            if not actor.exists:
                continue
            is_remembered = self._remembers_removal(actor.class_path)
            if is_remembered is False:
                file = self._actors.package_with_file(package)
                returning[file, self._why_removal_is_forgotten(actor.class_path)] += 1
            else:
                remarks += [RESTORED] if is_remembered else [RESTORED, unchecked(f"the removal of {package}:{name}")]
        return remarks

    def _remembers_removal(self, class_path: str) -> bool | None:
        if self._settings.remembers_all_destruction or not self._settings.allow_list:
            return self._settings.remembers_all_destruction
        return self._settings.remembers_destruction(self._project.classes, class_path) if class_path else None

    def _why_removal_is_forgotten(self, class_path: str) -> str:
        if self._settings.allow_list:
            return f"{class_path} is not in {keys.ALLOW_LIST}"
        return f"neither {keys.ALL_DESTRUCTION} nor {keys.ALLOW_LIST} is set"


def _receiver(target: Target, saved_class: str, subject: str, is_placed: bool) -> Receiver:
    has_another_class = target.class_path.lower() not in ("", saved_class.lower())
    return Receiver(
        target.exists, target.class_path, target.outer_class, is_placed, subject if has_another_class else ""
    )
