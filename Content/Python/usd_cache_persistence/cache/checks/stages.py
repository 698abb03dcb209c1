"""Findings about stages that are not warm, or not whole."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, error, note, warning
from usd_cache_persistence.base.wording import entries, some
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.moved import new_place_of, old_place_of
from usd_cache_persistence.cache.survey.readiness import not_warm
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision, stage_argument
from usd_cache_persistence.cache.survey.stages import Standing
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outdated import explain_outdated


def stage_findings(survey: Survey) -> Iterator[Finding]:
    for finding in not_warm(survey):
        yield _with_remedy(survey, finding)
    for standing in survey.stages.standings:
        in_cache = survey.entries.paths.keys()
        has_entries = not in_cache.isdisjoint(standing.record.entries or standing.record.earlier)
        if standing.replaced or standing.record.forgotten or not (standing.due or has_entries):
            continue
        if standing.is_fresh:
            yield from _of_fresh_stage(survey, standing)
        elif not standing.due:
            yield from _of_unnamed_stage(survey, standing)


def _with_remedy(survey: Survey, finding: Finding) -> Finding:
    """Complete a finding about something that the policy names."""
    workspace = survey.workspace
    subject = finding.subject
    if finding.code == "no-match":
        return _completed(finding, "Sync the project, or correct the policy file.")
    if finding.code == "gone":
        return _of_named_stage_that_is_gone(survey, finding)
    arguments = ["--map", subject] if finding.code == "map-not-warm" else _what_opens(survey, subject)
    if cause := workspace.failures.cause_of(subject):
        retry = by_decision(workspace, "warm", *arguments)
        message = f"The last warm of {subject} failed: {cause} Correct that, and run {retry}."
        return error("warm-failed", subject, message, retry)
    if finding.code == "never-warmed" and (old_place := old_place_of(workspace, subject)):
        finding = error("stale", subject, f"{subject} has moved from {old_place} since its last warm")
    warm = automatic(workspace, "warm", *arguments)
    return _completed(finding, f"Run {warm}.", warm)


def _completed(finding: Finding, advice: str, remedy: Remedy | None = None) -> Finding:
    return dataclasses.replace(finding, message=f"{finding.message}. {advice}", remedy=remedy or Remedy())


def _of_named_stage_that_is_gone(survey: Survey, finding: Finding) -> Finding:
    place = new_place_of(survey.workspace, finding.subject)
    if place:
        return _completed(
            finding,
            f"It has moved to {place}. Put the new path in the policy file or in the map's stage actor, and warm it.",
        )
    return _completed(finding, "Restore it, or remove it from the policy file or from the map that opens it.")


def _what_opens(survey: Survey, stage: str) -> list[str]:
    """Return the arguments of a warm that opens a stage in every way that the policy asks for."""
    workspace = survey.workspace
    named_maps = {name.lower() for name in workspace.protected.maps}
    records = workspace.ledger.by_stage.get(stage, ())
    pinned_maps = {name for record in survey.pins.records.intersection(records) for name in record.maps}
    maps = pinned_maps | {name for record in records for name in record.maps if name.lower() in named_maps}
    by_name = [stage_argument(stage)] if stage in survey.stages.named.stages or not maps else []
    return [*by_name, *(word for name in sorted(maps) for word in ("--map", name))]


def _warm_arguments(record: Record) -> list[str]:
    return ["--map", record.maps[0]] if record.maps else [stage_argument(record.stage)]


def _of_fresh_stage(survey: Survey, standing: Standing) -> Iterator[Finding]:
    workspace = survey.workspace
    record = standing.record
    stage = record.stage
    report = error if standing.due else warning
    warm = by_decision(workspace, "warm", *_warm_arguments(record))
    if record.outdated:
        explanation, remedy = explain_outdated(survey, record)
        yield report("outdated", stage, f"{stage} {explanation}", remedy)
    if record.missing:
        message = f"{stage} is missing {some(record.missing, 10)}. Restore what is missing, and run {warm}."
        yield report("missing-file", stage, message, warm)
    yield from _of_addresses(record, warm)
    if record.errors:
        message = (
            f"{stage} has composition errors: {some(record.errors)}. Correct the layer or the reference, and run "
            f"{warm}. Until then, its earlier entries are kept."
        )
        yield error("composition-error", stage, message, warm)
    elif record.is_emptied and not record.missing:
        yield from _of_emptied_stage(survey, record)


def _of_addresses(record: Record, warm: Remedy) -> Iterator[Finding]:
    """What a URI leads to cannot be checked from files, and a check must say what it has not looked at."""
    stage = record.stage
    if record.unresolved:
        reasons = "; ".join(dict.fromkeys(record.unresolved.values()))
        message = (
            f"{stage} cannot be checked, and was warmed without {some(record.unresolved)}, because {reasons}. "
            f"Install the resolver in the editor that warms, or correct the address, and run {warm}."
        )
        yield warning("unchecked-uri", stage, message, warm)
    elif record.opaque:
        message = f"Only a resolver knows what {some(record.opaque)} leads to now, so every warm opens {stage} again."
        yield note("unchecked-uri", stage, message)


def _of_emptied_stage(survey: Survey, record: Record) -> Iterator[Finding]:
    kept = [hash for hash in record.earlier if hash in survey.entries.paths and not survey.history.is_current(hash)]
    if kept:
        prune = by_decision(survey.workspace, "prune", "--also", "orphaned")
        message = (
            f"{record.stage} now generates nothing, so its {entries(len(kept))} from earlier warms are kept. If that "
            f"is a bad publish, correct it. If it is intended, {prune} shows what can be removed."
        )
        yield warning("emptied-stage", record.stage, message, prune)


def _of_unnamed_stage(survey: Survey, standing: Standing) -> Iterator[Finding]:
    workspace = survey.workspace
    record = standing.record
    stage = record.stage
    forget = by_decision(workspace, "forget", stage_argument(stage), "--apply")
    if standing.is_gone:
        yield _of_unnamed_stage_that_is_gone(survey, stage, forget)
    elif stage in survey.stages.named.replaced:
        return
    elif cause := workspace.failures.cause_of(stage):
        retry = by_decision(workspace, "warm", *_warm_arguments(record))
        message = (
            f"The last warm of {stage} failed: {cause} Correct that, and run {retry}. If the stage is not needed, run "
            f"{forget}."
        )
        yield warning("warm-failed", stage, message, retry)
    else:
        # Warming a stage that has expired would keep it for another MaxAge.
        choose = by_decision if survey.stages.has_expired(record) else automatic
        warm = choose(workspace, "warm", *_warm_arguments(record))
        message = f"{stage} {standing.freshness.detail}. Run {warm}. If the stage is not needed, run {forget}."
        yield warning("stale", stage, message, warm)


def _of_unnamed_stage_that_is_gone(survey: Survey, stage: str, forget: Remedy) -> Finding:
    if place := new_place_of(survey.workspace, stage):
        warm = automatic(survey.workspace, "warm", stage_argument(place))
        return warning("gone", stage, f"{stage} has moved to {place}. Run {warm}.", warm)
    return warning("gone", stage, f"{stage} is gone. If it has moved, warm it there. If not, run {forget}.", forget)
