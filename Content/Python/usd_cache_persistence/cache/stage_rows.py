"""A row for each stage: its state, what it costs to keep, and what it costs to warm."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from usd_cache_persistence.cache.freshness import State
from usd_cache_persistence.cache.survey import Standing, Survey

# The worst of a stage's records gives its state.
STATES = ("replaced", "warm", "outdated", "cold", "stale", "gone")


class StageRow(NamedTuple):
    stage: str
    state: str
    entries: int
    bytes: int
    # Of the entries that no other stage has.
    own_bytes: int
    seconds: float | None


def _state(survey: Survey, standing: Standing) -> str:
    if standing.replaced:
        return "replaced"
    if standing.freshness.state is not State.FRESH:
        return standing.freshness.state.value
    return "cold" if not survey.holds(standing.record) else "outdated" if standing.record.outdated else "warm"


def stage_rows(survey: Survey) -> list[StageRow]:
    """The largest first. Those that the policy names and no warm has seen are there too."""
    by_stage: dict[str, list[Standing]] = {}
    for standing in survey.standings:
        if not standing.record.forgotten:
            by_stage.setdefault(standing.record.stage, []).append(standing)
    live = {stage: [s for s in all_of if not s.replaced] or all_of for stage, all_of in by_stage.items()}
    held = {stage: {h for s in own for h in s.record.entries if h in survey.paths} for stage, own in live.items()}
    users, sizes = Counter(hash for hashes in held.values() for hash in hashes), survey.sizes
    rows = [
        StageRow(
            stage,
            max((_state(survey, standing) for standing in own), key=STATES.index),
            len(held[stage]),
            sum(sizes.get(hash, 0) for hash in held[stage]),
            sum(sizes.get(hash, 0) for hash in held[stage] if users[hash] == 1),
            round(sum(standing.record.seconds for standing in own), 3) or None,
        )
        for stage, own in live.items()
    ]
    rows += [StageRow(stage, "never warmed", 0, 0, 0, None) for stage in survey.selection.stages if stage not in live]
    return sorted(rows, key=lambda row: (-row.bytes, row.stage))
