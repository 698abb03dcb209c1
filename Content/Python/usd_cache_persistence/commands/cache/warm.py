"""Warm what changed; with no argument, what the policy names."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache import advisories
from usd_cache_persistence.cache.gathering import Gathering
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.rebuild import losers, rebuild, refresh_images
from usd_cache_persistence.cache.rebuild_plan import Rebuild
from usd_cache_persistence.cache.requests import Forecast, StageOutcome
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.warm import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common import (
    CacheVerb,
    changing,
    known,
    locked,
    looking,
    open_workspace,
    paths_of,
)
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.commands.warm_result import Rebuilt, WarmResult
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.policy import Policy, default_cache, parse_variants
from usd_cache_persistence.stages.digests import MISSING

NO_FILE = "the file does not exist. Stage paths are relative to the project."


class Request(CacheVerb[WarmResult]):
    stages: Sequence[str] = flag("STAGE", "a path or pattern, absolute or from the project", paths_of, (), nargs="*")
    maps: Sequence[str] = flag("--map", "warm this map's stage actors", paths_of, (), action="append", metavar="MAP")
    force: bool = switch("--force", "open unchanged stages too")
    dry_run: bool = switch("--dry-run", "say what would be warmed, why, and about how long it takes", new=True)
    variants: Sequence[str] | None = flag(
        "--variants",
        "also warm the other variants of these sets, or all, or none",
        parse_variants,
        new=True,
        action="append",
        metavar="SET,...",
    )
    rebuild: bool = switch("--rebuild", "make these stages' entries again, edited ones too; a plan", new=True)
    apply: bool = switch("--apply", "carry out the plan of --rebuild", new=True)

    @collector.paused()
    def run(self, context: Context) -> WarmResult:
        if self.apply and not self.rebuild:
            raise UsageError("--apply goes with --rebuild. A plain warm needs neither.")
        if self.rebuild and (self.maps or not self.stages):
            raise UsageError("--rebuild takes the stages to rebuild, by name or pattern, and no --map.")
        if self.rebuild and (self.dry_run or not self.apply):
            with looking(context, self.cache) as survey:
                return self._rebuild(survey, None)
        if self.dry_run:
            return self._forecast(context)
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

    def _gather(self, workspace: Workspace, progress: Progress) -> Gathering:
        asked = Gathering(workspace, exclusive=self.cache is not None, guess=self.dry_run)
        asked.gather(self.stages, self.maps, progress)
        asked.notes += messages(advisories.about_the_choice(workspace))
        for request in (request for requests in asked.requests.values() for request in requests.values()):
            request.variants = self.variants
        return asked

    def _forecast(self, context: Context) -> WarmResult:
        workspace = open_workspace(context, self.cache, Policy(context.project))
        asked = self._gather(workspace, lambda *step: None)
        stages = [StageOutcome(name, "failed", error=error, cache=workspace.path) for name, error in asked.failures]
        for cache, requests in asked.requests.items():
            each = workspace if cache == workspace.path else open_workspace(context, cache, workspace.policy_file)
            inventory = Inventory(each)
            for request in requests.values():
                outcome = Forecast(inventory, request, self.force).outcome()
                gone = {"outcome": "failed", "error": NO_FILE} if each.sources.of(request.stage) == MISSING else {}
                stages.append(dataclasses.replace(outcome, **gone))  # type: ignore[arg-type]
        return WarmResult(stages, [], False, asked.notes, applied=False)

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
        return WarmResult([*outcomes.values()], warmer.errors, False, warmer.notes, list(workspace.changed), rows)

    def _warm(self, context: Context, progress: Progress) -> WarmResult:
        project, first = context.project, self.cache or default_cache(context.project)
        warmers: list[Warmer] = []
        outcomes: list[StageOutcome] = []
        changed: list[Path] = []

        def warm(workspace: Workspace) -> None:
            cache, requests = workspace.path, list(asked.requests[workspace.path].values())
            if not workspace.source.exists:
                if not any((project.root / request.stage).is_file() for request in requests):
                    asked.failures += [(request.stage, NO_FILE) for request in requests]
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
            asked = self._gather(workspace, progress)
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
        reused, total = sum(each.reused for each in outcomes), sum(each.reused + each.created for each in outcomes)
        return WarmResult(
            [*(StageOutcome(name, "failed", error=error, cache=first) for name, error in asked.failures), *outcomes],
            [error for warmer in warmers for error in warmer.errors],
            any(warmer.cancelled for warmer in warmers),
            list(dict.fromkeys([*asked.notes, *(note for warmer in warmers for note in warmer.notes)])),
            changed,
            hit_rate=reused / total if total else None,
            seconds_saved=round(sum(warmer.seconds_saved for warmer in warmers), 3),
        )
