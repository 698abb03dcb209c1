"""Starting, ticking and closing an editor, and counting what it does."""

from __future__ import annotations

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Any, Callable

from fake_unreal.core.base.launch import Launch
from fake_unreal.core.session import running
from fake_unreal.handle import module


class LifeControls:
    """The base of all the other controls. It holds the session, which a restart replaces."""

    def __init__(self, launch: Launch) -> None:
        self.unreal: Any = module.MODULE
        self._session = module.start(launch)

    def restart(self, **changes: Any) -> None:
        """Quit without saving and start again, optionally with another `version`, `commandlet` or `plugins`."""
        perforce = self._session.packages.files.configured_perforce
        self._session = module.start(dataclasses.replace(self._session.launch, **changes))
        self._session.packages.files.configured_perforce = perforce

    def close(self) -> None:
        """Quit without saving. This does nothing if another editor has been started since."""
        if self._session in running:
            module.stop()

    def tick(self, times: int = 1, seconds: float = 1 / 60) -> None:
        """Run that many frames, each of that length."""
        for _ in range(times):
            self._session.tick(seconds)

    @property
    def version(self) -> str:
        """The version of the engine that it is shaped as."""
        return self._session.launch.version

    @property
    def project(self) -> Path:
        """The project's folder."""
        return self._session.launch.root

    @property
    def content(self) -> Path:
        """The folder that is mounted as `/Game`."""
        return self._session.launch.content

    @property
    def log(self) -> list[str]:
        """The lines of the editor's log, flushed or not."""
        return self._session.runtime.log.lines

    @property
    def calls(self) -> Counter[str]:
        """The number of calls from Python, by `Class.method`."""
        return self._session.gate.calls

    @property
    def seconds(self) -> float:
        """Time spent inside engine calls. It says nothing of a real engine, so a benchmark takes it off."""
        return self._session.gate.seconds

    def before_each_call(self, hook: Callable[[str], None] | None) -> None:
        """Have `hook` called with `Class.method` before each call from Python, for instance to inject a fault."""
        self._session.gate.before_call = hook
