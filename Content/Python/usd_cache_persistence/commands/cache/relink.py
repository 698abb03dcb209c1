"""Switch levels to new revisions of generated assets, and carry tuned settings. Without --apply, show the plan."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.levels import update
from usd_cache_persistence.cache.levels.carry import settle
from usd_cache_persistence.cache.levels.revisions import Revisions
from usd_cache_persistence.cache.levels.tuning import Tuning
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import begin, changing, looking_at_all
from usd_cache_persistence.commands.cache.common.relink_result import RelinkResult, relink_result
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb, paths_of
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import UnsupportedError, UsageError
from usd_cache_persistence.project.policy import parse_package_pattern
from usd_cache_persistence.stages.patterns import has_wildcard


def _patterns(given: object) -> list[str]:
    return [parse_package_pattern(text) for text in paths_of(given)]


class Request(CacheVerb[RelinkResult]):
    packages: Sequence[str] = flag(
        "PACKAGE-PATTERN",
        "the levels or assets to change: a path such as /Game/Maps/Harbour, a folder, or a pattern (default: all)",
        _patterns,
        (),
        nargs="*",
    )
    apply: bool = switch("--apply", "change and save the levels and assets (default: only show the plan)")

    def run(self, context: Context) -> RelinkResult:
        patterns = self.packages or None
        with collector.paused(), looking_at_all(context, self.cache) as surveys:
            self._require_known_packages(surveys[0])
            notes = self._about_budgeted_caches(surveys)
            plans = {
                each.workspace.path: update.plan(each, patterns) for each in surveys if each.workspace.source.directory
            }
        if not self.apply:
            return relink_result(plans.values(), notes)
        transaction = begin(context, Action.RELINK)
        done = []
        for cache, plan in plans.items():
            with changing(context, cache, "Relinking") as workspace:
                if plan.needs_an_editor:
                    with context.watch("Relinking") as progress:
                        done.append(
                            update.carry_out(transaction, workspace, context.live.editing(), patterns, progress)
                        )
                else:
                    survey = Survey(workspace)
                    settle(survey, Tuning(survey, Revisions(survey)))
                    done.append(plan)
        return relink_result(done, notes, context.changes)

    def _require_known_packages(self, survey: Survey) -> None:
        """A name that is misspelt would otherwise pass for a level with nothing to relink."""
        for pattern in self.packages:
            if (
                not has_wildcard(pattern)
                and not survey.content.get(pattern)
                and not survey.content.under(pattern.rstrip("/"))
            ):
                raise UsageError(f"The project has no package or folder {pattern}. Write one like /Game/Maps/Harbour.")

    def _about_budgeted_caches(self, surveys: Sequence[Survey]) -> list[str]:
        sentences = [
            f"{each.workspace.path} is a budgeted cache. Its assets are inside its own package, and cannot be relinked."
            for each in surveys
            if each.workspace.source.budgeted
        ]
        if len(sentences) == len(surveys):
            raise UnsupportedError(f"{sentences[0]} That takes the directory cache of Unreal 5.5 or later.")
        return sentences
