"""For CI: stale stages, missing files, dangling entries, evicted pins, over budget."""

from usd_cache_persistence.cache import health
from usd_cache_persistence.commands.cache.common import CacheVerb, looking
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context


class Request(CacheVerb[Findings]):
    def run(self, context: Context) -> Findings:
        with looking(context, self.cache) as survey:
            return Findings(health.check(survey))
