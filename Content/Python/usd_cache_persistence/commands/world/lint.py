"""Find mistakes in the persistence settings."""

from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.world.lint import lint


class Request(Verb[Findings]):
    def run(self, context: Context) -> Findings:
        return Findings(lint(context.project, context.editor.classes() if context.editor else None))
