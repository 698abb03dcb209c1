"""Carrying out a prune that has been shown to the user."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes import guards
from usd_cache_persistence.cache.changes.change import Change, Removal
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import Trash
from usd_cache_persistence.cache.ledger.receipts import shared_receipts
from usd_cache_persistence.cache.prune.facts import make_plan
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.source.writer import BudgetedWriter
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import CancelledError, EditorNeededError

CHANGED = "changed since the plan was made"


class Pruned(NamedTuple):
    """What a prune did."""

    removed: list[str]
    # Why each other entry that the plan showed is still there.
    skipped: dict[str, str]
    cancelled: bool = False


def apply_plan(
    transaction: Transaction,
    workspace: Workspace,
    limits: Limits,
    asked: Collection[str],
    shown: Mapping[str, str],
    progress: Progress,
) -> Pruned:
    """Remove at most what was `shown`, judged again by how things stand now.

    `shown` has object paths by hash, and each untracked file under its own path.
    """
    if not shown:
        return Pruned([], {})
    if not workspace.source.is_live:
        raise EditorNeededError
    survey = Survey(workspace)
    guards.require_safe_to_remove(survey)
    # A hash that now leads to another asset is not what the user was shown.
    unchanged = {key for key, path in shown.items() if survey.entries.paths.get(key, key) == path}
    plan = make_plan(survey, limits, asked, only=unchanged)
    skipped = {}
    for key in shown:
        if key not in plan.removals:
            skipped[key] = plan.why(key).detail if key in unchanged and key in plan.verdicts else CHANGED
    if not plan.removals:
        return Pruned([], skipped)
    removed, cancelled = _remove(transaction, survey, plan, progress)
    _delete_spent_receipts(workspace)
    reason = "cancelled" if cancelled else "the engine would not let it go"
    skipped.update(dict.fromkeys(plan.removals.keys() - set(removed), reason))
    return Pruned(removed, skipped, cancelled)


def _remove(transaction: Transaction, survey: Survey, plan: Plan, progress: Progress) -> tuple[list[str], bool]:
    """Returns the entries that were removed, and whether the user cancelled."""
    removals = [
        Removal(key, plan.facts.entries[key], reason.value, plan.consumers[key], _file_to_delete(survey, plan, key))
        for key, reason in plan.removals.items()
    ]
    writer = survey.workspace.writer
    with transaction.step(survey, Change(removals), progress) as step:
        try:
            step.remove_entries(progress)
        except (CancelledError, KeyboardInterrupt):
            return step.removed, True
        if isinstance(writer, BudgetedWriter):
            if not survey.pins.are_at_the_front:
                writer.touch(survey.pins.front)
            writer.refresh()
        return step.removed, False


def _file_to_delete(survey: Survey, plan: Plan, key: str) -> Path | None:
    reason = plan.removals[key]
    if reason is Kind.UNTRACKED:
        return Path(survey.folder.untracked[key].file)
    if reason is Kind.MISMATCHED:
        # The file is some other hash's asset, so only the mapping goes.
        return None
    file = survey.entries.file_of(key)
    return Path(file) if file else None


def _delete_spent_receipts(workspace: Workspace) -> None:
    """Delete the receipts of each warm none of whose files is left."""
    spent = []
    for file, receipts in shared_receipts(workspace.ledger).items():
        assets = workspace.source.files({receipt.hash: receipt.entry.path for receipt in receipts})
        if not any(Path(asset).is_file() for asset in assets.values()):
            spent.append(file)
    workspace.ledger.delete_if_allowed(spent)


def empty_old_trash(transaction: Transaction, workspace: Workspace) -> dict[Path, int]:
    """Delete the cache's bins that are past TrashMaxAge, but never this transaction's own. Returns their sizes."""
    trash = Trash.of(workspace.project, workspace.path)
    return trash.expire(workspace.now, workspace.policy.trash_max_age, spare=transaction.bins)
