"""The door for a terminal, while a person has the editor open."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

import unreal

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.commands import runner, tickets, verbs
from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Verb
from usd_cache_persistence.commands.tickets import Ticket
from usd_cache_persistence.editor import dialogs
from usd_cache_persistence.engine import runtime, slow_task, ticks
from usd_cache_persistence.engine.cache import caches
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.errors import CancelledError, RefusedError, UcpError, UsageError
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project import policy

LOOK_SECONDS = 1.0


class _Serving:
    """One claimed request."""

    def __init__(self, ticket: Ticket) -> None:
        self._ticket, self._words = ticket, ""
        self._agreed, self._status = False, ""
        self._pending: Pending | None = None
        self.done = False

    def start(self) -> None:
        context = dataclasses.replace(Context.inside(LiveEditor(), self._watch), consent=self._consent)
        with contextlib.ExitStack() as stack:
            try:
                self._require_wanted()
                stack.callback(policy.environment.reset, policy.environment.set(self._ticket.mailbox.variables()))
                verb = self._read()
            except Exception as error:
                self._deliver(Outcome.of(error))
            else:
                runtime.say(f"Running `ucp {self._words}` for a terminal.")
                self._pending = context.serve(verb, self._deliver)

    def _read(self) -> Verb[Result]:
        self._words, arguments = self._ticket.mailbox.receive()
        kind = verbs.asked_for(self._words, verbs.MODULES)
        if kind.needs is Needs.PLAY:
            raise UsageError(f"`{self._words}` plays by itself, and so does not run in an editor that is in use.")
        return kind.of(**arguments)

    def follow(self) -> None:
        """For work that spans ticks."""
        if self._pending and not self._pending.job.is_stepping:
            if self._status != self._pending.status:
                self._status = self._pending.status
                self._ticket.mailbox.progress(0, 1, self._status)
            if not self._ticket.is_wanted():
                self._pending.cancel()

    def _require_wanted(self) -> None:
        if not self._ticket.is_wanted():
            raise CancelledError("Cancelled before anything was changed.")

    @contextlib.contextmanager
    def _watch(self, title: str) -> Iterator[Progress]:
        with slow_task.watch(title) as shown:

            def progress(done: int, total: int, label: str) -> None:
                self._require_wanted()
                self._ticket.mailbox.progress(done, total, label)
                shown(done, total, label)

            yield progress

    def _consent(self, cache: str) -> None:
        runtime.require_not_playing(f"`{self._words}`")
        source = caches.source(cache)
        cached = {package_of(path).lower() for path in source.tracked().values()}
        if unsaved := [name for name in source.unsaved() if name.lower() in cached]:
            raise RefusedError(f"The open editor has unsaved cached assets: {some(unsaved)}. Save them, and try again.")
        # In an unattended editor nobody has anything to undo, or could answer.
        if not self._agreed and not unreal.SystemLibrary.is_unattended():
            self._ticket.mailbox.progress(0, 1, "Waiting for a Yes in the editor")
            what = f"A terminal asks to run `ucp {self._words}` on {cache}. That clears the undo history."
            if not dialogs.confirm(dialogs.CACHE, what, "Run it now?"):
                raise CancelledError("It was declined in the editor, and nothing was changed.")
            self._agreed = True
        self._require_wanted()

    def _deliver(self, outcome: Outcome) -> None:
        self.done = True
        if self._ticket.sender_is_gone():
            runtime.say(f"A terminal left before its request ended. {outcome.text or outcome.error}")
            self._ticket.discard()
            return
        try:
            self._ticket.mailbox.answer(outcome, None)
        except (OSError, UcpError) as error:
            runtime.warn(f"The terminal could not be answered: {error}. {outcome.text or outcome.error}")


class Inbox:
    def __init__(self, editor: str) -> None:
        self._project, self._editor = runtime.project(), editor
        self._elapsed = LOOK_SECONDS
        self._waiting: list[Ticket] = []
        self._frame: int | None = None
        self._serving: _Serving | None = None

    def tick(self, seconds: float) -> None:
        if self._serving and not self._serving.done:
            self._serving.follow()
            return
        self._elapsed += seconds
        if self._elapsed >= LOOK_SECONDS:
            self._elapsed = 0.0
            self._waiting = [ticket for ticket in tickets.waiting(self._project) if ticket.editor == self._editor]
        # Anyone's dialog or progress bar ticks Slate in the middle of its work, but starts no new frame.
        before, self._frame = self._frame, unreal.SystemLibrary.get_frame_count() if self._waiting else None
        if self._waiting and before not in (None, self._frame) and not (runner.is_working() or ticks.jobs):
            ticket, self._frame = self._waiting.pop(0), None
            if ticket.claim():
                self._serving = _Serving(ticket)
                self._serving.start()
