"""Running one command in the editor that has the project open. That editor is never ended."""

from __future__ import annotations

import contextlib
import json
import os
import time
import uuid
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base.locks import patience
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.commands import tickets
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.commands.tickets import Ticket
from usd_cache_persistence.errors import CancelledError, EngineError, RefusedError, UcpError
from usd_cache_persistence.project import editors
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import VARIABLE, Policy

# How long a cancelled command is given to reach a step at which it can stop.
STOP_SECONDS = 10.0


def find(project: Project) -> str | None:
    """The one editor that a person has open. A cook or an unattended play is none."""
    saved = str(project.saved)
    found = {name: editors.role_and_release(saved, name) for name in editors.open_editors(saved)}
    names = [name for name, (role, _) in found.items() if role == editors.LISTENING]
    if len(names) > 1:
        processes = some([*map(editors.process_of, names)], 10)
        raise RefusedError(f"Several editors have this project open (processes {processes}). Close all but one.")
    for process, release in ((editors.process_of(name), found[name][1]) for name in names):
        if release != __version__:
            raise RefusedError(
                f"The open editor (process {process}) runs release {release} of the plugin, and this is {__version__}. "
                "Close it, or run `ucp install` with the newer one and start it again."
            )
    return next(iter(names), None)


def _variables(project: Project, arguments: dict[str, Any]) -> dict[str, str]:
    """Only those that are named, since the rest may be secrets."""
    text = json.dumps(arguments, ensure_ascii=False) + Policy(project).ini.source.text
    return {name: os.environ[name] for name in VARIABLE.findall(text) if name in os.environ}


@dataclass(frozen=True)
class OpenEditor:
    project: Project
    name: str
    timeout: float | None = None

    def __str__(self) -> str:
        return f"editor (process {editors.process_of(self.name)})"

    def run(self, words: str, arguments: dict[str, Any], progress: Progress) -> Outcome:
        tickets.sweep(self.project)
        variables, ticket = _variables(self.project, arguments), Ticket(self.project, self.name, uuid.uuid4().hex[:16])
        try:
            with ticket.sender:
                ticket.mailbox.send(words, arguments, variables)
                progress(0, 1, f"Asking the open {self}")
                return self._see_through(ticket, progress)
        finally:
            ticket.discard()

    def _see_through(self, ticket: Ticket, progress: Progress) -> Outcome:
        problem: UcpError
        try:
            ticket.post()
            if outcome := self._wait(ticket, progress, self.timeout or float("inf")):
                return outcome
            problem = EngineError(f"The {self} gave no result within {self.timeout or 0:g} seconds.")
        except KeyboardInterrupt:
            problem = CancelledError("Interrupted.")
        except RefusedError as busy:
            problem = busy
        ticket.cancel()
        if not ticket.is_claimed:
            raise type(problem)(f"{problem} The request was taken back, and nothing was done.")
        outcome = None
        with contextlib.suppress(KeyboardInterrupt):
            outcome = self._wait(ticket, progress, STOP_SECONDS)
        if outcome and not outcome.exit_code:
            return outcome
        said = f"stopped. {outcome.text or outcome.error}" if outcome else "will stop at its next step."
        raise type(problem)(f"{problem} The editor stays open, and the command {said}")

    def _wait(self, ticket: Ticket, progress: Progress, seconds: float) -> Outcome | None:
        start = time.monotonic()
        while True:
            is_open, outcome = editors.is_open(str(self.project.saved), self.name), ticket.mailbox.outcome()
            for step in ticket.mailbox.new_progress():
                progress(*step)
            if outcome:
                return outcome
            if not is_open:
                state = "Run the command again to finish it." if ticket.is_claimed else "Nothing was done."
                raise EngineError(f"The {self} closed before it answered. {state}")
            if time.monotonic() - start > seconds:
                return None
            if time.monotonic() - start > max(patience(), 2.0) and not ticket.is_claimed:
                raise RefusedError(
                    f"The {self} is busy: it is loading, shows a dialog or runs another command. "
                    "Try again, or set UCP_LOCK_WAIT to the seconds to wait."
                )
            time.sleep(0.05)
