"""Fix every problem that needs no decision, in every cache, and check again. Without --apply, show only the plan."""

from __future__ import annotations

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.commands.cache.common.access import begin
from usd_cache_persistence.commands.cache.common.fix_result import FixResult
from usd_cache_persistence.commands.cache.common.fixing import carry_out_fix, plan_fix
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.runner import Context, switch


class Request(CacheVerb[FixResult]):
    apply: bool = switch("--apply", "make the changes (default: only show the plan)")

    def run(self, context: Context) -> FixResult:
        if not self.apply:
            return plan_fix(context, self.cache)
        return carry_out_fix(context, begin(context, Action.FIX), self.cache)
