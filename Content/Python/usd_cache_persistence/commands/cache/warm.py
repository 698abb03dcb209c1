"""Warm what changed; with no argument, what the policy names."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common import rebuilding, warming
from usd_cache_persistence.commands.cache.common.access import begin, changing, last_editor, looking
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb, paths_of
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.project.policy import parse_variants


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
        if self.rebuild:
            return self._rebuild(context)
        if self.apply:
            raise UsageError("--apply goes with --rebuild. A plain warm needs neither.")
        order = warming.WarmOrder(self.cache, self.stages, self.maps, self.variants, self.force)
        if self.dry_run:
            return warming.forecast(context, order)
        if context.editor:
            context.editor.require_usd()
            context.editor.require_not_playing("Warming")
        elif self.force or not last_editor(context).certain:
            raise EditorNeededError
        with context.watch("Warming the USD cache") as progress:
            return warming.warm(context, begin(context, Action.WARM), order, progress)

    def _rebuild(self, context: Context) -> WarmResult:
        if self.maps or not self.stages:
            raise UsageError("--rebuild takes the stages to rebuild, by name or pattern, and no --map.")
        if self.dry_run or not self.apply:
            with looking(context, self.cache) as survey:
                return rebuilding.plan(survey, self.stages)
        context.live.require_usd()
        with context.watch("Warming the USD cache") as progress, changing(context, self.cache, "Warming") as workspace:
            return rebuilding.carry_out(begin(context, Action.WARM), Survey(workspace), self.stages, progress)
