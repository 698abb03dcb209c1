"""The API of a USD asset cache."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.api.context import File, context_for, live_editor
from usd_cache_persistence.api.survey_facade import SurveyFacade
from usd_cache_persistence.base.progress import Watcher, unwatched
from usd_cache_persistence.commands import report
from usd_cache_persistence.commands.cache import (
    budget,
    check,
    fix,
    forget,
    pin,
    prune,
    relink,
    retire,
    stages,
    status,
    undo,
    unpin,
    upgrade,
    warm,
    why,
)
from usd_cache_persistence.commands.cache import list as list_entries
from usd_cache_persistence.commands.cache.common.access import looking
from usd_cache_persistence.commands.cache.common.checking import CheckResult
from usd_cache_persistence.commands.cache.common.dependants import Dependants
from usd_cache_persistence.commands.cache.common.fix_result import FixResult
from usd_cache_persistence.commands.cache.common.prune_result import PrunePlan
from usd_cache_persistence.commands.cache.common.relink_result import RelinkResult
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, R, translated
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import package_of, parse_package
from usd_cache_persistence.project.policy import default_cache

if TYPE_CHECKING:
    from usd_cache_persistence.engine.cache.assets import CacheAssets


def open_cache(cache: object = None, *, project: File | None = None) -> Cache:
    """Open the project's default cache, or one that is given by its path or as an `unreal.UsdAssetCache`.

    With `project` it is read from that project's files, by any Python. What would change it then needs an editor.
    """
    if project is not None:
        return Cache(cache, project=project)
    editor = live_editor()
    opened = Cache(cache, editor.watch)
    if isinstance(cache, str):
        # An asset of another class is refused now, and not at the first command.
        editor.find_cache(opened.path)
    return opened


def _path_of(asset: Any) -> str:
    return os.fspath(asset) if isinstance(asset, (str, os.PathLike)) else asset.get_path_name()


class Cache:
    """One USD asset cache. It keeps a path and no engine object, and reads the policy file anew for each command."""

    def __init__(self, cache: object = None, watch: Watcher = unwatched, *, project: File | None = None) -> None:
        self._context = context_for(project, watch)
        if self._context.editor:
            self._context.editor.require_usd()
        self._was_named = cache is not None
        self._assets: CacheAssets | None = None
        if cache is None:
            self.path = default_cache(self._context.project)
        elif isinstance(cache, str):
            self.path = parse_package(cache)
        else:
            self._assets = self._context.live.wrap_cache(cache)
            self.path = package_of(self._assets.path)

    def __repr__(self) -> str:
        return f"<USD asset cache {self.path}>"

    def _new_context(self) -> Context:
        """A context remembers what it has read, so each command gets a new one."""
        if self._context.editor:
            return Context.inside(live_editor(), self._context.watch)
        return Context(self._context.locate, None, self._context.watch)

    def _run(self, verb: type[CacheVerb[R]], **arguments: Any) -> R:
        context = self._new_context()
        is_the_default = not self._was_named and self.path == default_cache(context.project)
        return context.run(verb.of(cache=None if is_the_default else self.path, **arguments))

    @property
    def assets(self) -> CacheAssets:
        """The engine's own methods, made safe, with one API for both classes of cache."""
        self._assets = self._assets or self._context.live.find_cache(self.path)
        if self._assets is None:
            raise UsageError(f"{self.path} does not exist yet. Warming creates it.")
        return self._assets

    @contextlib.contextmanager
    def looking(self) -> Iterator[SurveyFacade]:
        """Give the raw facts behind the results, as release 0.2 did. Prefer `list`, `stages` and `why`."""
        with translated(), looking(self._context, self.path) as survey:
            yield SurveyFacade(survey)

    def status(self) -> status.Status:
        """Return the totals, the size of each kind of entry, and the next step."""
        return self._run(status.Request)

    def list(
        self,
        match: str | None = None,
        *,
        stage: str | None = None,
        class_name: str | None = None,
        kind: str | None = None,
        pinned: bool = False,
    ) -> list_entries.Listing:
        """Return the entries in the cache's own order. A budgeted cache lists the most recently used first."""
        return self._run(
            list_entries.Request, match=match, stage=stage, class_name=class_name, kind=kind, pinned=pinned
        )

    def stages(self) -> stages.Stages:
        """Return each stage's state, its size with and without what it shares, and how long it takes to warm."""
        return self._run(stages.Request)

    def why(self, asset: object) -> why.Why | Dependants:
        """Say what generated an asset and what keeps it. For a layer or a texture, say which stages depend on it."""
        return self._run(why.Request, asset=_path_of(asset))

    def check(self, strict: bool = False) -> CheckResult:
        """Find what is wrong with every cache, or if this one was opened by name, with this one.

        The result is not `ok` if there is an error, or with `strict`, a warning.
        """
        return self._run(check.Request, strict=strict)

    def fix(self, apply: bool = False) -> FixResult:
        """Carry out each remedy of `check` that needs no decision, and check again. It is a plan, without `apply`."""
        return self._run(fix.Request, apply=apply)

    def relink(self, *packages: str | Iterable[str], apply: bool = False) -> RelinkResult:
        """Point packages, by default all, at current revisions, and carry tuning to those. A plan, without `apply`."""
        return self._run(relink.Request, packages=packages, apply=apply)

    def retire(self, cache: object = None, into: object = None, apply: bool = False) -> retire.RetireResult:
        """Empty a cache into another, point its stage actors there, and remove it. It is a plan, without `apply`.

        With `cache`, that one is retired, by default into this one. Otherwise this one is, into the default.
        """
        old, target = (self.path, None) if cache is None else (_path_of(cache), self.path)
        request = retire.Request.of(cache=old, into=target if into is None else _path_of(into), apply=apply)
        return self._new_context().run(request)

    def warm(
        self,
        *stages: str | Iterable[str],
        maps: str | Iterable[str] = (),
        force: bool = False,
        rebuild: bool = False,
        apply: bool = False,
        dry_run: bool = False,
        variants: str | Iterable[str] | None = None,
    ) -> WarmResult:
        """Generate the assets of those stages and maps that have changed. With neither, of what the policy names.

        `rebuild` plans to generate all of the stages' assets again, and `apply` carries that out.
        """
        how = {"force": force, "rebuild": rebuild, "apply": apply, "dry_run": dry_run, "variants": variants}
        return self._run(warm.Request, stages=stages, maps=maps, **how)

    def prune(
        self,
        max_size: str | int | None = None,
        max_age: str | timedelta | None = None,
        also: str | Iterable[str] = (),
        apply: bool = False,
    ) -> PrunePlan:
        """Show what can go and why, or with `apply`, remove it. The limits replace the policy's; `also` adds to it."""
        return self._run(prune.Request, max_size=max_size, max_age=max_age, also=also, apply=apply)

    def plan_prune(
        self, max_size: str | int | None = None, max_age: str | timedelta | None = None, also: str | Iterable[str] = ()
    ) -> PrunePlan:
        """The earlier spelling of `prune` without `apply`."""
        return self.prune(max_size, max_age, also)

    def undo(self) -> undo.UndoResult:
        """Take back the project's latest removal or overwrite. If this cache was opened by name, its own latest."""
        return self._run(undo.Request)

    def forget(self, *stages: str | Iterable[str], apply: bool = False) -> forget.Forgetting:
        """Stop looking after stages, so that a prune takes what only they used. It is a plan, without `apply`."""
        return self._run(forget.Request, stages=stages, apply=apply)

    def upgrade(self, apply: bool = False) -> upgrade.Upgrade:
        """Carry a budgeted cache over to a directory cache. It is a plan, without `apply`."""
        return self._run(upgrade.Request, apply=apply)

    def pin(self, target: object) -> Message:
        """Keep a stage or an asset, or a pattern of either, from ever being pruned. This edits the policy file."""
        return self._run(pin.Request, target=_path_of(target))

    def unpin(self, target: object) -> Message:
        """Take a pin out of the policy file."""
        return self._run(unpin.Request, target=_path_of(target))

    def budget(self, persistent: str | int | None = None, unreferenced: str | int | None = None) -> budget.BudgetAdvice:
        """Say what each size would keep warm. With a size, or "unlimited", first set a budgeted cache's limit."""
        return self._run(budget.Request, persistent=persistent, unreferenced=unreferenced)

    def report(self, output: File | None = None) -> report.Report:
        """Write one HTML page of this cache and the snapshots."""
        return self._run(report.Request, output=output)
