"""One run of the editor."""

from __future__ import annotations

from typing import Callable

from fake_unreal.core.base import guard
from fake_unreal.core.base.launch import Launch
from fake_unreal.core.base.plugins import enabled_plugins
from fake_unreal.core.base.slate import Slate
from fake_unreal.core.levels.actors import Actors
from fake_unreal.core.levels.editor_levels import EditorLevels
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.validation import Validators
from fake_unreal.core.play.play_session import PlaySession
from fake_unreal.core.usd.plugin import UsdPlugin


class Session:
    """Puts the parts of the engine together. Only the `api` and the handle see it, and the parts never do."""

    def __init__(self, launch: Launch, faces: dict[str, type]) -> None:
        self.launch = launch
        self.gate = guard.CallGate()
        self.slate = Slate(self.gate)
        self.runtime = Runtime(launch, faces)
        # The sandbox mounts no plugin, so that nothing outside it can be written.
        plugins = [] if launch.sandbox else enabled_plugins(launch.project_file, launch.command_line)
        self.packages = Packages(self.runtime, Mounts(launch.content, plugins))
        self.validators = Validators(self.packages, self.gate)
        self.usd = UsdPlugin(self.packages)
        self.actors = Actors(self.runtime)
        self.levels = EditorLevels(self.packages)
        self.play = PlaySession(self.packages, self.actors, self.levels)
        self.subsystems: dict[Klass, Obj] = {}
        self.shutdown_callbacks: dict[object, Callable[[], object]] = {}
        self.frames = 0
        self.is_quitting = False
        # Whether the editor stays open after the script that it was started with.
        self.keep_script_alive = False

    def start(self) -> None:
        """Become the running editor. A commandlet does not search for assets, so everything looks unreferenced."""
        running.append(self)
        guard.open_gates.append(self.gate)
        self.usd.start()
        if not self.launch.commandlet:
            self.packages.registry.search_all()
        self.levels.open_blank()

    def refuses_in_play(self) -> bool:
        """Return whether a game runs. The editor's subsystems then do nothing, and only the log says so."""
        if self.play.game is None:
            return False
        self.runtime.log.write("LogUtils", "Error", "The Editor is currently in a play mode.")
        return True

    def tick(self, seconds: float) -> None:
        """Run one frame."""
        if self.launch.commandlet:
            raise RuntimeError("A commandlet does not tick.")
        self.runtime.run_deferred_tasks()
        self.play.tick(seconds)
        self.slate.tick(seconds)
        self.frames += 1
        self.runtime.log.flush()

    def shut_down(self) -> None:
        """Quit without saving."""
        try:
            for callback in list(self.shutdown_callbacks.values()):
                callback()
            self.usd.shut_down()
            for obj in self.runtime.objects.all:
                obj.state = None
        finally:
            running.clear()
            guard.open_gates.clear()


# The running editor. The list is empty if none runs.
running: list[Session] = []


def current() -> Session:
    """Return the running editor."""
    if not running:
        raise RuntimeError(guard.NOT_RUNNING)
    return running[0]
