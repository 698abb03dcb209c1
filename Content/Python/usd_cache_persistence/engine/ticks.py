"""Work that spans ticks, written as a generator that yields to wait for the next one."""

from __future__ import annotations

from collections.abc import Generator
from typing import Callable, Generic, TypeVar

import unreal

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import CancelledError, EngineError

T = TypeVar("T")
# Is sent the seconds since the last tick. It must hold no game object while it waits.
Steps = Generator[None, float, T]


def until(condition: Callable[[], object], seconds: float) -> Steps[bool]:
    """Wait for a condition, for at most so many seconds of ticks."""
    while not condition():
        if seconds <= 0:
            return False
        # One long frame, such as a map loading, must not use up the wait.
        seconds -= min((yield), 0.25)
    return True


class Job(Generic[T]):
    """Runs to its first wait at once, so that a refusal reaches the caller as an exception."""

    def __init__(self, steps: Steps[T]) -> None:
        if runtime.is_commandlet():
            raise EngineError("A commandlet cannot play. Use -ExecutePythonScript, as `ucp` does for this command.")
        self._steps = steps
        self._handle: object = None
        self._busy = False
        self._listeners: list[Callable[[Job[T]], None]] = []
        self.done = False
        self.value: T | None = None
        self.error: Exception | None = None
        try:
            next(steps)
        except StopIteration as stop:
            self.done, self.value = True, stop.value
        else:
            self._handle = unreal.register_slate_post_tick_callback(self._tick)

    def when_done(self, listener: Callable[[Job[T]], None]) -> None:
        if self.done:
            listener(self)
        else:
            self._listeners.append(listener)

    def cancel(self) -> None:
        if not self.done:
            self._steps.close()
            self.error = CancelledError("Cancelled.")
            self._finish()

    def _tick(self, seconds: float) -> None:
        # A dialog or a progress bar ticks Slate from inside a step.
        if self._busy:
            return
        self._busy = True
        try:
            self._steps.send(seconds)
            return
        except StopIteration as stop:
            self.value = stop.value
        except Exception as error:
            self.error = error
        finally:
            self._busy = False
        self._finish()

    def _finish(self) -> None:
        self.done = True
        unreal.unregister_slate_post_tick_callback(self._handle)
        for listener in self._listeners:
            listener(self)
