"""For CI: stale stages, missing files, dangling entries, evicted pins, over budget."""

from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.cache.common import LookVerb
from usd_cache_persistence.commands.result import Findings


class Request(LookVerb[Findings]):
    strict: bool = runner.strict()

    def answer(self, survey: Survey) -> Findings:
        return Findings.judged(health.check(survey), survey.workspace.policy_file.ignores, self.strict)
