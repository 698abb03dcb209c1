"""Findings about lines of the policy file that do not do what they seem to."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, warning
from usd_cache_persistence.cache.survey.moved import new_place_of
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision, command, stage_argument
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import AssetPatterns
from usd_cache_persistence.stages.patterns import has_wildcard


def policy_findings(survey: Survey) -> Iterator[Finding]:
    yield from _moved_pins(survey.workspace)
    yield from _idle_stage_pins(survey.workspace)
    yield from _idle_asset_pins(survey)
    yield from _idle_removals(survey.workspace)


def _moved_pins(workspace: Workspace) -> Iterator[Finding]:
    for pin in workspace.policy.pinned_stages:
        stage = workspace.project.name_of(pin)
        if not has_wildcard(pin) and (place := new_place_of(workspace, stage)):
            steps = (("pin", place), ("unpin", stage), ("warm", place))
            remedy = Remedy(tuple(command(workspace, verb, stage_argument(name)) for verb, name in steps))
            yield warning("moved-pin", stage, f"The pinned stage {stage} has moved to {place}. Run {remedy}.", remedy)


def _idle_stage_pins(workspace: Workspace) -> Iterator[Finding]:
    warmed = {name for record in workspace.ledger.records for name in (record.stage, *record.moved_from)}
    for pin in workspace.finder.unmatched(workspace.policy.pinned_stages, warmed):
        stages = workspace.finder.expand_pin(pin)
        if stages and workspace.project.has_stage(stages[0]) and not workspace.failures.cause_of(stages[0]):
            warm = automatic(workspace, "warm")
            yield warning("idle-pin", pin, f"The pin {pin} protects nothing until it is warmed. Run {warm}.", warm)
        elif not stages or not new_place_of(workspace, stages[0]):
            yield warning(
                "idle-pin",
                pin,
                f"The pin {pin} protects nothing, since no stage of that name is warm. Check its spelling, and "
                "that the stage can be opened.",
            )


def _idle_asset_pins(survey: Survey) -> Iterator[Finding]:
    idle = AssetPatterns(survey.workspace.policy.pinned_assets).unmatched(survey.entries.paths.values())
    if not idle:
        return
    # A pin protects in every cache, whichever section it is in. It protects an untracked file too.
    elsewhere = [path for other in survey.folder.other_caches.values() if other for path in other.paths.values()]
    untracked = [saved.path for saved in survey.folder.untracked.values()]
    for pin in AssetPatterns(idle).unmatched([*elsewhere, *untracked]):
        unpin = by_decision(survey.workspace, "unpin", pin)
        yield warning("idle-pin", pin, f"The pin {pin} matches no entry. Correct it, or run {unpin}.", unpin)


def _idle_removals(workspace: Workspace) -> Iterator[Finding]:
    for line in workspace.policy_file.idle_removals:
        is_about_stages = "stages" in line.key.lower()
        remedy = (
            "To leave out what a pattern matches, write +ExcludeStages." if is_about_stages else "Delete this line."
        )
        message = (
            f"-{line.key}={line.text} removes nothing. A line that starts with a minus only cancels an earlier line "
            f"with the same value. {remedy}"
        )
        yield Finding("warning", message, str(workspace.project.policy_file), line.line, "idle-removal", line.text)
