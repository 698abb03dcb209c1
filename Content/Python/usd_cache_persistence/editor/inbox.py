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

# How often the inbox is listed.
LOOK_SECONDS = 1.0


class _Request:
    """A request that this editor has claimed, from its start to its answer."""

    def __init__(self, ticket: Ticket) -> None:
        self._ticket = ticket
        self._words = ""
        self._user_agreed = False
        self._reported_status = ""
        self._pending: Pending | None = None
        self.done = False

    def start(self) -> None:
        try:
            self._require_wanted()
            variables = self._ticket.mailbox.variables()
        except Exception as error:
            self._deliver(Outcome.of(error))
            return
        # `${VARIABLE}` must mean what it means in the terminal.
        token = policy.environment.set(variables)
        try:
            self._serve()
        finally:
            policy.environment.reset(token)

    def _serve(self) -> None:
        try:
            verb = self._read_verb()
        except Exception as error:
            self._deliver(Outcome.of(error))
            return
        runtime.say(f"Running `ucp {self._words}` for a terminal.")
        context = dataclasses.replace(Context.inside(LiveEditor(), self._watch), consent=self._ask_consent)
        self._pending = context.serve(verb, self._deliver)

    def _read_verb(self) -> Verb[Result]:
        self._words, arguments = self._ticket.mailbox.receive()
        verb_class = verbs.asked_for(self._words, verbs.MODULES)
        if verb_class.needs is Needs.PLAY:
            raise UsageError(
                f"`{self._words}` starts its own play session, and so does not run in an editor that is in use."
            )
        return verb_class.of(**arguments)

    def follow(self) -> None:
        """Relay the status of work that spans ticks, and stop it if the terminal no longer wants it."""
        pending = self._pending
        if pending is None or pending.job.is_stepping:
            return
        if pending.status != self._reported_status:
            self._reported_status = pending.status
            self._ticket.mailbox.progress(0, 1, pending.status)
        if not self._ticket.is_wanted():
            pending.cancel()

    def _require_wanted(self) -> None:
        if not self._ticket.is_wanted():
            raise CancelledError("Cancelled before anything was changed.")

    @contextlib.contextmanager
    def _watch(self, title: str) -> Iterator[Progress]:
        """Show progress in the editor and in the terminal. Either can cancel."""
        with slow_task.watch(title) as shown:

            def progress(done: int, total: int, label: str) -> None:
                self._require_wanted()
                self._ticket.mailbox.progress(done, total, label)
                shown(done, total, label)

            yield progress

    def _ask_consent(self, cache: str) -> None:
        """Refuse to write to a cache if that could lose the user's work, and else ask them first."""
        runtime.require_not_playing(f"`{self._words}`")
        source = caches.source(cache)
        cached = {package_of(path).lower() for path in source.tracked().values()}
        if unsaved := [name for name in source.unsaved() if name.lower() in cached]:
            raise RefusedError(f"The open editor has unsaved cached assets: {some(unsaved)}. Save them, and try again.")
        # In an unattended editor nobody has anything to undo, or could answer.
        if not self._user_agreed and not unreal.SystemLibrary.is_unattended():
            self._ticket.mailbox.progress(0, 1, "Waiting for a Yes in the editor")
            what = f"A terminal asks to run `ucp {self._words}` on {cache}. It will clear the editor's undo history."
            if not dialogs.confirm(dialogs.CACHE, what, "Run it now?"):
                raise CancelledError("It was declined in the editor, and nothing was changed.")
            self._user_agreed = True
        self._require_wanted()

    def _deliver(self, outcome: Outcome) -> None:
        self.done = True
        if self._ticket.sender_is_gone():
            runtime.say(f"A terminal stopped waiting before its command had finished. {outcome.text or outcome.error}")
            self._ticket.discard()
            return
        try:
            self._ticket.mailbox.answer(outcome, None)
        except (OSError, UcpError) as error:
            runtime.warn(f"The terminal could not be answered: {error}. {outcome.text or outcome.error}")


class Inbox:
    """Takes the terminal's requests for this editor, one at a time, when nothing else is going on."""

    def __init__(self, editor_name: str) -> None:
        self._project = runtime.project()
        self._editor_name = editor_name
        self._since_last_look = LOOK_SECONDS
        self._waiting: list[Ticket] = []
        # The frame of the last tick on which a request was waiting.
        self._last_frame: int | None = None
        self._request: _Request | None = None

    def tick(self, seconds: float) -> None:
        if self._request and not self._request.done:
            self._request.follow()
            return
        self._look(seconds)
        if not self._waiting:
            self._last_frame = None
        elif self._is_new_frame() and not runner.is_working() and not ticks.jobs:
            self._start_next()

    def _look(self, seconds: float) -> None:
        self._since_last_look += seconds
        if self._since_last_look >= LOOK_SECONDS:
            self._since_last_look = 0.0
            self._waiting = [ticket for ticket in tickets.waiting(self._project) if ticket.editor == self._editor_name]

    def _is_new_frame(self) -> bool:
        """Anyone's dialog or progress bar ticks Slate in the middle of its work, but starts no new frame."""
        earlier = self._last_frame
        self._last_frame = unreal.SystemLibrary.get_frame_count()
        return earlier is not None and earlier != self._last_frame

    def _start_next(self) -> None:
        ticket = self._waiting.pop(0)
        self._last_frame = None
        if ticket.claim():
            self._request = _Request(ticket)
            self._request.start()
