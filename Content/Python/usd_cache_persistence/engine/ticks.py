"""Work that spans ticks, written as a generator that yields to wait for the next one."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from concurrent.futures import Future
from typing import Callable, Generic, Optional, TypeVar

import unreal

from usd_cache_persistence.errors import CancelledError

T = TypeVar("T")
# Steps may yield their status, and are sent the seconds that they waited. They must hold no game object meanwhile.
Steps = Generator[Optional[str], float, T]

# A longer frame is a stall, such as a map loading. It must not use up a wait before the game has had its turn.
LONGEST_FRAME_SECONDS = 1.0


class Stopwatch:
    """Measures time by the engine's monotonic clock.

    The seconds that a tick callback is given cannot be added up: they stop at 1/8, however long the frame took.
    """

    def __init__(self) -> None:
        self._last = self._now()

    def lap(self) -> float:
        """Return the seconds since the last lap, or since this was created."""
        earlier = self._last
        self._last = self._now()
        return self._last - earlier

    @staticmethod
    def _now() -> float:
        whole_seconds, fraction = unreal.GameplayStatics.get_accurate_real_time()
        return whole_seconds + fraction


def until(condition: Callable[[], object], seconds: float) -> Steps[bool]:
    """Wait for a condition, for at most so many seconds. Returns whether it came true."""
    while not condition():
        if seconds <= 0:
            return False
        waited = yield None
        seconds -= min(waited, LONGEST_FRAME_SECONDS)
    return True


# The jobs that are under way.
jobs: set[object] = set()


class Job(Generic[T]):
    """Steps that are being run, one on each tick.

    They run to their first wait at once, so that a refusal reaches the caller as an exception.
    """

    status: str | None = None

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps
        self._future: Future[T] = Future()
        try:
            self.status = next(steps)
        except StopIteration as stop:
            self._future.set_result(stop.value)
        else:
            self._continue_on_ticks()

    def _continue_on_ticks(self) -> None:
        self._stopwatch = Stopwatch()
        tick_handle = unreal.register_slate_post_tick_callback(self._tick)
        shutdown_handle = unreal.register_python_shutdown_callback(jobs.clear)
        jobs.add(self)

        def unregister(job: Job[T]) -> None:
            unreal.unregister_slate_post_tick_callback(tick_handle)
            unreal.unregister_python_shutdown_callback(shutdown_handle)
            jobs.discard(job)

        self.when_done(unregister)

    @property
    def done(self) -> bool:
        return self._future.done()

    @property
    def error(self) -> BaseException | None:
        """What the steps raised, if they have."""
        return self._future.exception() if self.done else None

    @property
    def value(self) -> T | None:
        """What the steps returned, if they have."""
        return self._future.result() if self.done and not self.error else None

    def when_done(self, listener: Callable[[Job[T]], None]) -> None:
        """Call `listener` when the job ends in any way, or now if it has ended."""
        self._future.add_done_callback(lambda _: listener(self))

    @property
    def is_stepping(self) -> bool:
        """Whether a step is on the stack. A dialog or a progress bar ticks Slate from inside one."""
        return inspect.getgeneratorstate(self._steps) == inspect.GEN_RUNNING

    def cancel(self) -> None:
        if not self.done:
            self._steps.close()
            self._future.set_exception(CancelledError("Cancelled."))

    def _tick(self, capped_seconds: float) -> None:
        if self.is_stepping:
            return
        try:
            self.status = self._steps.send(self._stopwatch.lap()) or self.status
        except StopIteration as stop:
            self._future.set_result(stop.value)
        except Exception as error:
            self._future.set_exception(error)
