"""Findings about stages. Only what the policy names is an error."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, error, warning
from usd_cache_persistence.base.wording import quoted, some
from usd_cache_persistence.cache.survey.moved import new_place_of
from usd_cache_persistence.cache.survey.readiness import not_warm
from usd_cache_persistence.cache.survey.stages import Standing
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.repaints import explain_outdated
from usd_cache_persistence.cache.workspace import Workspace


def stage_findings(survey: Survey) -> Iterator[Finding]:
    for finding in not_warm(survey):
        yield _with_remedy(survey.workspace, finding)
    for standing in survey.stages.standings:
        has_entries = not survey.entries.paths.keys().isdisjoint(standing.record.entries)
        if standing.replaced or not (standing.due or has_entries):
            continue
        if standing.is_fresh:
            yield from _of_fresh_stage(survey, standing)
        elif not standing.due:
            yield from _of_unnamed_stage(survey, standing)


def _with_remedy(workspace: Workspace, finding: Finding) -> Finding:
    remedy = "Run `cache warm`."
    if finding.code == "no-match":
        remedy = "Sync the project, or correct the policy file."
    elif finding.code == "gone":
        place = new_place_of(workspace, finding.subject)
        first = f"It has moved to {place}: name that" if place else "Restore it, or stop naming it"
        remedy = f"{first} in the policy file or the map, and run `cache warm`."
    return dataclasses.replace(finding, message=f"{finding.message}. {remedy}")


def _of_fresh_stage(survey: Survey, standing: Standing) -> Iterator[Finding]:
    record = standing.record
    report = error if standing.due else warning
    if record.outdated:
        yield report("outdated", record.stage, f"{record.stage} {explain_outdated(survey, record)}")
    if record.missing:
        message = f"{record.stage} misses {some(record.missing, 10)}. Restore them, and warm again."
        yield report("missing-file", record.stage, message)


def _of_unnamed_stage(survey: Survey, standing: Standing) -> Iterator[Finding]:
    record = standing.record
    stage = record.stage
    forget = f"`cache forget {quoted(stage)} --apply`"
    if standing.is_gone:
        yield warning("gone", stage, f"{stage} is gone. If it has moved, warm it there. If not, run {forget}.")
    elif stage not in survey.stages.named.replaced:
        warm = f"cache warm --map {record.maps[0]}" if record.maps else f"cache warm {quoted(stage)}"
        message = f"{stage} {standing.freshness.detail}. Run `{warm}`, or if it is not needed, {forget}."
        yield warning("stale", stage, message)
