"""Findings about packages and tuning that have stayed behind on earlier revisions."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, warning
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.levels.links import PINNED, Link, Links
from usd_cache_persistence.cache.levels.tuning import Tuning
from usd_cache_persistence.cache.survey.remedies import by_decision, command
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats import asset_settings
from usd_cache_persistence.formats.names import package_of


def revision_findings(survey: Survey) -> Iterator[Finding]:
    links = Links(survey)
    if links.revisions.candidates:
        yield from link_findings(survey, links)
        yield from _uncarried_tuning(survey, Tuning(survey, links.revisions))


def link_findings(survey: Survey, links: Links) -> Iterator[Finding]:
    unattended = set(links.within(survey.workspace.policy.relink))
    for link in links.all:
        if link.obstacle != PINNED:
            yield _of_link(survey, link, links.map_of(link.package), link in unattended)


def _of_link(survey: Survey, link: Link, map_name: str, is_unattended: bool) -> Finding:
    workspace = survey.workspace
    old = package_of(survey.entries.paths[link.old])
    user = link.package if map_name in ("", link.package) else f"{link.package}, an actor of {map_name},"
    if link.new:
        message = f"{user} uses {old}, an earlier revision of {package_of(survey.entries.paths[link.new])}."
    else:
        message = f"{user} uses {old}, an earlier revision that no stage generates now."
    if link.obstacle:
        remedy = by_decision(workspace, "pin", old)
        message += f" It cannot be relinked, because {link.obstacle}. Replace it by hand, or to keep it, run {remedy}."
    else:
        remedy = Remedy((command(workspace, "relink", link.package, "--apply"),), automatic=is_unattended)
        message += f" Run {remedy}."
    return warning("earlier-revision", link.package, message, remedy)


def _uncarried_tuning(survey: Survey, tuning: Tuning) -> Iterator[Finding]:
    workspace = survey.workspace
    by_pair: dict[tuple[str, str], list[str]] = {}
    for carry in tuning.carries:
        by_pair.setdefault((carry.old, carry.new), []).append(asset_settings.name_of(carry.key))
    for pair, settings in by_pair.items():
        old, new = (package_of(survey.entries.paths[hash]) for hash in pair)
        # With the successor for its pattern, the command carries the tuning and relinks nothing.
        remedy = Remedy((command(workspace, "relink", new, "--apply"),), automatic=bool(workspace.policy.relink))
        message = (
            f"Settings were tuned by hand on {old} ({some(settings)}), but its current revision, {new}, does not have "
            f"them. Run {remedy} to carry them over."
        )
        yield warning("tuning-not-carried", new, message, remedy)
