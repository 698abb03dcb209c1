"""What each map holds of a cache: what its stages generated, and what its own packages refer to."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from usd_cache_persistence.cache.survey.views import Survey

_ByMap = dict[str, set[str]]


def map_rows(
    survey: Survey, referrers: Mapping[str, Sequence[str]], row_numbers: Mapping[str, int]
) -> list[dict[str, Any]]:
    """Return a row for each map. `referrers` has the packages that refer to each package of the cache's folder."""
    stages, held = _through_stages(survey)
    direct = _referred_to_directly(survey, referrers)
    for name, hashes in direct.items():
        held[name].update(hashes)
    user_counts = Counter(hash for hashes in held.values() for hash in hashes)
    sizes = survey.assets.sizes
    rows = []
    for name in sorted({*stages, *held}):
        row: dict[str, Any] = {"map": name, "stages": sorted(stages[name])}
        row["direct"] = sorted(row_numbers[hash] for hash in direct.get(name, ()) if hash in row_numbers)
        row.update(entries=None, bytes=None, own_bytes=None)
        if name in held:
            own = held[name] & survey.entries.paths.keys()
            row["entries"] = len(own)
            row["bytes"] = sum(sizes.get(hash, 0) for hash in own)
            row["own_bytes"] = sum(sizes.get(hash, 0) for hash in own if user_counts[hash] == 1)
        rows.append(row)
    return rows


def _through_stages(survey: Survey) -> tuple[_ByMap, _ByMap]:
    """Return each map's stages, and the entries of those that have been warmed."""
    workspace = survey.workspace
    stages: _ByMap = defaultdict(set)
    held: _ByMap = defaultdict(set)
    for record in workspace.ledger.records:
        for name in record.maps:
            stages[name].add(record.stage)
            held[name].update(hash for each in workspace.ledger.with_variants(record) for hash in each.entries)
    for actor in survey.levels.actors:
        stage = survey.levels.stage_of(actor)
        if stage not in stages[actor.map]:
            stages[actor.map].add(stage)
            if by_name := workspace.default_record(stage):
                held[actor.map].update(by_name.entries)
    return stages, held


def _referred_to_directly(survey: Survey, referrers: Mapping[str, Sequence[str]]) -> _ByMap:
    """Return the entries that each map's own packages refer to, with all that those need."""
    direct: _ByMap = defaultdict(set)
    for package in referrers.keys() & survey.entries.by_package.keys():
        for saved in map(survey.content.get, referrers[package]):
            if saved and saved.map:
                direct[saved.map].add(survey.entries.by_package[package])
    return {name: set(survey.assets.with_needs(sorted(hashes))) for name, hashes in direct.items()}
