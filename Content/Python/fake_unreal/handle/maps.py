"""Controls for a game's classes and its maps."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fake_unreal import api
from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats.own_package import Header
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.levels.actors import ROOT_NAME
from fake_unreal.core.levels.world import World, external_packages
from fake_unreal.core.objects.classes import GameClass
from fake_unreal.core.objects.obj import key
from fake_unreal.core.persistence import declarations
from fake_unreal.handle.life import LifeControls
from fake_unreal.values import Vector, to_stored


@dataclasses.dataclass(frozen=True)
class Placed:
    """An actor in a map. An `external` one is a World Partition actor that is not loaded with it."""

    name: str
    class_path: str
    properties: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    location: tuple[float, float, float] = (0.0, 0.0, 0.0)
    external: bool = False


def _is_blueprint(class_path: str) -> bool:
    return class_path.startswith("/Game/")


def _stored_for_begin_play(placed: Placed) -> dict[str, Any]:
    props = {name: to_stored(value) for name, value in placed.properties.items()}
    return {"class": placed.class_path, "at": placed.location, "props": props}


class MapControls(LifeControls):
    """What a game's programmers and level designers do."""

    def define_class(
        self,
        path: str,
        properties: Mapping[str, Any],
        parent: str = "/Script/Engine.Actor",
        components: Mapping[str, str] | None = None,
        protected: Iterable[str] = (),
    ) -> None:
        """Add or replace a game class, and for a Blueprint its package.

        A default's type is its property's: a number, a text, an engine struct or enum, a `Struct`, a `Choice`, a
        `Maybe`, None for a reference, or a list, set or dict of these. `Typed` declares any other. The packages of
        the structs and enums that are assets are written too.
        """
        definition = GameClass(parent, properties, components or {}, list(protected))
        self._session.runtime.classes.define(path, definition)
        for default in definition.defaults.values():
            for type_path, class_path, names in declarations.types_made_in_editor(default):
                self._write_asset(type_path, class_path, {hidden.MEMBER_NAMES: names})
        if _is_blueprint(path):
            self._write_asset(path.removesuffix("_C"), class_paths.BLUEPRINT, self._blueprint_props(definition))

    def _blueprint_props(self, definition: GameClass) -> dict[str, Any]:
        parent = self._session.runtime.classes.get(definition.parent)
        native = {ROOT_NAME: parent.root_component_class}
        for ancestor in parent.lineage():
            if not _is_blueprint(ancestor.path):
                native.update(ancestor.components)
        typed = definition.typed
        variables = [declarations.variable(name, value, typed.get(name)) for name, value in definition.defaults.items()]
        return {
            hidden.PARENT_CLASS: definition.parent,
            hidden.VARIABLES: variables,
            hidden.COMPONENTS: [list(definition.components.items()), list(native.items())],
        }

    def _write_asset(self, path: str, class_path: str, props: dict[str, Any]) -> None:
        packages = self._session.packages
        header = Header(package_of(path), path, class_path, [], [])
        packages.write(packages.files.file(header.package), header, {"props": props, "refs": [], "state": None})

    def delete_class(self, path: str) -> None:
        """Remove a game class, and for a Blueprint its package."""
        self._session.runtime.classes.define(path, None)
        if _is_blueprint(path):
            packages = self._session.packages
            packages.files.file(package_of(path)).unlink(missing_ok=True)
            packages.registry.forget(package_of(path))

    def create_map(
        self,
        path: str,
        actors: Iterable[Placed] = (),
        streaming: Iterable[str] = (),
        begin_play: Iterable[Placed] = (),
        cells: Mapping[str, Sequence[Placed]] | None = None,
    ) -> None:
        """Save a map. `streaming` levels load at the start; `begin_play` spawns when play begins.

        Each of the World Partition `cells` is loaded while the player is near one of its actors. One that is named
        like MainGrid_L0_X0_Y0 has a hash of that name in the game, as in the engine.
        """
        if loaded := self._session.runtime.objects.find(path):
            self._session.packages.discard(loaded)
        for package in external_packages(self._session.packages, path):
            self._session.packages.files.delete(package)
        asset = self._session.packages.create(path, class_paths.WORLD)
        world: World = asset.state
        for placed in actors:
            self._place(world, placed)
        for cell, actors_in_cell in (cells or {}).items():
            world.cells[cell] = [placed.name for placed in actors_in_cell]
            for placed in actors_in_cell:
                self._place(world, dataclasses.replace(placed, external=True))
        world.streaming = list(streaming)
        world.begin_play = [_stored_for_begin_play(placed) for placed in begin_play]
        self._session.packages.save(asset)
        self._session.packages.discard(asset.package)

    def _place(self, world: World, placed: Placed) -> None:
        klass = self._session.runtime.classes.get(placed.class_path)
        actor = self._session.actors.spawn(klass, world.level, placed.name, Vector(*placed.location))
        for name, value in placed.properties.items():
            actor.props[key(name)] = value._obj if isinstance(value, api.Object) else value
        if placed.external:
            world.make_external(actor)

    def open_map(self, path: str) -> None:
        """Open a saved map in the editor. Unsaved changes to the open one are lost."""
        if not self._session.levels.open(path):
            raise LookupError(f"There is no map {path}.")
