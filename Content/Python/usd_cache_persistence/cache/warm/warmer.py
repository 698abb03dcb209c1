"""One warm of one cache, from the requests to the report."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.prune.pin_budget import pin_shortfall
from usd_cache_persistence.cache.source.writer import Measured
from usd_cache_persistence.cache.survey.project import has_dropped_budgeted_caches, upgrade_advice
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm import bookkeeping, mending
from usd_cache_persistence.cache.warm.forecast import Forecast
from usd_cache_persistence.cache.warm.outcome import CANCELLED, FAILED, WARMED, StageOutcome, StageRequest, WarmReport
from usd_cache_persistence.cache.warm.session import Session
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import UnsupportedError


class Warmer:
    """Makes sure that the assets of each requested stage are in the cache, saved and recorded. Use it once."""

    def __init__(self, workspace: Workspace, requests: Sequence[StageRequest], force: bool = False) -> None:
        if workspace.source.budgeted and has_dropped_budgeted_caches(workspace.source.engine):
            raise UnsupportedError(upgrade_advice(workspace.path))
        self._workspace = workspace
        self._requests = requests
        self._force = force
        self._survey = Survey(workspace)
        self._report = WarmReport()
        self._cache_is_dirty = False

    def has_nothing_to_do(self) -> bool:
        """Tell whether `run` would leave the cache alone, and so needs no editor."""
        if not all(forecast.is_idle for forecast in self._forecasts()):
            return False
        return not (self._pins_need_care() or self._survey.origins.mismatched or self._workspace.ledger.damaged)

    def run(self, transaction: Transaction, whole_maps: Mapping[str, list[str]], progress: Progress) -> WarmReport:
        """Open each stage that has changed.

        `whole_maps` has each map whose every stage actor is among the requests, and the digests that its files
        had before it was read.
        """
        workspace = self._workspace
        if not workspace.is_shard:
            self._mend_after_merge()
        forecasts = self._forecasts()
        work = [forecast for forecast in forecasts if not forecast.is_idle]
        outcomes = {forecast.request: forecast.outcome() for forecast in forecasts if forecast.is_idle}
        may_write = self._check_out_files(work, whole_maps)
        if work or may_write:
            outcomes.update(self._open_stages(transaction, work, may_write, progress))
        if not workspace.is_shard:
            self._keep_the_books(forecasts, outcomes)
            self._note_failures(outcomes.values())
        self._note_warmed_maps(whole_maps, outcomes)
        workspace.save_digests()

        self._report.outcomes = [outcomes[request] for request in self._requests]
        self._report.seconds_saved = sum(_seconds_saved(each, outcomes[each.request]) for each in forecasts)
        self._report.notes += workspace.ledger.damaged.values()
        return self._report

    def _forecasts(self) -> list[Forecast]:
        return [Forecast(self._workspace, self._survey.entries, request, self._force) for request in self._requests]

    def _mend_after_merge(self) -> None:
        if notes := mending.join_conflicts(self._workspace):
            self._report.notes += notes
            self._survey = Survey(self._workspace)
        if note := mending.drop_mismatched(self._survey):
            self._report.notes.append(note)
            self._survey = Survey(self._workspace)
            self._cache_is_dirty = True

    def _pins_need_care(self) -> bool:
        """Tell whether a budgeted cache would lose pinned entries at a restart."""
        pins = self._survey.pins
        return bool(pins.front) and (not pins.are_at_the_front or bool(pin_shortfall(self._survey)))

    def _check_out_files(self, work: Sequence[Forecast], whole_maps: Collection[str]) -> bool:
        """Claim all that will be written, before any of it is. Returns whether that includes the cache."""
        workspace = self._workspace
        ledger = workspace.ledger
        present = [each for each in work if workspace.project.has_stage(each.request.stage)]
        may_write = bool(present) or self._cache_is_dirty or self._pins_need_care()
        if may_write:
            workspace.working_copy.claim([workspace.source.file])
        corrected = bookkeeping.corrected_maps(ledger, self._requests, whole_maps)
        ledger.claim([*corrected, *(record for forecast in present for record in forecast.cold)])
        for record, maps in corrected.items():
            record.maps = maps
            ledger.write(record)
        return may_write

    def _open_stages(
        self, transaction: Transaction, work: Sequence[Forecast], may_write: bool, progress: Progress
    ) -> dict[StageRequest, StageOutcome]:
        session = Session(transaction, self._workspace, may_write, self._cache_is_dirty)
        session.run(work, progress)
        self._report.cancelled = session.cancelled
        if may_write and self._workspace.source.budgeted:
            self._report_what_did_not_fit(session.measured)
        return session.outcomes

    def _report_what_did_not_fit(self, measured: Mapping[str, Measured]) -> None:
        survey = Survey(self._workspace)
        if not measured and survey.entries.paths:
            self._report.notes.append("The engine's refresh log could not be read, so sizes are unknown.")
        unsaved = {hash for hash, line in measured.items() if not line.persistent}
        if shortfall := pin_shortfall(survey, unsaved if measured else None):
            self._report.errors.append(shortfall)
        left_out = {hash for hash in unsaved if not survey.assets.is_volatile(hash)}
        cold = set()
        for record in self._requested_records():
            if not survey.entries.has_all_of(record) or not left_out.isdisjoint(record.entries):
                cold.add(record.stage)
        if cold:
            self._report.notes.append(
                f"The persistent budget has no room for {count(len(cold), 'stage')} ({some(sorted(cold))}), which "
                "the engine will have to generate again after a restart. `ucp cache budget` shows the size that "
                "would keep them."
            )

    def _requested_records(self) -> list[Record]:
        ledger = self._workspace.ledger
        bases = [ledger.find(request.stage, request.options) for request in self._requests]
        return [record for base in bases if base for record in ledger.with_variants(base)]

    def _keep_the_books(self, forecasts: Sequence[Forecast], outcomes: Mapping[StageRequest, StageOutcome]) -> None:
        workspace = self._workspace
        new_stages = {forecast.request.stage for forecast in forecasts if not forecast.records}
        self._report.notes += bookkeeping.follow_moves(workspace, new_stages)
        skipped = [record for forecast in forecasts for record in forecast.warm]
        still_there = [record for record in skipped if record in workspace.ledger.by_stage.get(record.stage, ())]
        unnamed = [each.stage for each in self._requests if not each.named and outcomes[each].outcome != FAILED]
        bookkeeping.note_use(workspace, still_there, unnamed)

    def _note_warmed_maps(
        self, whole_maps: Mapping[str, list[str]], outcomes: Mapping[StageRequest, StageOutcome]
    ) -> None:
        failed = {name for request, outcome in outcomes.items() if outcome.error for name in request.maps}
        self._workspace.warmed_maps.note({name: digests for name, digests in whole_maps.items() if name not in failed})

    def _note_failures(self, outcomes: Collection[StageOutcome]) -> None:
        causes = {each.stage: each.error for each in outcomes if each.outcome == FAILED and each.error != CANCELLED}
        self._workspace.failures.note(causes, [each.stage for each in outcomes if each.outcome != FAILED])


def _seconds_saved(forecast: Forecast, outcome: StageOutcome) -> float:
    """Estimate the time that the cache saved for one stage, from what the stage took when it was generated."""
    skipped = sum(record.seconds for record in forecast.warm)
    if outcome.outcome != WARMED or not outcome.reused:
        return skipped
    took_before = sum(record.seconds for record in forecast.cold)
    return skipped + max(0.0, took_before - (outcome.seconds or 0.0))
