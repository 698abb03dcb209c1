"""Warm one shard of a farm job. Only the job's own tasks ask for it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache import requests, shards
from usd_cache_persistence.cache.ledger import Ledger
from usd_cache_persistence.cache.shards import Shard
from usd_cache_persistence.cache.warm import Warmer
from usd_cache_persistence.cache.workspace import ledger_folder
from usd_cache_persistence.commands.cache.common import CacheVerb, open_workspace
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import CancelledError
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import WorkingCopy


class Request(CacheVerb[WarmResult]):
    directory: str = ""
    # Names the job. Each of `first` and `own` is a stage, its options or None, its maps and its variant sets.
    job: str = ""
    number: int = 0
    first: Sequence[list[Any]] = ()
    own: Sequence[list[Any]] = ()

    def run(self, context: Context) -> WarmResult:
        project, cache = context.project, str(self.cache)
        own, shared = (
            Shard.named(project, cache, self.directory, f"Shard_{self.job}_{self.number}{end}")
            for end in ("", shards.SHARED)
        )
        base, outcomes = cache, []
        if self.first:
            # Whichever task comes first warms what all share, and the others wait for it.
            turn = Shard.named(project, cache, self.directory, f"Shard_{self.job}").lock()
            while not turn.try_acquire():
                time.sleep(0.1)
            try:
                ours = (
                    each for each in shards.shards_of(project, cache, self.directory) if self.job in each.state.name
                )
                done = next((each for each in ours if each.finished and each.state.name.endswith(shards.SHARED)), None)
                outcomes += [] if done else self._warm(context, shared, cache, self.first)
            finally:
                turn.release()
            base = (done or shared).cache
        return WarmResult(outcomes + self._warm(context, own, base, self.own), [], False)

    def _warm(
        self, context: Context, shard: Shard, base: str, work: Sequence[list[Any]]
    ) -> list[requests.StageOutcome]:
        editor, policy, cache = context.live, Policy(context.project), str(self.cache)
        with shard.lock(), context.watch("Warming a shard") as progress:
            if shard.finished or not work:
                return []
            content = context.content()
            if shard.state.exists():
                editor.scan_files(shards.sweep(content, [shard], shards.tracked_by(content, cache)))
                storage.remove_tree(shard.state)
            shard.state.mkdir(parents=True)
            editor.catch_up(base)
            editor.create_cache(shard.cache, shard.directory, base if editor.find_cache(base) else "")
            workspace = open_workspace(context, shard.cache, policy, content=content)
            workspace.confined, workspace.ledger_is_shared, workspace.working_copy = True, False, WorkingCopy()
            workspace.ledger = Ledger(ledger_folder(policy, cache))
            workspace.ledger.folder = shard.state
            defaults = workspace.default_options or {}
            asked = [
                requests.Request(stage, options or defaults, maps, True, sets) for stage, options, maps, sets in work
            ]
            warmer = Warmer(workspace, progress)
            outcomes = warmer.run(asked, (), False)
            if warmer.cancelled:
                raise CancelledError("Cancelled. Run this task again.")
            workspace.save_cache()
            shard.finish()
            return outcomes
