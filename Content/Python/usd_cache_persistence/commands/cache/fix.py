"""Carry out every remedy that needs no decision, for every cache, and check again; only with --apply."""

from __future__ import annotations

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.commands.cache.common.access import begin
from usd_cache_persistence.commands.cache.common.fix_result import FixResult
from usd_cache_persistence.commands.cache.common.fixing import carry_out_fix, plan_fix
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.runner import Context, switch


class Request(CacheVerb[FixResult]):
    apply: bool = switch("--apply", "carry the plan out")

    def run(self, context: Context) -> FixResult:
        if not self.apply:
            return plan_fix(context, self.cache)
        return carry_out_fix(context, begin(context, Action.FIX), self.cache)
