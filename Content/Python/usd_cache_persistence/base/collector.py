"""Python's cycle collector walks a large ledger again and again, so commands pause it while they only read.

End a pause once the ledger is freed, as around a whole function: the first collection walks all that is left.
"""

import contextlib
import functools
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


paused = functools.partial(_switched, on=False)
# For work that loads assets: the engine relies on the collector to free their wrappers.
running = functools.partial(_switched, on=True)
