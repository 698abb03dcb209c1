"""List the stages, each with its state, its size, and how long it took to warm."""

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_seconds, format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.cache.checks.setup import setup_findings
from usd_cache_persistence.cache.survey.stage_rows import StageRow, stage_rows
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.verbs import LookVerb
from usd_cache_persistence.commands.result import Result


class Stages(Result):
    """The stages of a cache, largest first."""

    cache: str
    stages: list[StageRow]
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        rows = []
        for row in self.stages:
            sizes = format_size(row.bytes), format_size(row.own_bytes)
            rows.append((row.stage, row.state, row.entries, *sizes, format_seconds(row.seconds)))
        yield from table(("Stage", "State", ">Entries", ">Size", ">Own size", ">Warm time"), rows)
        hint = "" if self.stages else " A stage is listed once `ucp cache warm` has warmed it."
        yield f"{self.cache}: {count(len(self.stages), 'stage')}.{hint}"


class Request(LookVerb[Stages]):
    def answer(self, survey: Survey) -> Stages:
        return Stages(survey.workspace.path, stage_rows(survey), messages(setup_findings(survey.workspace)))
