"""All findings about a cache, and the next step that they call for."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import entries, some
from usd_cache_persistence.cache.checks.entries import entry_findings
from usd_cache_persistence.cache.checks.folder import folder_findings
from usd_cache_persistence.cache.checks.levels import level_findings, unwarmed_maps
from usd_cache_persistence.cache.checks.packages import unreadable_packages
from usd_cache_persistence.cache.checks.policy import policy_findings
from usd_cache_persistence.cache.checks.setup import needs_upgrade, setup_findings
from usd_cache_persistence.cache.checks.stages import stage_findings
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.readiness import not_warm
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.repaints import explain_outdated


def cautions(survey: Survey) -> Iterator[Finding]:
    """Return what whoever reads a plan or a status should know."""
    workspace = survey.workspace
    yield from setup_findings(workspace)
    if not workspace.source.is_live:
        yield from unreadable_packages(survey.content, workspace.policy_file)
    yield from unwarmed_maps(survey.levels)
    yield from policy_findings(survey)


def project_findings(survey: Survey) -> Iterator[Finding]:
    """Return the findings that take a walk through all of the project's packages."""
    if survey.workspace.source.is_live:
        yield from unreadable_packages(survey.content, survey.workspace.policy_file)
    yield from level_findings(survey)
    yield from folder_findings(survey)


def check(survey: Survey) -> list[Finding]:
    """Return every finding about the cache, errors first."""
    workspace = survey.workspace
    if workspace.source.budgeted and (upgrade := needs_upgrade(workspace.path, workspace.source.engine)):
        return [upgrade]
    distinct = {}
    for finding in (*stage_findings(survey), *entry_findings(survey), *cautions(survey), *project_findings(survey)):
        # The variant selections of a stage have one finding of each code between them.
        is_about_a_stage = finding.subject in workspace.ledger.by_stage
        distinct[finding.code, finding.subject, "" if is_about_a_stage else finding.message] = finding
    return sorted(distinct.values(), key=lambda finding: finding.severity)


def next_step(survey: Survey, plan: Plan) -> str:
    """Return the one thing to do next. A prune is advised only if its plan has something to remove."""
    workspace = survey.workspace
    if workspace.source.budgeted and (upgrade := needs_upgrade(workspace.path, workspace.source.engine)):
        return upgrade.message
    if not workspace.ledger.by_stage and not workspace.policy.names_something and not plan.removals:
        if dangling := survey.entries.dangling:
            return f"Sync the project: the files of {entries(len(dangling))} are missing, and still used."
        where = "the policy file" if workspace.project.policy_file.exists() else "a policy file (`ucp init` writes one)"
        return f"Name the stages and maps that you use in {where} and run `cache warm`, or warm one by name."
    return _warm_step(survey) or _prune_step(survey, plan)


def _warm_step(survey: Survey) -> str:
    if not_warm(survey):
        return "Run `cache warm`: not all that the policy names is warm."
    current = [standing for standing in survey.stages.standings if not standing.replaced]
    if stale := dict.fromkeys(standing.record.stage for standing in current if standing.is_stale):
        return f"Warm what has changed: {some(stale)}."
    if outdated := [standing.record for standing in current if standing.record.outdated]:
        return f"{outdated[0].stage} {explain_outdated(survey, outdated[0])}"
    return ""


def _prune_step(survey: Survey, plan: Plan) -> str:
    if plan.removals:
        return "Run `cache prune`" + (": the cache is over MaxSize." if plan.kept_from else " to see what can go.")
    if Plan(plan.facts, Limits(also=[Kind.UNKNOWN]), survey.workspace.now).removals:
        return "Once the policy names all that you use, `cache prune --also unknown` shows what else could go."
    return "What must be kept is over MaxSize. Raise it, or name and pin less." if plan.excess else ""
