"""Is the set-up right?"""

import dataclasses
import tempfile
from collections.abc import Iterable, Iterator

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.surroundings import actors_of, caches_of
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


def _check_content(context: Context) -> Iterator[Finding]:
    content = context.content()
    caches, actors = [saved.package for saved in caches_of(content)], actors_of(content)
    found = (
        f"{count(len(caches), 'cache')}{f' ({some(caches)})' if caches else ''}, {count(len(actors), 'stage actor')}"
    )
    yield Finding("note", f"Content: {found}.")
    for problem in dict.fromkeys(saved.problem for saved in content.notable if saved.problem):
        names = [saved.package for saved in content.notable if saved.problem == problem]
        yield Finding("warning", f"Content: {count(len(names), 'package')} cannot be read ({some(names)}): {problem}.")


class Request(Verb[Findings]):
    needs, names_its_source = Needs.SOURCE, True

    def run(self, context: Context, engine: Iterable[Finding] = ()) -> Findings:
        engine = context.editor.examine() if context.editor else engine
        return Findings([*engine, *_check_project(context.project), *_check_content(context)])

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        try:
            if editor.wanted:
                return editor.send()
            engine = list(editor.examine())
        except (EngineError, UsageError) as error:
            engine = [Finding("error", str(error))]
        return Outcome.of(dataclasses.replace(context, source="files").finish(self.run, context, engine))
