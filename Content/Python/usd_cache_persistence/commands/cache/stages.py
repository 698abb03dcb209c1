"""A row for each stage: its state, its size with and without what it shares, and its warm time."""

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_seconds, format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.stage_rows import StageRow, stage_rows
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import LookVerb
from usd_cache_persistence.commands.result import Result


class Stages(Result):
    cache: str
    stages: list[StageRow]
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        rows = (
            (s.stage, s.state, s.entries, format_size(s.bytes), format_size(s.own_bytes), format_seconds(s.seconds))
            for s in self.stages
        )
        yield from table(("Stage", "State", ">Entries", ">Size", ">Own size", ">Warm time"), rows)
        yield f"{self.cache}: {count(len(self.stages), 'stage')}." + " `cache warm` adds them." * (not self.stages)


class Request(LookVerb[Stages]):
    def answer(self, survey: Survey) -> Stages:
        return Stages(survey.workspace.path, stage_rows(survey), messages(health.ledger_cautions(survey.workspace)))
