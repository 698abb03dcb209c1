"""Findings about the cache's entries, and about its size."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, error
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import entries, some
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.prune.pin_budget import pin_shortfall
from usd_cache_persistence.cache.survey.views import Survey


def entry_findings(survey: Survey) -> Iterator[Finding]:
    yield from _dangling(survey)
    yield from _evicted_pins(survey)
    yield from _mismatched(survey)
    if shortfall := pin_shortfall(survey):
        yield error("pins-over-budget", survey.workspace.path, shortfall)
    yield from _over_budget(survey)


def _dangling(survey: Survey) -> Iterator[Finding]:
    dangling = survey.entries.dangling
    if not dangling:
        return
    paths = sorted(survey.entries.paths[hash] for hash in dangling)
    if dangling <= policy_plan(survey).removals.keys():
        remedy = "Sync, warm, or run `cache prune --apply`"
    else:
        remedy = "Sync or warm: a prune keeps those that are pinned or still used"
    message = f"Dangling: {entries(len(paths))} without a file ({some(paths)}). {remedy}."
    yield error("dangling", survey.workspace.path, message)


def _evicted_pins(survey: Survey) -> Iterator[Finding]:
    absent = [survey.history.recorded[hash] for hash in survey.pins.hashes - survey.entries.paths.keys()]
    paths = sorted(entry.path for entry in absent if entry.is_expected_at(survey.workspace.place))
    if paths:
        yield error("evicted-pin", survey.workspace.path, f"Evicted pins: {some(paths)}. Run `cache warm`.")


def _mismatched(survey: Survey) -> Iterator[Finding]:
    paths = sorted(survey.entries.paths[hash] for hash in survey.origins.mismatched)
    if not paths:
        return
    remedy = "cache warm" if survey.workspace.policy.names_something else "cache prune --also mismatched --apply"
    message = (
        f"Mismatched: {entries(len(paths))} with an asset that was generated for another hash ({some(paths)}). "
        f"Run `{remedy}`, which keeps the files."
    )
    yield error("mismatched", survey.workspace.path, message)


def _over_budget(survey: Survey) -> Iterator[Finding]:
    limit = survey.workspace.policy.max_size
    size = sum(survey.assets.sizes.values())
    if limit is None or size <= limit:
        return
    if policy_plan(survey).excess:
        remedy = "No prune gets it under: raise MaxSize, or keep less. `cache prune` says what stays"
    else:
        remedy = "Run `cache prune --apply`"
    message = f"The cache is over budget: {format_size(size)} against {format_size(limit)}. {remedy}."
    yield error("over-budget", survey.workspace.path, message)
