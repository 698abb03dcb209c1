"""Find what is wrong with every cache and with the levels that use them. It fails on an error, so it suits CI."""

from usd_cache_persistence.base import collector
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.cache.common.checking import CheckResult, check_project
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb


class Request(CacheVerb[CheckResult]):
    strict: bool = runner.strict()

    @collector.paused()
    def run(self, context: runner.Context) -> CheckResult:
        return check_project(context, self.cache, self.strict)
