"""What does each stage cost to keep, and to warm?"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.stages import Standing
from usd_cache_persistence.cache.survey.views import Survey

# From best to worst. A stage has the worst state of any of its records.
STATES = ("replaced", "warm", "outdated", "cold", "stale", "gone")


class StageRow(NamedTuple):
    """One stage, with all of its option sets and variant selections."""

    stage: str
    state: str
    entries: int
    bytes: int
    # The size of the entries that no other stage has.
    own_bytes: int
    seconds: float | None


def stage_rows(survey: Survey) -> list[StageRow]:
    """Return a row for each stage, largest first. Those that the policy names and no warm has seen are there too."""
    by_stage = _standings_by_stage(survey.stages.standings)
    hashes_of = {}
    for stage, standings in by_stage.items():
        hashes = {hash for standing in standings for hash in standing.record.entries}
        hashes_of[stage] = hashes & survey.entries.paths.keys()
    user_counts = Counter(hash for hashes in hashes_of.values() for hash in hashes)
    sizes = survey.assets.sizes
    rows = []
    for stage, standings in by_stage.items():
        hashes = hashes_of[stage]
        row = StageRow(
            stage,
            state=max((_state(survey.entries, standing) for standing in standings), key=STATES.index),
            entries=len(hashes),
            bytes=sum(sizes.get(hash, 0) for hash in hashes),
            own_bytes=sum(sizes.get(hash, 0) for hash in hashes if user_counts[hash] == 1),
            seconds=round(sum(standing.record.seconds for standing in standings), 3) or None,
        )
        rows.append(row)
    for stage in survey.stages.named.stages:
        if stage not in by_stage:
            rows.append(StageRow(stage, "never warmed", 0, 0, 0, None))
    return sorted(rows, key=lambda row: (-row.bytes, row.stage))


def _standings_by_stage(standings: list[Standing]) -> dict[str, list[Standing]]:
    """A record that has been replaced counts only if its stage has no other."""
    by_stage: dict[str, list[Standing]] = {}
    for standing in standings:
        if not standing.record.forgotten:
            by_stage.setdefault(standing.record.stage, []).append(standing)
    return {stage: [each for each in own if not each.replaced] or own for stage, own in by_stage.items()}


def _state(entries: CacheEntries, standing: Standing) -> str:
    if standing.replaced:
        return "replaced"
    if not standing.is_fresh:
        return standing.freshness.state.value
    if not entries.has_all_of(standing.record):
        return "cold"
    return "outdated" if standing.record.outdated else "warm"
