"""Running one command in the editor that has the project open. That editor is never ended."""

from __future__ import annotations

import contextlib
import json
import math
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
# An editor looks for requests once a second, so it is given at least this long, whatever UCP_LOCK_WAIT says.
LEAST_PATIENCE_SECONDS = 2.0


def find(project: Project) -> str | None:
    """Return the name of the one editor that a person has open, if any. A cook or an unattended play is none."""
    saved = str(project.saved)
    releases = {}
    for name in editors.open_editors(saved):
        role, release = editors.role_and_release(saved, name)
        if role == editors.LISTENING:
            releases[name] = release
    if not releases:
        return None
    if len(releases) > 1:
        processes = some([editors.process_of(name) for name in releases], 10)
        raise RefusedError(f"Several editors have this project open (processes {processes}). Close all but one.")
    name, release = releases.popitem()
    if release != __version__:
        raise RefusedError(
            f"The open editor (process {editors.process_of(name)}) runs release {release} of the plugin, and this is "
            f"{__version__}. Close the editor, or run the newer release's `ucp install` and start the editor again."
        )
    return name


def _named_variables(project: Project, arguments: dict[str, Any]) -> dict[str, str]:
    """Return the environment variables that the arguments or the policy name. The rest may be secrets."""
    text = json.dumps(arguments, ensure_ascii=False) + Policy(project).ini.source.text
    return {name: os.environ[name] for name in VARIABLE.findall(text) if name in os.environ}


@dataclass(frozen=True)
class OpenEditor:
    """An editor that a person has open, by the name that `find` gave."""

    project: Project
    name: str
    timeout: float | None = None

    def __str__(self) -> str:
        return f"editor (process {editors.process_of(self.name)})"

    def run(self, words: str, arguments: dict[str, Any], progress: Progress) -> Outcome:
        """Ask the editor to run a command, and wait for its result."""
        tickets.sweep(self.project)
        variables = _named_variables(self.project, arguments)
        ticket = Ticket(self.project, self.name, uuid.uuid4().hex[:16])
        try:
            with ticket.sender:
                ticket.mailbox.send(words, arguments, variables)
                progress(0, 1, f"Asking the open {self}")
                return self._post_and_wait(ticket, progress)
        finally:
            ticket.discard()

    def _post_and_wait(self, ticket: Ticket, progress: Progress) -> Outcome:
        try:
            ticket.post()
            outcome = self._wait(ticket, progress, self.timeout or math.inf)
        except KeyboardInterrupt:
            return self._give_up(ticket, progress, CancelledError, "Interrupted.")
        except RefusedError as busy:
            return self._give_up(ticket, progress, RefusedError, str(busy))
        if outcome is None:
            reason = f"The {self} gave no result within {self.timeout or 0:g} seconds."
            return self._give_up(ticket, progress, EngineError, reason)
        return outcome

    def _give_up(self, ticket: Ticket, progress: Progress, error: type[UcpError], reason: str) -> Outcome:
        """Take the request back and raise `error`, unless the command turns out to have succeeded meanwhile."""
        ticket.cancel()
        if not ticket.is_claimed:
            raise error(f"{reason} The request was taken back, and nothing was done.")
        outcome = None
        with contextlib.suppress(KeyboardInterrupt):
            outcome = self._wait(ticket, progress, STOP_SECONDS)
        if outcome is None:
            raise error(f"{reason} The editor stays open, and the command will stop at its next step.")
        if outcome.exit_code:
            raise error(f"{reason} The editor stays open, and the command stopped. {outcome.text or outcome.error}")
        return outcome

    def _wait(self, ticket: Ticket, progress: Progress, seconds: float) -> Outcome | None:
        """Relay progress until there is a result. Returns None if time runs out."""
        start = time.monotonic()
        while True:
            # In this order, or an editor that answers and then closes could seem not to have answered.
            is_open = editors.is_open(str(self.project.saved), self.name)
            outcome = ticket.mailbox.outcome()
            for step in ticket.mailbox.new_progress():
                progress(*step)
            if outcome:
                return outcome
            if not is_open:
                advice = "Run the command again to finish it." if ticket.is_claimed else "Nothing was done."
                raise EngineError(f"The {self} closed before it answered. {advice}")
            waited = time.monotonic() - start
            if waited > seconds:
                return None
            if waited > max(patience(), LEAST_PATIENCE_SECONDS) and not ticket.is_claimed:
                raise RefusedError(
                    f"The {self} is busy: it is loading, shows a dialog or runs another command. "
                    "Try again, or set UCP_LOCK_WAIT to the seconds to wait."
                )
            time.sleep(0.05)
