"""For CI: stale stages, missing files, dangling entries, evicted pins, over budget."""

from usd_cache_persistence.cache.checks.all import check
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.cache.common.verbs import LookVerb
from usd_cache_persistence.commands.result import Findings


class Request(LookVerb[Findings]):
    strict: bool = runner.strict()

    def answer(self, survey: Survey) -> Findings:
        return Findings.judged(check(survey), survey.workspace.policy_file.ignores, self.strict)
