"""How a cache is doing: its size by kind, and what is wrong with it."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from usd_cache_persistence.base.findings import Finding, error, warning
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import entries, quoted, some
from usd_cache_persistence.cache import advisories, moves, rebuild_plan
from usd_cache_persistence.cache.budget import pin_shortfall
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.freshness import State
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.survey import Standing, Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import AssetPatterns
from usd_cache_persistence.stages.patterns import has_wildcard


@dataclass(frozen=True)
class Share:
    entries: int
    bytes: int


def shares(survey: Survey, plan: Plan) -> dict[str, Share]:
    sizes: dict[Kind, list[int]] = {kind: [] for kind in Kind}
    for hash, kind in plan.kinds().items():
        sizes[kind].append(survey.sizes.get(hash, 0))
    sizes[Kind.UNTRACKED] += [saved.size for saved in survey.around.untracked.values()]
    return {kind.value: Share(len(each), sum(each)) for kind, each in sizes.items()}


def next_step(survey: Survey, plan: Plan) -> str:
    """A prune is advised only if its plan has something to remove."""
    workspace = survey.workspace
    for problem in advisories.needs_upgrade(workspace.path, survey.source.engine) * survey.source.budgeted:
        return problem.message
    if not workspace.ledger.by_stage and not workspace.policy.names_something and not plan.removals:
        if survey.dangling:
            return f"Sync the project: the files of {entries(len(survey.dangling))} are missing, and still used."
        where = "the policy file" if workspace.project.policy_file.exists() else "a policy file (`ucp init` writes one)"
        return f"Name the stages and maps that you use in {where} and run `cache warm`, or warm one by name."
    if survey.not_warm():
        return "Run `cache warm`: not all that the policy names is warm."
    if stale := {s.record.stage: 0 for s in survey.standings if s.freshness.state is State.STALE and not s.replaced}:
        return f"Warm what has changed: {some(stale)}."
    for record in (s.record for s in survey.standings if s.record.outdated and not s.replaced):
        return f"{record.stage} {rebuild_plan.outdated(survey, record)}"
    if plan.removals:
        return "Run `cache prune`" + (": the cache is over MaxSize." if plan.kept_from else " to see what can go.")
    if Plan(plan.facts, Limits(also=[Kind.UNKNOWN]), workspace.now).removals:
        return "Once the policy names all that you use, `cache prune --also unknown` shows what else could go."
    return "What must be kept is over MaxSize. Raise it, or name and pin less." if plan.excess else ""


def ledger_cautions(workspace: Workspace) -> Iterator[Finding]:
    yield from advisories.about_the_choice(workspace)
    if not workspace.source.exists:
        yield warning("no-cache", workspace.path, f"{workspace.path} does not exist yet. `cache warm` creates it.")
    if workspace.ledger_is_shared and not workspace.ledger.by_stage and any(workspace.local_ledger.glob("*.json")):
        text = f"LedgerDirectory is empty. Before warming, move {workspace.local_ledger} into it to keep what is known."
        yield warning("ledger-not-moved", workspace.local_ledger, text)
    for file, problem in workspace.ledger.damaged.items():
        yield error("damaged-record", workspace.project.name_of(file), f"{problem} Until then, nothing is pruned.")


def cautions(survey: Survey) -> Iterator[Finding]:
    """What whoever reads a plan or a status should know."""
    workspace = survey.workspace
    yield from ledger_cautions(workspace)
    if workspace.from_files:
        yield from advisories.unreadable(survey)
    if maps := survey.maps_never_warmed():
        text = f"These maps use the cache but were never warmed: {some(maps, 20)}. Add them to the policy as +Maps."
        yield warning("unwarmed-map", maps[0], text)
    for pin in workspace.policy.pinned_stages:
        stage = workspace.project.name_of(pin)
        if not has_wildcard(pin) and (place := moves.destination(workspace, stage)):
            remedy = f"Run `cache pin {quoted(place)}`, `cache unpin {quoted(stage)}` and `cache warm`."
            yield warning("moved-pin", stage, f"The pinned stage {stage} has moved to {place}. {remedy}")
    known = {name for record in workspace.ledger.records for name in (record.stage, *record.moved_from)}
    for pin in workspace.finder.unmatched(workspace.policy.pinned_stages, known):
        yield warning("idle-pin", pin, f"The pin {pin} protects nothing until that stage is warmed.")
    for pin in AssetPatterns(workspace.policy.pinned_assets).unmatched(survey.paths.values()):
        yield warning(
            "idle-pin", pin, f"The pin {pin} matches no entry. Correct it, or run `cache unpin {quoted(pin)}`."
        )
    for line in workspace.policy_file.idle_removals:
        instead = "To leave out what a pattern matches, write +ExcludeStages." if "stages" in line.key.lower() else ""
        text = f"-{line.key}={line.text} removes nothing: it must repeat an earlier line. {instead or 'Delete it.'}"
        yield Finding("warning", text, str(workspace.project.policy_file), line.line, "idle-removal", line.text)


def _with_remedy(workspace: Workspace, found: Finding) -> Finding:
    remedy = "Run `cache warm`."
    if found.code == "no-match":
        remedy = "Sync the project, or correct the policy file."
    elif found.code == "gone":
        place = moves.destination(workspace, found.subject)
        remedy = f"It has moved to {place}: name that" if place else "Restore it, or stop naming it"
        remedy += " in the policy file or the map, and run `cache warm`."
    return dataclasses.replace(found, message=f"{found.message}. {remedy}")


def _of_stage(survey: Survey, standing: Standing) -> Iterator[Finding]:
    """Only what the policy names is an error."""
    record, now, stage = standing.record, standing.freshness, standing.record.stage
    say, forget = error if standing.due else warning, f"`cache forget {quoted(stage)} --apply`"
    if now.state is State.FRESH and record.outdated:
        yield say("outdated", stage, f"{stage} {rebuild_plan.outdated(survey, record)}")
    if now.state is State.FRESH and record.missing:
        yield say("missing-file", stage, f"{stage} misses {some(record.missing, 10)}. Restore them, and warm again.")
    if not standing.due and now.state is State.STALE and stage not in survey.selection.replaced:
        remedy = f"cache warm --map {record.maps[0]}" if record.maps else f"cache warm {quoted(stage)}"
        yield warning("stale", stage, f"{stage} {now.detail}. Run `{remedy}`, or if it is not needed, {forget}.")
    elif not standing.due and standing.is_gone:
        yield warning("gone", stage, f"{stage} is gone. If it has moved, warm it there. If not, run {forget}.")


def _of_entries(survey: Survey) -> Iterator[Finding]:
    workspace, cache = survey.workspace, survey.workspace.path
    if survey.dangling:
        paths = sorted(survey.paths[hash] for hash in survey.dangling)
        prunable = survey.dangling <= standing_plan(survey).removals.keys()
        remedy = "Sync, warm, or run `cache prune --apply`"
        remedy = remedy if prunable else "Sync or warm: a prune keeps those that are pinned or still used"
        yield error("dangling", cache, f"Dangling: {entries(len(paths))} without a file ({some(paths)}). {remedy}.")
    if evicted := [h for h in survey.pinned - survey.paths.keys() if survey.is_due(survey.details(h))]:
        paths = sorted(survey.details(hash).get("path", hash) for hash in evicted)
        yield error("evicted-pin", cache, f"Evicted pins: {some(paths)}. Run `cache warm`.")
    if wrong := sorted(map(survey.paths.__getitem__, survey.mismatched)):
        remedy = "cache warm" if workspace.policy.names_something else "cache prune --also mismatched --apply"
        text = f"Mismatched: {entries(len(wrong))} with an asset that was generated for another hash ({some(wrong)})."
        yield error("mismatched", cache, f"{text} Run `{remedy}`, which keeps the files.")
    if shortfall := pin_shortfall(survey):
        yield error("pins-over-budget", cache, shortfall)
    size, limit = sum(survey.sizes.values()), workspace.policy.max_size
    if limit is not None and size > limit:
        stuck = standing_plan(survey).excess
        remedy = (
            "No prune gets it under: raise MaxSize, or keep less. `cache prune` says what stays"
            if stuck
            else "Run `cache prune --apply`"
        )
        text = f"The cache is over budget: {format_size(size)} against {format_size(limit)}. {remedy}."
        yield error("over-budget", cache, text)


def check(survey: Survey) -> list[Finding]:
    """Errors first."""
    workspace = survey.workspace
    if found := advisories.needs_upgrade(workspace.path, survey.source.engine) * survey.source.budgeted:
        return found
    found += [_with_remedy(workspace, each) for each in survey.not_warm()]
    for standing in survey.standings:
        if not standing.replaced and (standing.due or not survey.paths.keys().isdisjoint(standing.record.entries)):
            found += _of_stage(survey, standing)
    found += [*_of_entries(survey), *cautions(survey), *advisories.all_around(survey)]
    # The selections of a stage have one finding of a kind between them.
    once = {(f.code, f.subject, "" if f.subject in workspace.ledger.by_stage else f.message): f for f in found}
    return sorted(once.values(), key=lambda finding: finding.severity)
