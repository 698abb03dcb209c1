"""Checking a project's caches. Every command that says whether all is well goes by this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.cache.checks.all import check
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import looking_at_all
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context


class CheckResult(Findings):
    """The findings about some caches. It fails on an error, and if it is `strict`, on a warning too."""

    # The caches that were checked.
    caches: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        return {**super()._data(), "caches": list(self.caches)}


def checked(surveys: Sequence[Survey], whole_project: bool, strict: bool = False) -> CheckResult:
    """Return the findings about surveys that share one look at the project, less those that +Ignore names."""
    ignores = surveys[0].workspace.policy_file.ignores
    caches = [survey.workspace.path for survey in surveys]
    return CheckResult.judged(check(surveys, whole_project), ignores, strict, caches=caches)


def check_project(context: Context, cache: str | None, strict: bool = False) -> CheckResult:
    """Check one cache, or with None, every cache of the project and of the policy."""
    with looking_at_all(context, cache) as surveys:
        return checked(surveys, cache is None, strict)
