"""Check the set-up: the engine, the plugins, the policy file and write access."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from usd_cache_persistence.base.findings import Finding, Remedy, error, note, warning
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.checks.packages import unreadable_packages
from usd_cache_persistence.cache.survey.project import actors_of, caches_of
from usd_cache_persistence.commands.cache.common.checking import check_project
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Remote, Verb
from usd_cache_persistence.errors import EngineError, UcpError, UsageError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import is_read_only

_ABOUT_THE_SET_UP = ("needs-upgrade", "half-upgraded", "missing-cache", "unreadable-package", "ledger-not-moved")


class Request(Verb[Findings]):
    needs = Needs.SOURCE
    names_its_source = True

    def run(self, context: Context, about_the_engine: Iterable[Finding] = ()) -> Findings:
        findings = list(context.editor.examine() if context.editor else about_the_engine)
        policy, about_the_policy = _read_policy(context.project)
        findings += about_the_policy
        findings += _check_write_access(context.project)
        findings += _check_content(context, policy)
        has_others = any(finding.code == "caches" for finding in findings)
        return (
            Findings(findings, "The set-up is right, but the caches need attention.")
            if has_others
            else Findings(findings)
        )

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        """An engine that cannot be found or started is one more finding, and not the end of the examination."""
        try:
            if editor.wanted:
                return editor.send()
            about_the_engine = list(editor.examine())
        except (EngineError, UsageError) as failure:
            about_the_engine = [error("engine", "engine", str(failure))]
        return Outcome.of(dataclasses.replace(context, source="files").finish(self.run, context, about_the_engine))


def _read_policy(project: Project) -> tuple[Policy | None, list[Finding]]:
    file = project.policy_file
    policy = None
    try:
        policy = Policy(project)
    except UsageError as mistake:
        findings = [error("policy", file, f"Policy file: {mistake}")]
    else:
        state = "is valid" if file.exists() else "does not exist, so the defaults apply. `ucp init` creates it"
        findings = [note("policy", file, f"Policy file: {file} {state}.")]
    if is_read_only(file):
        message = "The policy file is read-only. Check it out before pinning from the terminal."
        findings.append(warning("policy", file, message))
    return policy, findings


def _check_write_access(project: Project) -> Iterator[Finding]:
    yield _try_writing(project.store)
    if not project.sandboxed:
        yield _try_writing(project.root / "Content")


def _try_writing(folder: Path) -> Finding:
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as failure:
        message = f"Write access: {existing} cannot be written ({failure.strerror}). Grant access."
        return error("write-access", folder, message)
    return note("write-access", folder, f"Write access: {folder} is writable.")


def _check_content(context: Context, policy: Policy | None) -> Iterator[Finding]:
    content = context.content()
    caches = caches_of(content)
    found = count(len(caches), "cache")
    if caches:
        found += f" ({some([saved.package for saved in caches])})"
    yield note("content", context.project.root, f"Content: {found}, {count(len(actors_of(content)), 'stage actor')}.")
    if policy is None:
        yield from unreadable_packages(content, policy)
    else:
        yield from _check_caches(context)


def _check_caches(context: Context) -> Iterator[Finding]:
    """Give the findings of `cache check` that concern the set-up, and say how many others it has."""
    if context.editor and not context.editor.has_usd():
        return
    try:
        findings = check_project(context, None).findings
    except UcpError as failure:
        yield warning("caches", "caches", f"Caches: they cannot be checked. {failure}")
        yield from unreadable_packages(context.content(), Policy(context.project))
        return
    yield from (finding for finding in findings if finding.code in _ABOUT_THE_SET_UP)
    # A project that uses no USD has no cache, and needs none.
    others = [
        each for each in findings if each.code not in (*_ABOUT_THE_SET_UP, "no-cache") and each.severity != "note"
    ]
    if others:
        remedy = Remedy((("cache", "check"),))
        yield note(
            "caches", "caches", f"Caches: run {remedy} to see {count(len(others), 'finding')} about them.", remedy
        )
