"""Putting a budgeted cache back. It is one file, so it goes back whole or not at all."""

from __future__ import annotations

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.journal import REBUILT
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import CACHE_COPY, Bin
from usd_cache_persistence.cache.changes.undone import ONLY_IN_MEMORY, Undone
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError


class ChangedSinceError(RefusedError):
    """A budgeted cache has gained entries since the step, so the step can never be undone."""


def restore_budgeted_cache(transaction: Transaction, workspace: Workspace, bin: Bin, just_failed: bool) -> Undone:
    """Put back the copy of the cache's package. If the step has `just_failed`, all that is new is its own work."""
    journal = bin.journal
    if _is_as_it_was(workspace, bin):
        return Undone(journal.entries, [])
    if not just_failed:
        _require_nothing_newer(workspace, bin)
    if workspace.source.in_use():
        raise RefusedError(
            f"An undo has to reload {workspace.path}, but an open stage is using it. Close the stage, and undo again."
        )
    if journal.finished and workspace.cache_is_unsaved():
        raise RefusedError(
            f"{workspace.path} has unsaved changes, which undoing would discard. "
            "If they do not matter, restart the editor without saving it, and undo again."
        )
    put_back_cache(transaction, workspace, bin)
    tracked = workspace.source.tracked()
    restored = [entry for entry in journal.entries if entry.hash in tracked]
    return Undone(restored, [(entry, ONLY_IN_MEMORY) for entry in journal.entries if entry.hash not in tracked])


def put_back_cache(transaction: Transaction, workspace: Workspace, bin: Bin) -> None:
    """Replace the cache's own package with the bin's copy. The caller has checked that this loses nothing."""
    copy = bin.verified(CACHE_COPY, bin.journal.before)
    package = ProjectFile(workspace.source.file, workspace.path)
    with transaction.step(Survey(workspace), Change(rewrites=[package], is_own_work=True)) as step:
        step.put_back({package: copy})


def _is_as_it_was(workspace: Workspace, bin: Bin) -> bool:
    """Tell whether the step was interrupted before it did anything, or an interrupted undo has done the work."""
    journal = bin.journal
    if storage.digest_of(workspace.source.file) != journal.before:
        return False
    # A rebuild gives a new asset the old hash, and a budget that was set in memory evicts without leaving a list.
    if not journal.entries or any(entry.reason == REBUILT for entry in journal.entries):
        return False
    tracked = workspace.source.tracked()
    return all(entry.hash in tracked for entry in journal.entries)


def _require_nothing_newer(workspace: Workspace, bin: Bin) -> None:
    journal = bin.journal
    digest = storage.digest_of(workspace.source.file)
    saved_since = journal.finished and digest not in (journal.before, journal.after)
    if saved_since or not workspace.source.tracked().keys() <= set(journal.hashes):
        raise ChangedSinceError(
            f"{workspace.path} has changed since the {journal.action.value}, and undoing would lose that. Warm "
            f"the stages that you need instead. A copy of the earlier cache is at {bin.folder / CACHE_COPY}."
        )
