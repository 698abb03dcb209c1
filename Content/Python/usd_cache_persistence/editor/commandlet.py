"""The commandlet door. It touches no UI."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from usd_cache_persistence.base.progress import unwatched
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.mailbox import SWITCH, Mailbox
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, require_no_game, switch
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.cache import stage_actors
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project import editors


@dataclass(frozen=True)
class Options:
    json: bool = switch("--json", "log one JSON object")


def main(words: Sequence[str]) -> None:
    """Raises if the command fails: the engine ignores `sys.exit`, and only an exception fails a commandlet."""
    project, name = runtime.project(), runtime.switch(SWITCH)
    mailbox = Mailbox(project.root, name) if name else None
    ended: list[Outcome] = []
    options = Options()

    def deliver(outcome: Outcome) -> None:
        ended.append(outcome)
        runtime.say(json.dumps(outcome.data) if options.json else outcome.text or outcome.error)
        runtime.keep_script_alive(False)
        if mailbox:
            mailbox.answer(outcome, stage_actors.default_options() if runtime.has_usd() else None)

    try:
        if mailbox:
            asked, arguments = mailbox.receive()
            verb = verbs.asked_for(asked)
        else:
            verb, arguments, options = parser.parse(words, verbs.load(verbs.MODULES, words), Options)
        require_no_game(work := verb.of(**arguments))
    except UcpError as error:
        deliver(Outcome.of(error))
    else:
        if verb.needs is Needs.PLAY:
            editors.announce_editor(str(project.saved))
        runtime.keep_script_alive(True)
        Context.inside(LiveEditor(), mailbox.watch if mailbox else unwatched).serve(work, deliver)
    if ended and ended[0].exit_code:
        raise UcpError(ended[0].error or f"The command ended with exit code {ended[0].exit_code}.")
