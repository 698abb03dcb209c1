"""Progress on standard error, so that standard output holds the result alone."""

import contextlib
import sys
import time
from collections.abc import Iterator

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import printable

LOG_SECONDS = 2.0


@contextlib.contextmanager
def watch(title: str) -> Iterator[Progress]:
    """A bar on a terminal; in a build log, a line now and then."""
    if not sys.stderr.isatty():
        printed = -LOG_SECONDS

        def line(done: int, total: int, label: str) -> None:
            nonlocal printed
            if not done or time.monotonic() - printed >= LOG_SECONDS:
                printed = time.monotonic()
                print(f"[{done + 1}/{total}] {printable(label)}", file=sys.stderr, flush=True)

        yield line
        return
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), label)
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total, label: bar.update(task, completed=done, total=total, description=printable(label))
