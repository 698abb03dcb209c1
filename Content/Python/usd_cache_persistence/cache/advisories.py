"""What there is to say of a cache's surroundings, each with what to do about it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from usd_cache_persistence.base.findings import Finding, error, warning
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.surroundings import caches_of
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project, is_before_5_5

# Any other problem is one that the system reported.
_REMEDIES = {
    Problem.LFS.value: "Fetch it before you apply a prune.",
    Problem.COOKED.value: "Put the uncooked file in its place, or move it out of the content folders.",
    Problem.NEWER.value: "Upgrade USDCachePersistence.",
    Problem.HEADLESS.value: "The headless engine still reads it. To start a sandbox afresh, delete Saved/Headless.",
    Problem.DAMAGED.value: "Sync it, or restore it.",
}


def about_the_choice(workspace: Workspace) -> Iterator[Finding]:
    """Where the cache that is shown may not be the one that was meant."""
    project = workspace.project
    if project.sandboxed:
        real = Content(Project.at(project.file))
        real.index_file = project.store / "index" / "real-content.index"
        found = [saved.package for saved in caches_of(real)] or [workspace.path] * bool(real.get(workspace.path))
        if found:
            yield warning(
                "sandbox",
                found[0],
                f"This is the headless sandbox. To see the project's real {some(found)}, leave --headless out.",
            )
    if workspace.unasked:
        yield warning(
            "other-cache",
            workspace.path,
            f"The default cache, {workspace.policy_file.default_cache}, does not exist, so this is the project's "
            f"only one. To change it, add --cache {workspace.path}.",
        )


def needs_upgrade(cache: str, engine: str | None) -> list[Finding]:
    """Of a budgeted cache."""
    text = f"{cache} is a budgeted cache, which no stage actor takes from Unreal 5.5 on."
    found = error("needs-upgrade", cache, f"{text} Run `cache upgrade --cache {cache} --apply`.")
    return [found] if engine and not is_before_5_5(engine) else []


def unreadable(survey: Survey) -> Iterator[Finding]:
    for problem, names in survey.around.unreadable().items():
        yield warning(
            "unreadable-package",
            names[0],
            f"{count(len(names), 'package')} cannot be read ({some(names)}): {problem}. "
            "What it refers to is not seen, so a plan from files may be too long. "
            + _REMEDIES.get(problem, "Check its permissions, and that nothing holds it open."),
        )


def absent_layers(survey: Survey) -> Iterator[Finding]:
    """What a plan says first, if it was asked for entries that such a map may need."""
    for map, layer in dict.fromkeys((actor.map, actor.root_layer) for actor in survey.around.absent_actors):
        text = f"{map} opens {layer}, which is not on this machine, so nobody here can tell which assets it needs."
        yield warning("absent-layer", map, text)


def _actors(survey: Survey) -> Iterator[Finding]:
    workspace, around = survey.workspace, survey.around
    remedy = "Put the stage into the project, and set the actor's Root Layer to that."
    yield from (replace(found, message=f"{found.message} {remedy}") for found in absent_layers(survey))
    here = {(actor.map, around.stage_of(actor)) for actor in around.actors if actor not in around.absent_actors}
    yield from (
        warning("outside-layer", map, f"{map} opens {stage}, outside the project. {remedy}")
        for map, stage in sorted(here)
        if os.path.isabs(stage)
    )
    if survey.paths and not around.actors and not workspace.ledger.by_stage and not workspace.policy.names_something:
        kinds = [Kind.UNKNOWN, *[Kind.UNTRACKED] * bool(around.untracked)]
        limit = " --max-size 0" * (workspace.policy.max_size is not None or workspace.policy.max_age is not None)
        yield warning(
            "unused-cache",
            workspace.path,
            f"No level has a stage actor that opens a stage with {workspace.path}. If nothing else needs it, "
            f"`cache prune --also {','.join(kinds)}{limit} --cache {workspace.path} --apply` frees its space.",
        )


def _folder(survey: Survey) -> Iterator[Finding]:
    around = survey.around
    if around.untracked:
        copies = f", {len(survey.duplicates):,} of them duplicates" if survey.duplicates else ""
        yield warning(
            "untracked",
            survey.source.directory,
            f"The cache's folder holds {count(len(around.untracked), 'untracked file')}{copies}, which the engine "
            "loads before every stage. `cache list --kind untracked` shows them, and `cache prune --also untracked` "
            "takes the generated ones. Move the rest elsewhere.",
        )
    if others := around.sharing_caches():
        yield warning(
            "shared-folder",
            survey.source.directory,
            f"{survey.source.directory} is also the folder of {some(others)}. Each cache adopts the other's files, "
            "which then cannot be pruned. Give each its own folder.",
        )
    if broken := around.broken_references():
        users = sorted({user for users in broken.values() for user in users})
        paths = {path.partition(".")[0].lower(): path for path in survey.paths.values()}
        gone = [short_name(paths.get(name, name)) for name in broken]
        yield warning(
            "broken-reference",
            users[0],
            f"Gone: {count(len(gone), 'generated asset')} ({some(gone)}), still referred to by {some(users)}. "
            "Sync the project, run `cache undo`, or take the references out.",
        )


def all_around(survey: Survey) -> list[Finding]:
    live = () if survey.workspace.from_files else unreadable(survey)
    return [*live, *_actors(survey), *_folder(survey)]
