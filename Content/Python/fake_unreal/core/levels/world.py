"""A map: its persistent level, its sublevels, and with World Partition its external actors and cells."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import properties
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage
from fake_unreal.core.levels import foliage
from fake_unreal.core.levels.actors import ROOT_NAME, Actors
from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.loader import store_props
from fake_unreal.core.packages.package_source import source_of

# An actor as JSON: its "name", its "class", its "props", and as "parts" the props of each component by name.
# "added" has the class of each component that the actor's own class does not give it.
StoredActor = dict[str, Any]


def _external_folder(map_package: str) -> str:
    _, mount, below_mount = map_package.split("/", 2)
    return f"/{mount}/__ExternalActors__/{below_mount}"


def external_packages(packages: Packages, map_package: str) -> list[str]:
    """Return the saved packages of the external actors of an own map."""
    files = packages.mounts.package_files(f"{_external_folder(map_package)}/0")
    return [packages.mounts.package_of_file(file) for file in files]


class World(State):
    """The state of a UWorld, whether it is an asset, the editor's open map, or a game's copy."""

    def __init__(self, obj: Obj, packages: Packages, actors: Actors) -> None:
        self.obj = obj
        self._packages = packages
        self._actors = actors
        self.level = packages.runtime.new(class_paths.LEVEL, obj, "PersistentLevel")
        # The packages of its sublevels.
        self.streaming: list[str] = []
        # What the game spawns when play begins, as JSON with a "class", where it is "at", and its "props".
        self.begin_play: list[dict[str, Any]] = []
        # The worlds of its sublevels, while it is open in the editor.
        self.open_sublevels: list[Obj] = []
        # Whether a new actor gets a package of its own, which is not loaded with the map.
        self.is_partitioned = False
        # Only in a game's copy: the actors of its cells, by name.
        self.external: dict[str, StoredActor] = {}
        # The names of the external actors in each World Partition cell.
        self.cells: dict[str, list[str]] = {}

    def actors(self) -> list[Obj]:
        """Return the loaded actors of the persistent level."""
        return list(self.level.children.values())

    def describe(self, actor: Obj) -> StoredActor:
        """Return an actor as JSON, from which `place` makes it again."""
        of_its_class = {name for klass in actor.klass.lineage() for name in klass.components}
        parts = {}
        added = {}
        for component in actor.children.values():
            # A real actor's root may have any name, and `place` will give it the usual one.
            name = ROOT_NAME if component is actor.root_component else component.name
            parts[name] = store_props(component)
            if name != ROOT_NAME and name not in of_its_class and not component.archetype:
                added[name] = component.klass.path
        props = store_props(actor)
        return {"name": actor.name, "class": actor.klass.path, "props": props, "parts": parts, "added": added}

    def place(self, stored: StoredActor) -> Obj | None:
        """Load an actor into the persistent level. As in the engine, one whose class is gone is dropped."""
        klass = self._packages.load_class(stored["class"])
        if klass is None:
            return None
        actor = self._actors.spawn(klass, self.level, stored["name"])
        actor.placed = True
        self._packages.load_props(actor, stored["props"])
        for name, class_path in stored.get("added", {}).items():
            self._packages.runtime.new(class_path, actor, name)
        for name, props in stored["parts"].items():
            component = actor.root_component if name == ROOT_NAME else actor.children.get(name.lower())
            if component:
                self._packages.load_props(component, props)
                foliage.follow_type(component)
        return actor

    # External actors.

    def external_package_name(self, actor_name: str) -> str:
        """Return the package that an external actor of that name has, or would have."""
        return f"{_external_folder(self.obj.package.name)}/0/{actor_name}"

    def make_external(self, actor: Obj) -> None:
        """Give an actor a package of its own, which is unsaved. It imports the map, while the map does not name it."""
        self.is_partitioned = True
        self._packages.give_own_package(actor, self.external_package_name(actor.name))
        actor.modify()

    def free_actor_name(self, base: str) -> str:
        """Return a name that no actor has, loaded or not."""
        while True:
            name = self._packages.runtime.objects.unique_name(self.level, base)
            if not self.is_partitioned or not self._packages.files.exists(self.external_package_name(name)):
                return name

    def _take_external_actors(self, map_package: str) -> None:
        """Give this map the saved external actors of another, except those that it already has."""
        for name in external_packages(self._packages, map_package):
            record = self._packages.files.read_own(name)
            if record and record.body["name"].lower() not in self.level.children:
                self._place_as_external(record.body)

    def _place_as_external(self, stored: StoredActor) -> None:
        if actor := self.place(stored):
            actor.placed = False
            self.make_external(actor)

    def _actors_of_cells(self) -> dict[str, StoredActor]:
        """Return the actors of the cells, from memory where they are loaded."""
        actors = {}
        for name in (name for names in self.cells.values() for name in names):
            if loaded := self.level.children.get(name.lower()):
                actors[name] = self.describe(loaded)
            elif record := self._packages.files.read_own(self.external_package_name(name)):
                actors[name] = record.body
        return actors

    def store_for_play(self) -> dict[str, Any]:
        """Return what `load` needs to make a game's copy of the map."""
        external = self._actors_of_cells()
        cells = {cell: [name for name in names if name in external] for cell, names in self.cells.items()}
        return {**self.store(), "cells": cells, "external": external}

    # What the object system asks.

    def references(self) -> Iterable[Obj]:
        return self.open_sublevels

    def renamed(self, old: str, new: str) -> None:
        self.streaming = [package_of(new) if name == package_of(old) else name for name in self.streaming]
        if new == self.obj.path:
            for actor in self.actors():
                if actor.external_package:
                    self.make_external(actor)
            self._take_external_actors(package_of(old))

    def duplicated(self, original: Obj) -> None:
        for actor in original.state.actors():
            if actor.external_package:
                self._place_as_external(self.describe(actor))
        self._take_external_actors(original.package.name)

    def soft_references(self) -> list[str]:
        return list(self.streaming)

    def store(self) -> dict[str, Any]:
        inside_the_map = [actor for actor in self.actors() if not actor.transient and not actor.external_package]
        return {
            "actors": [self.describe(actor) for actor in inside_the_map],
            "level": store_props(self.level),
            "streaming": self.streaming,
            "begin_play": self.begin_play,
            "partitioned": self.is_partitioned,
            "cells": self.cells,
        }

    def load(self, stored: dict[str, Any]) -> None:
        """The maps of earlier releases lack some of these keys, and repeat their external actors."""
        self.streaming = stored["streaming"]
        self.begin_play = stored["begin_play"]
        self.external = stored.get("external", {})
        self.is_partitioned = stored.get("partitioned", bool(self.external))
        self.cells = stored.get("cells", {})
        self._packages.load_props(self.level, stored.get("level", {}))
        for actor in stored["actors"]:
            self.place(actor)

    def packages_saved_with_it(self) -> list[Obj]:
        """Return the unsaved packages of its external actors and of its baked lighting (FileHelpers.cpp)."""
        built_data = self.level.props["mapbuilddata"]
        unsaved = [package for package in self._packages.runtime.objects.packages.values() if package.dirty]
        return [each for each in unsaved if self._has_actor_of(each) or (built_data and each is built_data.package)]

    def _has_actor_of(self, package: Obj) -> bool:
        source = source_of(package)
        return source is not None and source.asset is not None and source.asset.outer is self.level

    def read_export(self, package: RealPackage, export: Export) -> None:
        """Read a real map's sublevels. Each is named by a LevelStreaming object inside the world."""
        for inner in package.exports_inside(export):
            if package.class_path_of(inner).startswith("/Script/Engine.LevelStreaming"):
                with contextlib.suppress(UnreadablePackageError, KeyError):
                    tag = properties.read_export_tags(package, inner, package.data_of(inner)).tags["WorldAsset"]
                    self.streaming.append(package_of(PackageReader(package, tag.value).soft_path()))
