"""Is all that the policy names warm?"""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, error
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.named import variant_sets
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages.digests import MISSING
from usd_cache_persistence.stages.patterns import has_wildcard


def not_warm(survey: Survey) -> list[Finding]:
    """Return what the policy names that is not warm now. Each message is a clause, without its remedy."""
    found = [*_never_warmed(survey), *_no_longer_warm(survey), *_cold_maps(survey)]
    return list(dict.fromkeys(found))


def _never_warmed(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    for pattern in survey.stages.named.unmatched:
        yield error("no-match", pattern, f"{pattern} matches no stage")
    for stage in survey.stages.named.stages:
        record = workspace.default_record(stage)
        if record and not record.forgotten:
            continue
        if workspace.source_digests.of(stage) == MISSING:
            yield error("gone", stage, f"{stage} is gone")
        else:
            yield error("never-warmed", stage, f"{stage} was never warmed")


def _no_longer_warm(survey: Survey) -> Iterator[Finding]:
    for standing in survey.stages.standings:
        if not standing.due:
            continue
        record = standing.record
        stage = record.stage
        if not standing.is_fresh:
            yield error(standing.freshness.state.value, stage, f"{stage} {standing.freshness.detail}")
        elif not survey.entries.has_all_of(record):
            pinned = "is pinned, and " if record in survey.pins.records else ""
            yield error("lost-entries", stage, f"{stage} {pinned}has lost entries from the cache")
        elif not record.selection and not _has_its_variants(survey.workspace, record):
            yield error("stale", stage, f"{stage} has variants that are not warm")


def _has_its_variants(workspace: Workspace, record: Record) -> bool:
    records = workspace.ledger.with_variants(record)
    expected = 1 + sum(len(each.selections) for each in records)
    return len(records) == expected and variant_sets(workspace.policy, record.variants) == record.variants


def _cold_maps(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    if not workspace.protected.maps:
        return
    using_this_cache = survey.levels.recorded_maps | {name.lower() for name in survey.levels.maps_using}
    for name in workspace.protected.maps:
        if name not in workspace.policy.maps and name.lower() not in using_this_cache:
            continue
        exists = not has_wildcard(name) and bool(workspace.map_digests(name))
        if exists and not survey.levels.is_map_warm(name):
            yield error("map-not-warm", name, f"{name} has not been fully warmed since it was last saved")
        elif not exists and not workspace.project.sandboxed:
            yield error("no-match", name, f"{name} matches no map")
