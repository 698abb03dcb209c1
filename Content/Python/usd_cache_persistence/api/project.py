"""The commands that are about a whole project. With `project`, they read its files and need no editor."""

from __future__ import annotations

from usd_cache_persistence.api.context import File, context_for
from usd_cache_persistence.commands import doctor as doctor_verb
from usd_cache_persistence.commands import init as init_verb
from usd_cache_persistence.commands import report as report_verb
from usd_cache_persistence.commands.result import Findings, Message


def report(output: File | None = None, *, project: File | None = None) -> report_verb.Report:
    """Write one HTML page of the default cache and the snapshots."""
    return context_for(project).run(report_verb.Request.of(output=output))


def doctor(*, project: File | None = None) -> Findings:
    """Check the set-up: the engine, its plugins, the policy file, source control and write access."""
    return context_for(project).run(doctor_verb.Request())


def init(*, project: File | None = None) -> Message:
    """Write a first policy file, with the project's caches and maps."""
    return context_for(project).run(init_verb.Request())
