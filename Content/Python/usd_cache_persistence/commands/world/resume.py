"""Start a new play session from a snapshot, in the open editor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable

from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Steps, Verb
from usd_cache_persistence.commands.world.common import (
    Saved,
    current_project,
    force_flag,
    name_flag,
    restored,
    store_of,
)
from usd_cache_persistence.errors import CancelledError

if TYPE_CHECKING:
    from usd_cache_persistence.engine.ticks import Job


class Request(Verb[Pending]):
    needs = Needs.GAME
    name: str = name_flag()
    force: bool = force_flag()
    on_waiting: Callable[[str], None] = lambda status: None

    def run(self, context: Context) -> Pending:
        editor = context.live
        store = store_of(context)
        restore = editor.restore(store, self.name, self.force, lambda: current_project(context, may_write_log=False))
        # A refusal must come before a running game is ended.
        restore.check()

        def steps() -> Steps:
            outcome = yield from editor.resume(restore, store, self.on_waiting)
            return restored("Resumed", outcome)

        def announce(job: Job[Result]) -> None:
            """Write the end to the log, since whoever asked has long had their answer."""
            if isinstance(job.error, CancelledError):
                return
            if _is_flawless(job.value):
                editor.say(str(job.value))
            else:
                editor.warn(str(job.error or job.value))

        pending = context.later(f'Resuming "{restore.snapshot.name}" in a fresh play session.', steps(), resumes=True)
        pending.job.when_done(announce)
        return pending


def _is_flawless(result: Result | None) -> bool:
    return isinstance(result, Saved) and result.ok and not result.notes
