"""How long work reports its progress, to a terminal's bar or an editor's dialog."""

from contextlib import AbstractContextManager, nullcontext
from typing import Callable

# Called with steps done, steps in all, and what comes next. It may raise CancelledError.
Progress = Callable[[int, int, str], None]


def silent(done: int, total: int, label: str) -> None:
    """Progress that nobody watches."""


# Opens a display of progress under a title.
Watcher = Callable[[str], AbstractContextManager[Progress]]


def unwatched(title: str) -> AbstractContextManager[Progress]:
    """A watcher that shows nothing."""
    return nullcontext(silent)
