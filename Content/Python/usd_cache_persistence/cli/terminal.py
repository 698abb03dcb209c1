"""Progress on standard error, so that standard output holds the result alone."""

import contextlib
import sys
import time
from collections.abc import Iterator

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import printable

# In a build log, the least time between two lines of progress.
LOG_SECONDS = 2.0


def watch(title: str) -> contextlib.AbstractContextManager[Progress]:
    """Show progress as a bar on a terminal, and in a build log as a line now and then."""
    return _bar(title) if sys.stderr.isatty() else _log_lines()


@contextlib.contextmanager
def _log_lines() -> Iterator[Progress]:
    printed_at = -LOG_SECONDS

    def report(done: int, total: int, label: str) -> None:
        nonlocal printed_at
        if done == 0 or time.monotonic() - printed_at >= LOG_SECONDS:
            printed_at = time.monotonic()
            print(f"[{done + 1}/{total}] {printable(label)}", file=sys.stderr, flush=True)

    yield report


@contextlib.contextmanager
def _bar(title: str) -> Iterator[Progress]:
    # Imported here, because it takes longer than a command that only looks.
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)

        def report(done: int, total: int, label: str) -> None:
            bar.update(task, completed=done, total=total, description=printable(label))

        yield report
