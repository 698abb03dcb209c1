"""Setting a budgeted cache's limits."""

from __future__ import annotations

from usd_cache_persistence.base.units import MB
from usd_cache_persistence.cache.changes.change import Change
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.prune.pin_budget import budget_for_pins, pins_size
from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.cache.source.writer import BudgetedWriter
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError, UnsupportedError


def set_budgets(
    transaction: Transaction, survey: Survey, persistent_mb: float | None, unreferenced_mb: float | None
) -> int:
    """Set the limits that are given, and return how many entries the cache's file has lost by it."""
    workspace = survey.workspace
    old = workspace.source.budgets()
    if old is None or not isinstance(writer := workspace.writer, BudgetedWriter):
        raise UnsupportedError(
            f"{workspace.path} is a directory cache, which has no budgets to set. Set MaxSize in the policy file, "
            "and run `ucp cache prune`."
        )
    new = Budgets(
        old.persistent_mb if persistent_mb is None else persistent_mb,
        old.unreferenced_mb if unreferenced_mb is None else unreferenced_mb,
    )
    if new.persistent_bytes < min(old.persistent_bytes, pins_size(survey)):
        raise RefusedError(
            f"The pins need {budget_for_pins(survey) // MB} MB, so the budget was not lowered. Set at least that "
            "much, or unpin something."
        )
    # Even a larger budget can evict, since the engine then finds room for other entries first.
    with transaction.step(survey, Change(budgets=new)) as step:
        if not survey.pins.are_at_the_front:
            writer.touch(survey.pins.front)
        step.set_budgets()
        writer.refresh()
    return len(step.removed)
