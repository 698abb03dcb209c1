"""Bringing one cache's levels and tuning up to date: the plan, and carrying it out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.levels import relink
from usd_cache_persistence.cache.levels.carry import carry
from usd_cache_persistence.cache.levels.links import Link, Links
from usd_cache_persistence.cache.levels.tuning import Carry, Difference, Tuning, describe
from usd_cache_persistence.cache.source.editing import Editing
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import FAILED
from usd_cache_persistence.cache.warm.outdated import entries_to_set_aside
from usd_cache_persistence.cache.warm.rebuild import warm_again
from usd_cache_persistence.cache.warm.set_aside import set_aside
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.asset_settings import name_of
from usd_cache_persistence.formats.names import package_of, short_name


class Relink(NamedTuple):
    """A package that is pointed from one asset to another. Assets are named by their object paths."""

    package: str
    old: str
    new: str


class Carried(NamedTuple):
    """A tuned value that is set on a current revision."""

    old: str
    new: str
    setting: str
    value: object


class Skipped(NamedTuple):
    """A package that stays on an earlier revision, or a current revision that does not get that one's tuning."""

    package: str
    old: str
    reason: str


class Update(NamedTuple):
    """What was done to one cache's levels and tuning, or would be."""

    relink: list[Relink]
    carry: list[Carried]
    skipped: list[Skipped]
    notes: list[str]
    # Something was left that would have been done, had nothing stood in the way.
    has_failed: bool = False
    # Applying it would change a package, or the cache.
    needs_an_editor: bool = False


def plan(survey: Survey, patterns: Sequence[str] | None) -> Update:
    """Plan from the project's files. Without `patterns`, every package is relinked."""
    links = Links(survey)
    tuning = Tuning(survey, links.revisions)
    planned = relink.plan(survey, links.all if patterns is None else links.within(patterns))
    update = _described(survey, planned, tuning, tuning.carries)
    if repainted := _repainted(survey):
        names = [short_name(survey.entries.paths[hash]) for hash in repainted]
        update.notes.append(
            f"The images of {some(names)} have been repainted. Applying this plan first generates new revisions "
            "from those images, and includes them in the relink."
        )
    needs_an_editor = bool(planned.done or tuning.carries or repainted)
    return update._replace(has_failed=bool(planned.failed), needs_an_editor=needs_an_editor)


def carry_out(
    transaction: Transaction, workspace: Workspace, editing: Editing, patterns: Sequence[str] | None, progress: Progress
) -> Update:
    """Do what `plan` would show now. The tuning comes first, so that no level shows a revision without it."""
    errors = _generate_repainted(transaction, Survey.after_changes(workspace), progress)
    survey = Survey.after_changes(workspace)
    tuning = Tuning(survey, Links(survey).revisions)
    carried = carry(transaction, survey, editing, tuning, progress)

    survey = Survey.after_changes(workspace)
    links = Links(survey)
    planned = relink.plan(survey, links.all if patterns is None else links.within(patterns))
    relinked = relink.Relinker(survey, links, planned).run(transaction, editing, progress)
    update = _described(survey, relinked, tuning, carried.done, carried.failed)
    update.notes.extend(errors)
    return update._replace(has_failed=bool(relinked.failed or carried.failed or errors))


def _repainted(survey: Survey) -> list[str]:
    outdated = [each.record for each in survey.stages.standings if each.record.outdated and each.is_live]
    return entries_to_set_aside(survey, outdated, whatever_keeps_them=True) if outdated else []


def _generate_repainted(transaction: Transaction, survey: Survey, progress: Progress) -> list[str]:
    """Returns a sentence for each stage that failed."""
    hashes = _repainted(survey)
    if not hashes:
        return []
    set_aside(survey, hashes)
    _, report = warm_again(transaction, survey, hashes, progress)
    return [f"{each.stage} could not be warmed: {each.error}" for each in report.outcomes if each.outcome == FAILED]


def _described(
    survey: Survey,
    relinked: relink.Relinked,
    tuning: Tuning,
    carries: Sequence[Carry],
    failures: Sequence[Difference] = (),
) -> Update:
    paths = survey.entries.paths
    skipped = [Skipped(link.package, paths[link.old], link.obstacle) for link in relinked.skipped]
    for each in (*tuning.differences, *failures):
        skipped.append(
            Skipped(
                package_of(paths[each.new]),
                paths[each.old],
                f"tuned settings are not carried over, because {each.reason}",
            )
        )
    return Update(
        [Relink(link.package, paths[link.old], paths[link.new]) for link in relinked.done],
        [Carried(paths[each.old], paths[each.new], name_of(each.key), each.value) for each in carries],
        skipped,
        [*_conflicts(survey, carries), *_about_edited_meshes(survey, tuning), *_about_lighting(survey, relinked.done)],
    )


def _conflicts(survey: Survey, carries: Sequence[Carry]) -> list[str]:
    return [
        f"Conflict: the USD has also changed {name_of(each.key)} of {short_name(survey.entries.paths[each.new])}, to "
        f"{describe(each.generated)}. The tuned value, {describe(each.value)}, wins."
        for each in carries
        if each.is_conflict
    ]


def _about_edited_meshes(survey: Survey, tuning: Tuning) -> list[str]:
    predecessors = [hash for own in tuning.edited.values() for hash in own]
    edited = [hash for hash in predecessors if survey.origins.of(hash) is Kind.EDITED]
    names = [short_name(survey.entries.paths[hash]) for hash in edited if survey.history.recorded[hash].is_mesh]
    if not names:
        return []
    return [
        f"Edits to the collision or the material slots of {some(names)} are not carried over. Make those edits in "
        "the USD."
    ]


def _about_lighting(survey: Survey, links: Sequence[Link]) -> list[str]:
    """Setting a component's mesh invalidates its baked lighting, and so does changing the Blueprint that it is from."""
    content = survey.content
    packages = {link.package for link in links if survey.history.recorded[link.old].is_mesh}
    users = [saved for saved in map(content.get, packages) if saved]
    for asset in [saved for saved in users if not saved.map]:
        users += filter(None, map(content.get, content.referencers(asset.package)))
    baked = sorted(name for name in {saved.map for saved in users if saved.map} if content.get(f"{name}_BuiltData"))
    return [f"The baked lighting of {some(baked, 20)} will need a rebuild."] if baked else []
