"""How much of a budgeted cache's persistent budget the pins need."""

from __future__ import annotations

import math
from collections.abc import Collection

from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.base.units import MB
from usd_cache_persistence.cache.survey.assets import SMALLEST_SIZE
from usd_cache_persistence.cache.survey.remedies import by_decision
from usd_cache_persistence.cache.survey.views import Survey

# The refresh log rounds each size to the nearest kilobyte.
_ROUNDING = SMALLEST_SIZE // 2


def round_up_to_mb(size: int) -> int:
    return math.ceil(size / MB) * MB


def likely_size(survey: Survey, hash: str) -> int:
    """Return an entry's size as far as it is known, even if it has been evicted."""
    recorded = survey.history.recorded.get(hash)
    return survey.assets.sizes.get(hash) or (recorded.bytes if recorded else 0) or SMALLEST_SIZE


def safe_size(survey: Survey, hash: str) -> int:
    """Return a size that the entry is sure not to exceed."""
    is_exact = hash in survey.assets.stored
    return likely_size(survey, hash) + (0 if is_exact else _ROUNDING)


def pins_with_needs(survey: Survey) -> list[str]:
    """Return the pinned entries that the engine can save, and all that they depend on, dependencies first."""
    wanted = survey.assets.with_needs(sorted(survey.pins.hashes))
    return [hash for hash in wanted if not survey.assets.is_volatile(hash)]


def pins_size(survey: Survey) -> int:
    return sum(likely_size(survey, hash) for hash in pins_with_needs(survey))


def budget_for_pins(survey: Survey) -> int:
    """Return a persistent budget, in bytes, that is sure to hold the pins."""
    return round_up_to_mb(sum(safe_size(survey, hash) for hash in pins_with_needs(survey)))


def budget_remedy(survey: Survey) -> Remedy:
    return by_decision(survey.workspace, "budget", "--persistent", f"{budget_for_pins(survey) // MB}MB")


def pin_shortfall(survey: Survey, unsaved: Collection[str] | None = None) -> str:
    """Say why the pins will not survive a restart, or nothing if they will.

    `unsaved` are the entries that the engine said it would not save, if a refresh has told us.
    """
    budgets = survey.workspace.source.budgets()
    if budgets is None or not survey.pins.hashes:
        return ""
    if unsaved is None:
        is_short = pins_size(survey) > budgets.persistent_bytes
    else:
        is_short = any(hash in unsaved for hash in survey.pins.front)
    if not is_short:
        return ""
    needed = budget_for_pins(survey) // MB
    return (
        f"The pins need {needed} MB, but the cache's persistent budget is {budgets.persistent_mb:g} MB. "
        f"Run {budget_remedy(survey)}, or unpin something."
    )
