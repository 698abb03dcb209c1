"""Show which stages each size limit would keep warm, or set the limits of a budgeted cache (Unreal 5.4 and earlier)."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import MB, format_size, parse_size
from usd_cache_persistence.base.wording import entries, some, table
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.checks.all import cautions
from usd_cache_persistence.cache.prune.budget_advice import Advice, advise
from usd_cache_persistence.cache.prune.budget_change import set_budgets
from usd_cache_persistence.cache.source.reader import Budgets, CacheClass
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import begin, changing, created, looking
from usd_cache_persistence.commands.cache.common.rows import budgets_line
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag


class BudgetAdvice(Result):
    """The sizes that would keep each number of stages warm, and what setting a budget evicted."""

    cache: str
    advice: Advice
    budgets: Budgets | None
    evicted: int = 0
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    estimated: bool = False

    def _data(self) -> dict[str, Any]:
        data = super()._data()
        del data["advice"]
        data["steps"] = [{"bytes": step.size, "stages": step.stages} for step in self.advice.steps]
        data["pins_bytes"] = self.advice.pins
        data["everything_bytes"] = self.advice.everything
        return data

    def _rows(self) -> Iterator[Sequence[object]]:
        before: set[str] = set()
        for step in self.advice.steps:
            added = [stage for stage in step.stages if stage not in before]
            yield _rounded_up(step.size), len(step.stages), some(added)
            before = set(step.stages)

    def _lines(self) -> Iterable[str]:
        if self.budgets:
            yield budgets_line(self.budgets)
        if self.evicted:
            yield (
                f"The engine removed {entries(self.evicted)} that no longer fit. `ucp cache undo` restores the "
                "entries and the old budgets."
            )
        yield from table((">Persistent" if self.budgets else ">MaxSize", ">Warm stages", "Adds"), self._rows())
        pins = _rounded_up(self.advice.pins)
        everything = _rounded_up(self.advice.everything)
        estimate = " (estimated from the engine's log)" if self.estimated else ""
        yield f"The pins need {pins}; everything needs {everything}{estimate}."


def _rounded_up(size: int) -> str:
    """Show a size with its one decimal rounded up, so that the figure is enough when it is typed in."""
    unit = 1000 ** ((len(str(size)) - 1) // 3)
    step = max(unit // 10, 1)
    return format_size(math.ceil(size / step) * step)


def _megabytes(size: str | int) -> float:
    """The engine counts in whole MB. Rounding down could turn a small budget into none."""
    if str(size).strip().lower() == "unlimited":
        return -1.0
    return float(math.ceil(parse_size(size) / MB))


def _limit(name: str, what: str) -> Any:
    return flag(
        name, f"set a budgeted cache's limit on {what}: a size such as 2GB, or unlimited", _megabytes, metavar="SIZE"
    )


class Request(CacheVerb[BudgetAdvice]):
    persistent: float | None = _limit("--persistent", "the assets that it saves to disk")
    unreferenced: float | None = _limit("--unreferenced", "the unused assets that it keeps in memory")

    def run(self, context: Context) -> BudgetAdvice:
        evicted = 0
        changed = None
        if self.persistent is not None or self.unreferenced is not None:
            evicted, changed = self._set_budgets(context)
        with looking(context, self.cache) as survey:
            source = survey.workspace.source
            # The size of what has been evicted is known only from the ledger.
            has_evicted = source.budgeted and not survey.history.recorded.keys() <= survey.entries.paths.keys()
            estimated = survey.assets.sizes_are_estimated or has_evicted
            notes = messages(cautions(survey))
            return BudgetAdvice(
                survey.workspace.path, advise(survey), source.budgets(), evicted, notes, changed, estimated
            )

    def _set_budgets(self, context: Context) -> tuple[int, Sequence[Path]]:
        with changing(context, self.cache, "Setting a budget") as workspace:
            if workspace.source.cache_class is CacheClass.BUDGETED:
                workspace = created(context, workspace)
            evicted = set_budgets(begin(context, Action.BUDGET), Survey(workspace), self.persistent, self.unreferenced)
            return evicted, workspace.changes
