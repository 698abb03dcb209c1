"""Work that spans ticks, written as a generator that yields to wait for the next one."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from concurrent.futures import Future
from typing import Callable, Generic, Optional, TypeVar

import unreal

from usd_cache_persistence.errors import CancelledError

T = TypeVar("T")
# Is sent the seconds since the last tick, and may yield its status. It must hold no game object while it waits.
Steps = Generator[Optional[str], float, T]


def until(condition: Callable[[], object], seconds: float) -> Steps[bool]:
    """Wait for a condition, for at most so many seconds of ticks."""
    while not condition():
        if seconds <= 0:
            return False
        # One long frame, such as a map loading, must not use up the wait.
        seconds -= min((yield None), 0.25)
    return True


jobs: set[object] = set()


class Job(Generic[T]):
    """Runs to its first wait at once, so that a refusal reaches the caller as an exception."""

    status: str | None = None

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self._future: Future[T] = Future()
        try:
            self.status = next(steps)
        except StopIteration as stop:
            self._future.set_result(stop.value)
        else:
            handle = unreal.register_slate_post_tick_callback(self._tick)
            jobs.add(self)
            at_exit = unreal.register_python_shutdown_callback(jobs.clear)
            self.when_done(lambda _: unreal.unregister_slate_post_tick_callback(handle))
            self.when_done(lambda _: unreal.unregister_python_shutdown_callback(at_exit))
            self.when_done(jobs.discard)

    @property
    def done(self) -> bool:
        return self._future.done()

    @property
    def error(self) -> BaseException | None:
        return self._future.exception() if self.done else None

    @property
    def value(self) -> T | None:
        return self._future.result() if self.done and not self.error else None

    def when_done(self, listener: Callable[[Job[T]], None]) -> None:
        self._future.add_done_callback(lambda _: listener(self))

    @property
    def is_stepping(self) -> bool:
        """A dialog or a progress bar ticks Slate from inside a step."""
        return inspect.getgeneratorstate(self._steps) == inspect.GEN_RUNNING

    def cancel(self) -> None:
        if not self.done:
            self._steps.close()
            self._future.set_exception(CancelledError("Cancelled."))

    def _tick(self, seconds: float) -> None:
        if not self.is_stepping:
            try:
                self.status = self._steps.send(seconds) or self.status
            except StopIteration as stop:
                self._future.set_result(stop.value)
            except Exception as error:
                self._future.set_exception(error)
