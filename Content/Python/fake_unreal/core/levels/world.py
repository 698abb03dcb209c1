"""A map: its persistent level, its sublevels, and with World Partition its external actors and cells."""

from __future__ import annotations

import contextlib
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import properties
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.own_package import Header
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage
from fake_unreal.core.levels.actors import ROOT_NAME, Actors
from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.loader import store_props, stored_reference

# An actor as JSON: its "name", its "class", its "props", and as "parts" the props of each component by name.
StoredActor = dict[str, Any]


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
        # By name, the actors that have packages of their own, and are not loaded with the map.
        self.external: dict[str, StoredActor] = {}
        # The names of the external actors in each World Partition cell.
        self.cells: dict[str, list[str]] = {}

    def actors(self) -> list[Obj]:
        """Return the loaded actors of the persistent level."""
        return list(self.level.children.values())

    def describe(self, actor: Obj) -> StoredActor:
        """Return an actor as JSON, from which `place` makes it again."""
        parts = {}
        for component in actor.children.values():
            # A real actor's root may have any name, and `place` will give it the usual one.
            name = ROOT_NAME if component is actor.root_component else component.name
            parts[name] = store_props(component)
        return {"name": actor.name, "class": actor.klass.path, "props": store_props(actor), "parts": parts}

    def place(self, stored: StoredActor) -> Obj | None:
        """Load an actor into the persistent level. As in the engine, one whose class is gone is dropped."""
        klass = self._packages.runtime.classes.load(stored["class"])
        if klass is None:
            return None
        actor = self._actors.spawn(klass, self.level, stored["name"])
        actor.placed = True
        self._packages.load_props(actor, stored["props"])
        for name, props in stored["parts"].items():
            if component := actor.children.get(name.lower()):
                self._packages.load_props(component, props)
        return actor

    # What the object system asks.

    def renamed(self, old: str, new: str) -> None:
        self.streaming = [package_of(new) if name == package_of(old) else name for name in self.streaming]

    def soft_references(self) -> list[str]:
        return list(self.streaming)

    def store(self) -> dict[str, Any]:
        inside_the_map = [actor for actor in self.actors() if not actor.transient and actor.name not in self.external]
        return {
            "actors": [self.describe(actor) for actor in inside_the_map],
            "streaming": self.streaming,
            "begin_play": self.begin_play,
            "external": self.external,
            "cells": self.cells,
        }

    def load(self, stored: dict[str, Any]) -> None:
        self.streaming = stored["streaming"]
        self.begin_play = stored["begin_play"]
        self.external = stored["external"]
        # The maps of the first release have no cells.
        self.cells = stored.get("cells", {})
        for actor in stored["actors"]:
            self.place(actor)

    def saved(self) -> None:
        """Write each external actor's package. It imports its map, while the map does not name it."""
        map_package = self.obj.package.name
        _, mount, map_below_mount = map_package.split("/", 2)
        for name, actor in self.external.items():
            package = f"/{mount}/__ExternalActors__/{map_below_mount}/0/{name}"
            used = [package_of(path) for path in map(stored_reference, actor["props"].values()) if path]
            header = Header(package, f"{self.level.path}.{name}", actor["class"], [map_package, *used], [])
            self._packages.write(self._packages.files.file(package), header, actor, [actor])

    def read_export(self, package: RealPackage, export: Export) -> None:
        """Read a real map's sublevels. Each is named by a LevelStreaming object inside the world."""
        for inner in package.exports_inside(export):
            if package.class_path_of(inner).startswith("/Script/Engine.LevelStreaming"):
                with contextlib.suppress(UnreadablePackageError, KeyError):
                    tag = properties.read_export_tags(package, inner, package.data_of(inner)).tags["WorldAsset"]
                    self.streaming.append(package_of(PackageReader(package, tag.value).soft_path()))
