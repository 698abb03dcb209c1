"""What every part of a running engine needs: the log, the console, and making objects."""

from __future__ import annotations

import weakref
from typing import Any, Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.base.console import Console
from fake_unreal.core.base.launch import Launch
from fake_unreal.core.base.log import Log
from fake_unreal.core.objects.classes import Classes
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.table import ObjectTable
from fake_unreal.core.objects.transactions import Transactions

TRANSIENT_PACKAGE = "/Engine/Transient"


class Runtime:
    """The objects of one run of the editor. `faces` are the Python types of the engine's classes, by class path."""

    def __init__(self, launch: Launch, faces: dict[str, type]) -> None:
        self.launch = launch
        self.log = Log(launch.saved / "Logs", launch.project_file.stem)
        self.console = Console()
        self.console.commands["log"] = self._set_verbosity
        self.console.commands["obj"] = self._collect_garbage
        self.console.commands["transaction"] = self._undo_or_redo
        # Work that the engine puts off. A commandlet never gets to it.
        self.next_tick: list[Callable[[], object]] = []
        self.objects = ObjectTable()
        self.transactions = Transactions(self.objects)
        self.classes = Classes(self.objects, faces, launch.home / "Binaries" / "HeadlessClasses.json")
        self.transient = self.new(class_paths.PACKAGE, None, TRANSIENT_PACKAGE)
        self.transient.transient = True
        self.transient.rooted = True

    def _set_verbosity(self, arguments: list[str]) -> None:
        if len(arguments) == 2:
            category, level = arguments
            self.log.verbosity[category] = level

    def _collect_garbage(self, arguments: list[str]) -> None:
        if arguments == ["gc"]:
            self.objects.collect()

    def _undo_or_redo(self, arguments: list[str]) -> None:
        if arguments == ["undo"]:
            self.transactions.undo()
        elif arguments == ["redo"]:
            self.transactions.redo()

    def on_next_tick(self, obj: Obj, task: Callable[[], object]) -> None:
        """Run a task on the next tick, unless the object that it is for is gone by then."""

        def run_if_alive() -> None:
            if obj.valid:
                task()

        self.next_tick.append(run_if_alive)

    def run_deferred_tasks(self) -> None:
        """Run the work that was put off. What it puts off in turn waits for the tick after."""
        tasks = self.next_tick
        self.next_tick = []
        for task in tasks:
            task()

    def new(self, klass: Klass | str, outer: Obj | None, name: str = "") -> Obj:
        """Make an object of a class, or of the class at a path. Without a name it gets a unique one."""
        if isinstance(klass, str):
            klass = self.classes.get(klass)
        obj = Obj(klass, name or self.objects.unique_name(outer or self.transient, klass.name), outer)
        obj.transient = outer is not None and outer.transient
        self.objects.add(obj)
        obj.state = klass.face._make_state(obj)  # type: ignore[attr-defined]
        return obj

    def default_object(self, klass: Klass) -> Obj:
        """Return the class default object. It is made when it is first asked for."""
        if klass.default_object is None or not klass.default_object.valid:
            klass.default_object = self.new(klass, klass.package, f"Default__{klass.name}")
            klass.default_object.rooted = True
        return klass.default_object


def wrap(obj: Obj | None) -> Any:
    """Return the Python wrapper of an object. As long as Python holds one, it is the same one."""
    if obj is None:
        return None
    wrapper = obj.wrapper() if obj.wrapper else None
    if wrapper is None:
        wrapper = object.__new__(obj.klass.face)
        bind(wrapper, obj)
    return wrapper


def bind(wrapper: Any, obj: Obj) -> None:
    """Make a new Python wrapper stand for an object."""
    # A wrapper refuses attributes that the engine lacks.
    object.__setattr__(wrapper, "_target", obj)
    obj.wrapper = weakref.ref(wrapper)
