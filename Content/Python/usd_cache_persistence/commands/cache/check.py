"""For CI: stale stages, missing files, dangling entries, evicted pins, over budget."""

from usd_cache_persistence.base import collector
from usd_cache_persistence.cache import health
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.cache.common import CacheVerb, looking
from usd_cache_persistence.commands.result import Findings


class Request(CacheVerb[Findings]):
    strict: bool = runner.strict()

    @collector.paused()
    def run(self, context: runner.Context) -> Findings:
        with looking(context, self.cache) as survey:
            return Findings.judged(health.check(survey), survey.workspace.policy_file.ignores, self.strict)
