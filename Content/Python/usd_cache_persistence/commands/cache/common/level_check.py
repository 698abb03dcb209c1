"""The findings about one level, for an editor to show as the level is saved. The whole project is not walked."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from usd_cache_persistence.base.findings import Finding, is_ignored
from usd_cache_persistence.cache.checks.all import in_order
from usd_cache_persistence.cache.checks.folder import broken_references
from usd_cache_persistence.cache.checks.levels import layer_findings, missing_caches
from usd_cache_persistence.cache.checks.revisions import link_findings
from usd_cache_persistence.cache.checks.stages import stage_findings
from usd_cache_persistence.cache.levels.links import Links
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import open_workspace
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content, Saved
from usd_cache_persistence.project.policy import Policy

# An artist cannot put these right by changing the level, and must not be kept from submitting it.
_FOR_THE_NIGHTLY_JOB = ("never-warmed", "stale", "lost-entries", "outdated", "warm-failed")


def check_level(context: Context, level: str, caches: Sequence[str]) -> list[Finding]:
    """Judge a level as it is saved. `caches` are the project's, which only an editor knows without a walk."""
    policy = Policy(context.project)
    own_folders = [_folder_of(level), _actors_folder_of(level) + "/"]
    own = _packages_of(context.content().only(own_folders), level)
    referred = {name.lower() for saved in own for name in saved.references}
    named = [cache for saved in own for _, cache, _ in saved.actors]
    cache_folders = [_folder_of(cache) for cache in (policy.default_cache, *caches, *filter(None, named))]
    with_caches = context.content().only([*own_folders, *cache_folders])

    findings = [each for each in missing_caches(with_caches, policy) if each.subject in named]
    used = {(cache or policy.default_cache).lower() for cache in named}
    for cache in caches:
        directory = open_workspace(context, cache, policy, with_caches).source.directory
        uses_its_assets = bool(directory) and any(name.startswith(f"{directory.lower()}/") for name in referred)
        if uses_its_assets or cache.lower() in used:
            content = context.content().only([*own_folders, *cache_folders, *filter(None, [directory])])
            findings += _of_cache(Survey(open_workspace(context, cache, policy, content)), level, own)
    return [finding for finding in in_order(findings) if not is_ignored(finding, policy.ignores)]


def _folder_of(package: str) -> str:
    return package.rpartition("/")[0]


def _actors_folder_of(level: str) -> str:
    mount, _, rest = level[1:].partition("/")
    return f"/{mount}{EXTERNAL_ACTORS}{rest}"


def _packages_of(content: Content, level: str) -> list[Saved]:
    candidates = [content.get(level), *content.under(_actors_folder_of(level))]
    return [saved for saved in candidates if saved and saved.map.lower() == level.lower()]


def _of_cache(survey: Survey, level: str, own: Sequence[Saved]) -> Iterator[Finding]:
    packages = {saved.package for saved in own}
    yield from (
        each for each in (*layer_findings(survey), *link_findings(survey, Links(survey))) if each.subject in packages
    )
    yield from broken_references(survey, among=packages)
    stages = {survey.levels.stage_of(actor) for actor in survey.levels.present_actors if actor.map in packages}
    if not stages:
        return
    for finding in stage_findings(survey):
        if finding.subject in stages:
            yield dataclasses.replace(finding, severity="warning") if finding.code in _FOR_THE_NIGHTLY_JOB else finding
