"""The stable Python API. Each method hands one verb to the runner."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Union

from usd_cache_persistence.base.progress import Watcher, unwatched
from usd_cache_persistence.cache.source import Budgets as Budgets
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands import doctor as doctor_verb
from usd_cache_persistence.commands import init as init_verb
from usd_cache_persistence.commands import report as report_verb
from usd_cache_persistence.commands.cache import (
    budget,
    check,
    common,
    pin,
    prune,
    stages,
    status,
    undo,
    unpin,
    upgrade,
    warm,
    why,
)
from usd_cache_persistence.commands.cache import forget as forget_stages
from usd_cache_persistence.commands.cache import list as list_entries
from usd_cache_persistence.commands.result import Findings, Message, Pending
from usd_cache_persistence.commands.runner import Context, R, translated
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.commands.world.common import ActorResults, Saved
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.formats.names import package_of, parse_package
from usd_cache_persistence.project.paths import Project, find_project
from usd_cache_persistence.project.policy import default_cache
from usd_cache_persistence.world.store import Store

# isort: off
from usd_cache_persistence.commands.world import diff, eject, export, forget, import_, lint, move, play, restore
from usd_cache_persistence.commands.world import check as check_saves, migrate
from usd_cache_persistence.commands.world import list as list_snapshots, resume, save, show, verify

if TYPE_CHECKING:
    from usd_cache_persistence.engine.cache.assets import CacheAssets
    from usd_cache_persistence.engine.editor import LiveEditor

File = Union[str, os.PathLike[str]]


def _editor() -> LiveEditor:
    # An editor has always imported it. Trying to would find the unreal-stub package, which does not parse.
    if "unreal" not in sys.modules:
        raise EditorNeededError("To look at a project's files, pass project=.")
    from usd_cache_persistence.engine.editor import LiveEditor

    return LiveEditor()


def _context(project: File | None, watch: Watcher = unwatched) -> Context:
    """The open editor, or with `project` that project's files."""
    if project is None:
        return Context.inside(_editor(), watch)
    found = Project.at(find_project(os.fspath(project), Path.cwd()))
    return Context(lambda: Project(found.file, found.saved), watch=watch)


def _warn(message: str) -> None:
    _editor().warn(message)


def _name(asset: Any) -> str:
    return os.fspath(asset) if isinstance(asset, (str, os.PathLike)) else asset.get_path_name()


def open_cache(cache: object = None, *, project: File | None = None) -> Cache:
    """The default cache, or one given by path or as an `unreal.UsdAssetCache`.

    With `project` it is read from that project's files, by any Python. What would change it then needs an editor.
    """
    if project is not None:
        return Cache(cache, project=project)
    opened = Cache(cache, _editor().watch)
    if isinstance(cache, str):
        # An asset of another class is refused now and not at the first command.
        _editor().find_cache(opened.path)
    return opened


def open_world() -> World:
    return World()


def open_snapshots(project: File | None = None) -> Snapshots:
    """A project's snapshots, from any Python. By default the project is found from the working directory."""
    return Snapshots(Project.at(find_project(os.fspath(project) if project else None, Path.cwd())))


def report(output: File | None = None, *, project: File | None = None) -> report_verb.Report:
    """Write one HTML page of the default cache and the snapshots."""
    return _context(project).run(report_verb.Request.of(output=output))


def doctor(*, project: File | None = None) -> Findings:
    """Engine, plugins, pxr, policy, source control and write access, with remedies."""
    return _context(project).run(doctor_verb.Request())


def init(*, project: File | None = None) -> Message:
    """Write a first policy file, with the project's caches and maps."""
    return _context(project).run(init_verb.Request())


class Cache:
    """One USD asset cache. It keeps a path and no engine object, and reads the policy anew for each command."""

    def __init__(self, cache: object = None, watch: Watcher = unwatched, *, project: File | None = None) -> None:
        self._context = context = _context(project, watch)
        if context.editor:
            context.editor.require_usd()
        self._named = cache is not None
        self._assets: CacheAssets | None = None
        if cache is None or isinstance(cache, str):
            self.path = default_cache(context.project) if cache is None else parse_package(cache)
        else:
            self._assets = context.live.wrap_cache(cache)
            self.path = package_of(self._assets.path)

    def __repr__(self) -> str:
        return f"<USD asset cache {self.path}>"

    def _run(self, verb: type[common.CacheVerb[R]], **given: Any) -> R:
        context = self._context
        context = (
            Context.inside(_editor(), context.watch) if context.editor else Context(context.locate, None, context.watch)
        )
        default = not self._named and self.path == default_cache(context.project)
        return context.run(verb.of(cache=None if default else self.path, **given))

    @property
    def assets(self) -> CacheAssets:
        """The engine's own methods, made safe."""
        self._assets = self._assets or self._context.live.find_cache(self.path)
        if self._assets is None:
            raise UsageError(f"{self.path} does not exist yet. Warming creates it.")
        return self._assets

    @contextlib.contextmanager
    def looking(self) -> Iterator[Survey]:
        with translated(), common.looking(self._context, self.path) as survey:
            yield survey

    def status(self) -> status.Status:
        """Totals, the size of each kind of entry, and the next step."""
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
        """The entries, most recently used first on a budgeted cache."""
        filters = {"stage": stage, "class_name": class_name, "kind": kind, "pinned": pinned}
        return self._run(list_entries.Request, match=match, **filters)

    def stages(self) -> stages.Stages:
        """Each stage's state, its size with and without what it shares, and its warm time."""
        return self._run(stages.Request)

    def why(self, asset: object) -> why.Why | why.Dependants:
        """What made an asset and what keeps it, by path, name, hash or object. For a file, the stages that use it."""
        return self._run(why.Request, asset=_name(asset))

    def check(self, strict: bool = False) -> Findings:
        """Stale stages, missing files, dangling entries, evicted pins and size over the limit."""
        return self._run(check.Request, strict=strict)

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
        """Warm what changed: these stages and maps, or with none, what the policy names.

        `rebuild` plans to make the stages' entries again, and `apply` carries that out.
        """
        how = {"force": force, "rebuild": rebuild, "apply": apply, "dry_run": dry_run, "variants": variants}
        return self._run(warm.Request, stages=stages, maps=maps, **how)

    def forget(self, *stages: str | Iterable[str], apply: bool = False) -> forget_stages.Forgetting:
        """Stop looking after stages, so that a prune takes what only they made. A plan, without `apply`."""
        return self._run(forget_stages.Request, stages=stages, apply=apply)

    def upgrade(self, apply: bool = False) -> upgrade.Upgrade:
        """Carry a budgeted cache over to a directory cache. A plan, without `apply`."""
        return self._run(upgrade.Request, apply=apply)

    def pin(self, target: object) -> Message:
        """Add a stage or an asset, or a pattern of either, to the policy file's pins."""
        return self._run(pin.Request, target=_name(target))

    def unpin(self, target: object) -> Message:
        return self._run(unpin.Request, target=_name(target))

    def plan_prune(
        self, max_size: str | int | None = None, max_age: str | timedelta | None = None, also: str | Iterable[str] = ()
    ) -> prune.PrunePlan:
        """What a prune would remove, and why. Limits replace the policy's; `also` adds to it."""
        return self._run(prune.Request, max_size=max_size, max_age=max_age, also=also)

    def undo(self) -> undo.UndoResult:
        """Put back what the last prune removed."""
        return self._run(undo.Request)

    def budget(self, persistent: str | int | None = None, unreferenced: str | int | None = None) -> budget.BudgetAdvice:
        """What each size would keep warm. With a size, or "unlimited", set a budgeted cache's limit first."""
        return self._run(budget.Request, persistent=persistent, unreferenced=unreferenced)

    def report(self, output: File | None = None) -> report_verb.Report:
        """Write one HTML page of this cache and the snapshots."""
        return self._run(report_verb.Request, output=output)


class Snapshots:
    """A project's snapshots. None of this needs an engine."""

    def __init__(self, project: Project, headless: str = "") -> None:
        self.project = project
        self.store = Store(project)
        self._run = Context(lambda: project, headless=headless).run

    def __repr__(self) -> str:
        return f"<world state of {self.project.file.stem}>"

    def list(self, map: str | None = None) -> list_snapshots.SnapshotList:
        """Oldest first."""
        return self._run(list_snapshots.Request.of(map=map))

    def show(self, name: File, sizes: bool = False, map: str | None = None) -> show.Contents | show.Payloads:
        """Levels, objects and their values, removed actors and spawned actors, of a snapshot or a file."""
        return self._run(show.Request.of(name=name, sizes=sizes, map=map))

    def diff(self, first: File, second: File) -> diff.Difference:
        return self._run(diff.Request.of(first=first, second=second))

    def check(self, *saves: File, strict: bool = False) -> Findings:
        """Whether these snapshots or files, by default every named snapshot, would load, and what would be lost."""
        return self._run(check_saves.Request.of(saves=saves, strict=strict))

    def migrate(
        self,
        snapshot: File,
        name: str | None = None,
        rename: str | Iterable[str] | dict[str, str] = (),
        drop: str | Iterable[str] = (),
        apply: bool = False,
    ) -> migrate.Migration:
        """A copy under the project's redirects, and these renames and drops. A plan, without `apply`."""
        return self._run(migrate.Request.of(snapshot=snapshot, name=name, rename=rename, drop=drop, apply=apply))

    def verify(self) -> Findings:
        """Read every snapshot through, against its checksums."""
        return self._run(verify.Request())

    def plan_forget(self, name: str | None = None) -> forget.ForgetPlan:
        """One snapshot, or with no name the autosaves that the policy no longer keeps."""
        return self._run(forget.Request(name))

    def import_file(
        self, file: File, map: str | None = None, name: str | None = None, overwrite: bool = False
    ) -> Saved:
        """From the engine's `.bin`, a raw payload, an uncompressed `.sav`, a snapshot file or its JSON."""
        return self._run(import_.Request.of(file=file, map=map, name=name, overwrite=overwrite))

    def export(
        self,
        name: str,
        file: File,
        format: str | None = None,
        overwrite: bool = False,
        way: str | None = None,
        into: File | None = None,
    ) -> Message:
        """As "raw", "engine", "json" or "snapshot", or `into` a copy of a `.sav`. `way` is as `--for`."""
        return self._run(
            export.Request.of(name=name, file=file, format=format, overwrite=overwrite, way=way, into=into)
        )

    def lint(self, strict: bool = False) -> Findings:
        """Mistakes in the persistence settings. In the editor, classes and properties are resolved too."""
        return self._run(lint.Request(strict))


class World(Snapshots):
    """The open project's world state. It holds no engine object."""

    def __init__(self) -> None:
        context = Context.inside(_editor())
        super().__init__(context.project)
        self._run = context.run

    def save(self, name: str | None = None, overwrite: bool = False) -> Saved:
        """Snapshot the running game and its player. Without a name, the map and the time make one."""
        return self._run(save.Request(name, overwrite))

    def resume(self, name: str, force: bool = False, *, on_waiting: Callable[[str], None] = _warn) -> Pending:
        """Start a fresh play session from a snapshot. A running game is saved first, then restarted.

        It finishes over the next ticks. `force` lets in an imported payload that cannot be checked.
        `on_waiting` is told if play does not start by itself.
        """
        return self._run(resume.Request(name, force, on_waiting))

    def restore(self, name: str, force: bool = False) -> Saved:
        """Merge a snapshot into the running game. The engine cannot rewind, so this works once a play session."""
        return self._run(restore.Request(name, force))

    def play(
        self,
        map: str,
        start_from: str | None = None,
        seconds: float = 5.0,
        save: str | None = None,
        overwrite: bool = False,
        force: bool = False,
    ) -> Pending:
        """Unattended: open a map, play it for so many seconds of game time, save, and stop."""
        given = {"start_from": start_from, "seconds": seconds, "save": save, "overwrite": overwrite, "force": force}
        return self._run(play.Request.of(map=map, **given))

    def eject(self, actors: Any = None) -> ActorResults:
        """Make placed actors into spawned ones, which their level will not bring back. By default, the selection."""
        return self._run(eject.Request(actors))

    def move(self, actors: Any = None, level: Any = None) -> ActorResults:
        """Recreate actors in a level, by default the persistent one. A snapshot is saved first."""
        return self._run(move.Request(actors, level))
