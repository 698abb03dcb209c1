"""What a warm shows, and so an upgrade too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.units import format_seconds
from usd_cache_persistence.base.wording import count, entries, some, table
from usd_cache_persistence.cache.requests import StageOutcome
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.formats.names import short_name


class Rebuilt(NamedTuple):
    hash: str
    path: str
    taken: bool
    reason: str


class WarmResult(Result):
    stages: list[StageOutcome]
    errors: list[str]
    cancelled: bool
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    # With --rebuild: each entry that it takes, and each that it keeps, with the reason.
    rebuild: Sequence[Rebuilt] = ()
    applied: bool = True
    # The share of entries that were already there, and an estimate of the time that this saved.
    hit_rate: float | None = None
    seconds_saved: float = 0.0

    @property
    def ok(self) -> bool:
        return not (self.errors or self.cancelled) and not any(stage.error for stage in self.stages)

    def _table(self) -> Iterator[str]:
        rows = [
            (s.stage, s.outcome, *(("", "") if s.outcome == "failed" else (s.created, s.reused))) for s in self.stages
        ]
        yield from table(("Stage", "Outcome", ">Created", ">Reused"), rows)
        yield from (
            f"{s.stage}: {count(s.selections, 'variant selection')} warmed." for s in self.stages if s.selections
        )

    def _forecast(self) -> Iterator[str]:
        work = [stage for stage in self.stages if stage.outcome == "would warm"]
        times = (format_seconds(stage.seconds) * (stage.outcome == "would warm") for stage in self.stages)
        rows = ((stage.stage, stage.outcome, time, some(stage.changed)) for stage, time in zip(self.stages, times))
        yield from table(("Stage", "Outcome", ">Time", "Changed"), rows)
        if not self.rebuild:
            yield f"Would warm {count(len(work), 'stage')}{cost([stage.seconds for stage in work])}."

    def _lines(self) -> Iterable[str]:
        taken = [row for row in self.rebuild if row.taken]
        verdicts = ((short_name(r.path), r.hash[:8], ("keep", "rebuild")[r.taken], r.reason) for r in self.rebuild)
        yield from table(("Asset", "Hash", "Verdict", "Reason"), verdicts)
        if self.rebuild and self.applied:
            yield f"Rebuilt {entries(len(taken))}." + " `cache undo` puts the old ones back." * bool(taken)
        elif self.rebuild:
            yield f"Would rebuild {entries(len(taken))}. This is only a plan: nothing changes without --apply."
        yield from self._table() if self.applied else self._forecast()
        for stage in self.stages:
            if stage.error:
                yield f"Error: {stage.stage}: {stage.error}"
            if stage.missing:
                yield f"Warning: {stage.stage} misses {some(stage.missing, 10)}"
            if stage.warnings:
                yield f"Warning: {stage.stage}: {some(stage.warnings, 1)}"
        yield from (f"Error: {error}" for error in self.errors)
        if self.hit_rate is not None:
            saved = f", which saved about {format_seconds(self.seconds_saved)} (an estimate, from earlier warms)"
            yield f"Hit rate {self.hit_rate:.0%}{saved * bool(self.seconds_saved)}."
        if self.cancelled:
            yield "Cancelled. What was warmed is saved; warm again to go on."
        elif not self.stages and not self.rebuild:
            yield "No stage was found to warm."


def cost(seconds: Sequence[float | None]) -> str:
    """Completes a sentence about warming so many stages."""
    known = [each for each in seconds if each]
    if not known:
        return ", in a time that no earlier warm tells" * bool(seconds)
    unknown = len(seconds) - len(known)
    more = f", and {unknown:,} that no earlier warm has timed" * bool(unknown)
    return f", in about {format_seconds(sum(known))} (an estimate, from earlier warms){more}"
