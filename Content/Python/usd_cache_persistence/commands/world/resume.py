"""Start a fresh play session from a snapshot, in the open editor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable

from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Steps, Verb, switch
from usd_cache_persistence.commands.world.common import Saved, name_flag, store_of, today
from usd_cache_persistence.errors import CancelledError

if TYPE_CHECKING:
    from usd_cache_persistence.engine.ticks import Job


class Request(Verb[Pending]):
    needs = Needs.GAME
    name: str = name_flag()
    force: bool = switch("--force", "resume an imported payload that cannot be checked")
    on_waiting: Callable[[str], None] = lambda status: None

    def run(self, context: Context) -> Pending:
        editor = context.live
        restore = editor.restore(store_of(context), self.name, self.force, today(context))
        restore.check()

        def steps() -> Steps:
            resumed = yield from editor.resume(restore, store_of(context), self.on_waiting)
            return Saved("Resumed", *resumed)

        def announce(job: Job[Result]) -> None:
            if not isinstance(job.error, CancelledError):
                data = job.value.to_json() if job.value else {}
                clean = data and not any(data[key] for key in ("notes", "unmatched", "not_taken"))
                (editor.say if clean else editor.warn)(str(job.error or job.value))

        pending = context.later(f'Resuming "{restore.snapshot.name}" in a fresh play session.', steps(), resumes=True)
        pending.job.when_done(announce)
        return pending
