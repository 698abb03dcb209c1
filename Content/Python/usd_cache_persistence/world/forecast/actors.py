"""Whether a level, a placed actor or a component that a save names is still where the save expects it."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.world import engine_classes
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast.remarks import REDIRECTED, Outlook, Remark, Remarks, gone, is_lost, unchecked
from usd_cache_persistence.world.renames import Renames

# World Partition puts the actors of a level instance into the map's own cells, with the instance's ID in their names.
_FROM_A_LEVEL_INSTANCE = re.compile(r"_[0-9a-f]{16}(_\d+)?$")


class Target(NamedTuple):
    """The object in today's project that a record would be applied to."""

    remarks: Remarks
    # False if it is known to be out of reach.
    exists: bool = True
    # Its class, and that of the object directly around it. Each is empty if it is not known.
    class_path: str = ""
    outer_class: str = ""


class Actors:
    """Looks things up for the saves of one map. A level is always given by its package, as `-game` names it."""

    def __init__(self, map: str, project: CurrentProject, renames: Renames) -> None:
        self._map = map
        self._project = project
        self._files = project.files
        self._renames = renames
        self.level = functools.cache(self._level)
        self._actor = functools.cache(self._actor_uncached)

    def _is_cell(self, level: str) -> bool:
        """A map may also have a sublevel in a folder that is named like itself."""
        is_below_map = level.lower().rpartition("/")[0] == self._map.lower()
        return is_below_map and short_name(level).lower() != short_name(self._map).lower() and not self._has_file(level)

    def _has_file(self, level: str) -> bool:
        return self._files.uses(self._map, level) and bool(self._files.has_level(level))

    def package_with_file(self, level: str) -> str:
        """Return the package that stores a level's actors, which for a cell is its map."""
        return self._map if self._is_cell(level) else level

    def _is_partitioned(self, level: str) -> bool:
        return self._is_cell(level) or (level.lower() == self._map.lower() and self._files.is_partitioned(level))

    def _label(self, level: str) -> str:
        return self._project.cells.labels(self._map, [level])[level] if self._is_cell(level) else level

    def _level(self, level: str) -> Remarks:
        """Return what there is to say of a level as a whole."""
        package = self.package_with_file(level)
        if self._renames.asset(package) != package:
            return [REDIRECTED]
        exists = self._files.has_level(package)
        if exists is None:
            return [unchecked(package)]
        if not exists:
            return [self._missing_level(package)]
        if self._is_partitioned(level) and self._project.cells.layout(self._map) is None:
            return [Remark(Outlook.CELL_UNCHECKED, level)]
        if not self._is_partitioned(level) and level.lower() != self._map.lower():
            return self._sublevel(level)
        return []

    def _missing_level(self, package: str) -> Remark:
        if package.lower() != self._map.lower():
            return gone(
                "missing-level", package, f"The level {package} no longer exists, so nothing in it is restored."
            )
        # A copy without the map would be no save at all.
        cause = f"The map {package} no longer exists, so nothing in it is restored."
        return Remark(Outlook.LOST, package, "missing-map", cause, can_rename=True)

    def _sublevel(self, level: str) -> Remarks:
        """A game may stream in a level that its map does not list, so only a running game can tell."""
        if self._files.uses(self._map, level):
            return []
        return [Remark(Outlook.NEEDS_A_GAME, f"whether the game streams in {level}, which the map does not list")]

    def spawning_in(self, level: str) -> Remarks:
        """Return what there is to say of a level that actors are to be spawned in. An empty cell does not exist."""
        if not self._is_cell(level) or self.level(level):
            return []
        layout = self._project.cells.layout(self._map)
        if layout is None or short_name(level).upper() in layout.cells:
            return []
        cause = f"The map no longer has the cell {self._label(level)}, so its spawned actors do not come back."
        return [gone("missing-level", level, cause)]

    def placed_object(self, level: str, name: str, in_any_cell: bool = False) -> Target:
        """Look up an actor, or ACTOR.COMPONENT. With `in_any_cell`, it does not matter which cell holds the actor."""
        actor_name, _, component = name.partition(".")
        actor = self._actor(level, actor_name, in_any_cell)
        if not component or not actor.exists:
            return actor
        if not actor.class_path or "." in component:
            return Target([*actor.remarks, unchecked(f"{level}:{name}")])
        package = self.package_with_file(level)
        stored = self._files.actor(package, actor_name)
        assert stored
        own = stored.components.get(component.lower())
        class_path = self._files.component(actor.class_path, component)
        if not class_path and own and not own.is_from_blueprint:
            class_path = own.class_path or None
        target = self.component(class_path, actor.class_path, component, f"{package}:{name}")
        return target._replace(remarks=actor.remarks + target.remarks)

    def component(self, class_path: str | None, actor_class: str, name: str, subject: str) -> Target:
        """Return the target for a component whose class was looked up: empty if it is gone, None if not known."""
        if class_path is None:
            return Target([unchecked(subject)], outer_class=actor_class)
        if not class_path:
            cause = f"{actor_class} no longer has the component {name}, so its values are dropped."
            return Target([gone("missing-component", subject, cause)], exists=False)
        return Target([], True, self._renames.asset(class_path), actor_class)

    def _actor_uncached(self, level: str, name: str, in_any_cell: bool) -> Target:
        remarks = self.level(level)
        if in_any_cell:
            remarks = [remark for remark in remarks if remark.outlook is not Outlook.CELL_UNCHECKED]
        if is_lost(remarks) or REDIRECTED in remarks:
            return Target(remarks, exists=False)
        package = self.package_with_file(level)
        exists = self._files.has_actor(package, name)
        if exists is None or (not exists and _FROM_A_LEVEL_INSTANCE.search(name)):
            return Target([*remarks, unchecked(f"the actors of {package}")], outer_class=engine_classes.LEVEL)
        subject = f"{package}:{name}"
        if not exists:
            cause = f"{package} no longer has the actor {name}, so its state is not restored."
            return Target([gone("missing-actor", subject, cause)], exists=False)
        if self._is_partitioned(level) and not in_any_cell:
            remarks = remarks + self._cell(level, name, subject)
        stored = self._files.actor(package, name)
        if stored is None or not stored.class_path:
            return Target([*remarks, unchecked(subject)], not is_lost(remarks), outer_class=engine_classes.LEVEL)
        # A level that has not been saved since its actor's class was renamed still has the old name.
        class_path = self._renames.asset(stored.class_path)
        if self._project.classes.exists(class_path) is False:
            cause = f"{class_path} no longer exists, and its values are dropped."
            return Target([gone("missing-class", class_path, cause)], exists=False)
        return Target(remarks, not is_lost(remarks), class_path, engine_classes.LEVEL)

    def _cell(self, level: str, name: str, subject: str) -> Remarks:
        """Check that an actor of a World Partition map is in the cell, or the persistent level, that the save has."""
        layout = self._project.cells.layout(self._map)
        if layout is None:
            return []
        home = layout.package_of(name)
        if home is None:
            return [Remark(Outlook.CELL_UNCHECKED, level)]
        if home.lower() == level.lower():
            return []
        cause = f"{name} has moved from {self._label(level)} to {self._label(home)}, so its state is not restored."
        return [Remark(Outlook.LOST, subject, "moved-actor", cause, can_move=True)]
