"""Pausing Python's cycle collector, which would otherwise walk a large ledger again and again.

End a pause only once the ledger is freed, as around a whole function: the first collection walks all that is left.
"""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Keep the collector off, for work that only reads."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def running() -> Iterator[None]:
    """Keep the collector on, for work that loads assets: the engine relies on it to free their wrappers."""
    was_enabled = gc.isenabled()
    gc.enable()
    try:
        yield
    finally:
        if not was_enabled:
            gc.disable()
