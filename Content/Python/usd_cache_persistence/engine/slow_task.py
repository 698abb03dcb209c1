"""The editor's progress dialog."""

import contextlib
from collections.abc import Iterator

import unreal

from usd_cache_persistence.base.progress import Progress, silent
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import CancelledError


@contextlib.contextmanager
def watch(title: str) -> Iterator[Progress]:
    """Show progress in a dialog with a Cancel button. A commandlet has no UI, and shows nothing."""
    if runtime.is_commandlet():
        yield silent
        return
    # The dialog takes each step's share of the work, and we are told how much is done.
    shown = 0.0
    with unreal.ScopedSlowTask(1.0, title) as task:
        task.make_dialog(True)

        def progress(done: int, total: int, label: str) -> None:
            nonlocal shown
            if task.should_cancel():
                raise CancelledError("Cancelled before anything was changed.")
            step = max(0.0, done / total - shown)
            shown += step
            task.enter_progress_frame(step, label)

        yield progress
