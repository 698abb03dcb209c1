"""Opening a cache, to look at it or to change it."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.units import MB
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache import shared_ledger
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.source.files import FilesSource
from usd_cache_persistence.cache.source.reader import Source
from usd_cache_persistence.cache.survey.asset_folder import asset_folder, folder_for_new_cache
from usd_cache_persistence.cache.survey.project import caches_of, unreadable_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import EditorNeededError, UnsupportedError, UsageError
from usd_cache_persistence.project import last_run
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.policy import Policy, default_cache
from usd_cache_persistence.project.working_copy import Detached, WorkingCopy

if TYPE_CHECKING:
    from usd_cache_persistence.cache.changes.transaction import Transaction

TRANSIENT = "/Engine/Transient"
# A command that only looks keeps the digests that it took only if taking them was slow.
_WORTH_KEEPING_DIGESTS = 10 * MB


def last_editor(context: Context) -> last_run.Known:
    """Return what the last editor that the terminal started said about itself."""
    return last_run.recall(context.project, context.engine())


def begin(context: Context, action: Action) -> Transaction:
    """Begin a command's transaction. It asks for an editor only once it has something to change."""
    # Imported here, so that a command which only looks starts more quickly.
    from usd_cache_persistence.cache.changes.transaction import Transaction

    return Transaction(action, lambda: context.live.remover())


def open_workspace(context: Context, cache: str | None, policy: Policy, content: Content | None = None) -> Workspace:
    """Open a cache, by default the project's, which need not exist. It is not locked."""
    path = cache or policy.default_cache
    if path == TRANSIENT:
        raise UnsupportedError("A transient cache has no ledger and no policy. Only its `assets` can be used.")
    content = content or context.content()
    source: Source
    working_copy: WorkingCopy
    if context.editor:
        source = context.editor.source(path)
        working_copy = context.editor.working_copy()
    else:
        source = FilesSource(context.project, content, path, last_editor(context))
        working_copy = Detached()
    return Workspace(path, policy, source, content, working_copy, lambda: context.live.writer(path), context.changes)


def created(context: Context, workspace: Workspace) -> Workspace:
    """Return the workspace if its cache exists. Otherwise create and save the cache, and open that."""
    if workspace.source.exists:
        return workspace
    path = workspace.path
    context.live.create_cache(path, folder_for_new_cache(path, workspace.policy_file, workspace.content))
    new = open_workspace(context, path, workspace.policy_file)
    new.save_cache()
    return new


def _require_known(workspace: Workspace) -> None:
    """A cache that does not exist, and that the policy does not name either, is most likely misspelt."""
    if workspace.source.exists or workspace.path.lower() in map(str.lower, workspace.policy_file.caches):
        return
    found = [saved.package for saved in caches_of(workspace.content)]
    hint = f"The project has {some(found)}." if found else "Check the path, or create it with `ucp cache warm`."
    raise UsageError(f"There is no cache {workspace.path}. {hint}")


@contextlib.contextmanager
def looking(context: Context, cache: str | None) -> Iterator[Survey]:
    """Survey a cache without locking it."""
    with collector.paused():
        workspace = open_workspace(context, cache, Policy(context.project))
        _require_known(workspace)
        if cache is None:
            workspace = _only_cache_instead(context, workspace) or workspace
        yield Survey(workspace)
        workspace.save_digests(_WORTH_KEEPING_DIGESTS)


@contextlib.contextmanager
def looking_at_all(context: Context, cache: str | None) -> Iterator[list[Survey]]:
    """Survey one cache, or with None every cache of the project and of the policy, in one walk through its packages."""
    with looking(context, cache) as first:
        surveys = [first] if cache else with_the_other_caches(context, first)
        yield surveys
        for survey in surveys:
            survey.workspace.save_digests(_WORTH_KEEPING_DIGESTS)


def with_the_other_caches(context: Context, first: Survey) -> list[Survey]:
    """Return a survey of each cache that exists or that the policy has a use for. The default comes first."""
    policy = first.workspace.policy_file
    # One that cannot be read is reported as such, and has no entries to survey.
    existing = [saved.package for saved in caches_of(first.content) if not saved.problem]
    unreadable = {saved.package.lower() for saved in unreadable_of(first.content)}
    named = [
        path for path in policy.caches if policy.for_cache(path).names_something and path.lower() not in unreadable
    ]
    others = {path.lower(): path for path in (*named, *existing) if path.lower() != first.workspace.path.lower()}
    surveys = [Survey(open_workspace(context, path, policy, first.content)) for path in sorted(others.values())]
    if first.workspace.stands_in_for_default:
        # Among all caches, it stands for itself.
        return [Survey(dataclasses.replace(first.workspace, stands_in_for_default=False)), *surveys]
    is_wanted = first.workspace.source.exists or first.workspace.policy.names_something or first.levels.actors
    return [first, *surveys] if is_wanted or not surveys or first.folder.untracked else surveys


def _only_cache_instead(context: Context, default: Workspace) -> Workspace | None:
    """From files, a project's only cache is shown in place of a default that nobody has created or named."""
    if context.editor or default.source.exists or default.policy.names_something:
        return None
    caches = caches_of(default.content)
    if len(caches) != 1:
        return None
    only = open_workspace(context, caches[0].package, default.policy_file, default.content)
    return dataclasses.replace(only, stands_in_for_default=True)


@contextlib.contextmanager
def locked(context: Context, path: str) -> Iterator[Workspace]:
    """Lock a cache and its folder, and only then open it. The cache need not exist."""
    with locked_together(context, [path]) as (workspace,):
        yield workspace


@contextlib.contextmanager
def locked_together(context: Context, paths: Sequence[str]) -> Iterator[list[Workspace]]:
    """Lock several caches, and then their folders. Every command takes locks in this order, so none waits for ever."""
    project = context.project
    editor = context.editor

    def open_all(scan: bool) -> list[Workspace]:
        for path in paths:
            if editor and path != TRANSIENT:
                editor.sync_with_disk(path, scan)
        policy = Policy(project)
        content = context.content()
        return [open_workspace(context, path, policy, content) for path in paths]

    for path in paths:
        context.consent(path)
    with contextlib.ExitStack() as stack:
        for name, path in sorted({folder_name(path): path for path in paths}.items()):
            stack.enter_context(project.lock(name, path))
        workspaces = open_all(scan=False)
        folders = {folder_name(folder): folder for folder in map(asset_folder, workspaces) if folder} if editor else {}
        locks = [stack.enter_context(project.lock(f"folder-{name}", folders[name])) for name in sorted(folders)]
        # If we had to wait, another cache on the same folder was being written to.
        if any(lock.waited for lock in locks):
            workspaces = open_all(scan=True)
        for workspace in workspaces:
            _copy_ledger_if_needed(context, workspace)
        yield workspaces


def _copy_ledger_if_needed(context: Context, workspace: Workspace) -> None:
    """Make sure that the ledger is where the policy says, before a command changes the cache."""
    if not shared_ledger.needs_copying(workspace):
        return
    if not context.editor:
        # Only an editor can add the copies to source control.
        raise EditorNeededError
    shared_ledger.copy_to_shared_folder(workspace)


@contextlib.contextmanager
def changing(context: Context, cache: str | None, work: str) -> Iterator[Workspace]:
    """Lock and open a cache in order to change it. `work` names the change, for a refusal during play."""
    if context.editor:
        context.editor.require_not_playing(work)
    with locked(context, cache or default_cache(context.project)) as workspace:
        _require_known(workspace)
        yield workspace
