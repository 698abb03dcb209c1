"""What can be done about a material whose image has been repainted?"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.ledger.images import repainted_materials
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.keepers import PINNED, Keepers
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision, command, stage_argument
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import package_of, short_name


def entries_to_rebuild(survey: Survey, record: Record) -> list[str]:
    """Return a record's materials whose images have changed, each after any texture that has to go with it."""
    hashes = []
    for material, images in repainted_materials(record, survey.workspace.place).items():
        for image in images:
            # A tiled texture's hash covers only one tile, so the engine would reuse it.
            if image in record.sequences:
                hashes += _textures_from(survey, material, image)
        hashes.append(material)
    return [hash for hash in dict.fromkeys(hashes) if hash in survey.entries.paths]


def _textures_from(survey: Survey, material: str, template: str) -> list[str]:
    """Return the material's textures that are named after a UDIM template, or all of them if none is."""
    assets = survey.assets
    textures = [need for need in assets.needs(material) if (assets.class_of(need) or "").startswith("Texture")]
    stem = re.sub(r"\W", "_", posixpath.basename(template).partition("<")[0]).strip("_").lower()
    named = [hash for hash in textures if stem in short_name(survey.entries.paths.get(hash, "")).lower()]
    return named or textures


def entries_to_set_aside(survey: Survey, records: Iterable[Record], whatever_keeps_them: bool) -> list[str]:
    """Return the repainted entries that have to stay, and so make way for new revisions instead of being rebuilt.

    A warm does that for those that something outside the ledger refers to. A relink does it `whatever_keeps_them`,
    since it goes on to carry their tuning.
    """
    if not survey.workspace.source.directory or survey.workspace.ledger.damaged:
        return []
    chosen: dict[str, None] = {}
    keepers = Keepers(survey)
    for record in records:
        hashes = entries_to_rebuild(survey, record)
        obstacles = Clearance(survey, hashes).kept.values()
        has_to_stay = bool(obstacles) if whatever_keeps_them else any(each.is_a_user for each in obstacles)
        if has_to_stay and all(_may_change_its_hash(survey, keepers, hash) for hash in hashes):
            chosen.update(dict.fromkeys(hashes))
    return list(chosen)


def _may_change_its_hash(survey: Survey, keepers: Keepers, hash: str) -> bool:
    # A pinned stage gets new revisions like any other. A pinned asset is one that its stage is meant to go on using.
    is_pinned = survey.pins.asset_patterns.match(survey.entries.paths[hash])
    is_held = keepers.always_kept.get(hash, PINNED) != PINNED or hash in survey.in_use
    return not is_pinned and not is_held and survey.origins.of(hash) is not Kind.MISMATCHED


def explain_outdated(survey: Survey, record: Record) -> tuple[str, Remedy]:
    """Complete the sentence "<stage> ..." for a record with a repainted image, and return the remedy that works."""
    workspace = survey.workspace
    problem = f"is outdated: the cache has an earlier version of {some(record.outdated)}"
    stage = stage_argument(record.stage)
    what_to_warm = ("--map", record.maps[0]) if record.maps else (stage,)
    hashes = entries_to_rebuild(survey, record)
    obstacles = Clearance(survey, hashes).kept.values()
    if not obstacles or entries_to_set_aside(survey, [record], whatever_keeps_them=False):
        warm = automatic(workspace, "warm", *what_to_warm)
        return f"{problem}. Run {warm}.", warm

    obstacle = min(obstacles, key=lambda each: each.yields_when_asked)
    problem += f", and {short_name(obstacle.path)} is {obstacle.why}."
    rebuild = by_decision(workspace, "warm", stage, "--rebuild", "--apply")
    if entries_to_set_aside(survey, [record], whatever_keeps_them=True):
        # With the material for its pattern, the command relinks no level.
        material = package_of(survey.entries.paths[hashes[-1]])
        relink = Remedy((command(workspace, "relink", material, "--apply"),), automatic=bool(workspace.policy.relink))
        advice = f"{relink} generates a new revision, and carries its tuned settings over."
        if obstacle.yields_when_asked:
            advice += f" Or {rebuild} generates it again, and moves the old asset to the trash."
        return f"{problem} {advice}", relink
    if obstacle.yields_when_asked:
        return f"{problem} {rebuild} generates it again, and moves the old asset to the trash.", rebuild
    warm = by_decision(workspace, "warm", *what_to_warm)
    if obstacle.hash in survey.in_use:
        first = "Close that stage"
    else:
        first = "Unpin it" if obstacle.hash in survey.pins.hashes else "Remove that obstacle"
    return f"{problem} {first} and run {warm}, or give the image a new name.", warm
