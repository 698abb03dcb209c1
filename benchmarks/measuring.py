"""Timing work, and the rows that say how it compares with its target."""

from __future__ import annotations

import gc
import time
import tracemalloc
from dataclasses import dataclass
from typing import Callable

import fake_unreal

Work = Callable[[], object]
MOST_MEMORY_MB = 300
# Ten times the input may take this many times as long. Work that grows with the square takes a hundred times.
NEAR_LINEAR = 15


@dataclass(frozen=True)
class Row:
    """One line of the results. A row without a target is only a figure."""

    work: str
    measured: str
    target: str = "none"
    is_met: bool | None = None

    @property
    def is_missed(self) -> bool:
        return self.is_met is False

    @property
    def verdict(self) -> str:
        if self.is_met is None:
            return ""
        return "met" if self.is_met else "MISSED"


def seconds(work: Work, editor: fake_unreal.Editor | None = None) -> float:
    """Time one round of work, less the time spent inside the headless engine."""
    gc.collect()
    in_engine_before = editor.seconds if editor else 0
    start = time.perf_counter()
    work()
    elapsed = time.perf_counter() - start
    in_engine = editor.seconds - in_engine_before if editor else 0
    return elapsed - in_engine


def best(work: Work, editor: fake_unreal.Editor | None = None, rounds: int = 7) -> float:
    """Return the time of the quickest of several rounds."""
    return min(seconds(work, editor) for _ in range(rounds))


def best_in_turn(*works: Work, editor: fake_unreal.Editor | None = None, rounds: int = 7) -> list[float]:
    """Return the best time of each piece of work. They take turns, so that a busy spell slows all of them alike."""
    times = [[seconds(work, editor) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times)]


def peak(work: Work) -> int:
    """Return the most bytes that Python had allocated at once."""
    tracemalloc.start()
    work()
    _, size = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return size


def ratio(work: str, ours: float, baseline: float, limit: float | None = None) -> Row:
    """Return a row for work that may take `limit` times as long as its baseline."""
    measured = f"{ours / baseline:.2f} times ({ours * 1000:.0f} ms / {baseline * 1000:.0f} ms)"
    if limit is None:
        return Row(work, measured)
    return Row(work, measured, f"at most {limit:g} times", ours <= limit * baseline)


def peak_memory(*works: Work) -> Row:
    """Return a row for the hungriest of these."""
    megabytes = max(map(peak, works)) / 1e6
    return Row("  peak memory", f"{megabytes:.0f} MB", f"under {MOST_MEMORY_MB} MB", megabytes < MOST_MEMORY_MB)
