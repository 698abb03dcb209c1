"""Is the set-up right?"""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterable, Iterator

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache import advisories
from usd_cache_persistence.cache.surroundings import actors_of, caches_of, unreadable_of
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Remote, Verb
from usd_cache_persistence.errors import EngineError, UcpError, UsageError
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project import last_run
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import is_read_only


def _check_project(project: Project) -> Iterator[Finding]:
    file = project.policy_file
    try:
        Policy(project)
    except UsageError as error:
        yield Finding("error", f"Policy file: {error}", code="policy", subject=str(file))
    else:
        state = "is valid" if file.exists() else "does not exist, so the defaults apply. `cache pin` creates it"
        yield Finding("note", f"Policy file: {file} {state}.", code="policy", subject=str(file))
    if is_read_only(file):
        yield Finding(
            "warning",
            "The policy file is read-only. Check it out before pinning from the terminal.",
            code="policy",
            subject=str(file),
        )
    for folder in (project.store, *([] if project.sandboxed else [project.root / "Content"])):
        existing = next(place for place in (folder, *folder.parents) if place.exists())
        try:
            tempfile.TemporaryFile(dir=existing).close()
        except OSError as error:
            yield Finding(
                "error",
                f"Write access: {existing} cannot be written ({error.strerror}). Grant access.",
                code="write-access",
                subject=str(folder),
            )
        else:
            yield Finding("note", f"Write access: {folder} is writable.", code="write-access", subject=str(folder))


def engine_of(context: Context) -> str | None:
    return context.editor.version() if context.editor else last_run.recall(context.project, context.engine()).version


def _check_content(context: Context) -> Iterator[Finding]:
    content = context.content()
    caches, actors = [saved.package for saved in caches_of(content)], actors_of(content)
    found = (
        f"{count(len(caches), 'cache')}{f' ({some(caches)})' if caches else ''}, {count(len(actors), 'stage actor')}"
    )
    yield Finding("note", f"Content: {found}.", code="content", subject=str(context.project.root))
    with contextlib.suppress(UcpError):
        policy, version = Policy(context.project), engine_of(context)
        for saved in caches_of(content):
            if saved.class_name == BUDGETED and saved.package.lower() in map(str.lower, policy.caches):
                yield from advisories.needs_upgrade(saved.package, version)
    for problem, names in unreadable_of(content).items():
        yield Finding(
            "warning",
            f"Content: {count(len(names), 'package')} cannot be read ({some(names)}): {problem}.",
            code="unreadable-package",
            subject=names[0],
        )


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
            engine = [Finding("error", str(error), code="engine", subject="engine")]
        return Outcome.of(dataclasses.replace(context, source="files").finish(self.run, context, engine))
