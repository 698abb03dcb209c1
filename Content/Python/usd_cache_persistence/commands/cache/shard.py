"""Warm one shard of a farm job. Only the job's own tasks ask for it."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.farm import sweep
from usd_cache_persistence.cache.farm.shards import PREFIX, SHARED, Shard, shards_of
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import StageOutcome, StageRequest
from usd_cache_persistence.cache.warm.warmer import Warmer
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder
from usd_cache_persistence.commands.cache.common.access import begin, open_workspace
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import CancelledError
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import WorkingCopy

# As it travels in the job's plan: a stage, its options or None for the defaults, its maps and its variant sets.
PlannedStage = list[Any]


class Request(CacheVerb[WarmResult]):
    # The real cache's folder.
    directory: str = ""
    job: str = ""
    number: int = 0
    # The stages that generate what all shards share, and this shard's own.
    first: Sequence[PlannedStage] = ()
    own: Sequence[PlannedStage] = ()

    def run(self, context: Context) -> WarmResult:
        base = str(self.cache)
        outcomes: list[StageOutcome] = []
        if self.first:
            base, outcomes = self._warm_shared_stages(context)
        outcomes += self._warm(context, self._shard(context, f"_{self.number}"), base, self.own)
        return WarmResult(outcomes, errors=[], cancelled=False)

    def _shard(self, context: Context, suffix: str) -> Shard:
        return Shard.named(context.project, str(self.cache), self.directory, f"{PREFIX}{self.job}{suffix}")

    def _warm_shared_stages(self, context: Context) -> tuple[str, list[StageOutcome]]:
        """Whichever task comes first warms them, and the others wait. Returns the cache that then has them."""
        turn = self._shard(context, "").lock()
        while not turn.try_acquire():
            time.sleep(0.1)
        try:
            for shard in shards_of(context.project, str(self.cache), self.directory):
                if self.job in shard.state.name and shard.is_shared and shard.finished:
                    return shard.cache, []
            shared = self._shard(context, f"_{self.number}{SHARED}")
            return shared.cache, self._warm(context, shared, str(self.cache), self.first)
        finally:
            turn.release()

    def _warm(self, context: Context, shard: Shard, base: str, stages: Sequence[PlannedStage]) -> list[StageOutcome]:
        """Warm stages into a shard whose cache starts as a copy of `base`."""
        with shard.lock(), context.watch("Warming a shard") as progress:
            if shard.finished or not stages:
                return []
            transaction = begin(context, Action.MERGE)
            if shard.state.exists():
                self._clear_earlier_attempt(context, transaction, shard)
            workspace = self._create(context, shard, base)
            defaults = workspace.default_options or {}
            requests = [
                StageRequest(stage, options or defaults, maps, named=True, variants=variant_sets)
                for stage, options, maps, variant_sets in stages
            ]
            report = Warmer(workspace, requests).run(transaction, {}, progress)
            if report.cancelled:
                raise CancelledError("Cancelled. Run this task again.")
            workspace.save_cache()
            shard.finish()
            return report.outcomes

    def _clear_earlier_attempt(self, context: Context, transaction: Transaction, shard: Shard) -> None:
        real = Survey(open_workspace(context, self.cache, Policy(context.project)))
        tracked = real.workspace.source.saved_paths() or {}
        sweep.remove_shard_caches(transaction, real, [shard])
        sweep.sweep_assets(transaction, real, [shard], keep={package_of(path).lower() for path in tracked.values()})
        sweep.remove_state(context.project, real.content, shard)

    def _create(self, context: Context, shard: Shard, base: str) -> Workspace:
        editor = context.live
        policy = Policy(context.project)
        shard.state.mkdir(parents=True)
        editor.sync_with_disk(base)
        editor.create_cache(shard.cache, shard.directory, base if editor.find_cache(base) else "")
        ledger = Ledger(shard.state, starts_from=ledger_folder(policy, str(self.cache)))
        # Only the merge tells source control about a shard's files.
        workspace = open_workspace(context, shard.cache, policy)
        return dataclasses.replace(workspace, shard_ledger=ledger, working_copy=WorkingCopy())
