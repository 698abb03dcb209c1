"""Findings about the levels whose stage actors use a cache."""

from __future__ import annotations

import os
from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, error, warning
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import entries, some
from usd_cache_persistence.cache.prune.facts import make_plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.levels import Levels
from usd_cache_persistence.cache.survey.project import actors_of, run_time_users
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.policy import Policy

_MOVE_IT_IN = "Put the stage into the project, and set the actor's Root Layer to the new file."


def unwarmed_maps(survey: Survey) -> Iterator[Finding]:
    if maps := survey.levels.maps_never_warmed():
        warm = automatic(survey.workspace, "warm", *(word for name in maps for word in ("--map", name)))
        message = (
            f"These maps use the cache but were never warmed: {some(maps, 20)}. "
            f"Add them to the policy as +Maps to keep them warm, or run {warm}."
        )
        yield warning("unwarmed-map", maps[0], message, warm)


def absent_layers(levels: Levels) -> dict[str, str]:
    """Return a sentence about each root layer that is not on this machine, with the map that opens it."""
    return {
        (
            f"{actor.map} opens {actor.root_layer}, which is not on this machine, so the assets that it needs are not "
            "known."
        ): actor.map
        for actor in levels.absent_actors
    }


def level_findings(survey: Survey) -> Iterator[Finding]:
    yield from layer_findings(survey)
    yield from _unused_cache(survey)


def layer_findings(survey: Survey) -> Iterator[Finding]:
    levels = survey.levels
    for sentence, map_name in absent_layers(levels).items():
        yield warning("absent-layer", map_name, f"{sentence} {_MOVE_IT_IN}")
    for map_name, stage in sorted({(actor.map, levels.stage_of(actor)) for actor in levels.present_actors}):
        if os.path.isabs(stage):
            yield warning("outside-layer", map_name, f"{map_name} opens {stage}, outside the project. {_MOVE_IT_IN}")


def _unused_cache(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    is_used = survey.levels.actors or workspace.ledger.by_stage or workspace.policy.names_something
    if is_used or not survey.entries.paths or run_time_users(survey.content, workspace.path):
        return
    kinds = [Kind.UNKNOWN, Kind.UNTRACKED] if survey.folder.untracked else [Kind.UNKNOWN]
    has_limits = workspace.policy.max_size is not None or workspace.policy.max_age is not None
    limits = Limits(0 if has_limits else None, workspace.policy.max_age, kinds)
    try:
        plan = make_plan(survey, limits, asked=kinds)
    except RefusedError:
        return
    sizes = {**plan.facts.sizes, **{path: saved.size for path, saved in survey.folder.untracked.items()}}
    freed = sum(sizes.get(key, 0) for key in plan.removals)
    if not freed:
        return
    arguments = ["--also", ",".join(kind.value for kind in kinds), *(("--max-size", "0") if has_limits else ())]
    prune = by_decision(workspace, "prune", *arguments)
    total = sum(sizes[key] for key in plan.facts.entries if key in sizes)
    message = (
        f"No stage actor in any level opens a stage with {workspace.path}, though code or a script still may. {prune} "
        f"shows a plan that would remove {entries(len(plan.removals))}, and free {format_size(freed)} of "
        f"{format_size(total)}."
    )
    yield warning("unused-cache", workspace.path, message, prune)


def missing_caches(content: Content, policy: Policy) -> Iterator[Finding]:
    """Report each cache that a stage actor names, and that does not exist. The engine then takes the default."""
    users: dict[str, list[str]] = {}
    for actor in actors_of(content):
        if actor.cache and not actor.cache.lower().startswith("/engine/") and content.get(actor.cache) is None:
            users.setdefault(actor.cache, []).append(actor.map)
    for cache, maps in users.items():
        message = f"Stage actors in {some(dict.fromkeys(maps))} name the cache {cache}, which does not exist."
        if cache.lower() == policy.default_cache.lower():
            remedy = Remedy((("cache", "warm", "--map", maps[0]),))
            advice = f"If it is lost, {remedy} creates it again."
        else:
            remedy = Remedy((("cache", "retire", cache, "--apply"),))
            advice = f"If it is gone for good, {remedy} points the actors at the default cache."
        yield error(
            "missing-cache",
            cache,
            f"{message} Get it from source control, or ask whoever created it to commit it. {advice}",
            remedy,
        )
