"""The commandlet door. It touches no UI."""

from __future__ import annotations

import json
from collections.abc import Sequence

from usd_cache_persistence import locks
from usd_cache_persistence.commands import outcome as outcomes
from usd_cache_persistence.commands import parser
from usd_cache_persistence.commands.mailbox import SWITCH, Mailbox
from usd_cache_persistence.commands.outcome import Outcome
from usd_cache_persistence.commands.table import BY_WORDS, COMMANDS, Context, Needs, switch
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import EngineError, UcpError
from usd_cache_persistence.progress import unwatched


def main(words: Sequence[str]) -> None:
    """Raises if the command fails: the engine ignores `sys.exit`, and only an exception fails a commandlet."""
    project, request = runtime.project(), runtime.switch(SWITCH)
    mailbox = Mailbox(project.root, request) if request else None
    ended: list[Outcome] = []
    as_json = False

    def deliver(outcome: Outcome) -> None:
        ended.append(outcome)
        runtime.say(json.dumps(outcome.data) if as_json else outcome.text or outcome.error)
        runtime.keep_script_alive(False)
        if mailbox:
            mailbox.answer(outcome)

    try:
        if mailbox:
            name, arguments = mailbox.receive()
            if name not in BY_WORDS:
                raise EngineError(f"The project's plugin is too old for `{name}`. Run `ucp install`.")
            command = BY_WORDS[name]
        else:
            command, arguments, options = parser.parse(words, COMMANDS, [switch("--json", "log one JSON object")])
            as_json = "json" in options
    except UcpError as error:
        deliver(Outcome.failure(error))
    else:
        if command.needs is Needs.PLAY:
            locks.announce_editor(str(project.saved))
        runtime.keep_script_alive(True)
        context = Context(project, True, mailbox.watch if mailbox else unwatched, runtime.headless())
        outcomes.run(command, context, arguments, deliver)
    if ended and ended[0].exit_code:
        raise UcpError(ended[0].error or f"The command ended with exit code {ended[0].exit_code}.")
