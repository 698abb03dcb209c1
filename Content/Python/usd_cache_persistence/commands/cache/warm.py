"""Warm what changed; with no argument, what the policy names."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import entries, some, table
from usd_cache_persistence.cache import advisories
from usd_cache_persistence.cache.gathering import Gathering
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.rebuild import losers, rebuild, refresh_images
from usd_cache_persistence.cache.rebuild_plan import Rebuild
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.warm import StageOutcome, Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common import CacheVerb, changing, known, locked, looking, open_workspace
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.policy import default_cache


class Rebuilt(NamedTuple):
    hash: str
    path: str
    taken: bool
    reason: str


class WarmResult(Result):
    stages: list[StageOutcome]
    errors: list[str]
    cancelled: bool
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    # With --rebuild: each entry that it takes, and each that it keeps, with the reason.
    rebuild: Sequence[Rebuilt] = ()
    applied: bool = True

    @property
    def ok(self) -> bool:
        return not (self.errors or self.cancelled) and not any(stage.error for stage in self.stages)

    def _lines(self) -> Iterable[str]:
        taken = [row for row in self.rebuild if row.taken]
        verdicts = ((short_name(r.path), r.hash[:8], ("keep", "rebuild")[r.taken], r.reason) for r in self.rebuild)
        yield from table(("Asset", "Hash", "Verdict", "Reason"), verdicts)
        if self.rebuild and self.applied:
            yield f"Rebuilt {entries(len(taken))}." + " `cache undo` puts the old ones back." * bool(taken)
        elif self.rebuild:
            yield f"Would rebuild {entries(len(taken))}. This is only a plan: nothing changes without --apply."
        rows = [
            (s.stage, s.outcome, *(("", "") if s.outcome == "failed" else (s.created, s.reused))) for s in self.stages
        ]
        yield from table(("Stage", "Outcome", ">Created", ">Reused"), rows)
        for stage in self.stages:
            if stage.error:
                yield f"Error: {stage.stage}: {stage.error}"
            if stage.missing:
                yield f"Warning: {stage.stage} misses {some(stage.missing, 10)}"
            if stage.warnings:
                yield f"Warning: {stage.stage}: {some(stage.warnings, 1)}"
        yield from (f"Error: {error}" for error in self.errors)
        if self.cancelled:
            yield "Cancelled. What was warmed is saved; warm again to go on."
        elif not self.stages and not self.rebuild:
            yield "No stage was found to warm."


def _paths(items: Any) -> list[str]:
    """One path, or any nesting of lists of them."""
    return [os.fspath(items)] if isinstance(items, (str, os.PathLike)) else [p for item in items for p in _paths(item)]


class Request(CacheVerb[WarmResult]):
    stages: Sequence[str] = flag("STAGE", "a path or pattern, absolute or from the project", _paths, (), nargs="*")
    maps: Sequence[str] = flag("--map", "warm this map's stage actors", _paths, (), action="append", metavar="MAP")
    force: bool = switch("--force", "open unchanged stages too")
    rebuild: bool = switch("--rebuild", "make these stages' entries again, edited ones too; a plan", new=True)
    apply: bool = switch("--apply", "carry out the plan of --rebuild", new=True)

    @collector.paused()
    def run(self, context: Context) -> WarmResult:
        if self.apply and not self.rebuild:
            raise UsageError("--apply goes with --rebuild. A plain warm needs neither.")
        if self.rebuild and (self.maps or not self.stages):
            raise UsageError("--rebuild takes the stages to rebuild, by name or pattern, and no --map.")
        if self.rebuild and not self.apply:
            with looking(context, self.cache) as survey:
                return self._rebuild(survey, None)
        if context.editor:
            context.editor.require_usd()
            context.editor.require_not_playing("Warming")
        elif self.force or self.rebuild or not known(context).certain:
            raise EditorNeededError
        with context.watch("Warming the USD cache") as progress:
            if not self.rebuild:
                return self._warm(context, progress)
            with changing(context, self.cache, "Warming") as workspace:
                return self._rebuild(Survey(workspace), progress)

    def _rebuild(self, survey: Survey, progress: Progress | None) -> WarmResult:
        workspace, by_stage = survey.workspace, survey.workspace.ledger.by_stage
        for pattern in workspace.finder.unmatched(self.stages, by_stage):
            raise UsageError(f"No stage like {pattern} has been warmed into {workspace.path}. Warm it first.")
        records = [
            record for stage in sorted(workspace.finder.matching(self.stages, by_stage)) for record in by_stage[stage]
        ]
        for record in records:
            if not (workspace.project.root / record.stage).is_file():
                raise UsageError(f"{record.stage} is gone, so its entries could not be made again.")
        own = [hash for record in records for hash, details in record.entries.items() if survey.is_due(details)]
        plan = Rebuild(survey, own, asked=True)
        rows = [
            Rebuilt(
                h, survey.paths[h], True, (survey.origin(h) or Kind.CURRENT).value + ", a consumer" * (h not in own)
            )
            for h in plan.removals
        ]
        for hash, (path, why, _) in plan.kept.items():
            reason = why if path == survey.paths[hash] else f"needed by {short_name(path)}, which is {why}"
            rows.append(Rebuilt(hash, survey.paths[hash], False, reason))
        if progress is None or not plan.removals:
            stages = dict.fromkeys(record.stage for record in losers(survey, plan.removals))
            would = [StageOutcome(stage, "would warm", cache=workspace.path) for stage in stages]
            errors = ["Nothing could be rebuilt."] * (progress is not None)
            return WarmResult(would, errors, False, rebuild=rows, applied=progress is not None)
        outcomes, warmer = rebuild(survey, plan, progress)
        return WarmResult(outcomes, warmer.errors, False, warmer.notes, list(workspace.changed), rows)

    def _warm(self, context: Context, progress: Progress) -> WarmResult:
        project, first = context.project, self.cache or default_cache(context.project)
        warmers: list[Warmer] = []
        outcomes: list[StageOutcome] = []
        changed: list[Path] = []

        def warm(workspace: Workspace) -> None:
            cache, requests = workspace.path, list(asked.requests[workspace.path].values())
            if not workspace.source.exists:
                if not any((project.root / request.stage).is_file() for request in requests):
                    error = "the file does not exist. Stage paths are relative to the project."
                    asked.failures += [(request.stage, error) for request in requests]
                    return
                workspace = open_workspace(context, cache, workspace.policy_file, create=True)
                asked.notes.append(f"Created the cache {cache}.")
            warmers.append(warmer := Warmer(workspace, progress))
            done = warmer.run(requests, asked.whole_maps, self.force)
            done, notes = (done, []) if warmer.cancelled else refresh_images(workspace, requests, done, progress)
            warmer.notes += notes
            outcomes.extend(done)
            changed.extend(workspace.changed)

        with locked(context, first) as workspace:
            asked = Gathering(workspace, exclusive=self.cache is not None)
            asked.gather(self.stages, self.maps, progress)
            asked.notes += advisories.about_the_choice(workspace)
            # Before anything is written, since the editor's result would not list that.
            for cache, requests in () if context.editor else asked.requests.items():
                each = workspace if cache == first else open_workspace(context, cache, workspace.policy_file)
                if not Warmer(each, progress).is_idle(list(requests.values()), self.force):
                    raise EditorNeededError
            warm(workspace)
        for cache in list(asked.requests)[1:]:
            if not any(warmer.cancelled for warmer in warmers):
                with locked(context, cache) as workspace:
                    warm(workspace)
        return WarmResult(
            [*(StageOutcome(name, "failed", error=error, cache=first) for name, error in asked.failures), *outcomes],
            [error for warmer in warmers for error in warmer.errors],
            any(warmer.cancelled for warmer in warmers),
            list(dict.fromkeys([*asked.notes, *(note for warmer in warmers for note in warmer.notes)])),
            changed,
        )
