"""How a cache is doing: its size by kind, and what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache import advisories, rebuild_plan
from usd_cache_persistence.cache.budget import pin_shortfall
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.freshness import State
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import AssetPatterns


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
    if not workspace.ledger.by_stage and not workspace.policy.names_something and not plan.removals:
        if survey.dangling:
            return f"Sync the project: the files of {entries(len(survey.dangling))} are missing, and still used."
        where = "the policy file" if workspace.project.policy_file.exists() else "a policy file (`ucp init` writes one)"
        return f"Name the stages and maps that you use in {where} and run `cache warm`, or warm one by name."
    if survey.not_warm():
        return "Run `cache warm`: not all that the policy names is warm."
    if stale := [s.record.stage for s in survey.standings if s.freshness.state is State.STALE and not s.replaced]:
        return f"Warm what has changed: {some(stale)}."
    for record in (s.record for s in survey.standings if s.record.outdated and not s.replaced):
        return f"{record.stage} {rebuild_plan.outdated(survey, record)}"
    if plan.removals:
        return "Run `cache prune`" + (": the cache is over MaxSize." if plan.kept_from else " to see what can go.")
    if Plan(plan.facts, Limits(also=[Kind.UNKNOWN]), workspace.now).removals:
        return "Once the policy names all that you use, `cache prune --also unknown` shows what else could go."
    return "What must be kept is over MaxSize. Raise it, or name and pin less." if plan.excess else ""


def ledger_cautions(workspace: Workspace) -> Iterator[str]:
    yield from advisories.about_the_choice(workspace)
    if not workspace.source.exists:
        yield f"{workspace.path} does not exist yet. `cache warm` creates it."
    if workspace.ledger_is_shared and not workspace.ledger.by_stage and any(workspace.local_ledger.glob("*.json")):
        yield f"LedgerDirectory is empty. Before warming, move {workspace.local_ledger} into it to keep what is known."
    for problem in workspace.ledger.damaged.values():
        yield f"{problem} Until then, nothing is pruned."


def cautions(survey: Survey) -> Iterator[str]:
    """What whoever reads a plan or a status should know."""
    workspace = survey.workspace
    yield from ledger_cautions(workspace)
    if workspace.from_files:
        yield from advisories.unreadable(survey)
    if maps := survey.maps_never_warmed():
        yield f"These maps use the cache but were never warmed: {some(maps, 20)}. Add them to the policy as +Maps."
    for pattern in workspace.finder.unmatched(workspace.policy.pinned_stages, workspace.ledger.by_stage):
        yield f"The pin {pattern} protects nothing until that stage is warmed."
    for pattern in AssetPatterns(workspace.policy.pinned_assets).unmatched(survey.paths.values()):
        yield f"The pin {pattern} matches no entry."


def check(survey: Survey) -> list[Finding]:
    workspace = survey.workspace
    errors = [f"{problem}. Run `cache warm`." for problem in survey.not_warm()]
    warnings = [*cautions(survey), *advisories.all_around(survey)]
    for standing in survey.standings:
        record, now = standing.record, standing.freshness
        if standing.replaced or not (standing.due or record.entries.keys() & survey.paths.keys()):
            continue
        if not standing.due and now.state is State.STALE:
            remedy = f"cache warm --map {record.maps[0]}" if record.maps else f"cache warm {record.stage}"
            errors.append(f"{record.stage} {now.detail}. Run `{remedy}`.")
        elif not standing.due and now.state is State.GONE:
            warnings.append(f"{record.stage} is gone. `cache prune --also orphaned` removes its entries.")
        elif record.outdated and now.state is State.FRESH:
            errors.append(f"{record.stage} {rebuild_plan.outdated(survey, record)}")
        elif record.missing and now.state is State.FRESH:
            errors.append(f"{record.stage} misses {some(record.missing, 10)}. Restore them, and warm again.")
    if survey.dangling:
        paths = sorted(survey.paths[hash] for hash in survey.dangling)
        prunable = survey.dangling <= standing_plan(survey).removals.keys()
        remedy = (
            "Sync, warm or prune" if prunable else "Sync or warm: a prune keeps those that are pinned or still used"
        )
        errors.append(f"Dangling: {entries(len(paths))} without a file ({some(paths)}). {remedy}.")
    if evicted := [h for h in survey.pinned - survey.paths.keys() if survey.is_due(survey.details(h))]:
        paths = sorted(survey.details(hash).get("path", hash) for hash in evicted)
        errors.append(f"Evicted pins: {some(paths)}. Run `cache warm`.")
    if mismatched := sorted(path for hash, path in survey.paths.items() if survey.origin(hash) is Kind.MISMATCHED):
        errors.append(
            f"Mismatched: {entries(len(mismatched))} with an asset that was generated for another hash "
            f"({some(mismatched)}). Run `cache prune --also mismatched --apply`, which spares pins, and warm again."
        )
    if shortfall := pin_shortfall(survey):
        errors.append(shortfall)
    size, limit = sum(survey.sizes.values()), workspace.policy.max_size
    if limit is not None and size > limit:
        errors.append(f"The cache is over budget: {format_size(size)} against {format_size(limit)}. Run `cache prune`.")
    if workspace.ledger.damaged:
        errors.append(f"The ledger has {count(len(workspace.ledger.damaged), 'damaged record')}.")
    return [*(Finding("error", text) for text in errors), *(Finding("warning", text) for text in warnings)]
