"""How large a cache must be."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from usd_cache_persistence.base.units import MB
from usd_cache_persistence.cache.facts import Gatherer
from usd_cache_persistence.cache.freshness import State
from usd_cache_persistence.cache.inventory import SMALLEST, Inventory
from usd_cache_persistence.cache.kinds import HANDMADE
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.survey import Survey

MOST_STEPS = 12
# The refresh log rounds each size to the nearest kilobyte.
ROUNDING = SMALLEST // 2


@dataclass(frozen=True)
class Step:
    size: int
    stages: list[str]


@dataclass(frozen=True)
class Advice:
    pins: int
    everything: int
    steps: list[Step]


def limit_of(megabytes: float) -> float:
    """In bytes, rounded as the engine rounds it."""
    return math.inf if megabytes < 0 else int(megabytes + 0.5) * MB


def _size(inventory: Inventory, hash: str) -> int:
    return inventory.sizes.get(hash) or inventory.details(hash).get("bytes") or SMALLEST


def _margin(inventory: Inventory, hash: str) -> int:
    return 0 if hash in inventory.stored else ROUNDING


def _whole_mb(size: int) -> int:
    return -(-size // MB) * MB


def _pin_order(inventory: Inventory) -> list[str]:
    return [h for h in inventory.with_needs(sorted(inventory.pinned)) if not inventory.details(h).get("volatile")]


def pins_size(inventory: Inventory) -> int:
    return sum(_size(inventory, hash) for hash in _pin_order(inventory))


def pins_need(inventory: Inventory) -> int:
    """A persistent budget that is sure to hold the pins."""
    return _whole_mb(sum(_size(inventory, hash) + _margin(inventory, hash) for hash in _pin_order(inventory)))


def pin_shortfall(inventory: Inventory, unsaved: Collection[str] | None = None) -> str:
    """Why the pins will not survive a restart. `unsaved` is the engine's own word, where a refresh gave it."""
    budgets = inventory.source.budgets()
    if budgets is None or not inventory.pinned:
        return ""
    budget = budgets.persistent_mb
    if unsaved is None:
        short = pins_size(inventory) > limit_of(budget)
    else:
        short = any(hash in unsaved for hash in inventory.front)
    need = pins_need(inventory) // MB
    remedy = f"Run `cache budget --persistent {need}MB`, or unpin something."
    return f"The pins need {need} MB, but the cache's persistent budget is {budget:g} MB. {remedy}" if short else ""


def advise(survey: Survey) -> Advice:
    records = [s.record for s in survey.standings if s.freshness.state is not State.GONE and not s.replaced]
    return _for_engine_budget(survey, records) if survey.workspace.source.budgeted else _for_max_size(survey, records)


def _spread(sizes: Collection[int]) -> list[int]:
    ordered = sorted(set(sizes))
    return sorted({ordered[round(i * (len(ordered) - 1) / (MOST_STEPS - 1))] for i in range(MOST_STEPS)})


def _needed(record: Record) -> list[str]:
    return [hash for hash, details in record.entries.items() if not details.get("volatile")]


def _stages(records: Sequence[Record], cold: Collection[Record]) -> list[str]:
    """A stage is wholly warm only if it is so under each of its option sets."""
    return sorted({record.stage for record in records} - {record.stage for record in cold})


def _for_engine_budget(survey: Survey, records: Sequence[Record]) -> Advice:
    """Follows the engine's refresh: pins, then the most recently used, then what it has already evicted."""
    wanted = [*_pin_order(survey), *survey.paths, *(hash for record in records for hash in record.entries)]
    order = [hash for hash in survey.with_needs(wanted) if not survey.details(hash).get("volatile")]
    sizes = {hash: _size(survey, hash) for hash in order}
    reach, total = {}, 0
    for hash, size in sizes.items():
        total += size + _margin(survey, hash)
        reach[hash] = total
    pins = pins_need(survey)
    enough = [max(pins, _whole_mb(max((reach[h] for h in _needed(record)), default=0))) for record in records]
    steps = []
    for limit in _spread([*enough, pins] if pins or not enough else enough):
        saved: set[str] = set()
        used = 0
        for hash, size in sizes.items():
            if used + size <= limit and saved.issuperset(survey.needs(hash)):
                saved.add(hash)
                used += size
        steps.append(Step(limit, _stages(records, [r for r in records if not saved.issuperset(_needed(r))])))
    return Advice(pins, max(enough, default=pins), steps)


def _for_max_size(survey: Survey, records: Sequence[Record]) -> Advice:
    """Follows a prune down to nothing, and reads off where each stage went."""
    workspace = survey.workspace
    also = [kind for kind in HANDMADE if kind in workspace.policy.prune_also]
    plan = Plan(Gatherer(survey).facts(), Limits(0, None, also), workspace.now)
    held = [record for record in records if survey.holds(record)]
    enough = {r: max((plan.kept_from.get(h, 0) for h in r.entries), default=0) or plan.size_after for r in held}
    sizes = _spread([plan.size_after, *enough.values()])
    steps = [Step(size, _stages(records, [r for r in records if enough.get(r, math.inf) > size])) for size in sizes]
    absent = {hash for record in records for hash in _needed(record)} - survey.usable
    everything = sizes[-1] + sum(_size(survey, hash) for hash in absent)
    if absent:
        steps.append(Step(everything, _stages(records, ())))
    return Advice(sum(survey.sizes.get(hash, 0) for hash in survey.with_needs(survey.pinned)), everything, steps)
