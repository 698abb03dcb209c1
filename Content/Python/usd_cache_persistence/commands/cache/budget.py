"""What each size would keep warm; set a budgeted cache's limits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import MB, format_size, parse_size
from usd_cache_persistence.base.wording import entries, some, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.budget import Advice, advise
from usd_cache_persistence.cache.limits import set_budgets
from usd_cache_persistence.cache.source import Budgets, CacheClass
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import CacheVerb, budgets_line, changing, looking, open_workspace
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag


class BudgetAdvice(Result):
    cache: str
    advice: Advice
    budgets: Budgets | None
    evicted: int = 0
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    estimated: bool = False

    def _data(self) -> dict[str, Any]:
        data, advice = super()._data(), self.advice
        data["steps"] = [{"bytes": step["size"], "stages": step["stages"]} for step in data.pop("advice")["steps"]]
        return {**data, "pins_bytes": advice.pins, "everything_bytes": advice.everything}

    def _rows(self) -> Iterator[Sequence[object]]:
        before: set[str] = set()
        for step in self.advice.steps:
            yield _enough(step.size), len(step.stages), some([stage for stage in step.stages if stage not in before])
            before = set(step.stages)

    def _lines(self) -> Iterable[str]:
        if self.budgets:
            yield budgets_line(self.budgets)
        if self.evicted:
            yield f"{entries(self.evicted)} no longer fit. `cache undo` puts them, and the old budgets, back."
        yield from table((">Persistent" if self.budgets else ">MaxSize", ">Warm stages", "Adds"), self._rows())
        estimate = " (estimated from the engine's log)" if self.estimated else ""
        pins, everything = _enough(self.advice.pins), _enough(self.advice.everything)
        yield f"The pins need {pins}; everything needs {everything}{estimate}."


def _enough(size: int) -> str:
    """Rounded up, so that the figure shown can be typed in."""
    step = 10 ** max((len(str(size)) - 1) // 3 * 3 - 1, 0)
    return format_size(-(-size // step) * step)


def _megabytes(size: str | int) -> float:
    """The engine counts in whole MB. Rounding down could turn a small budget into none."""
    return -1.0 if str(size).strip().lower() == "unlimited" else float(math.ceil(parse_size(size) / MB))


def _limit(name: str, what: str) -> Any:
    return flag(name, f"{what}: a size, or unlimited", _megabytes, metavar="SIZE")


class Request(CacheVerb[BudgetAdvice]):
    persistent: float | None = _limit("--persistent", "what is saved")
    unreferenced: float | None = _limit("--unreferenced", "what else stays in memory")

    def run(self, context: Context) -> BudgetAdvice:
        evicted, changed = 0, None
        if (self.persistent, self.unreferenced) != (None, None):
            with changing(context, self.cache, "Setting a budget") as workspace:
                if not workspace.source.exists and workspace.source.cache_class is CacheClass.BUDGETED:
                    workspace = open_workspace(context, workspace.path, workspace.policy_file, create=True)
                evicted = set_budgets(Survey(workspace), self.persistent, self.unreferenced)
                changed = [*workspace.changed]
        with looking(context, self.cache) as survey:
            notes = messages(health.cautions(survey))
            # What has been evicted can only be had from the ledger.
            estimated = survey.estimated or (
                survey.source.budgeted and not survey.recorded.keys() <= survey.paths.keys()
            )
            budgets = survey.source.budgets()
            return BudgetAdvice(survey.workspace.path, advise(survey), budgets, evicted, notes, changed, estimated)
