"""Python's cycle collector walks a large ledger again and again, so commands pause it while they only read."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def _switched(on: bool) -> Iterator[None]:
    was_on = gc.isenabled()
    (gc.enable if on else gc.disable)()
    try:
        yield
    finally:
        (gc.enable if was_on else gc.disable)()


@contextlib.contextmanager
def paused() -> Iterator[None]:
    with _switched(on=False):
        yield


@contextlib.contextmanager
def running() -> Iterator[None]:
    """For work that loads assets: the engine relies on the collector to free their wrappers."""
    with _switched(on=True):
        yield
