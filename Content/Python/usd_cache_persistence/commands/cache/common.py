"""What the cache verbs share: opening a cache, and the rows that show its entries."""

from __future__ import annotations

import abc
import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.units import MB, format_size
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache import folders, pins
from usd_cache_persistence.cache.files import FilesSource
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.source import Budgets
from usd_cache_persistence.cache.surroundings import caches_of
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, R, Remote, Verb, flag
from usd_cache_persistence.errors import UnsupportedError, UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.project import last_run
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy, default_cache, with_variables
from usd_cache_persistence.project.working_copy import Detached

# A command that only looks keeps its stat shortcuts only if doing without them was slow.
WORTH_INDEXING = 100 * MB


class CacheVerb(Verb[R]):
    needs, names_its_source = Needs.SOURCE, True
    cache: str | None = flag("--cache", "the cache asset (default: the project's)", parse_package, metavar="/Game/Path")

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        # A mistake in the policy file is found before the editor has spent minutes starting.
        Policy(context.project)
        return super().from_terminal(context, editor)


class LookVerb(CacheVerb[R]):
    """It only reads, and needs nothing but a survey of the cache."""

    @abc.abstractmethod
    def answer(self, survey: Survey) -> R: ...

    @collector.paused()
    def run(self, context: Context) -> R:
        with looking(context, self.cache) as survey:
            return self.answer(survey)


class PinVerb(CacheVerb[Message]):
    needs = Needs.PROJECT
    target: str = flag("STAGE-OR-ASSET", "a stage, an asset path, or a pattern of either", str.strip)

    def run(self, context: Context) -> Message:
        with context.project.lock("policy", "the policy file"):
            policy = Policy(context.project)
            edit = self.edit(context.project, policy, self.cache or policy.default_cache)
            if edit.content is not None:
                context.working_copy().write(context.project.policy_file, edit.content)
        changed = edit.content is not None
        facts = {"pin": edit.pin, "kind": "stage" if edit.key == pins.STAGES else "asset", "changed": changed}
        return Message(edit.text, facts, [context.project.policy_file] * changed, edit.notes)

    @abc.abstractmethod
    def edit(self, project: Project, policy: Policy, cache: str) -> pins.Edit: ...


def known(context: Context) -> last_run.Known:
    return last_run.recall(context.project, context.engine())


def open_workspace(
    context: Context, cache: str | None, policy: Policy, create: bool = False, content: Content | None = None
) -> Workspace:
    path, editor, content = cache or policy.default_cache, context.editor, content or context.content()
    if path == "/Engine/Transient":
        raise UnsupportedError("A transient cache has no ledger and no policy. Only its `assets` can be used.")
    if create:
        context.live.create_cache(path, folders.for_new_cache(path, policy, content))
    source = editor.source(path) if editor else FilesSource(context.project, content, path, known(context))
    working_copy = editor.working_copy() if editor else Detached()
    workspace = Workspace(path, policy, source, content, working_copy, lambda: context.live.writer(path))
    if create:
        workspace.save_cache()
    return workspace


def _existing(workspace: Workspace) -> Workspace:
    policy = workspace.policy_file
    if not workspace.source.exists and workspace.path.lower() not in map(str.lower, policy.caches):
        found = [saved.package for saved in caches_of(workspace.content)]
        hint = f"The project has {some(found)}." if found else "Check the path, or create it with `cache warm`."
        raise UsageError(f"There is no cache {workspace.path}. {hint}")
    return workspace


@contextlib.contextmanager
def looking(context: Context, cache: str | None, may_choose: bool = True) -> Iterator[Survey]:
    """From files, a project's only cache is shown in place of a default that nobody has created or named."""
    with collector.paused():
        workspace = _existing(open_workspace(context, cache, Policy(context.project)))
        unused = workspace.from_files and not (cache or workspace.source.exists or workspace.policy.names_something)
        if may_choose and unused and len(found := caches_of(workspace.content)) == 1:
            workspace = open_workspace(context, found[0].package, workspace.policy_file, content=workspace.content)
            workspace.unasked = True
        yield Survey(workspace)
        workspace.save_indexes(WORTH_INDEXING)


@contextlib.contextmanager
def locked(context: Context, path: str) -> Iterator[Workspace]:
    """A cache as it is once nobody else can change it or its folder. It need not exist."""
    project, editor = context.project, context.editor
    context.consent(path)
    with project.lock(folder_name(path), path), contextlib.ExitStack() as more:
        if editor and path != "/Engine/Transient":
            editor.catch_up(path)
        workspace = open_workspace(context, path, Policy(project))
        if editor and (folder := folders.of(workspace)):
            lock = more.enter_context(project.lock(f"folder-{folder_name(folder)}", folder))
            if lock.waited:
                editor.catch_up(path, scan=True)
                workspace = open_workspace(context, path, Policy(project))
        yield workspace


@contextlib.contextmanager
def changing(context: Context, cache: str | None, work: str) -> Iterator[Workspace]:
    if context.editor:
        context.editor.require_not_playing(work)
    with locked(context, cache or default_cache(context.project)) as workspace:
        yield _existing(workspace)


class Entry(NamedTuple):
    hash: str
    path: str
    class_name: str | None
    bytes: int | None
    stages: list[str]
    pinned: bool

    def to_json(self) -> dict[str, Any]:
        return dict(zip(("hash", "path", "class", "bytes", "stages", "pinned"), self))


def rows_of(inventory: Inventory, hashes: Iterable[str]) -> list[Entry]:
    paths, sizes, pinned, producers = inventory.paths, inventory.sizes, inventory.pinned, inventory.producers
    stages = {hash: sorted({record.stage for record in producers.get(hash, ())}) for hash in hashes}
    return [Entry(h, paths[h], inventory.class_of(h), sizes.get(h), made, h in pinned) for h, made in stages.items()]


def total(sizes: Iterable[int | None], estimated: bool) -> str:
    sizes = list(sizes)
    known = [size for size in sizes if size is not None]
    if sizes and not known:
        return "size unknown"
    qualifier = "at least " if len(known) < len(sizes) else "about " if estimated and known else ""
    return qualifier + format_size(sum(known))


def budgets_line(budgets: Budgets) -> str:
    persistent, unreferenced = ("unlimited" if each < 0 else f"{each:g} MB" for each in vars(budgets).values())
    return f"Budgets: {persistent} persistent, {unreferenced} unreferenced."


def paths_of(items: Any) -> list[str]:
    """One path, or any nesting of lists of them."""
    return (
        [with_variables(os.fspath(items))]
        if isinstance(items, (str, os.PathLike))
        else [p for item in items for p in paths_of(item)]
    )
