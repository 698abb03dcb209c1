"""Findings about the levels whose stage actors use the cache."""

from __future__ import annotations

import os
from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, warning
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.survey.levels import Levels
from usd_cache_persistence.cache.survey.views import Survey

_MOVE_IT_IN = "Put the stage into the project, and set the actor's Root Layer to that."


def unwarmed_maps(levels: Levels) -> Iterator[Finding]:
    if maps := levels.maps_never_warmed():
        message = f"These maps use the cache but were never warmed: {some(maps, 20)}. Add them to the policy as +Maps."
        yield warning("unwarmed-map", maps[0], message)


def absent_layers(levels: Levels) -> dict[str, str]:
    """Return a sentence about each root layer that is not on this machine, with the map that opens it."""
    return {
        f"{actor.map} opens {actor.root_layer}, which is not on this machine, so nobody here can tell which assets it "
        "needs.": actor.map
        for actor in levels.absent_actors
    }


def level_findings(survey: Survey) -> Iterator[Finding]:
    levels = survey.levels
    for sentence, map_name in absent_layers(levels).items():
        yield warning("absent-layer", map_name, f"{sentence} {_MOVE_IT_IN}")
    for map_name, stage in sorted({(actor.map, levels.stage_of(actor)) for actor in levels.present_actors}):
        if os.path.isabs(stage):
            yield warning("outside-layer", map_name, f"{map_name} opens {stage}, outside the project. {_MOVE_IT_IN}")
    yield from _unused_cache(survey)


def _unused_cache(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    is_used = survey.levels.actors or workspace.ledger.by_stage or workspace.policy.names_something
    if is_used or not survey.entries.paths:
        return
    command = "cache prune --also unknown,untracked" if survey.folder.untracked else "cache prune --also unknown"
    if workspace.policy.max_size is not None or workspace.policy.max_age is not None:
        command += " --max-size 0"
    message = (
        f"No level has a stage actor that opens a stage with {workspace.path}. If nothing else needs it, "
        f"`{command} --cache {workspace.path} --apply` frees its space."
    )
    yield warning("unused-cache", workspace.path, message)
