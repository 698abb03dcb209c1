"""The part of a warm that needs the engine: opening the cold stages, and saving the cache."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.receipts import share_receipts
from usd_cache_persistence.cache.source.writer import DirectoryWriter, Generator, Measured
from usd_cache_persistence.cache.survey.assets import SMALLEST_SIZE
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm import mending
from usd_cache_persistence.cache.warm.forecast import Forecast
from usd_cache_persistence.cache.warm.outcome import CANCELLED, FAILED, StageOutcome, StageRequest
from usd_cache_persistence.cache.warm.recorder import Recorder
from usd_cache_persistence.cache.warm.saver import AssetSaver
from usd_cache_persistence.cache.warm.stage_opener import StageOpener
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import CancelledError

# Between two checkpoints the cache is not saved, and what a budgeted cache has generated stays in memory.
CHECKPOINT_STAGES = 50


class Session:
    """Opens stages on one stage actor of our own.

    Unless it `may_write`, every stage is missing and will fail, so the cache is left alone. `is_dirty` says that the
    cache has been changed already, and has to be saved whatever the stages give.
    """

    def __init__(self, transaction: Transaction, workspace: Workspace, may_write: bool, is_dirty: bool) -> None:
        self._transaction = transaction
        self._workspace = workspace
        self._may_write = may_write
        self._is_dirty = is_dirty
        self.outcomes: dict[StageRequest, StageOutcome] = {}
        self.cancelled = False
        # What a budgeted cache's last refresh logged.
        self.measured: dict[str, Measured] = {}

    @collector.running()
    def run(self, work: Sequence[Forecast], progress: Progress) -> None:
        """Warm each forecast's stage, and give every one of them an outcome."""
        workspace = self._workspace
        survey = self._prepare(work)
        with workspace.writer.generator(survey.pins.front) as generator, workspace.receipt_log.appending() as log:
            saver = AssetSaver(self._transaction, survey, generator, log)
            recorder = Recorder(survey, generator, saver)
            opener = StageOpener(workspace, generator, recorder)
            try:
                for done, forecast in enumerate(work):
                    if done and done % CHECKPOINT_STAGES == 0:
                        self._checkpoint(generator, opener, recorder)
                        self._save_cache()
                    announce = functools.partial(progress, done, len(work))
                    announce(f"Warming {forecast.request.stage}")
                    self.outcomes[forecast.request] = opener.warm(forecast, announce)
            except (CancelledError, KeyboardInterrupt):
                self.cancelled = True
            finally:
                opener.close()
            if self._may_write:
                self._checkpoint(generator, opener, recorder)
        if self._may_write:
            # Only now, because destroying the stage actor marks the cache as changed.
            self._save_cache()
        share_receipts(workspace.ledger, list(saver.receipts.values()))
        self._fail_the_rest(work)
        if self._may_write and not any(outcome.error for outcome in self.outcomes.values()):
            workspace.receipt_log.clear()

    def _prepare(self, work: Sequence[Forecast]) -> Survey:
        workspace = self._workspace
        if self._may_write and isinstance(workspace.writer, DirectoryWriter):
            # The engine would adopt stray files during the first load, and they would pass for ours.
            workspace.writer.rescan()
            survey = Survey(workspace)
            mending.redeem_receipts(survey)
            mending.drop_dangling_materialx(survey, [record for forecast in work for record in forecast.cold])
        return Survey(workspace)

    def _fail_the_rest(self, work: Sequence[Forecast]) -> None:
        for forecast in work:
            outcome = StageOutcome(forecast.request.stage, FAILED, error=CANCELLED, cache=self._workspace.path)
            self.outcomes.setdefault(forecast.request, outcome)

    def _checkpoint(self, generator: Generator, opener: StageOpener, recorder: Recorder) -> None:
        """Let go of what has been generated. A budgeted cache then evicts, and tells the sizes of its entries."""
        workspace = self._workspace
        pins = Survey(workspace).pins.front if workspace.source.budgeted else []
        self.measured = generator.checkpoint(pins)
        if self.measured:
            self._record_sizes(opener)
        if workspace.source.budgeted:
            recorder.present = set(workspace.source.tracked())
        self._is_dirty = self._is_dirty or opener.has_created
        opener.records = []
        opener.has_created = False

    def _record_sizes(self, opener: StageOpener) -> None:
        workspace = self._workspace
        sizes = {hash: max(line.size, SMALLEST_SIZE) for hash, line in self.measured.items()}
        workspace.logged_sizes.replace({hash: [sizes[hash], line.class_name] for hash, line in self.measured.items()})
        for record in opener.records:
            for hash in record.entries.keys() & sizes.keys():
                record.entries[hash] = record.entries[hash]._replace(bytes=sizes[hash])
            workspace.ledger.write(record)

    def _save_cache(self) -> None:
        """Save it, unless its file has it all already. Writing it again would be one more change to submit."""
        if self._is_dirty or not self._file_is_up_to_date():
            self._workspace.save_cache()
        self._is_dirty = False

    def _file_is_up_to_date(self) -> bool:
        source = self._workspace.source
        saved = source.saved_paths()
        if saved is None or not source.budgeted:
            return saved == source.tracked()
        persistent = {hash for hash, line in self.measured.items() if line.persistent}
        pins = Survey(self._workspace).pins.front
        return persistent == saved.keys() and set(list(saved)[: len(pins)]) == set(pins)
