"""Is the set-up right?"""

import tempfile
from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Remote, Verb
from usd_cache_persistence.errors import EngineError, UsageError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import is_read_only


def _check_project(project: Project) -> Iterator[Finding]:
    file = project.policy_file
    try:
        Policy(project)
    except UsageError as error:
        yield Finding("error", f"Policy file: {error}")
    else:
        state = "is valid" if file.exists() else "does not exist, so the defaults apply. `cache pin` creates it"
        yield Finding("note", f"Policy file: {file} {state}.")
    if is_read_only(file):
        yield Finding("warning", "The policy file is read-only. Check it out before pinning from the terminal.")
    for folder in (project.store, *([] if project.sandboxed else [project.root / "Content"])):
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        try:
            tempfile.TemporaryFile(dir=existing).close()
        except OSError as error:
            yield Finding("error", f"Write access: {existing} cannot be written ({error.strerror}). Grant access.")
        else:
            yield Finding("note", f"Write access: {folder} is writable.")


class Request(Verb[Findings]):
    needs = Needs.EDITOR

    def run(self, context: Context) -> Findings:
        return Findings([*context.live.examine(), *_check_project(context.project)])

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        try:
            return editor.send()
        except (EngineError, UsageError) as error:
            return Outcome.of(Findings([Finding("error", str(error)), *_check_project(context.project)]))
