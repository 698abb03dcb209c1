"""Running one command in an editor that was started for it. Nothing here touches the UI."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence.base.progress import unwatched
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.mailbox import SWITCH, Mailbox
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Verb, require_no_game, switch
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.cache import stage_actors
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project import editors


@dataclass(frozen=True)
class Options:
    """The flags that every verb takes on the editor's own command line."""

    json: bool = switch("--json", "log the result as one JSON object")


def main(words: Sequence[str]) -> None:
    """Run the command that `words` give or, if `ucp` started this editor, the request that it left.

    Raises if the command fails: the engine ignores `sys.exit`, and only an exception fails a commandlet.
    """
    run = _Run()
    run.start(words)
    if run.outcome and run.outcome.exit_code:
        raise UcpError(run.outcome.error or f"The command ended with exit code {run.outcome.exit_code}.")


class _Run:
    """The one command of this editor. In the full editor, it may end on a later tick."""

    def __init__(self) -> None:
        self._project = runtime.project()
        request_name = runtime.switch(SWITCH)
        self._mailbox = Mailbox(self._project.root, request_name) if request_name else None
        self._options = Options()
        self.outcome: Outcome | None = None

    def start(self, words: Sequence[str]) -> None:
        try:
            verb = self._read_verb(words)
            require_no_game(verb)
        except UcpError as error:
            self._deliver(Outcome.of(error))
            return
        if verb.needs is Needs.PLAY:
            editors.announce_editor(str(self._project.saved))
        # Otherwise the full editor quits as soon as this script returns.
        runtime.keep_script_alive(True)
        watch = self._mailbox.watch if self._mailbox else unwatched
        Context.inside(LiveEditor(), watch).serve(verb, self._deliver)

    def _read_verb(self, words: Sequence[str]) -> Verb[Any]:
        if self._mailbox:
            command, arguments = self._mailbox.receive()
            return verbs.asked_for(command).of(**arguments)
        verb_class, arguments, self._options = parser.parse(words, verbs.load(verbs.MODULES, words), Options)
        return verb_class.of(**arguments)

    def _deliver(self, outcome: Outcome) -> None:
        self.outcome = outcome
        runtime.say(json.dumps(outcome.data) if self._options.json else (outcome.text or outcome.error))
        runtime.keep_script_alive(False)
        if self._mailbox:
            self._mailbox.answer(outcome, stage_actors.default_options() if runtime.has_usd() else None)
