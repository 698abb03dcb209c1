"""Move a cache's entries and stage actors to another cache, and remove it. Without --apply, show only the plan."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.repair.retire import Retirement
from usd_cache_persistence.cache.repair.retire_files import policy_without
from usd_cache_persistence.cache.repair.retire_plan import RetirePlan, plan_retirement
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import begin, created, locked_together, open_workspace
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag, switch
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.project.policy import Policy


class RetireResult(Result):
    """What retiring a cache takes, or once it is `applied`, what it took. It is not `ok` if it has obstacles."""

    cache: str
    into: str
    # How many entries move, and how many stay behind for each reason.
    moved: int
    left: dict[str, int]
    # The packages whose stage actors are pointed at the target.
    repointed: list[str]
    obstacles: list[str]
    _exists: bool
    applied: bool = False
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return not self.obstacles

    def _lines(self) -> Iterable[str]:
        move, point, remove = (
            ("Moved", "Pointed", "Removed") if self.applied else ("Would move", "Would point", "Would remove")
        )
        if self.moved:
            yield f"{move} {entries(self.moved)} from {self.cache} into {self.into}."
        if self.repointed:
            packages = f"{count(len(self.repointed), 'package')} ({some(self.repointed, 20)})"
            yield f"{point} the stage actors in {packages} at {self.into}."
        what = self.cache if self._exists else f"what is left of the missing cache {self.cache}"
        yield f"{remove} {what}. Its ledger and its policy go to {self.into}."
        if self.left:
            left = ", ".join(f"{entries(number)} ({why})" for why, number in self.left.items())
            yield f"These do not move to {self.into}: {left}."
        yield from (f"Refused: {obstacle}" for obstacle in self.obstacles)
        if self.applied:
            yield "`ucp cache undo` takes all of that back."
        elif self.ok:
            yield "This is only a plan: add --apply."


class Request(Verb[RetireResult]):
    needs = Needs.SOURCE
    names_its_source = True
    cache: str = flag("CACHE", "the cache to retire. It may be one that no longer exists", parse_package)
    into: str | None = flag(
        "--into", "the cache that takes over (default: the project's default cache)", parse_package, metavar="CACHE"
    )
    apply: bool = switch("--apply", "retire the cache (default: only show the plan)")

    def run(self, context: Context) -> RetireResult:
        policy = Policy(context.project)
        content = context.content()
        target = self.into or policy.default_cache
        old, into = (Survey(open_workspace(context, path, policy, content)) for path in (self.cache, target))
        plan = plan_retirement(old, into)
        if not self.apply:
            return _described(old, into, plan)
        _require_no_obstacles(plan)
        context.live.require_not_playing("Retiring a cache")
        with locked_together(context, [self.cache, target]) as (old_workspace, workspace):
            old, into = Survey(old_workspace), Survey(created(context, workspace))
            plan = plan_retirement(old, into)
            _require_no_obstacles(plan)
            result = _described(old, into, plan)
            with context.watch("Retiring the USD cache") as progress:
                Retirement(begin(context, Action.RETIRE), context.live.editing(), old, into, plan).run(progress)
        return dataclasses.replace(result, applied=True, changed_files=context.changes)


def _require_no_obstacles(plan: RetirePlan) -> None:
    if plan.obstacles:
        raise RefusedError(f"Nothing was retired. {' '.join(plan.obstacles)}")


def _described(old: Survey, into: Survey, plan: RetirePlan) -> RetireResult:
    return RetireResult(
        old.workspace.path,
        into.workspace.path,
        len(plan.moves),
        dict(Counter(plan.left.values())),
        [saved.package for saved in plan.levels],
        plan.obstacles,
        old.workspace.source.exists,
        notes=list(_notes(old, into, plan)),
    )


def _notes(old: Survey, into: Survey, plan: RetirePlan) -> Iterator[str]:
    workspace = old.workspace
    if workspace.source.budgeted and old.entries.paths:
        yield (
            "A budgeted cache's assets are inside its package, so they go to the trash with it, including any hand "
            "edits."
        )
    if dropped := policy_without(workspace.policy_file, workspace.path, into.workspace.path).dropped:
        yield (
            f"These lines of the policy file do not apply to {into.workspace.path}, and become comments: "
            f"{some(dropped, 20)}."
        )
    if outside := [path for path in plan.moves.values() if not into.entries.is_in_directory(path)]:
        yield (
            f"The files of {entries(len(outside))} stay in {workspace.source.directory}. That is outside the folder "
            f"of {into.workspace.path}, so a prune will never remove them."
        )
