"""Setting tuned values on current revisions, in an editor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.levels.rewriting import Rewriter
from usd_cache_persistence.cache.levels.tuning import Carry, Difference, Tuning
from usd_cache_persistence.cache.source.editing import Editing, Loaded
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats import asset_settings
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.project.content import Saved


class Carried(NamedTuple):
    """What was carried, and what could not be although the plan had it."""

    done: list[Carry]
    failed: list[Difference]


def carry(transaction: Transaction, survey: Survey, editing: Editing, tuning: Tuning, progress: Progress) -> Carried:
    """Change and save each successor that has values to get, and then read the values back from its file."""
    paths = survey.entries.paths
    by_package: dict[str, list[Carry]] = {}
    for each in tuning.carries:
        by_package.setdefault(package_of(paths[each.new]).lower(), []).append(each)

    def replaced_textures(package: str) -> list[str]:
        own = by_package.get(package.lower(), ())
        return [each.generated.lower() for each in own if isinstance(each.generated, str)]

    def edit(loaded: Loaded, packages: Sequence[Saved]) -> list[str]:
        for saved in packages:
            own = by_package[saved.package.lower()]
            settings = {each.key: each.value for each in own}
            loaded.set_settings(paths[own[0].new], _with_what_a_lod_group_overwrites(saved, settings))
        return [saved.package for saved in packages]

    successors = list(filter(None, map(survey.content.get, by_package)))
    # Without its marks, a value that a person resets afterwards would be carried again.
    survey.workspace.ledger.claim({record for hash in tuning.settled for record in survey.history.producers[hash]})
    rewriter = Rewriter(transaction, survey, editing, replaced_textures)
    rewriter.rewrite(successors, edit, progress)

    carried = Carried([], [])
    for saved in successors:
        now = read_package(saved.file, asset_settings.read_settings)
        for each in by_package[saved.package.lower()]:
            if now.get(each.key, asset_settings.default_of(saved.class_name, each.key)) == each.value:
                carried.done.append(each)
            else:
                why = rewriter.failures.get(saved.package, "the saved file does not have the value")
                reason = f"{asset_settings.name_of(each.key)} was not carried, because {why}"
                carried.failed.append(Difference(each.old, each.new, reason))
    settle(survey, tuning, except_for={each.new for each in carried.failed})
    return carried


def _with_what_a_lod_group_overwrites(saved: Saved, settings: asset_settings.Settings) -> asset_settings.Settings:
    """Setting a mesh's LOD group also sets its lightmap resolution, which a person may have tuned on this revision."""
    if asset_settings.LOD_GROUP not in settings:
        return settings
    return {**read_package(saved.file, asset_settings.read_settings), **settings}


def settle(survey: Survey, tuning: Tuning, except_for: Sequence[str] | set[str] = ()) -> None:
    """Note in the ledger which tuned settings each successor has dealt with."""
    recorded = survey.history.recorded
    marks = {hash: own for hash, own in tuning.settled.items() if hash not in except_for}
    entries = {hash: recorded[hash]._replace(carried=own) for hash, own in marks.items()}
    survey.workspace.ledger.update_assets(entries, survey.workspace.place)
