"""Warming: open each stage that changed, so that its entries are in the cache and saved."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.budget import pin_shortfall
from usd_cache_persistence.cache.freshness import FRESH, freshness
from usd_cache_persistence.cache.inventory import SMALLEST, Inventory
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.recording import Recorder
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import DirectoryWriter, Generator, Measured
from usd_cache_persistence.errors import CancelledError, EditorNeededError, UcpError
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE

# Between checkpoints, what was generated stays in memory and the cache is not saved.
CHECKPOINT_STAGES = 50
# A shared ledger would otherwise change every day.
USE_DAYS = 7


@dataclass(eq=False)
class Request:
    stage: str
    options: Options
    maps: Sequence[str] = ()
    # Named by the policy, so that it never expires.
    named: bool = False


@dataclass(frozen=True)
class StageOutcome:
    stage: str
    outcome: str
    created: int = 0
    reused: int = 0
    missing: Sequence[str] = ()
    warnings: Sequence[str] = ()
    error: str = ""
    cache: str = ""
    # Entries that were made again, since an image of theirs had changed or that was asked for.
    rebuilt: int = 0


class Warmer:
    """One warm of one cache. `whole_maps` are those whose every stage actor has been read."""

    def __init__(self, workspace: Workspace, progress: Progress) -> None:
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.cancelled = False
        self._workspace = workspace
        self._outcome = functools.partial(StageOutcome, cache=workspace.path)
        self._progress = progress
        self._inventory = Inventory(workspace)
        self._today = workspace.now.date().isoformat()
        self._created = 0
        self._unmeasured: list[Record] = []
        self._measured: dict[str, Measured] = {}

    def _current(self, requests: Sequence[Request], force: bool) -> dict[Request, Record]:
        records = ((request, self._workspace.ledger.find(request.stage, request.options)) for request in requests)
        return {request: record for request, record in records if record and not force and self._is_warm(record)}

    def is_idle(self, requests: Sequence[Request], force: bool) -> bool:
        return len(self._current(requests, force)) == len(requests) and not self._pins_need_care()

    def run(self, requests: Sequence[Request], whole_maps: Sequence[str], force: bool) -> list[StageOutcome]:
        workspace, current = self._workspace, self._current(requests, force)
        outcomes = {
            request: self._outcome(record.stage, "unchanged", 0, len(record.entries), record.missing)
            for request, record in current.items()
        }
        work = [request for request in requests if request not in outcomes]
        amended = self._amendments(requests, whole_maps)
        viable = [request for request in work if (workspace.project.root / request.stage).is_file()]
        opens = bool(viable) or self._pins_need_care()
        ledger_files = [workspace.ledger.file_of(request.stage, request.options) for request in viable]
        ledger_files += [workspace.ledger.file_of(record.stage, record.options) for record in amended]
        workspace.working_copy.claim([workspace.source.file] * opens + ledger_files * workspace.ledger_is_shared)
        for record in amended:
            record.maps = amended[record]
            workspace.write_record(record)
        if work or opens:
            self._warm_all(work, outcomes, opens)
        self._note_use(current, [r.stage for r in requests if not r.named and outcomes[r].outcome != "failed"])
        failed = {name for request in work if outcomes[request].outcome == "failed" for name in request.maps}
        workspace.warmed_maps.update({m.lower(): workspace.map_digests(m) for m in whole_maps if m not in failed})
        workspace.save_indexes()
        self.notes += workspace.ledger.damaged.values()
        return [outcomes[request] for request in requests]

    def _is_warm(self, record: Record) -> bool:
        fresh = freshness(self._workspace, record) is FRESH and not (record.opaque or record.outdated)
        return fresh and self._inventory.holds(record)

    def _pins_need_care(self) -> bool:
        inventory = self._inventory
        return bool(inventory.front) and (not inventory.pins_come_first or bool(pin_shortfall(inventory)))

    def _amendments(self, requests: Sequence[Request], whole_maps: Sequence[str]) -> dict[Record, list[str]]:
        """Records whose list of maps is out of date, each with the right one."""
        ledger = self._workspace.ledger
        asked = {ledger.find(r.stage, r.options): r.maps for r in requests if r.maps}
        read = {name.lower() for name in whole_maps}
        amended = {}
        for record in ledger.records if asked or read else ():
            maps = sorted({*(name for name in record.maps if name.lower() not in read), *asked.get(record, ())})
            if maps != record.maps:
                amended[record] = maps
        return amended

    def _note_use(self, current: dict[Request, Record], unnamed: list[str]) -> None:
        """Bring the ledger's days up to date, with this warm and with stages that were opened by hand."""
        workspace = self._workspace
        usage, today = workspace.usage, workspace.now.date()
        usage.note(unnamed, today)
        noted = (record for stage in usage.table for record in workspace.ledger.by_stage.get(stage, ()))
        days = {record: last for record in noted if (last := usage.last(record.stage, "", today))}
        days.update(dict.fromkeys(current.values(), today))
        for record, day in days.items():
            recorded = date.fromisoformat(record.used) if record.used else date.min
            if (recorded - today).days > 1:
                usage.set_aside(record.stage, record.used, today)
            elif (day - recorded).days < USE_DAYS:
                continue
            try:
                workspace.claim_records([(record.stage, record.options)])
            except EditorNeededError:
                raise
            except UcpError:
                usage.note([record.stage], day)
            else:
                record.used = day.isoformat()
                workspace.write_record(record)

    @collector.running()
    def _warm_all(self, work: Sequence[Request], outcomes: dict[Request, StageOutcome], opens: bool) -> None:
        workspace = self._workspace
        if opens and isinstance(workspace.writer, DirectoryWriter):
            # The engine would adopt stray files during the first load, and they would pass for ours.
            workspace.writer.rescan()
            self._inventory = Inventory(workspace)
        self._recorder = Recorder(self._inventory)
        with workspace.writer.generator(self._inventory.front) as generator:
            try:
                for done, request in enumerate(work):
                    self._progress(done, len(work), f"Warming {request.stage}")
                    outcomes[request] = self._try(generator, request)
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
        for request in work:
            stopped = self._outcome(request.stage, "failed", error="cancelled before it was warmed.")
            outcomes.setdefault(request, stopped)
        if workspace.source.budgeted and opens:
            self._report_overflow(list(outcomes))

    def _try(self, generator: Generator, request: Request) -> StageOutcome:
        try:
            return self._warm(generator, request)
        except CancelledError:
            raise
        except UcpError as error:
            return self._outcome(request.stage, "failed", error=str(error))
        except OSError as error:
            return self._outcome(request.stage, "failed", error=f"{error.filename}: {error.strerror}.")

    def _warm(self, generator: Generator, request: Request) -> StageOutcome:
        # Here and not at the top: a warm with nothing to do never pays for importing pxr.
        from usd_cache_persistence.stages.dependencies import read_stage

        workspace, stage = self._workspace, request.stage
        with read_stage(workspace.project, stage, request.options.get("initial_load_set") != "LOAD_NONE") as found:
            # Before the load, so that an edit made during it shows as a change next time.
            files = workspace.sources.afresh(sorted({stage, *found.files}))
            if unreadable := [name for name, digest in files.items() if digest in (MISSING, UNREADABLE)]:
                raise UcpError(f"{some(unreadable)} cannot be read. Check its permissions, and warm again.")
            files.update(dict.fromkeys(found.vacant - files.keys(), MISSING))
            generated = generator.generate(workspace.project.root / stage, request.options, found.prims)
        record = Record(
            stage,
            request.options,
            workspace.source.engine or "",
            files,
            missing=sorted(found.missing),
            sequences=found.sequences,
            opaque=sorted(found.opaque),
            maps=list(request.maps),
            used=self._today,
            thorough=True,
        )
        created = len(self._recorder.record(record, found, generated, generator))
        self._created += created
        self._unmeasured.append(record)
        return self._outcome(stage, "warmed", created, len(generated.made) - created, record.missing, found.warnings)

    def _save(self) -> None:
        """Unless the file already has it all: writing it again would be one more change to submit."""
        workspace = self._workspace
        saved = None if self._created else workspace.source.saved_paths()
        if workspace.source.budgeted:
            kept, front = {hash for hash, line in self._measured.items() if line.persistent}, Inventory(workspace).front
            same = saved is not None and kept == saved.keys() and set(list(saved)[: len(front)]) == set(front)
        else:
            same = saved == workspace.source.tracked()
        if not same:
            workspace.save_cache()
        self._created = 0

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
        records = [record for r in requests if (record := workspace.ledger.find(r.stage, r.options))]
        left_out = {hash for hash in unsaved if not inventory.details(hash).get("volatile")}
        cold = [record.stage for record in records if not inventory.holds(record) or left_out & record.entries.keys()]
        if cold:
            self.notes.append(
                f"The persistent budget has no room for {count(len(cold), 'stage')} ({some(cold)}), "
                "which will be cold after a restart. `cache budget` shows the size that would keep them."
            )
