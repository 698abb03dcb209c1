"""Warming: open each stage that changed, so that its entries are in the cache and saved."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence
from typing import cast

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache import advisories, merging, moves, upkeep
from usd_cache_persistence.cache.budget import pin_shortfall
from usd_cache_persistence.cache.inventory import SMALLEST, Inventory
from usd_cache_persistence.cache.ledger import Record, selecting
from usd_cache_persistence.cache.recording import Recorder
from usd_cache_persistence.cache.requests import Forecast, Request, StageOutcome, count_entries, missing_from
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import DirectoryWriter, Generator, Measured
from usd_cache_persistence.errors import CancelledError, UcpError, UnsupportedError
from usd_cache_persistence.stages import selections
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE

# Between checkpoints the cache is not saved, and what a budgeted one generated stays in memory.
CHECKPOINT_STAGES = 50


class Warmer:
    """One warm of one cache. `whole_maps` are those whose every stage actor has been read."""

    def __init__(self, workspace: Workspace, progress: Progress) -> None:
        for problem in advisories.needs_upgrade(workspace.path, workspace.source.engine) * workspace.source.budgeted:
            raise UnsupportedError(problem.message)
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.cancelled = False
        # An estimate, from what the same stages took before.
        self.seconds_saved = 0.0
        self._workspace = workspace
        self._progress = progress
        self._survey = Survey(workspace)
        self._changed = False
        self._unmeasured: list[Record] = []
        self._measured: dict[str, Measured] = {}

    def is_idle(self, requests: Sequence[Request], force: bool) -> bool:
        idle = all(Forecast(self._survey, request, force).is_idle for request in requests)
        return idle and not (self._pins_need_care() or self._survey.mismatched or self._workspace.ledger.damaged)

    def run(self, requests: Sequence[Request], whole_maps: Sequence[str], force: bool) -> list[StageOutcome]:
        workspace, ledger = self._workspace, self._workspace.ledger
        if not workspace.confined:
            self._mend()
        forecasts = [Forecast(self._survey, request, force) for request in requests]
        outcomes = {each.request: each.outcome() for each in forecasts if each.is_idle}
        work = [each for each in forecasts if not each.is_idle]
        asked = {ledger.find(r.stage, r.options): r.maps for r in requests if r.maps}
        amended = upkeep.amendments(workspace, asked, whole_maps)
        viable = [each for each in work if (workspace.project.root / each.request.stage).is_file()]
        opens = bool(viable) or self._pins_need_care() or self._changed
        workspace.working_copy.claim([workspace.source.file] * opens)
        written = [*amended, *(record for each in viable for record in each.cold)]
        workspace.claim_records((record.stage, record.options) for record in written)
        for record in amended:
            record.maps = amended[record]
            workspace.write_record(record)
        if work or opens:
            self._warm_all(work, outcomes, opens)
        self.seconds_saved += sum(record.seconds for each in forecasts for record in each.warm)
        if not workspace.confined:
            self.notes += moves.take_over(workspace, {each.request.stage for each in work if not each.family})
            unnamed = [r.stage for r in requests if not r.named and outcomes[r].outcome != "failed"]
            warm = (record for each in forecasts for record in each.warm)
            upkeep.note_use(workspace, [r for r in warm if r in ledger.by_stage.get(r.stage, ())], unnamed)
        failed = {name for request, outcome in outcomes.items() if outcome.error for name in request.maps}
        workspace.warmed_maps.update({m.lower(): workspace.map_digests(m) for m in whole_maps if m not in failed})
        workspace.save_indexes()
        self.notes += ledger.damaged.values()
        return [outcomes[request] for request in requests]

    def _mend(self) -> None:
        """After a merge: records that hold both sides, and hashes that lead to another's asset."""
        workspace = self._workspace
        if healed := merging.heal_conflicts(workspace):
            self.notes += healed
            self._survey = Survey(workspace)
        if wrong := {hash: self._survey.paths[hash] for hash in self._survey.mismatched}:
            workspace.working_copy.claim([workspace.source.file])
            cast(DirectoryWriter, workspace.writer).remove(wrong, {}, lambda done: None)
            self.notes.append(
                f"Dropped {count(len(wrong), 'mapping')} to an asset of another hash ({some(sorted(wrong.values()))}). "
                "The files stay."
            )
            self._changed, self._survey = True, Survey(workspace)

    def _pins_need_care(self) -> bool:
        inventory = self._survey
        return bool(inventory.front) and (not inventory.pins_come_first or bool(pin_shortfall(inventory)))

    @collector.running()
    def _warm_all(self, work: Sequence[Forecast], outcomes: dict[Request, StageOutcome], opens: bool) -> None:
        workspace, inventory = self._workspace, Inventory(self._workspace)
        if opens and isinstance(workspace.writer, DirectoryWriter):
            # The engine would adopt stray files during the first load, and they would pass for ours.
            workspace.writer.rescan()
            merging.claim_births(Inventory(workspace))
            inventory = Inventory(workspace)
        self._recorder = Recorder(inventory)
        with workspace.writer.generator(inventory.front) as generator:
            try:
                for done, each in enumerate(work):
                    self._progress(done, len(work), f"Warming {each.request.stage}")
                    outcomes[each.request] = self._warm_family(generator, each, done, len(work))
                    if (done + 1) % CHECKPOINT_STAGES == 0 and done + 1 < len(work):
                        self._checkpoint(generator)
                        self._save()
            except (CancelledError, KeyboardInterrupt):
                self.cancelled = True
            if opens:
                self._checkpoint(generator)
        # Only now, since destroying the actor marks the cache as changed.
        if opens:
            self._save()
        merging.write_births(workspace, self._recorder.births)
        for request in (each.request for each in work if each.request not in outcomes):
            error = "cancelled before it was warmed."
            outcomes[request] = StageOutcome(request.stage, "failed", error=error, cache=workspace.path)
        if workspace.source.budgeted and opens:
            self._report_overflow(list(outcomes))

    def _warm_family(self, generator: Generator, forecast: Forecast, done: int, total: int) -> StageOutcome:
        """The stage as it opens, and then each selection that is not warm."""
        request, started, changed = forecast.request, time.perf_counter(), forecast.changed()
        warm = {record.selection: record for record in forecast.warm}
        pending, family, warnings, errors, created, opened = [""], [], list[str](), [], 0, 0
        for selection in pending:
            try:
                if len(pending) > selections.MOST + 1:
                    sets = f"has more than {selections.MOST} selections in {some(forecast.sets)}"
                    errors.append(f"it {sets}. Name fewer variant sets.")
                    break
                if selection not in warm:
                    if selection:
                        self._progress(done, total, f"Warming {request.stage} ({selections.label(selection)})")
                    warm[selection], made, said = self._warm(generator, forecast, selection)
                    created, opened, warnings = created + made, opened + bool(selection), warnings + said
            except CancelledError:
                raise
            except (UcpError, OSError) as error:
                cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else str(error)
                errors.append(f"with {selections.label(selection)}: {cause}" if selection else cause)
            else:
                family.append(warm[selection])
                pending += warm[selection].selections
        seconds = round(time.perf_counter() - started, 3)
        outcome = StageOutcome(request.stage, "failed", cache=self._workspace.path, changed=changed, seconds=seconds)
        if errors:
            return dataclasses.replace(outcome, error=errors[0] + self._where_it_went(request.stage))
        self.seconds_saved += max(0.0, sum(record.seconds for record in forecast.cold) - seconds)
        return dataclasses.replace(
            outcome,
            outcome="warmed",
            created=created,
            reused=max(0, count_entries(family) - created),
            missing=missing_from(family),
            warnings=list(dict.fromkeys(warnings)),
            selections=opened,
        )

    def _where_it_went(self, stage: str) -> str:
        return f" It has moved to {place}." if (place := moves.destination(self._workspace, stage)) else ""

    def _warm(self, generator: Generator, forecast: Forecast, selection: str) -> tuple[Record, int, list[str]]:
        """Returns the new record, how many entries were created, and USD's warnings."""
        # Here and not at the top: a warm with nothing to do never pays for importing pxr.
        from usd_cache_persistence.stages.dependencies import read_stage

        workspace, request, started = self._workspace, forecast.request, time.perf_counter()
        stage, payloads = request.stage, request.options.get("initial_load_set") != "LOAD_NONE"
        with read_stage(workspace.project, stage, payloads, forecast.sets, selection) as found:
            # Before the load, so that an edit made during it shows as a change next time.
            files = workspace.sources.afresh(sorted({stage, *found.files}))
            if unreadable := [name for name, digest in files.items() if digest in (MISSING, UNREADABLE)]:
                raise UcpError(f"{some(unreadable)} cannot be read. Check its permissions, and warm again.")
            files.update(dict.fromkeys(found.vacant - files.keys(), MISSING))
            generated = generator.generate(workspace.project.root / stage, request.options, found.prims)
        record = Record(
            stage,
            selecting(request.options, selection),
            workspace.source.engine or "",
            files,
            missing=sorted(found.missing),
            sequences=found.sequences,
            opaque=sorted(found.opaque),
            maps=[] if selection else list(request.maps),
            used=workspace.now.date().isoformat(),
            thorough=True,
            seconds=max(0.001, round(time.perf_counter() - started, 3)),
            variants=forecast.sets,
            selections=found.selections,
        )
        created = len(self._recorder.record(record, found, generated, generator))
        self._changed |= bool(created)
        self._unmeasured.append(record)
        return record, created, found.warnings

    def _save(self) -> None:
        """Unless the file already has it all: writing it again would be one more change to submit."""
        workspace = self._workspace
        saved = None if self._changed else workspace.source.saved_paths()
        if workspace.source.budgeted:
            kept, front = {hash for hash, line in self._measured.items() if line.persistent}, Inventory(workspace).front
            same = saved is not None and kept == saved.keys() and set(list(saved)[: len(front)]) == set(front)
        else:
            same = saved == workspace.source.tracked()
        if not same:
            workspace.save_cache()
        self._changed = False

    def _checkpoint(self, generator: Generator) -> None:
        workspace = self._workspace
        self._measured = generator.checkpoint(Inventory(workspace).front if workspace.source.budgeted else [])
        if self._measured:
            sizes = {hash: max(line.size, SMALLEST) for hash, line in self._measured.items()}
            workspace.measured.replace({hash: [sizes[hash], line.class_name] for hash, line in self._measured.items()})
            for record in self._unmeasured:
                for hash in record.entries.keys() & sizes.keys():
                    record.entries[hash]["bytes"] = sizes[hash]
                workspace.write_record(record)
        self._unmeasured = []
        if workspace.source.budgeted:
            self._recorder.present = set(workspace.source.tracked())

    def _report_overflow(self, requests: list[Request]) -> None:
        workspace, inventory = self._workspace, Inventory(self._workspace)
        if not self._measured and inventory.paths:
            self.notes.append("The engine's refresh log could not be read, so sizes are unknown.")
        unsaved = {hash for hash, line in self._measured.items() if not line.persistent}
        if problem := pin_shortfall(inventory, unsaved if self._measured else None):
            self.errors.append(problem)
        bases = filter(None, (workspace.ledger.find(request.stage, request.options) for request in requests))
        records = [record for base in bases for record in workspace.ledger.family(base)]
        left_out = {hash for hash in unsaved if not inventory.details(hash).get("volatile")}
        cold = sorted({r.stage for r in records if not inventory.holds(r) or left_out & r.entries.keys()})
        if cold:
            self.notes.append(
                f"The persistent budget has no room for {count(len(cold), 'stage')} ({some(cold)}), "
                "which will be cold after a restart. `cache budget` shows the size that would keep them."
            )
