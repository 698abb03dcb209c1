"""The test controls: what a person at the editor, or the passing of time, would do."""

from __future__ import annotations

import dataclasses
import random
import sys
import types
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Callable

from fake_unreal import api
from fake_unreal.core import guard, lacking
from fake_unreal.core.class_paths import WORLD
from fake_unreal.core.objects import Obj, key
from fake_unreal.core.package_file import Header
from fake_unreal.core.perforce import Perforce
from fake_unreal.core.session import Launch, Session
from fake_unreal.core.slate import ENTER, Dialog
from fake_unreal.shapes import shape
from fake_unreal.values import Vector, to_stored

# One module object for the whole process, since code under test keeps its `import unreal`.
MODULE = types.ModuleType("unreal", "The headless engine.")


def _missing(name: str) -> object:
    if name in api.__all__ and not guard.running:
        raise AttributeError(f"unreal.{name} needs a running engine. Use the unreal_editor fixture.")
    raise lacking.NoSuchName([lacking.MODULE], name)


vars(MODULE)["__getattr__"] = _missing


@dataclasses.dataclass(frozen=True)
class Placed:
    """An actor in a map. An `external` one is a World Partition actor that is not loaded with it."""

    name: str
    class_path: str
    properties: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    location: tuple[float, float, float] = (0.0, 0.0, 0.0)
    external: bool = False


class Editor:
    """A running headless editor. `fake_unreal.install` makes one."""

    def __init__(self, launch: Launch) -> None:
        self.unreal: Any = MODULE
        self._start(launch)

    def _start(self, launch: Launch) -> None:
        stop()
        names, classes = shape(launch)
        vars(MODULE).update(names)
        sys.modules["unreal"] = MODULE
        self._session = Session(launch, classes)
        guard.running.append(self._session)
        self._session.start()

    def restart(self, **changes: Any) -> None:
        """Quit without saving and start again, optionally with another `version`, `commandlet` or `plugins`."""
        perforce = self._session.perforce
        self._start(dataclasses.replace(self._session.launch, **changes))
        self._session.perforce = perforce

    def close(self) -> None:
        if self._session in guard.running:
            stop()

    # Where it runs, and what it has done.

    @property
    def version(self) -> str:
        return self._session.launch.version

    @property
    def project(self) -> Path:
        return self._session.root

    @property
    def content(self) -> Path:
        return self._session.content

    @property
    def log(self) -> list[str]:
        return self._session.log.lines

    @property
    def loads(self) -> int:
        """How many assets were read from disk."""
        return self._session.loads

    @property
    def assets_in_memory(self) -> int:
        return sum(name.startswith("/game/") for name in self._session.objects.packages)

    @property
    def stages_opened(self) -> int:
        return self._session.stages_opened

    @property
    def calls(self) -> Counter[str]:
        """Calls from Python, by `Class.method`."""
        return self._session.calls

    @property
    def seconds(self) -> float:
        """Time spent inside engine calls. It says nothing of a real engine, so a benchmark takes it off."""
        return self._session.seconds

    @property
    def leaks(self) -> list[str]:
        """Game objects that Python still held when play ended."""
        return self._session.worlds.leaks

    def before_each_call(self, hook: Callable[[str], None] | None) -> None:
        self._session.before_call = hook

    def tick(self, times: int = 1, seconds: float = 1 / 60) -> None:
        for _ in range(times):
            self._session.tick(seconds)

    # Assets.

    def use_perforce(self, on: bool = True) -> Perforce:
        perforce = Perforce()
        self._session.perforce = perforce if on else None
        return perforce

    def hide_links(self, share: float, seed: int = 0) -> None:
        """Have stage actors leave a random share of their links out, anew at each load, as unread translators may."""
        dice = random.Random(seed)
        self._session.hides_link = lambda prim, obj: dice.random() < share

    def restart_registry_scan(self) -> None:
        """Put the asset registry back to the start of its first scan."""
        self._session.registry.restart_search()

    def _asset(self, path: str) -> Obj:
        asset = self._session.packages.load(path)
        if asset is None:
            raise LookupError(f"There is no asset {path}.")
        return asset

    def edit_asset(self, path: str, save: bool = True) -> None:
        """Change an asset by hand."""
        asset = self._asset(path)
        asset.props["#edits"] = asset.props.get("#edits", 0) + 1
        asset.modify()
        if save:
            self._session.packages.save(asset)

    def create_asset(
        self, path: str, class_name: str = "StaticMesh", uses: Iterable[str] = (), save: bool = True
    ) -> str:
        """Make a user's own asset, which refers to the assets in `uses`. Returns its object path."""
        asset = self._session.packages.create(path, f"/Script/Engine.{class_name}")
        asset.refs = [self._asset(used) for used in uses]
        self.edit_asset(path, save)
        return asset.path

    # Maps and play.

    def define_class(
        self,
        path: str,
        properties: Mapping[str, Any],
        parent: str = "/Script/Engine.Actor",
        components: Mapping[str, str] | None = None,
        protected: Iterable[str] = (),
    ) -> None:
        """Add or replace a game class, and for a Blueprint its package.

        A default's type is its property's: a number, a text, an engine struct or enum, a `Struct`, a `Maybe`, None
        for a reference, or a list, set or dict of these.
        """
        definition = {"parent": parent, "properties": properties, "components": dict(components or {})}
        self._session.classes.define(path, {**definition, "protected": list(protected)})
        if path.startswith("/Game/"):
            package, packages = path.partition(".")[0], self._session.packages
            header = Header(package, path.removesuffix("_C"), "/Script/Engine.Blueprint", [], [])
            body: dict[str, Any] = {
                "props": {"#parent": parent, "#variables": list(properties)},
                "refs": [],
                "state": None,
            }
            packages.write(packages.file(package), header, body)

    def delete_class(self, path: str) -> None:
        self._session.classes.define(path, None)
        if path.startswith("/Game/"):
            self._session.packages.file(path.partition(".")[0]).unlink(missing_ok=True)
            self._session.registry.forget(path.partition(".")[0])

    def create_map(
        self,
        path: str,
        actors: Iterable[Placed] = (),
        streaming: Iterable[str] = (),
        begin_play: Iterable[Placed] = (),
        cells: Mapping[str, Sequence[Placed]] | None = None,
    ) -> None:
        """Save a map. `streaming` levels load at the start; `begin_play` spawns when play begins.

        Each of the World Partition `cells` is loaded while the player is near one of its actors.
        """
        session = self._session
        if old := session.objects.find(path):
            session.objects.destroy(old, purge=True)
        world = session.packages.create(path, WORLD)
        world.state.cells = {cell: [placed.name for placed in inside] for cell, inside in (cells or {}).items()}
        for placed in (
            *actors,
            *(dataclasses.replace(p, external=True) for each in (cells or {}).values() for p in each),
        ):
            klass = session.classes.get(placed.class_path)
            actor = session.worlds.spawn(klass, world.state.level, placed.name, Vector(*placed.location))
            for name, value in placed.properties.items():
                actor.props[key(name)] = value._obj if isinstance(value, api.Object) else value
            if placed.external:
                world.state.external[placed.name] = world.state.describe(actor)
        world.state.streaming = list(streaming)
        world.state.begin_play = [
            {"class": p.class_path, "at": p.location, "props": {n: to_stored(v) for n, v in p.properties.items()}}
            for p in begin_play
        ]
        session.packages.save(world)
        session.objects.destroy(world.package, purge=True)

    def open_map(self, path: str) -> None:
        if not self._session.worlds.open(path):
            raise LookupError(f"There is no map {path}.")

    def configure_play(
        self, instance: int = 0, client: bool = False, viewport: bool = True, way: str = "pie", server: bool = False
    ) -> None:
        """Without a viewport, Python's request to play does nothing. A `client` may have its `server` in this process.

        With the `way` "game" or "cooked", levels are named as in those.
        """
        worlds = self._session.worlds
        worlds.instance, worlds.client, worlds.has_viewport = instance, client, viewport
        worlds.way, worlds.server = way, server

    @property
    def playing(self) -> bool:
        return self._session.worlds.game is not None

    def start_play(self) -> None:
        self._session.worlds.request = "begin"
        self.tick()
        self._session.worlds.flush_streaming()

    def stop_play(self) -> None:
        self._session.worlds.request = "end"
        self.tick()

    def stream_in(self, level: str) -> None:
        self._session.worlds.stream_in(level)

    def stream_out(self, level: str) -> None:
        self._session.worlds.stream_out(level)

    def spawn(self, class_path: str, level: str = "", location: tuple[float, float, float] = (0.0, 0.0, 0.0)) -> Any:
        """Spawn an actor in the running game, in the persistent level unless another is named."""
        session = self._session
        target = session.worlds.visible[level].state.level if level else session.worlds.game_levels()[0]
        return session.wrap(session.worlds.spawn(session.classes.get(class_path), target, location=Vector(*location)))

    def fail_next_respawn(self) -> None:
        self._session.worlds.failing_spawns += 1

    def actors(self, level: str = "") -> list[Any]:
        """The actors of the running game, or of the editor's level."""
        worlds = self._session.worlds
        playing = [a for name, world in worlds.visible.items() if level in ("", name) for a in world.state.actors()]
        return [self._session.wrap(actor) for actor in (playing if worlds.game else worlds.editor_actors())]

    def actor(self, name: str) -> Any:
        return {actor._obj.name: actor for actor in self.actors()}[name]

    # The user interface.

    @property
    def dialogs(self) -> list[Dialog]:
        return self._session.slate.dialogs

    @property
    def progress(self) -> list[str]:
        return self._session.slate.progress

    @property
    def urls(self) -> list[str]:
        return self._session.slate.urls

    def answer(self, *answers: bool | str | Mapping[str, object]) -> None:
        """Queue answers to the next questions: yes or no, the text to type, or a form's values by property."""
        self._session.slate.answers += answers

    def press_enter(self) -> None:
        """Queue a press of Enter. Where it does nothing, the dialog takes the next answer."""
        self._session.slate.answers.append(ENTER)

    def cancel_after(self, steps: int | None) -> None:
        """Press Cancel once a progress dialog has shown this many more steps."""
        self._session.slate.cancel_after = None if steps is None else len(self.progress) + steps

    def select(self, assets: Iterable[str] = (), actors: Iterable[Any] = ()) -> None:
        self._session.slate.selected_assets = [asset.split(".")[0] for asset in assets]
        self._session.slate.selected_actors = [actor._obj for actor in actors]

    def menu(self, *labels: str, root: str = "LevelEditor.MainMenu.Tools") -> list[str]:
        """The labels in a menu."""
        slate = self._session.slate
        return [item.label for item in slate.menus.get(slate.follow(root, labels).submenu, {}).values()]

    def click(self, *labels: str, root: str = "LevelEditor.MainMenu.Tools") -> None:
        exec(self._session.slate.follow(root, labels).command, {})


def stop() -> None:
    """Shut down the running editor, if there is one."""
    if guard.running:
        try:
            guard.running[0].shut_down()
        finally:
            guard.running.clear()
            for name in api.__all__:
                vars(MODULE).pop(name, None)
            sys.modules.pop("unreal", None)
