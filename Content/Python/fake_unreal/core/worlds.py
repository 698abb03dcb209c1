"""Maps, levels and actors, in the editor and in play."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING, Any, Callable

from fake_unreal.core.class_paths import WORLD
from fake_unreal.core.formats import properties
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage
from fake_unreal.core.objects import Klass, Obj, State, key
from fake_unreal.core.package_file import Header
from fake_unreal.core.stage import StageActor
from fake_unreal.values import Vector, from_stored

if TYPE_CHECKING:
    from fake_unreal.core.session import Session

MANAGER = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceManager"
LOADING_RANGE = 25_600


def root_of(actor: Obj) -> Obj:
    if actor.root_component is None:
        raise LookupError(f"{actor.path} was never spawned, so it has no root component.")
    return actor.root_component


def location_of(actor: Obj) -> Vector:
    location: Vector = root_of(actor).props["relativelocation"]
    return location


class World(State):
    """A map. With World Partition, `external` actors have packages of their own and load on demand."""

    def __init__(self, session: Session, obj: Obj) -> None:
        self.session = session
        self.obj = obj
        self.level = session.new("/Script/Engine.Level", obj, "PersistentLevel")
        self.streaming: list[str] = []
        self.begin_play: list[dict[str, Any]] = []
        self.external: dict[str, dict[str, Any]] = {}
        # The external actors of each World Partition cell.
        self.cells: dict[str, list[str]] = {}

    def actors(self) -> list[Obj]:
        return list(self.level.children.values())

    def describe(self, actor: Obj) -> dict[str, Any]:
        store = self.session.packages.store_props
        parts = {"Root" if part is actor.root_component else part.name: store(part) for part in actor.children.values()}
        return {"name": actor.name, "class": actor.klass.path, "props": store(actor), "parts": parts}

    def place(self, saved: dict[str, Any]) -> Obj | None:
        klass = self.session.classes.load(saved["class"])
        if klass is None:
            return None
        actor = self.session.worlds.spawn(klass, self.level, name=saved["name"])
        actor.placed = True
        self.session.packages.load_props(actor, saved["props"])
        for name, props in saved["parts"].items():
            if part := actor.children.get(name.lower()):
                self.session.packages.load_props(part, props)
        return actor

    def soft_references(self) -> list[str]:
        return list(self.streaming)

    def renamed(self, old: str, new: str) -> None:
        self.streaming = [new.partition(".")[0] if name == old.partition(".")[0] else name for name in self.streaming]

    def store(self) -> dict[str, Any]:
        own = [actor for actor in self.actors() if not actor.transient and actor.name not in self.external]
        return {
            "actors": [self.describe(actor) for actor in own],
            "streaming": self.streaming,
            "begin_play": self.begin_play,
            "external": self.external,
            "cells": self.cells,
        }

    def saved(self) -> None:
        packages = self.session.packages
        _, mount, below = self.obj.package.name.split("/", 2)
        for name, saved in self.external.items():
            package = f"/{mount}/__ExternalActors__/{below}/0/{name}"
            hard = [v["object"].split(".")[0] for v in saved["props"].values() if isinstance(v, dict) and "object" in v]
            header = Header(package, f"{self.level.path}.{name}", saved["class"], [self.obj.package.name, *hard], [])
            packages.write(packages.file(package), header, saved, [saved])

    def load(self, stored: dict[str, Any]) -> None:
        self.streaming, self.begin_play, self.external = stored["streaming"], stored["begin_play"], stored["external"]
        self.cells = stored.get("cells", {})
        for saved in stored["actors"]:
            self.place(saved)

    def read_export(self, package: RealPackage, export: Export) -> None:
        for inner in package.exports_inside(export):
            if package.class_path_of(inner).startswith("/Script/Engine.LevelStreaming"):
                with contextlib.suppress(UnreadablePackageError, KeyError):
                    tag = properties.read_export_tags(package, inner, package.data_of(inner)).tags["WorldAsset"]
                    self.streaming.append(package_of(PackageReader(package, tag.value).soft_path()))


class Worlds:
    """The level that is open in the editor, and the play session."""

    editor: Obj

    def __init__(self, session: Session) -> None:
        self._session = session
        self.editor_levels: list[Obj] = []
        self.game: Obj | None = None
        self.visible: dict[str, Obj] = {}
        self.manager: Obj | None = None
        self.pawn: Obj | None = None
        self.controller: Obj | None = None
        self.time = 0.0
        self.instance = 0
        self.client = False
        # "pie", "game" or "cooked". The last two stand for a game's own process.
        self.way = "pie"
        # With `client`: whether the server runs in this process too, and then the client's own world.
        self.server = False
        self.client_world: Obj | None = None
        self.map = ""
        self.loading: dict[str, Obj] = {}
        self.has_viewport = True
        self.failing_spawns = 0
        self.request = ""
        self.on_begin: list[Callable[[bool], object]] = []
        self.on_end: list[Callable[[bool], object]] = []
        self.leaks: list[str] = []

    def spawn(self, klass: Klass, level: Obj, name: str = "", location: Vector | None = None) -> Obj:
        session = self._session
        actor = session.new(klass, level, name)
        root = session.new(getattr(klass.face, "_root", "/Script/Engine.SceneComponent"), actor, "Root")
        actor.root_component = root
        if location:
            root.props["relativelocation"] = Vector(float(location.x), float(location.y), float(location.z))
        for ancestor in klass.lineage():
            for part, class_path in ancestor.components.items():
                session.new(class_path, actor, part)
        return actor

    def destroy(self, actor: Obj) -> None:
        if isinstance(actor.state, StageActor):
            actor.state.close()
            if cache := actor.props.get("assetcache"):
                cache.modify()
        if self.manager:
            self.manager.state.destroyed(actor)
        actor.modify()
        self._session.objects.destroy(actor)

    def editor_actors(self) -> list[Obj]:
        return [actor for world in self.editor_levels for actor in world.state.actors()]

    def _close(self) -> None:
        for actor in self.editor_actors():
            if isinstance(actor.state, StageActor):
                actor.state.close()
        for world in self.editor_levels:
            self._session.objects.destroy(world.package, purge=True)
        self._session.slate.selected_actors = []
        self._session.transactions.reset()

    def open_blank(self, package: str = "/Temp/Untitled") -> None:
        self._close()
        self.editor = self._session.packages.create(package, WORLD)
        self.editor_levels = [self.editor]

    def open(self, package: str) -> bool:
        """Like the engine, this discards unsaved changes without a word."""
        packages = self._session.packages
        if not packages.is_loadable_map(package):
            return False
        self._close()
        world = packages.load(package)
        if world is None:
            self.open_blank()
            return False
        self.editor = world
        self.editor_levels = [world, *filter(None, map(packages.load, world.state.streaming))]
        for actor in self.editor_actors():
            if isinstance(actor.state, StageActor):
                actor.state.open()
        return True

    def tick(self, seconds: float) -> None:
        self.time += seconds
        self.flush_streaming()
        request, self.request = self.request, ""
        if request == "begin" and not self.game:
            self._begin()
        elif request == "end" and self.game:
            self._end()

    def _duplicate(self, package: str, name: str, stored: dict[str, Any]) -> Obj:
        session = self._session
        folder, short = package.rsplit("/", 1)
        named = f"{folder}/UEDPIE_{self.instance}_{short}" if self.way == "pie" else package
        outer = session.new("/Script/CoreUObject.Package", None, named)
        outer.transient = True
        world = session.new(WORLD, outer, name)
        world.rooted = True
        world.state.load(stored)
        return world

    def _begin(self) -> None:
        session = self._session
        for callback in list(self.on_begin):
            callback(False)
        self.map, name, stored = self.editor.package.name, self.editor.name, self.editor.state.store()
        if self.way != "pie":
            self.open_blank()
        self.game = game = self._duplicate(self.map, name, stored)
        self.time = 0.0
        self.visible = {self.map: game}
        if self.client and self.server:
            self.client_world = self._duplicate(f"{self.map}_Client", name, stored)
        if session.classes.load(MANAGER) and (self.server or not self.client):
            self.manager = session.new(MANAGER, game)
            self.manager.state.start(game.state.level)
        self.pawn = self.spawn(session.classes.get("/Script/Engine.Pawn"), game.state.level)
        self.controller = self.spawn(session.classes.get("/Script/Engine.PlayerController"), game.state.level)
        for package in (*game.state.streaming, *self._near_cells()):
            self._load(package)
        for saved in game.state.begin_play:
            actor = self.spawn(session.classes.get(saved["class"]), game.state.level, location=Vector(*saved["at"]))
            actor.props.update({key(name): from_stored(value) for name, value in saved["props"].items()})

    def _end(self) -> None:
        for callback in list(self.on_end):
            callback(False)
        for world in filter(None, (*self.visible.values(), *self.loading.values(), self.client_world)):
            self.leaks += [obj.path for obj in world.package.walk() if obj.held]
            self._session.objects.destroy(world.package, purge=True)
        if self.manager:
            # Still there for an object iterator until the next garbage collection.
            self.manager.valid, self.manager.purged = True, False
        self.game = self.manager = self.pawn = self.controller = self.client_world = None
        self.visible, self.loading = {}, {}
        if self.way != "pie":
            self.open(self.map)

    def _near_cells(self) -> list[str]:
        def is_near(saved: dict[str, Any]) -> bool:
            at = from_stored(saved["parts"]["Root"]["relativelocation"])
            return (
                self.pawn is not None
                and math.dist(vars(at).values(), vars(location_of(self.pawn)).values()) < LOADING_RANGE
            )

        state = self.game.state if self.game and self.pawn and self.pawn.valid else None
        return (
            [cell for cell, names in state.cells.items() if any(is_near(state.external[n]) for n in names)]
            if state
            else []
        )

    def _load(self, package: str) -> None:
        """A sublevel or a cell. It is then partway to visible."""
        assert self.game
        state, packages, short = self.game.state, self._session.packages, self.game.name
        if package in state.cells:
            homes = {"pie": f"/Memory/{short}_", "game": f"{self.map}/", "cooked": f"{self.map}/_Generated_/"}
            actors = [state.external[name] for name in state.cells[package]]
            stored = {"actors": actors, "streaming": [], "begin_play": [], "external": {}}
            world = self._duplicate(homes[self.way] + package, short, stored)
        elif source := packages.load(package) if self.way == "pie" or packages.is_real(package) else None:
            world = self._duplicate(source.package.name, source.name, source.state.store())
        elif saved := packages.read(package):
            world = self._duplicate(package, package.rsplit("/", 1)[1], saved[1]["state"])
        else:
            raise LookupError(f"There is no level {package}.")
        self.loading[package] = world
        if self.manager:
            self.manager.state.show(world.state.level, visible=False)

    def flush_streaming(self) -> None:
        near = self._near_cells()
        for cell in self.game.state.cells if self.game else ():
            if cell in near and cell not in self.visible and cell not in self.loading:
                self._load(cell)
            elif cell not in near and cell in self.visible:
                self.stream_out(cell)
        while self.loading:
            package = next(iter(self.loading))
            self.visible[package] = world = self.loading.pop(package)
            if self.manager and self.manager.state.enabled:
                self.manager.state.shown(world.state.level)

    def stream_in(self, package: str) -> None:
        if package not in self.visible and package not in self.loading:
            self._load(package)
        self.flush_streaming()

    def stream_out(self, package: str) -> None:
        world = self.visible.pop(package)
        if self.manager:
            self.manager.state.capture(world.state.level)
        self._session.objects.destroy(world.package, purge=True)

    def game_levels(self) -> list[Obj]:
        return [world.state.level for world in self.visible.values()]
