"""The one thing to do next, which `status` ends with."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.remedies import by_decision
from usd_cache_persistence.cache.survey.views import Survey


def next_step(survey: Survey, plan: Plan, findings: Sequence[Finding]) -> str:
    """`findings` are those of a check. The answer is empty only if that check would pass, even with --strict."""
    problems = [finding for finding in findings if finding.severity != "note"]
    pressing = [finding for finding in problems if finding.severity == "error" or finding.remedy.automatic]
    if pressing:
        return _first_of(pressing[0], len(problems))
    step = _naming_step(survey, plan) or _prune_step(survey, plan)
    if step or not problems:
        return step
    return _first_of(problems[0], len(problems))


def _first_of(finding: Finding, number: int) -> str:
    if number == 1:
        return finding.message
    return f"{finding.message} `ucp cache check` lists {count(number - 1, 'more finding')}."


def _naming_step(survey: Survey, plan: Plan) -> str:
    workspace = survey.workspace
    if workspace.ledger.by_stage or workspace.policy.names_something or plan.removals:
        return ""
    where = "the policy file" if workspace.project.policy_file.exists() else "a policy file (`ucp init` writes one)"
    warm = by_decision(workspace, "warm")
    return (
        f"Name the stages and maps that you use in {where} and run {warm}. To warm a single stage, add its path to "
        "that command."
    )


def _prune_step(survey: Survey, plan: Plan) -> str:
    """A prune is advised only if its plan has something to remove."""
    workspace = survey.workspace
    if plan.removals:
        return f"Run {by_decision(workspace, 'prune')} to see what can go."
    if Plan(plan.facts, Limits(also=[Kind.UNKNOWN]), workspace.now).removals:
        prune = by_decision(workspace, "prune", "--also", "unknown")
        return f"Once the policy names all that you use, {prune} shows what else could go."
    return ""
