"""Find mistakes in the persistence settings."""

from __future__ import annotations

import contextlib

from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.project.policy import ignores_of
from usd_cache_persistence.world import restoring, snapshot_file
from usd_cache_persistence.world.lint import lint
from usd_cache_persistence.world.settings import PropertyRule
from usd_cache_persistence.world.store import Store


class Request(Verb[Findings]):
    strict: bool = runner.strict()

    def run(self, context: Context) -> Findings:
        editor, empty = context.editor, dict[str, str]()
        # No file tells a property's type, but the last save may show it.
        with contextlib.suppress(UcpError):
            for snapshot in Store(context.project).scan()[0][-1:]:
                empty = restoring.lost_values(read_document(snapshot_file.read(snapshot.file)[1]))[0]

        def loses(rule: PropertyRule) -> str:
            return empty.get(rule.path) or (editor.tagged_struct(rule) if editor else "")

        classes, running = (editor.classes(), editor.running_settings()) if editor else (None, None)
        found = lint(context.project, classes, running, loses)
        return Findings.judged(found, ignores_of(context.project), self.strict)
