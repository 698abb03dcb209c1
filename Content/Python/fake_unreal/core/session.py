"""One run of the editor."""

from __future__ import annotations

import functools
import threading
import weakref
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from fake_unreal.core import ini, usd_settings
from fake_unreal.core.base.plugins import enabled_plugins
from fake_unreal.core.classes import Classes
from fake_unreal.core.log import Log
from fake_unreal.core.objects import Klass, Obj, ObjectTable
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.registry import Registry
from fake_unreal.core.perforce import Perforce
from fake_unreal.core.slate import Slate
from fake_unreal.core.transactions import Transactions
from fake_unreal.core.worlds import Worlds


@dataclass(frozen=True)
class Launch:
    """How the editor was started."""

    version: str
    project_file: Path
    sandbox: bool
    commandlet: bool
    unattended: bool
    plugins: frozenset[str]
    command_line: str

    @property
    def is_editor(self) -> bool:
        return "-game" not in self.command_line.lower().split()


class Session:
    def __init__(self, launch: Launch, faces: dict[str, type]) -> None:
        self.launch = launch
        self.root = launch.project_file.parent
        home = self.root / "Saved" / "Headless" / launch.version if launch.sandbox else self.root
        self.saved = home if launch.sandbox else home / "Saved"
        self.content = home / "Content"
        self.game_thread = threading.get_ident()
        self.in_call = False
        self.calls: Counter[str] = Counter()
        self.before_call: Callable[[str], None] | None = None
        self.loads = self.frames = 0
        self.quitting = False
        self.seconds = 0.0
        self.stages_opened = 0
        self.keep_script_alive = False
        self.cvars = {"usd.ondemandcachedassetloading": "1", "s.levelstreamingpersistence.enabled": "1"}
        self.next_tick: list[Callable[[], object]] = []
        self.tick_callbacks: dict[object, Callable[[float], object]] = {}
        self.shutdown_callbacks: dict[object, Callable[[], object]] = {}
        self.subsystems: dict[Klass, Obj] = {}
        self.open_stages: set[Any] = set()
        # Stands for the ways of linking that nobody has read.
        self.hides_link: Callable[[str, Obj], bool] = lambda prim, obj: False
        self.perforce: Perforce | None = None
        self.log = Log(self.saved / "Logs", launch.project_file.stem)
        self.objects = ObjectTable()
        self.transactions = Transactions(self.objects)
        self.classes = Classes(self.objects, faces, home / "Binaries" / "HeadlessClasses.json")
        self.transient = self.new("/Script/CoreUObject.Package", None, "/Engine/Transient")
        self.transient.transient = self.transient.rooted = True
        # The sandbox mounts no plugin, so that nothing outside it can be written.
        self.plugins = [] if launch.sandbox else enabled_plugins(launch.project_file, launch.command_line)
        self.mounts = Mounts(self.content, self.plugins)
        self.registry = Registry(self.mounts, self.log)
        self.packages = Packages(self)
        self.slate = Slate()
        self.worlds = Worlds(self)

    @functools.cached_property
    def persistence_settings(self) -> dict[str, list[str]]:
        """The engine reads them as it starts. Here that is put off until they are first needed."""
        section = "/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings"
        return ini.read_section(self.root / "Config" / "DefaultEngine.ini", section)

    def start(self) -> None:
        usd_settings.set_resolver_search_path(self.root, self.launch.version)
        if not self.launch.commandlet:
            self.registry.search_all()
        self.worlds.open_blank()

    def new(self, klass: Klass | str, outer: Obj | None, name: str = "") -> Obj:
        klass = self.classes.get(klass) if isinstance(klass, str) else klass
        obj = Obj(klass, name or self.objects.unique_name(outer or self.transient, klass.name), outer)
        obj.transient = bool(outer and outer.transient)
        self.objects.add(obj)
        if state := getattr(klass.face, "_state", None):
            obj.state = state(self, obj)
        return obj

    def default_object(self, klass: Klass) -> Obj:
        if klass.default_object is None:
            klass.default_object = self.new(klass, klass.package, f"Default__{klass.name}")
            klass.default_object.rooted = True
        return klass.default_object

    def wrap(self, obj: Obj | None) -> Any:
        if obj is None:
            return None
        wrapper = obj.wrapper() if obj.wrapper else None
        if wrapper is None:
            wrapper = object.__new__(obj.klass.face)
            self.bind(wrapper, obj)
        return wrapper

    def bind(self, wrapper: Any, obj: Obj) -> None:
        object.__setattr__(wrapper, "_target", obj)
        obj.wrapper = weakref.ref(wrapper)

    def refuses_in_play(self) -> bool:
        """The editor's subsystems do nothing during play, and only the log says so."""
        if self.worlds.game:
            self.log.write("LogUtils", "Error", "The Editor is currently in a play mode.")
        return self.worlds.game is not None

    def tick(self, seconds: float) -> None:
        if self.launch.commandlet:
            raise RuntimeError("A commandlet does not tick.")
        tasks, self.next_tick = self.next_tick, []
        for task in tasks:
            task()
        self.worlds.tick(seconds)
        self.tick_slate(seconds)
        self.frames += 1
        self.log.flush()

    def tick_slate(self, seconds: float) -> None:
        """A dialog and a progress bar do this too, from inside the call that shows them."""
        self.slate.clock += seconds
        was_in_call, self.in_call = self.in_call, False
        try:
            for handle, callback in list(self.tick_callbacks.items()):
                if handle in self.tick_callbacks:
                    callback(seconds)
        finally:
            self.in_call = was_in_call

    def shut_down(self) -> None:
        for callback in list(self.shutdown_callbacks.values()):
            callback()
        # Open stages keep their layers in USD's memory, which outlives this editor.
        for actor in list(self.open_stages):
            actor.release_stage()
        for obj in self.objects.all:
            obj.state = None
