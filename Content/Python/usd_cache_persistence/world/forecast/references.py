"""Whether what a saved value refers to is still there, and still of a class that the property can hold."""

from __future__ import annotations

import functools
from typing import NamedTuple

from usd_cache_persistence.formats.names import is_transient, package_of, short_name, split_path
from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.formats.values import SoftPath
from usd_cache_persistence.world import engine_classes, level_names
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast.actors import Actors
from usd_cache_persistence.world.forecast.remarks import REDIRECTED, Outlook, Remark, Remarks, gone, unchecked
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX
from usd_cache_persistence.world.renames import Renames


class Holder(NamedTuple):
    """The property that holds a value."""

    # As CLASS:PROPERTY.
    subject: str
    public: bool
    # The level of its object, as `-game` names it.
    level: str


class References:
    """Judges the references in the saves of one map."""

    def __init__(self, map: str, project: CurrentProject, renames: Renames, actors: Actors) -> None:
        self._map = map
        self._project = project
        self._renames = renames
        self._actors = actors
        self._level_package = functools.cache(lambda path: level_names.level_package(path, map))

    def judge(self, path: str, declared: ValueType | None, holder: Holder) -> Remarks:
        if not path:
            return []
        level_path, is_placed, name = path.partition(f"{LEVEL_SUFFIX}.")
        if is_placed:
            level = self._level_package(level_path)
            return self._placed_object(level, name, isinstance(path, SoftPath), declared, holder)
        return self._asset(path, declared, holder)

    def _asset(self, path: str, declared: ValueType | None, holder: Holder) -> Remarks:
        package, name, inside = split_path(path)
        package = level_names.game_package(package, name, self._map)
        asset = f"{package}.{name}" if name else package
        if self._renames.asset(asset) != asset:
            return [REDIRECTED]
        own_class = "" if is_transient(path) else self._project.classes.class_of(asset)
        if own_class == "":
            cause = f"{holder.subject} refers to {asset}, which no longer exists."
            return [gone("missing-asset", asset if engine_classes.is_native(asset) else package, cause)]
        if own_class is None or inside:
            return [unchecked(path)]
        is_class_reference = declared is not None and declared.kind.endswith("Class")
        return self._fits(asset if is_class_reference else own_class, package_of(asset), declared, holder)

    def _placed_object(
        self, level: str, name: str, is_soft: bool, declared: ValueType | None, holder: Holder
    ) -> Remarks:
        is_in_map = level.lower() == self._map.lower()
        # A soft reference may name any actor through its map, and the engine then finds the cell by itself.
        target = self._actors.placed_object(level, name, in_any_cell=is_soft and is_in_map)
        remarks = [
            remark._replace(cause=f"{holder.subject} refers to {name}. {remark.cause}") if remark.cause else remark
            for remark in target.remarks
        ]
        if not target.exists:
            return remarks
        # A public reference is resolved as the payload is read, and a private one as its own level appears.
        is_surely_loaded = is_in_map or (not holder.public and level == holder.level)
        if not is_soft and not is_surely_loaded:
            remarks.append(Remark(Outlook.NEEDS_A_GAME, f"whether what {holder.subject} refers to is loaded in time"))
        return remarks + self._fits(target.class_path, f"{level}:{name}", declared, holder)

    def _fits(self, own_class: str, subject: str, declared: ValueType | None, holder: Holder) -> Remarks:
        """Check that the property can hold an object of this class. The engine makes any other reference null."""
        if declared is None or not declared.path or declared.kind == "Interface":
            return [unchecked(holder.subject)]
        if declared.path == engine_classes.OBJECT:
            return []
        fits = self._project.classes.descends(own_class, declared.path) if own_class else None
        if fits is None:
            return [unchecked(f"the class of {subject}")]
        if fits:
            return []
        cause = (
            f"{holder.subject} holds a {short_name(declared.path)}, but refers to {subject}, "
            f"which is now a {short_name(own_class)}."
        )
        return [gone("changed-class", subject, cause)]
