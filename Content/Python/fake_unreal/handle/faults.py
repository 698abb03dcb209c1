"""Controls that make the engine do harm in silence, as it might where our reading of its source is wrong."""

from __future__ import annotations

from typing import Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.objects.obj import Obj, map_objects
from fake_unreal.core.packages.own_objects import saved_objects
from fake_unreal.handle.life import LifeControls
from fake_unreal.values import FilePath


class FaultControls(LifeControls):
    """Each fault strikes the next save of a package, which still reports success. A restart forgets them."""

    def _before_next_save(self, package: str, spoil: Callable[[Obj], None]) -> None:
        def spoil_each_object(asset: Obj) -> None:
            for obj in saved_objects(asset):
                spoil(obj)

        self._session.packages.before_next_save[package_of(package).lower()] = spoil_each_object

    def lose_export_on_save(self, package: str, name: str) -> None:
        """Drop the actor, component or expression of that name. A real package refuses such a save."""

        def drop(obj: Obj) -> None:
            if obj.name.lower() == name.lower():
                self._session.runtime.objects.destroy(obj)

        self._before_next_save(package, drop)

    def lose_reference_on_save(self, package: str, asset: str) -> None:
        """Clear every reference to an asset."""

        def unless_lost(target: Obj) -> Obj | None:
            return None if target.package.name.lower() == package_of(asset).lower() else target

        def clear(obj: Obj) -> None:
            obj.props.update({name: map_objects(value, unless_lost) for name, value in obj.props.items()})
            obj.refs = list(filter(unless_lost, obj.refs))

        self._before_next_save(package, clear)

    def lose_root_layer_on_save(self, package: str) -> None:
        """Empty the root layer of every stage actor."""

        def empty(obj: Obj) -> None:
            if obj.is_a(class_paths.STAGE_ACTOR):
                obj.props["rootlayer"] = FilePath()

        self._before_next_save(package, empty)
