"""All findings about a project's caches. `check`, `status`, `fix`, `doctor` and the report all go by these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from usd_cache_persistence.base.findings import Finding, is_ignored
from usd_cache_persistence.cache.checks.entries import entry_findings
from usd_cache_persistence.cache.checks.folder import folder_findings
from usd_cache_persistence.cache.checks.levels import level_findings, missing_caches, unwarmed_maps
from usd_cache_persistence.cache.checks.packages import unreadable_packages
from usd_cache_persistence.cache.checks.policy import policy_findings
from usd_cache_persistence.cache.checks.revisions import revision_findings
from usd_cache_persistence.cache.checks.setup import ledger_not_moved, setup_findings, upgrade_finding
from usd_cache_persistence.cache.checks.stages import stage_findings
from usd_cache_persistence.cache.survey.views import Survey


def cautions(survey: Survey) -> Iterator[Finding]:
    """Return what whoever reads a plan should know."""
    workspace = survey.workspace
    yield from setup_findings(workspace)
    if not workspace.source.is_live:
        yield from unreadable_packages(survey.content, workspace.policy_file)
    yield from unwarmed_maps(survey)
    yield from policy_findings(survey)


def check(surveys: Sequence[Survey], whole_project: bool) -> list[Finding]:
    """Return every finding about these caches, errors first. All of the surveys must share one `Content`."""
    content = surveys[0].content
    policy = surveys[0].workspace.policy_file
    findings: list[Finding] = []
    for survey in surveys:
        # Caches that share a folder all see the same untracked files.
        folders = {finding.subject for finding in findings if finding.code == "untracked"}
        findings += [each for each in cache_findings(survey) if each.code != "untracked" or each.subject not in folders]
    damaged_entries = {saved.package for survey in surveys for saved in survey.damaged_entries.values()}
    findings += unreadable_packages(content, policy, leaving_out=damaged_entries)
    if whole_project:
        findings += missing_caches(content, policy)
    return in_order(findings)


def cache_findings(survey: Survey) -> list[Finding]:
    """Return the findings about one cache, without those about the project as a whole."""
    workspace = survey.workspace
    if finding := upgrade_finding(survey):
        return [finding]
    # Without the ledger, every stage would be called never warmed, so this finding stands alone. If the policy ignores
    # it, the other checks still run. Otherwise a cache would pass without having been checked.
    if (finding := ledger_not_moved(workspace)) and not is_ignored(finding, workspace.policy_file.ignores):
        return [finding]
    families = (
        stage_findings(survey),
        entry_findings(survey),
        setup_findings(workspace),
        unwarmed_maps(survey),
        policy_findings(survey),
        level_findings(survey),
        revision_findings(survey),
        folder_findings(survey),
    )
    distinct = {}
    for family in families:
        for finding in family:
            # The variant selections of a stage have one finding of each code between them.
            is_about_a_stage = finding.subject in workspace.ledger.by_stage
            distinct[finding.code, finding.subject, "" if is_about_a_stage else finding.message] = finding
    return list(distinct.values())


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Return each finding once: errors, then warnings, then notes."""
    ranks = {"error": 0, "warning": 1, "note": 2}
    return sorted(dict.fromkeys(findings), key=lambda finding: ranks[finding.severity])
