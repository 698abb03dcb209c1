"""Start a fresh play session from a snapshot (in the editor's menu and console only)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable

from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Steps, Verb
from usd_cache_persistence.commands.world.common import Saved
from usd_cache_persistence.errors import CancelledError
from usd_cache_persistence.world.store import Store

if TYPE_CHECKING:
    from usd_cache_persistence.engine.ticks import Job


class Request(Verb[Pending]):
    needs = Needs.GAME
    name: str
    force: bool
    on_waiting: Callable[[str], None]

    def run(self, context: Context) -> Pending:
        editor = context.live
        restore = editor.restore(context.project, self.name, self.force)
        restore.check()

        def steps() -> Steps:
            resumed = yield from editor.resume(restore, Store(context.project), self.on_waiting)
            return Saved("Resumed", *resumed)

        def announce(job: Job[Result]) -> None:
            if not isinstance(job.error, CancelledError):
                (editor.say if job.value and not job.value.notes else editor.warn)(str(job.error or job.value))

        pending = context.later(f'Resuming "{restore.snapshot.name}" in a fresh play session.', steps(), resumes=True)
        pending.job.when_done(announce)
        return pending
