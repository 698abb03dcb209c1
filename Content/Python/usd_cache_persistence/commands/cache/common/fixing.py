"""`cache fix`: for each cache in turn, mend its entries, warm it, relink, and prune. Then check again."""

from __future__ import annotations

import dataclasses
from typing import Any

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache import shared_ledger
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import expire_trash_of_other_caches
from usd_cache_persistence.cache.checks.entries import droppable_entries
from usd_cache_persistence.cache.levels import update
from usd_cache_persistence.cache.prune.apply import apply_plan, empty_old_trash
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.repair import regenerate
from usd_cache_persistence.cache.repair.chores import Chores, chores_of, reason_to_leave_alone
from usd_cache_persistence.cache.repair.mappings import drop_mappings
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import FAILED
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common import warming
from usd_cache_persistence.commands.cache.common.access import last_editor, locked, looking_at_all
from usd_cache_persistence.commands.cache.common.checking import check_project, checked
from usd_cache_persistence.commands.cache.common.fix_result import CacheFix, FixResult
from usd_cache_persistence.commands.cache.common.prune_result import applied_result, planned_result
from usd_cache_persistence.commands.cache.common.relink_result import relink_result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import CancelledError, EditorNeededError, RefusedError
from usd_cache_persistence.project.policy import Policy


def plan_fix(context: Context, cache: str | None) -> FixResult:
    """Say what a fix would do. It changes nothing, and needs no editor."""
    with looking_at_all(context, cache) as surveys:
        return FixResult([_plan(context, survey) for survey in surveys], checked(surveys, cache is None))


def _plan(context: Context, survey: Survey) -> CacheFix:
    workspace = survey.workspace
    fix = CacheFix(workspace.path)
    if reason := reason_to_leave_alone(survey):
        fix.notes.append(reason)
        return fix
    if shared_ledger.needs_copying(workspace):
        fix.would_copy_ledger = True
        return fix
    chores = chores_of(survey)
    fix.regenerated = len(chores.regenerate)
    fix.dropped = len(chores.mismatched) + len(chores.dead)
    fix.maps = chores.maps
    if order := _warm_order(workspace, chores):
        fix.warm = warming.forecast(context, order, workspace)
    if workspace.policy.relink and workspace.source.directory:
        fix.relink = relink_result([update.plan(survey, workspace.policy.relink)])
    if workspace.source.exists:
        prune = planned_result(survey, policy_plan(survey), asked=(), notes_on_limits=(), apply=_refuse_to_apply)
        # The dangling entries are dealt with before the prune, and have been counted.
        fix.prune = dataclasses.replace(prune, remove=[row for row in prune.remove if row.reason != Kind.DANGLING])
    return fix


def _refuse_to_apply(plan: object) -> Any:
    raise RefusedError("This prune is part of a fix. Apply the whole fix, or plan a prune of its own.")


def _warm_order(workspace: Workspace, chores: Chores) -> warming.WarmOrder | None:
    # A cache may have a section only for its limits. Any section's maps may lead to it, though.
    by_policy = workspace.policy.names_something or bool(workspace.source.exists and workspace.protected.maps)
    if not by_policy and not chores.stages and not chores.maps:
        return None
    return warming.WarmOrder(workspace.path, chores.stages, chores.maps, with_policy=by_policy)


def carry_out_fix(context: Context, transaction: Transaction, cache: str | None) -> FixResult:
    """Fix one cache, or with None, all of them. Outside an editor, this goes ahead only if there is nothing to do."""
    plan = plan_fix(context, cache)
    if context.editor:
        context.editor.require_not_playing("Fixing")
    elif any(each.has_work for each in plan.caches) or _cannot_tell(context, plan):
        raise EditorNeededError
    with context.watch("Fixing the USD caches") as progress:
        fixes = [_Fixer(context, transaction, each.cache, progress).run() for each in plan.caches]
    if cache is None:
        expire_trash_of_other_caches(Policy(context.project), [each.cache for each in fixes], spare=transaction.bins)
    return FixResult(fixes, check_project(context, cache), applied=True, changed_files=context.changes)


def _cannot_tell(context: Context, plan: FixResult) -> bool:
    """Whether a stage is stale depends on the engine, so "unchanged" is trusted only if that is known."""
    return any(each.warm and each.warm.stages for each in plan.caches) and not last_editor(context).certain


class _Fixer:
    """Fixes one cache. A step that is refused does not stop the other caches.

    A survey remembers its answers, so each step takes its own: `Survey.after_changes` if an earlier step may have
    written or deleted a package since the workspace was opened, and otherwise a plain `Survey`, which saves a walk.
    """

    def __init__(self, context: Context, transaction: Transaction, cache: str, progress: Progress) -> None:
        self._context = context
        self._transaction = transaction
        self._cache = cache
        self._progress = progress
        self._fix = CacheFix(cache)

    def run(self) -> CacheFix:
        try:
            self._run_steps()
        except RefusedError as refusal:
            self._fix.errors.append(str(refusal))
        return self._fix

    def _run_steps(self) -> None:
        with locked(self._context, self._cache) as workspace:
            if reason := reason_to_leave_alone(Survey(workspace)):
                self._fix.notes.append(reason)
                return
            self._mend_entries(workspace)
            chores = chores_of(Survey.after_changes(workspace))
            order = _warm_order(workspace, chores)
        if order:
            warmed = warming.warm(self._context, self._transaction, order, self._progress)
            self._fix.maps = chores.maps
            # A step's result says which engine it came from, as the whole result does.
            self._fix.warm = self._context.stamped(warmed)
            if self._fix.warm.cancelled:
                raise CancelledError("Cancelled. What was done so far is saved. Run the fix again to finish it.")
        with locked(self._context, self._cache) as workspace:
            if workspace.source.exists:
                self._relink(workspace)
                self._drop_dead_entries(workspace)
                self._prune(workspace)

    def _mend_entries(self, workspace: Workspace) -> None:
        """This comes before the warm, which would be served the wrong assets, and would give new ones other names."""
        survey = Survey(workspace)
        self._fix.dropped += drop_mappings(self._transaction, survey, survey.origins.mismatched, Kind.MISMATCHED)
        regenerate.trash_empty_files(self._transaction, Survey(workspace))
        self._fix.regenerated = len(regenerate.regenerate(Survey.after_changes(workspace), self._progress))

    def _relink(self, workspace: Workspace) -> None:
        patterns = workspace.policy.relink
        if not patterns or not workspace.source.directory:
            return
        done = update.plan(Survey(workspace), patterns)
        if done.needs_an_editor:
            editing = self._context.live.editing()
            done = update.carry_out(self._transaction, workspace, editing, patterns, self._progress)
        self._fix.relink = relink_result([done], changed_files=())

    def _drop_dead_entries(self, workspace: Workspace) -> None:
        survey = Survey.after_changes(workspace)
        self._fix.dropped += drop_mappings(self._transaction, survey, droppable_entries(survey), Kind.DANGLING)

    def _prune(self, workspace: Workspace) -> None:
        warm = self._fix.warm
        if warm and any(stage.outcome == FAILED for stage in warm.stages):
            self._fix.notes.append(
                f"{workspace.path} was not pruned, because a stage failed to warm, and the assets that it needs "
                "may look unused."
            )
            return
        workspace = dataclasses.replace(workspace, content=workspace.content.afresh())
        survey = Survey(workspace)
        plan = policy_plan(survey)
        shown = planned_result(survey, plan, asked=(), notes_on_limits=(), apply=_refuse_to_apply)
        paths = {row.key: row.path for row in shown.remove}
        pruned = apply_plan(self._transaction, workspace, plan.limits, asked=(), shown=paths, progress=self._progress)
        emptied = empty_old_trash(self._transaction, workspace)
        workspace.save_digests()
        self._fix.prune = self._context.stamped(applied_result(workspace, shown, pruned, emptied))
        if pruned.cancelled:
            raise CancelledError("Cancelled. What was done so far is saved. Run the fix again to finish it.")
