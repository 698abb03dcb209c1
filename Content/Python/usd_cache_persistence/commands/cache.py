"""The cache commands. The console, the menus, the commandlet and the terminal all call these."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from usd_cache_persistence import collector
from usd_cache_persistence.cache import budget, health, prune, undo
from usd_cache_persistence.cache.plan import Limits
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.commands import boundary, inspection, pins, pruning
from usd_cache_persistence.commands.views.base import Findings, Message, Result
from usd_cache_persistence.commands.views.cache import BudgetAdvice, Listing, Status, Why
from usd_cache_persistence.commands.views.changes import PrunePlan, UndoResult, WarmResult
from usd_cache_persistence.commands.warming import Warming
from usd_cache_persistence.config.asset_paths import default_cache, package_of, parse_package
from usd_cache_persistence.config.policy import Policy, parse_also
from usd_cache_persistence.config.units import MB, parse_duration, parse_size
from usd_cache_persistence.engine import caches, runtime, source_control
from usd_cache_persistence.engine.assets import CacheAssets
from usd_cache_persistence.errors import UnsupportedError, UsageError
from usd_cache_persistence.progress import Watcher, unwatched

R = TypeVar("R", bound=Result)
# A command that only looks keeps its stat shortcuts only if doing without them was slow.
WORTH_INDEXING = 100 * MB


def _stamped(result: R) -> R:
    result.headless = runtime.headless()
    return result


def _several(items: str | Iterable[str]) -> list[str]:
    return [os.fspath(items)] if isinstance(items, (str, os.PathLike)) else [os.fspath(item) for item in items]


def _name(asset: object) -> str:
    return os.fspath(asset) if isinstance(asset, (str, os.PathLike)) else asset.get_path_name()  # type: ignore[attr-defined]


def _megabytes(size: str | int | None) -> float | None:
    """The engine counts in whole MB. Rounding down could turn a small budget into none."""
    if size is None:
        return None
    return -1.0 if str(size).strip().lower() == "unlimited" else float(math.ceil(parse_size(size) / MB))


class Cache:
    """One USD asset cache. It keeps a path and no engine object, and reads the policy anew for each command."""

    def __init__(self, cache: object = None, watch: Watcher = unwatched) -> None:
        runtime.require_usd()
        self._watch = watch
        self._named = cache is not None
        self._assets: CacheAssets | None = None
        if cache is None or isinstance(cache, str):
            self.path = default_cache(runtime.project()) if cache is None else parse_package(cache)
        else:
            self._assets = caches.wrap(cache)
            self.path = package_of(self._assets.path)

    def __repr__(self) -> str:
        return f"<USD asset cache {self.path}>"

    @property
    def assets(self) -> CacheAssets:
        """The engine's own methods, made safe."""
        self._assets = self._assets or caches.find(self.path)
        if self._assets is None:
            raise UsageError(f"{self.path} does not exist yet. Warming creates it.")
        return self._assets

    def _require_saveable(self) -> None:
        if self.path == "/Engine/Transient":
            raise UnsupportedError("A transient cache has no ledger and no policy. Only its `assets` can be used.")

    def _workspace(self) -> Workspace:
        self._require_saveable()
        policy = Policy(runtime.project())
        workspace = caches.workspace(policy, self.path, boundary.now())
        if not workspace.exists and self.path.lower() not in map(str.lower, policy.caches):
            raise UsageError(f"There is no cache {self.path}. Check the path, or create it with `cache warm`.")
        return workspace

    @contextlib.contextmanager
    def looking(self) -> Iterator[Survey]:
        with boundary.command(), collector.paused():
            workspace = self._workspace()
            yield Survey(workspace)
            workspace.save_indexes(WORTH_INDEXING)

    @contextlib.contextmanager
    def _changing(self, work: str) -> Iterator[Workspace]:
        runtime.require_not_playing(work)
        with boundary.command(), runtime.project().lock(folder_name(self.path), self.path):
            yield self._workspace()

    def status(self) -> Status:
        """Totals, the size of each kind of entry, and the next step."""
        with self.looking() as survey:
            return _stamped(inspection.status(survey, runtime.cache_class()))

    def list(
        self,
        match: str | None = None,
        *,
        stage: str | None = None,
        class_name: str | None = None,
        kind: str | None = None,
        pinned: bool = False,
    ) -> Listing:
        """The entries, most recently used first on a budgeted cache."""
        with self.looking() as survey:
            return _stamped(inspection.listing(survey, match, stage, class_name, kind, pinned))

    def why(self, asset: object) -> Why:
        """Which stages and prims made an asset, and what keeps it. Takes a path, a name, a hash or an object."""
        with self.looking() as survey:
            return _stamped(inspection.why(survey, _name(asset)))

    def check(self) -> Findings:
        """Stale stages, missing files, dangling entries, evicted pins and size over the limit."""
        with self.looking() as survey:
            return _stamped(Findings(health.check(survey)))

    def warm(self, *stages: str | Iterable[str], maps: str | Iterable[str] = (), force: bool = False) -> WarmResult:
        """Warm what changed: these stages and maps, or with none, what the policy names."""
        self._require_saveable()
        names = [name for stage in stages for name in _several(stage)]
        with boundary.command(), self._watch("Warming the USD cache") as progress:
            return _stamped(Warming(self.path, self._named, progress).run(names, _several(maps), force))

    def pin(self, target: object) -> Message:
        """Add a stage or an asset, or a pattern of either, to the policy file's pins."""
        return _stamped(pins.pin(runtime.project(), source_control.working_copy(), self.path, _name(target)))

    def unpin(self, target: object) -> Message:
        return _stamped(pins.unpin(runtime.project(), source_control.working_copy(), self.path, _name(target)))

    def plan_prune(
        self, max_size: str | int | None = None, max_age: str | timedelta | None = None, also: str | Iterable[str] = ()
    ) -> PrunePlan:
        """What a prune would remove, and why. Limits replace the policy's; `also` adds to it."""
        size = None if max_size is None else parse_size(max_size)
        age = None if max_age is None else parse_duration(max_age)
        kinds = parse_also(also)

        def limits(workspace: Workspace) -> Limits:
            policy = workspace.policy
            return Limits(
                policy.max_size if size is None else size,
                policy.max_age if age is None else age,
                tuple(dict.fromkeys((*policy.prune_also, *kinds))),
            )

        def apply(shown: PrunePlan) -> PrunePlan:
            with self._changing("Pruning") as workspace, self._watch("Pruning the USD cache") as progress:
                paths = {row.hash: row.path for row in shown.remove}
                applied = prune.apply_plan(workspace, limits(workspace), paths, progress)
                return _stamped(pruning.show_applied(shown, applied, workspace))

        with self.looking() as survey:
            return _stamped(pruning.show(survey, prune.make_plan(survey, limits(survey.workspace)), apply))

    def undo(self) -> UndoResult:
        """Put back what the last prune removed."""
        with self._changing("Undoing a prune") as workspace:
            result = UndoResult(undo.undo(workspace))
            result.changed_files = [*workspace.changed]
            return _stamped(result)

    def budget(self, persistent: str | int | None = None, unreferenced: str | int | None = None) -> BudgetAdvice:
        """What each size would keep warm. With a size, or "unlimited", set a budgeted cache's limit first."""
        wanted, evicted, changed = (_megabytes(persistent), _megabytes(unreferenced)), 0, None
        if wanted != (None, None):
            with self._changing("Setting a budget") as workspace:
                if not workspace.exists and runtime.cache_class() == "budgeted":
                    caches.create(workspace)
                evicted, changed = budget.set_budgets(Survey(workspace), *wanted), [*workspace.changed]
        with self.looking() as survey:
            backend = survey.workspace.budgeted
            result = BudgetAdvice(self.path, budget.advise(survey), backend.budgets() if backend else None, evicted)
            result.notes, result.changed_files = [*health.cautions(survey)], changed
            return _stamped(result)
