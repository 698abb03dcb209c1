"""What a warm shows. An upgrade and a farm's shard show the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.units import format_seconds
from usd_cache_persistence.base.wording import count, entries, some, table
from usd_cache_persistence.cache.warm.outcome import FAILED, WOULD_WARM, StageOutcome
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.formats.names import short_name


class Rebuilt(NamedTuple):
    """An entry that --rebuild takes or keeps, with the reason."""

    hash: str
    path: str
    taken: bool
    reason: str


class WarmResult(Result):
    """What happened to each stage. It is not `ok` if any failed or is outdated."""

    stages: list[StageOutcome]
    # Failures of a cache as a whole.
    errors: list[str]
    cancelled: bool
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    rebuild: Sequence[Rebuilt] = ()
    # False for a dry run, and for the plan of a rebuild.
    applied: bool = True
    # The share of entries that were already there, and an estimate of the time that this saved.
    hit_rate: float | None = None
    seconds_saved: float = 0.0

    @property
    def ok(self) -> bool:
        return not self.errors and not self.cancelled and not any(stage.error for stage in self.stages)

    def _lines(self) -> Iterable[str]:
        if self.rebuild:
            yield from self._rebuild_lines()
        yield from self._outcome_lines() if self.applied else self._forecast_lines()
        yield from self._problem_lines()
        if self.hit_rate is not None:
            yield self._reuse_line(self.hit_rate)
        if self.cancelled:
            yield "Cancelled. What was warmed is saved; warm again to go on."
        elif not self.stages and not self.rebuild:
            yield "No stage was found to warm."

    def _reuse_line(self, hit_rate: float) -> str:
        reuse = f"{hit_rate:.0%} of the assets were already in the cache"
        if not self.seconds_saved:
            return f"{reuse}."
        return f"{reuse}, which saved about {format_seconds(self.seconds_saved)} (an estimate, from earlier warms)."

    def _rebuild_lines(self) -> Iterator[str]:
        rows = [
            (short_name(row.path), row.hash[:8], "rebuild" if row.taken else "keep", row.reason) for row in self.rebuild
        ]
        yield from table(("Asset", "Hash", "Verdict", "Reason"), rows)
        taken = len([row for row in self.rebuild if row.taken])
        if not self.applied:
            yield f"Would rebuild {entries(taken)}. This is only a plan: nothing changes without --apply."
        elif taken:
            yield f"Rebuilt {entries(taken)}. `ucp cache undo` puts the old ones back."
        else:
            yield "Rebuilt 0 entries."

    def _outcome_lines(self) -> Iterator[str]:
        rows = []
        for stage in self.stages:
            numbers = ("", "") if stage.outcome == FAILED else (stage.created, stage.reused)
            rows.append((stage.stage, stage.outcome, *numbers))
        yield from table(("Stage", "Outcome", ">Created", ">Reused"), rows)
        for stage in self.stages:
            if stage.selections:
                yield f"{stage.stage}: {count(stage.selections, 'variant selection')} warmed."

    def _forecast_lines(self) -> Iterator[str]:
        rows = []
        for stage in self.stages:
            time = format_seconds(stage.seconds) if stage.outcome == WOULD_WARM else ""
            rows.append((stage.stage, stage.outcome, time, some(stage.changed)))
        yield from table(("Stage", "Outcome", ">Time", "Changed"), rows)
        if not self.rebuild:
            times = [stage.seconds for stage in self.stages if stage.outcome == WOULD_WARM]
            yield f"Would warm {count(len(times), 'stage')}{time_estimate(times)}"

    def _problem_lines(self) -> Iterator[str]:
        for stage in self.stages:
            if stage.error:
                yield f"Error: {stage.stage}: {stage.error}"
            if stage.missing:
                yield f"Warning: {stage.stage} is missing {some(stage.missing, 10)}"
            if stage.warnings:
                yield f"Warning: {stage.stage}: {some(stage.warnings, 1)}"
        yield from (f"Error: {error}" for error in self.errors)


def time_estimate(seconds: Sequence[float | None]) -> str:
    """End a sentence about warming some stages, given what each took before. None is a stage never warmed."""
    known = [each for each in seconds if each]
    if not seconds:
        return "."
    if not known:
        return ". There is no time estimate, because none has been warmed before."
    estimate = f", in about {format_seconds(sum(known))} (an estimate, from earlier warms)."
    untimed = len(seconds) - len(known)
    return f"{estimate} That leaves out {count(untimed, 'stage')} never warmed before." if untimed else estimate
