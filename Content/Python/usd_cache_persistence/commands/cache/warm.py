"""Generate and save the assets of stages that have changed. By default, warm all that the policy file names."""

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
    stages: Sequence[str] = flag(
        "STAGE",
        "a stage's path, absolute or relative to the project, or a pattern such as USD/**/*.usd",
        paths_of,
        (),
        nargs="*",
    )
    maps: Sequence[str] = flag(
        "--map",
        "warm the stages that this map's stage actors open. It can be repeated",
        paths_of,
        (),
        action="append",
        metavar="MAP",
    )
    force: bool = switch("--force", "open every stage, even if it has not changed since its last warm")
    dry_run: bool = switch(
        "--dry-run", "only show what would be warmed, why, and about how long it would take", new=True
    )
    variants: Sequence[str] | None = flag(
        "--variants",
        "also warm every variant of these variant sets: their names separated by commas, or all, or none",
        parse_variants,
        new=True,
        action="append",
        metavar="SET,...",
    )
    rebuild: bool = switch(
        "--rebuild",
        "replace these stages' entries with newly generated ones, even those edited by hand. Without --apply, "
        "show only the plan",
        new=True,
    )
    apply: bool = switch("--apply", "carry out the plan of --rebuild", new=True)

    @collector.paused()
    def run(self, context: Context) -> WarmResult:
        if self.rebuild:
            return self._rebuild(context)
        if self.apply:
            raise UsageError("--apply goes only with --rebuild. To warm, leave --apply out.")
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
