"""Warm what changed; with no argument, what the policy names."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.wording import some, table
from usd_cache_persistence.cache import advisories
from usd_cache_persistence.cache.gathering import Gathering
from usd_cache_persistence.cache.warm import StageOutcome, Warmer
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.commands.cache.common import CacheVerb, known, open_workspace
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import EditorNeededError
from usd_cache_persistence.project.policy import Policy


class WarmResult(Result):
    stages: list[StageOutcome]
    errors: list[str]
    cancelled: bool
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return not (self.errors or self.cancelled) and all(stage.outcome != "failed" for stage in self.stages)

    def _lines(self) -> Iterable[str]:
        rows = [(s.stage, s.outcome, *(("", "") if s.error else (s.created, s.reused))) for s in self.stages]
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
        elif not self.stages:
            yield "No stage was found to warm."


def _paths(items: Any) -> list[str]:
    """One path, or any nesting of lists of them."""
    return [os.fspath(items)] if isinstance(items, (str, os.PathLike)) else [p for item in items for p in _paths(item)]


class Request(CacheVerb[WarmResult]):
    stages: Sequence[str] = flag("STAGE", "a path or pattern, absolute or from the project", _paths, (), nargs="*")
    maps: Sequence[str] = flag("--map", "warm this map's stage actors", _paths, (), action="append", metavar="MAP")
    force: bool = switch("--force", "open unchanged stages too")

    @collector.paused()
    def run(self, context: Context) -> WarmResult:
        if context.editor:
            context.editor.require_usd()
            context.editor.require_not_playing("Warming")
        elif self.force or not known(context).certain:
            raise EditorNeededError
        project, policy = context.project, Policy(context.project)
        first = self.cache or policy.default_cache
        warmers: list[Warmer] = []

        def warm(workspace: Workspace) -> None:
            cache, requests = workspace.path, list(asked.requests[workspace.path].values())
            if not workspace.source.exists:
                if not any((project.root / request.stage).is_file() for request in requests):
                    error = "the file does not exist. Stage paths are relative to the project."
                    asked.failures += [(request.stage, error) for request in requests]
                    return
                workspace = open_workspace(context, cache, policy, create=True)
                asked.notes.append(f"Created the cache {cache}.")
            warmers.append(Warmer(workspace, progress))
            outcomes.extend(warmers[-1].run(requests, asked.whole_maps, self.force))
            changed.extend(workspace.changed)

        outcomes: list[StageOutcome] = []
        changed: list[Path] = []
        with context.watch("Warming the USD cache") as progress:
            # The registry is scanned under the lock, so that it has what the last holder saved.
            with project.lock(folder_name(first), first):
                workspace = open_workspace(context, first, policy)
                asked = Gathering(workspace, exclusive=self.cache is not None)
                asked.gather(self.stages, self.maps, progress)
                asked.notes += advisories.about_the_choice(workspace)
                # Before anything is written, since the editor's result would not list that.
                for cache, requests in () if context.editor else asked.requests.items():
                    each = workspace if cache == first else open_workspace(context, cache, policy)
                    if not Warmer(each, progress).is_idle(list(requests.values()), self.force):
                        raise EditorNeededError
                warm(workspace)
            for cache in list(asked.requests)[1:]:
                if not any(warmer.cancelled for warmer in warmers):
                    with project.lock(folder_name(cache), cache):
                        warm(open_workspace(context, cache, policy))
        return WarmResult(
            [*(StageOutcome(name, "failed", error=error, cache=first) for name, error in asked.failures), *outcomes],
            [error for warmer in warmers for error in warmer.errors],
            any(warmer.cancelled for warmer in warmers),
            list(dict.fromkeys([*asked.notes, *(note for warmer in warmers for note in warmer.notes)])),
            changed,
        )
