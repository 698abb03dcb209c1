"""Opening one stage, and each of its variant selections that is not warm."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Callable

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.ledger.record import Record, with_selection
from usd_cache_persistence.cache.source.writer import Generator
from usd_cache_persistence.cache.survey.moved import new_place_of
from usd_cache_persistence.cache.warm.forecast import Forecast, cautions_about, count_entries, missing_files
from usd_cache_persistence.cache.warm.outcome import FAILED, WARMED, StageOutcome
from usd_cache_persistence.cache.warm.recorder import Recorder
from usd_cache_persistence.cache.warm.saver import TemporaryReferenceError
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import CancelledError, UcpError
from usd_cache_persistence.stages import selections
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies
    from usd_cache_persistence.stages.known_layers import KnownLayers


@dataclass
class _Tally:
    """What the loads of one stage have given so far."""

    records: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    created: int = 0
    selections: int = 0


class StageOpener:
    """Opens stages on one generator, and has each recorded."""

    def __init__(self, workspace: Workspace, generator: Generator, recorder: Recorder) -> None:
        self._workspace = workspace
        self._generator = generator
        self._recorder = recorder
        # Made for the first stage that is opened.
        self._known_layers: KnownLayers | None = None
        # The records that have been written, and whether any load created an entry. The caller resets both.
        self.records: list[Record] = []
        self.has_created = False

    def warm(self, forecast: Forecast, announce: Callable[[str], None]) -> StageOutcome:
        """Warm one request. A failure becomes the outcome, so that it does not stop other stages."""
        stage = forecast.request.stage
        started = time.perf_counter()
        changed = forecast.changed_files()
        tally = self._warm_selections(forecast, announce)
        seconds = round(time.perf_counter() - started, 3)
        cache = self._workspace.path
        if tally.errors:
            error = tally.errors[0]
            if place := new_place_of(self._workspace, stage):
                error += f" It has moved to {place}."
            return StageOutcome(stage, FAILED, error=error, cache=cache, changed=changed, seconds=seconds)
        return StageOutcome(
            stage,
            WARMED,
            created=tally.created,
            reused=max(0, count_entries(tally.records) - tally.created),
            missing=missing_files(tally.records),
            warnings=list(dict.fromkeys(tally.warnings)),
            cache=cache,
            changed=changed,
            seconds=seconds,
            selections=tally.selections,
        )

    def close(self) -> None:
        """Close the layers that were kept open for a next stage."""
        if self._known_layers:
            self._known_layers.release_all()

    def _warm_selections(self, forecast: Forecast, announce: Callable[[str], None]) -> _Tally:
        tally = _Tally()
        warm = {record.selection: record for record in forecast.warm}
        # The empty selection is the stage as it opens. Each record names the selections that lead on from it.
        pending = [""]
        for selection in pending:
            if len(pending) > selections.MOST + 1:
                sets = some(forecast.variant_sets)
                tally.errors.append(
                    f"it has more than {selections.MOST} variant selections in {sets}. Name fewer variant sets."
                )
                break
            if selection and selection not in warm:
                announce(f"Warming {forecast.request.stage} ({selections.label(selection)})")
            record = warm.get(selection) or self._try_to_open(forecast, selection, tally)
            if record:
                tally.records.append(record)
                pending += record.selections
        return tally

    def _try_to_open(self, forecast: Forecast, selection: str, tally: _Tally) -> Record | None:
        try:
            return self._open(forecast, selection, tally)
        except CancelledError:
            raise
        except TemporaryReferenceError as error:
            self._recorder.saver.take_back(error.saved)
            cause = str(error)
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}."
        except UcpError as error:
            cause = str(error)
        tally.errors.append(f"with {selections.label(selection)}: {cause}" if selection else cause)
        return None

    def _open(self, forecast: Forecast, selection: str, tally: _Tally) -> Record:
        # Imported here, so that a warm with nothing to do never pays for importing pxr.
        from usd_cache_persistence.stages.dependencies import read_stage
        from usd_cache_persistence.stages.known_layers import KnownLayers

        workspace = self._workspace
        self._known_layers = self._known_layers or KnownLayers(workspace.source_digests)
        request = forecast.request
        started = time.perf_counter()
        loads_payloads = request.options.get("initial_load_set") != "LOAD_NONE"
        sets = forecast.variant_sets
        with read_stage(workspace.project, request.stage, loads_payloads, sets, selection, self._known_layers) as found:
            record = Record(
                request.stage,
                with_selection(request.options, selection),
                workspace.source.engine or "",
                files=self._digests(request.stage, found),
                missing=sorted(found.missing),
                sequences=found.sequences,
                opaque=sorted(found.opaque),
                unresolved=found.unresolved,
                errors=found.errors,
                maps=[] if selection else list(request.maps),
                used=workspace.now.date().isoformat(),
                thorough=True,
                variants=sets,
                selections=found.selections,
            )
            with self._generator.opened(found.root, request.options, found.prims) as stage:
                record.seconds = max(0.001, round(time.perf_counter() - started, 3))
                created = self._recorder.complete(record, found, stage)
        self.records.append(record)
        self.has_created = self.has_created or created > 0
        tally.created += created
        tally.warnings += [*cautions_about([record]), *found.warnings]
        if selection:
            tally.selections += 1
        return record

    def _digests(self, stage: str, found: Dependencies) -> dict[str, str]:
        """Return the digest of each file of a stage, and MISSING for each place where one that arrived would count.

        Each is taken before USD or the engine reads the file, so that an edit made meanwhile is a change next time.
        """
        digests = dict(found.digests)
        # A stage that is named by a URI is not among its own files.
        if stage not in digests:
            digests.update(self._workspace.source_digests.afresh([stage]))
        unreadable = sorted(name for name, digest in digests.items() if digest in (MISSING, UNREADABLE))
        if unreadable:
            raise UcpError(f"{some(unreadable)} cannot be read. Check its permissions, and warm again.")
        return digests | dict.fromkeys(found.vacant - digests.keys(), MISSING)
