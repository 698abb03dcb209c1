"""Which stages each size limit would keep warm."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.prune import pin_budget
from usd_cache_persistence.cache.prune.facts import gather_facts
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.survey.kinds import HANDMADE
from usd_cache_persistence.cache.survey.views import Survey

MOST_STEPS = 12


@dataclass(frozen=True)
class Step:
    """A size, and the stages that would be wholly warm under it."""

    size: int
    stages: list[str]


@dataclass(frozen=True)
class Advice:
    """The size that the pins need, the size that keeps everything, and some sizes in between."""

    pins: int
    everything: int
    steps: list[Step]


def advise(survey: Survey) -> Advice:
    """Return advice on a budgeted cache's persistent budget, or on a directory cache's MaxSize."""
    records = [standing.record for standing in survey.stages.standings if standing.is_live]
    if survey.workspace.source.budgeted:
        return _for_persistent_budget(survey, records)
    return _for_max_size(survey, records)


def _evenly_spread(sizes: Collection[int]) -> list[int]:
    """Choose at most MOST_STEPS of the sizes, the smallest and the largest among them."""
    ordered = sorted(set(sizes))
    stride = (len(ordered) - 1) / (MOST_STEPS - 1)
    return sorted({ordered[round(step * stride)] for step in range(MOST_STEPS)})


def _saveable_entries(record: Record) -> list[str]:
    return [hash for hash, entry in record.entries.items() if not entry.volatile]


def _warm_stages(records: Sequence[Record], cold: Collection[Record]) -> list[str]:
    """A stage is wholly warm only if it is so under each of its sets of options."""
    return sorted({record.stage for record in records} - {record.stage for record in cold})


def _for_persistent_budget(survey: Survey, records: Sequence[Record]) -> Advice:
    """Follow the engine's refresh, which saves the pins, then the most recently used, then what it has evicted."""
    evicted_too = (hash for record in records for hash in record.entries)
    wanted = survey.assets.with_needs([*pin_budget.pins_with_needs(survey), *survey.entries.paths, *evicted_too])
    order = [hash for hash in wanted if not survey.assets.is_volatile(hash)]
    budget_reaching = {}
    total = 0
    for hash in order:
        total += pin_budget.safe_size(survey, hash)
        budget_reaching[hash] = total

    pins = pin_budget.budget_for_pins(survey)
    enough = []
    for record in records:
        last = max((budget_reaching[hash] for hash in _saveable_entries(record)), default=0)
        enough.append(max(pins, pin_budget.round_up_to_mb(last)))
    if pins or not enough:
        enough.append(pins)

    sizes = {hash: pin_budget.likely_size(survey, hash) for hash in order}
    steps = []
    for budget in _evenly_spread(enough):
        saved = _saved_under(budget, sizes, survey)
        cold = [record for record in records if not saved.issuperset(_saveable_entries(record))]
        steps.append(Step(budget, _warm_stages(records, cold)))
    return Advice(pins, max(enough), steps)


def _saved_under(budget: int, sizes: dict[str, int], survey: Survey) -> set[str]:
    """An entry that does not fit does not stop the engine. A later, smaller one may still be saved."""
    saved: set[str] = set()
    used = 0
    for hash, size in sizes.items():
        if used + size <= budget and saved.issuperset(survey.assets.needs(hash)):
            saved.add(hash)
            used += size
    return saved


def _for_max_size(survey: Survey, records: Sequence[Record]) -> Advice:
    """Follow a prune down to a size of nothing, and read off the size at which each stage goes."""
    workspace = survey.workspace
    also = [kind for kind in HANDMADE if kind in workspace.policy.prune_also]
    plan = Plan(gather_facts(survey), Limits(0, None, also), workspace.now)
    enough = {}
    for record in records:
        if survey.entries.has_all_of(record):
            goes_at = max((plan.kept_from.get(hash, 0) for hash in record.entries), default=0)
            enough[record] = goes_at or plan.size_after
    steps = []
    for size in _evenly_spread([plan.size_after, *enough.values()]):
        cold = [record for record in records if enough.get(record, math.inf) > size]
        steps.append(Step(size, _warm_stages(records, cold)))

    absent = {hash for record in records for hash in _saveable_entries(record)} - survey.entries.usable
    everything = steps[-1].size + sum(pin_budget.likely_size(survey, hash) for hash in absent)
    if absent:
        steps.append(Step(everything, _warm_stages(records, ())))
    pins = sum(survey.assets.sizes.get(hash, 0) for hash in survey.assets.with_needs(survey.pins.hashes))
    return Advice(pins, everything, steps)
