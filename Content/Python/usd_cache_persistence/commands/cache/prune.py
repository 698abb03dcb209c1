"""Move the entries that are no longer needed to the trash. Without --apply, show only the plan."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from datetime import timedelta

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.units import Limit, parse_duration, parse_limit
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.ledger.store import has_records
from usd_cache_persistence.cache.prune.apply import apply_plan, empty_old_trash
from usd_cache_persistence.cache.prune.facts import make_plan
from usd_cache_persistence.cache.prune.rules import Limits
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder
from usd_cache_persistence.commands.cache.common.access import begin, changing, last_editor, looking
from usd_cache_persistence.commands.cache.common.prune_result import PrunePlan, applied_result, planned_result
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.project.policy import ALSO_KINDS, ASKED_KINDS, CachePolicy, former_default_cache, parse_also


def _number_or_text(text: str) -> int | str:
    """An earlier release's plugin takes a size without a unit only as a number."""
    return int(text) if text.isdecimal() and len(text) < 16 else text


class Request(CacheVerb[PrunePlan]):
    max_size: Limit | None = flag(
        "--max-size",
        "remove the least recently used entries until the cache fits this size, such as 20GB (default: MaxSize "
        "in the policy file)",
        parse_limit,
        type=_number_or_text,
        metavar="SIZE",
    )
    max_age: timedelta | None = flag(
        "--max-age",
        "remove entries that have not been used for this long, such as 30d (default: MaxAge in the policy file)",
        parse_duration,
        metavar="AGE",
    )
    also: Sequence[str] = flag(
        "--also",
        "also remove these kinds of entry, which are normally kept. Separate them with commas: "
        f"{', '.join(ALSO_KINDS + ASKED_KINDS)}",
        parse_also,
        (),
        action="append",
        metavar="KIND,...",
    )
    apply: bool = switch("--apply", "remove the entries (default: only show the plan)")

    def run(self, context: Context) -> PrunePlan:
        if not self.apply:
            return self._look(context)
        with changing(context, self.cache, "Pruning") as workspace:
            # Whether a stage is stale depends on the engine, so "nothing to remove" is trusted only if that is known.
            if not context.editor and workspace.ledger.by_stage and not last_editor(context).certain:
                raise EditorNeededError
            with collector.paused():
                shown = self._plan(context, Survey(workspace))
            return self._carry_out(context, workspace, shown)

    @collector.paused()
    def _look(self, context: Context) -> PrunePlan:
        with looking(context, self.cache) as survey:
            return self._plan(context, survey)

    def _limits(self, policy: CachePolicy) -> Limits:
        size = self.max_size.bytes if self.max_size else policy.max_size
        age = policy.max_age if self.max_age is None else self.max_age
        return Limits(size, age, dict.fromkeys(map(Kind, (*policy.prune_also, *self.also))))

    def _plan(self, context: Context, survey: Survey) -> PrunePlan:
        plan = make_plan(survey, self._limits(survey.workspace.policy), self.also)
        apply_later = functools.partial(context.finish, self._apply_later, context)
        return planned_result(survey, plan, self.also, self.max_size.notes if self.max_size else (), apply_later)

    def _apply_later(self, context: Context, shown: PrunePlan) -> PrunePlan:
        with changing(context, shown.cache, "Pruning") as workspace:
            return self._carry_out(context, workspace, shown)

    def _carry_out(self, context: Context, workspace: Workspace, shown: PrunePlan) -> PrunePlan:
        if self.cache is None:
            _require_an_unchanged_default(workspace)
        transaction = begin(context, Action.PRUNE)
        paths = {row.key: row.path for row in shown.remove}
        with context.watch("Pruning the USD cache") as progress:
            pruned = apply_plan(transaction, workspace, self._limits(workspace.policy), self.also, paths, progress)
        emptied = empty_old_trash(transaction, workspace)
        workspace.save_digests()
        return applied_result(workspace, shown, pruned, emptied)


def _require_an_unchanged_default(workspace: Workspace) -> None:
    """A job that has pruned one cache all along must not turn to another unasked, when the default changes."""
    former = former_default_cache(workspace.project)
    if former.lower() == workspace.path.lower() or workspace.ledger.by_stage:
        return
    if has_records(ledger_folder(workspace.policy_file, former)):
        raise UsageError(
            f"The project's default cache is {workspace.path}, but only {former} has been warmed. "
            "Name the one to prune with --cache."
        )
