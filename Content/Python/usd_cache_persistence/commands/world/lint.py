"""Find mistakes in the settings of Level Streaming Persistence."""

from __future__ import annotations

from dataclasses import replace

from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.commands.world.common import current_project
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.project.policy import ignores_of
from usd_cache_persistence.world import private_records, snapshot_file
from usd_cache_persistence.world.lint import lint
from usd_cache_persistence.world.settings import PersistentProperty
from usd_cache_persistence.world.store import Store


class Request(Verb[Findings]):
    strict: bool = runner.strict()

    def run(self, context: Context) -> Findings:
        editor = context.editor
        emptied = _structs_emptied_in_last_save(Store(context.project))

        def struct_in(entry: PersistentProperty) -> str:
            if entry.path in emptied:
                return emptied[entry.path]
            return editor.tagged_struct(entry) if editor else ""

        current = None
        notes = []
        if editor or context.project.content.is_dir():
            current = current_project(context)
        else:
            notes.append(
                "The project has no Content folder here, so the names of Blueprints and variables were not checked."
            )
        running = editor.running_settings() if editor else None
        findings = lint(context.project, current, running, struct_in)
        result = Findings.judged(findings, ignores_of(context.project), self.strict)
        return replace(result, notes=[*result.notes, *notes])


def _structs_emptied_in_last_save(store: Store) -> dict[str, str]:
    """No file of the project tells a native property's type, but the last save may show it."""
    try:
        snapshots, _ = store.scan()
        if not snapshots:
            return {}
        _, data = snapshot_file.read(snapshots[-1].file)
    except UcpError:
        # A damaged snapshot is for `world verify` to report.
        return {}
    return private_records.emptied_structs(read_payload(data))
