"""Running a warm over each cache that its stages and maps lead to."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.progress import Progress, silent
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.checks.setup import about_the_choice
from usd_cache_persistence.cache.survey.moved import is_gone
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.forecast import Forecast
from usd_cache_persistence.cache.warm.outcome import FAILED, StageOutcome, WarmReport
from usd_cache_persistence.cache.warm.repaints import Repaints
from usd_cache_persistence.cache.warm.requests import Requests
from usd_cache_persistence.cache.warm.warmer import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common.access import created, locked, open_workspace
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import EditorNeededError
from usd_cache_persistence.project.policy import Policy, default_cache

NO_FILE = "the file does not exist. Stage paths are relative to the project."


class WarmOrder(NamedTuple):
    """What a user has asked to warm. With neither stages nor maps, it is what the policy names."""

    # None is the default cache, and also any other that a map's stage actors name.
    cache: str | None
    stages: Sequence[str] = ()
    maps: Sequence[str] = ()
    variants: Sequence[str] | None = None
    force: bool = False
    # Warm what the policy names as well as those stages and maps.
    with_policy: bool = False


def _collect(workspace: Workspace, order: WarmOrder, progress: Progress, may_guess: bool = False) -> Requests:
    asked = Requests(workspace, only_this_cache=order.cache is not None, may_guess=may_guess)
    if order.with_policy or not (order.stages or order.maps):
        asked.add_policy(progress)
    if order.stages:
        asked.add_stages(order.stages)
    if order.maps:
        asked.add_maps(order.maps, progress)
    asked.notes += messages(about_the_choice(workspace))
    for cache in asked.caches:
        for request in asked.of(cache):
            request.variants = order.variants
    return asked


def _workspaces(context: Context, first: Workspace, asked: Requests) -> list[Workspace]:
    """Open every cache that has requests, without locking it."""
    return [first, *(open_workspace(context, cache, first.policy_file, first.content) for cache in asked.caches[1:])]


def forecast(context: Context, order: WarmOrder, opened: Workspace | None = None) -> WarmResult:
    """Say what a warm would do. It changes nothing, and needs no editor. The cache may be `opened` already."""
    first = opened or open_workspace(context, order.cache, Policy(context.project))
    asked = _collect(first, order, silent, may_guess=True)
    outcomes = list(asked.failures)
    for workspace in _workspaces(context, first, asked):
        entries = Survey(workspace).entries
        for request in asked.of(workspace.path):
            outcome = Forecast(workspace, entries, request, order.force).outcome()
            if is_gone(workspace, request.stage):
                outcome = dataclasses.replace(outcome, outcome=FAILED, error=NO_FILE)
            outcomes.append(outcome)
    return WarmResult(outcomes, errors=[], cancelled=False, notes=asked.notes, applied=False)


def warm(context: Context, transaction: Transaction, order: WarmOrder, progress: Progress) -> WarmResult:
    """Warm each cache in turn, under its own lock."""
    reports: list[WarmReport] = []

    def warm_cache(workspace: Workspace) -> None:
        requests = asked.of(workspace.path)
        if not workspace.source.exists:
            if all(is_gone(workspace, request.stage) for request in requests):
                failures = [StageOutcome(each.stage, FAILED, error=NO_FILE, cache=workspace.path) for each in requests]
                reports.append(WarmReport(failures))
                return
            workspace = created(context, workspace)
            asked.notes.append(f"Created the cache {workspace.path}.")
        report = Warmer(workspace, requests, order.force).run(transaction, asked.whole_maps, progress)
        if not report.cancelled:
            Repaints(workspace, requests, report).bring_in(transaction, progress)
        reports.append(report)

    with locked(context, order.cache or default_cache(context.project)) as first:
        asked = _collect(first, order, progress)
        if not context.editor:
            # Decided before anything is written, since the editor's result would not list those files.
            _require_nothing_to_do(_workspaces(context, first, asked), asked)
        warm_cache(first)
    for cache in asked.caches[1:]:
        if not reports[-1].cancelled:
            with locked(context, cache) as workspace:
                warm_cache(workspace)
    return _result(asked, reports, context.changes)


def _require_nothing_to_do(workspaces: Sequence[Workspace], asked: Requests) -> None:
    if not all(Warmer(workspace, asked.of(workspace.path)).has_nothing_to_do() for workspace in workspaces):
        raise EditorNeededError


def _result(asked: Requests, reports: Sequence[WarmReport], changed: Sequence[Path]) -> WarmResult:
    outcomes = [*asked.failures, *(outcome for report in reports for outcome in report.outcomes)]
    reused = sum(outcome.reused for outcome in outcomes)
    total = reused + sum(outcome.created for outcome in outcomes)
    notes = [*asked.notes, *(note for report in reports for note in report.notes)]
    return WarmResult(
        outcomes,
        errors=[error for report in reports for error in report.errors],
        cancelled=any(report.cancelled for report in reports),
        notes=list(dict.fromkeys(notes)),
        changed_files=changed,
        hit_rate=reused / total if total else None,
        seconds_saved=round(sum(report.seconds_saved for report in reports), 3),
    )
