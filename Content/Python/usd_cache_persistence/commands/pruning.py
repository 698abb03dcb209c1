"""`cache prune`: a plan as users see it, before and after it is applied."""

from __future__ import annotations

import dataclasses
from collections import Counter
from typing import Callable

from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.plan import Plan
from usd_cache_persistence.cache.prune import Applied
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.views.changes import SPARED, PrunePlan, Removal
from usd_cache_persistence.config.units import format_size
from usd_cache_persistence.wording import entries

# Reasons that name one asset or package each, and would make a summary as long as the list.
_GROUPS = {"needed by": "needed by a kept entry", "referenced by": "referenced by another package"}


def _group(reason: str) -> str:
    kind = reason.partition(":")[0]
    return (
        kind
        if kind in SPARED
        else next((group for start, group in _GROUPS.items() if reason.startswith(start)), reason)
    )


def _kept(plan: Plan) -> dict[str, tuple[int, int]]:
    numbers: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for reason, hashes in plan.kept_by_reason().items():
        numbers[_group(reason)] += len(hashes)
        sizes[_group(reason)] += sum(filter(None, map(plan.facts.sizes.get, hashes)))
    return {reason: (numbers[reason], size) for reason, size in sizes.most_common()}


def show(survey: Survey, plan: Plan, apply: Callable[[PrunePlan], PrunePlan]) -> PrunePlan:
    workspace, paths, sizes, kept = survey.workspace, survey.paths, survey.sizes, _kept(plan)
    rows = [
        Removal(h, paths[h], sizes.get(h, 0 if why == "dangling" else None), why) for h, why in plan.removals.items()
    ]
    estimated = workspace.budgeted is not None
    result = PrunePlan(
        workspace.path, rows, plan.size_before, plan.size_after, estimated, workspace.trash.size(), kept, apply
    )
    doubts = dict.fromkeys(stage.doubt for stage in plan.facts.stages if stage.doubt)
    result.notes = notes = [
        *health.cautions(survey),
        *(f"{doubt}, so its entries are kept." for doubt in list(doubts)[:10]),
    ]
    if len(doubts) > 10:
        notes.append(f"The same goes for {len(doubts) - 10:,} more stages. `cache check` lists them.")
    if plan.excess:
        reasons = "; ".join(f"{why}: {entries(n)}, {format_size(size)}" for why, (n, size) in list(kept.items())[:6])
        notes.append(f"What must be kept is {format_size(plan.excess)} over the limit ({reasons}).")
    return result


def show_applied(shown: PrunePlan, applied: Applied, workspace: Workspace) -> PrunePlan:
    rows = {row.hash: row for row in shown.remove}
    removed = [rows[hash] for hash in applied.removed]
    result = dataclasses.replace(
        shown,
        remove=removed,
        skipped=[rows[hash]._replace(reason=why) for hash, why in applied.skipped.items()],
        size_after=shown.size_before - sum(row.bytes or 0 for row in removed),
        trash_bytes=workspace.trash.size(),
        applied=True,
        cancelled=applied.cancelled,
    )
    result.notes, result.changed_files = shown.notes, list(workspace.changed)
    return result
