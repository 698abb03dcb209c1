"""What `fix` has to do for one cache, as far as can be told before it begins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.base.findings import Finding, is_ignored
from usd_cache_persistence.cache.checks.all import cache_findings
from usd_cache_persistence.cache.checks.entries import droppable_entries
from usd_cache_persistence.cache.checks.setup import upgrade_finding
from usd_cache_persistence.cache.repair.regenerate import empty_entries, regenerable
from usd_cache_persistence.cache.survey.views import Survey


class Chores(NamedTuple):
    """The work that does not show in the plan of a warm, a relink or a prune."""

    # The hashes of the entries whose files are generated again, and of those whose mappings are dropped.
    regenerate: list[str]
    mismatched: list[str]
    dead: list[str]
    # What to warm besides all that the policy names.
    stages: list[str]
    maps: list[str]


def reason_to_leave_alone(survey: Survey) -> str:
    """Return why nothing may be done to a cache unattended, as a sentence. It is empty for most caches."""
    workspace = survey.workspace
    if upgrade_finding(survey):
        return f"{workspace.path} is a budgeted cache, which this engine no longer uses, so it is left alone."
    if not workspace.source.exists and (survey.content.referencers(workspace.path) or survey.folder.untracked):
        return (
            f"{workspace.path} is missing. It is not created, because it may only need to be synced from source "
            "control."
        )
    return ""


def chores_of(survey: Survey) -> Chores:
    ignores = survey.workspace.policy_file.ignores
    findings = [finding for finding in cache_findings(survey) if not is_ignored(finding, ignores)]
    regenerate = [*empty_entries(survey), *(hash for own in regenerable(survey).values() for hash in own)]
    dead = droppable_entries(survey).difference(regenerate)
    return Chores(regenerate, survey.origins.mismatched, sorted(dead), *_asked_to_warm(findings))


def _asked_to_warm(findings: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """Return the stages and the maps that the automatic remedies warm."""
    stages: dict[str, None] = {}
    maps: dict[str, None] = {}
    commands = [words for finding in findings if finding.remedy.automatic for words in finding.remedy.commands]
    for _, verb, *arguments in commands:
        if verb != "warm":
            continue
        words = iter(arguments)
        for word in words:
            if word == "--map":
                maps[next(words)] = None
            elif word == "--cache":
                next(words)
            else:
                stages[word] = None
    return list(stages), list(maps)
