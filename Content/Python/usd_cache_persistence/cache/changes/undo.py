"""Taking back a transaction, last step first.

An undo is a transaction too: whatever it replaces goes to the trash. A bin is discarded only once all of it is back,
and every part of the work can be repeated, so running an interrupted undo again finishes it.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Callable

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes import guards
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import JOURNAL, Bin
from usd_cache_persistence.cache.changes.undo_budgeted import ChangedSinceError, put_back_cache, restore_budgeted_cache
from usd_cache_persistence.cache.changes.undo_entries import clear_replacements, restore_cache_bytes, restore_entries
from usd_cache_persistence.cache.changes.undo_files import restore_files
from usd_cache_persistence.cache.changes.undo_ledger import restore_ledger
from usd_cache_persistence.cache.changes.undone import Undone, combined
from usd_cache_persistence.cache.workspace import Workspace

# Locks the cache that a bin belongs to, and opens it.
CacheOpener = Callable[[Bin], AbstractContextManager[Workspace]]


def undo_latest(transaction: Transaction, history: Sequence[list[Bin]], open_cache: CacheOpener) -> Undone:
    """Take back the first transaction of `history`, which lists the latest first.

    What an earlier undo had to leave does not stand in the way of the transactions before it. And a command that was
    interrupted is taken back along with the one that finished its work.
    """
    reports: list[Undone] = []
    for steps, earlier in itertools.zip_longest(history, history[1:]):
        was_tried = all(bin.was_tried for bin in steps)
        may_pass_over = was_tried and earlier is not None
        report = undo_each(steps, functools.partial(_undo_bin, transaction, open_cache, may_pass_over))
        reports.append(report)
        if report.left_in:
            goes_on = was_tried and not report.restored
        else:
            goes_on = earlier is not None and _was_finished_by(earlier, steps)
        if not goes_on:
            break
    return combined(reports)._replace(left_in=reports[-1].left_in)


def undo_each(steps: Sequence[Bin], undo: Callable[[Bin], Undone]) -> Undone:
    """Take back the steps of one transaction, which are given last step first.

    A level may need a package that an earlier step deleted. So a step that had to leave something is tried once more,
    after the earlier steps have been taken back.
    """
    reports = [undo(bin) for bin in steps]
    for index, report in enumerate(reports):
        if report.left_in and any(earlier.restored for earlier in reports[index + 1 :]):
            again = undo(Bin.open(report.left_in))
            reports[index] = again._replace(restored=[*report.restored, *again.restored])
    return combined(reports)


def _was_finished_by(earlier: list[Bin], later: list[Bin]) -> bool:
    interrupted = earlier[0]
    is_same_command = interrupted.journal.action is later[-1].journal.action
    is_same_cache = any(bin.folder.parent == interrupted.folder.parent for bin in later)
    return not interrupted.journal.finished and is_same_command and is_same_cache


def _undo_bin(transaction: Transaction, open_cache: CacheOpener, may_pass_over: bool, bin: Bin) -> Undone:
    try:
        with open_cache(bin) as workspace:
            guards.require_no_other_editor(workspace.project)
            # While we waited for the lock, the bin's own command may have finished it, or discarded it.
            if not (bin.folder / JOURNAL).exists():
                return Undone([], [])
            bin = Bin.open(bin.folder)
            if workspace.source.exists or not bin.journal.before:
                return undo_step(transaction, workspace, bin)
            put_back_cache(transaction, workspace, bin)
        # The cache was gone, so it has to be opened again now that it is back.
        with open_cache(bin) as workspace:
            return undo_step(transaction, workspace, bin)
    except ChangedSinceError as error:
        bin.mark_as_tried()
        if not may_pass_over:
            raise
        return Undone([], [(entry, str(error)) for entry in bin.journal.entries[:1]], bin.folder)


def undo_step(
    transaction: Transaction, workspace: Workspace, bin: Bin, just_made: Collection[str] | None = None
) -> Undone:
    """Take back one step. A step that has just failed gives the entries that it made, which hold nobody's work."""
    if not bin.journal.before:
        entries = Undone([], [])
    elif workspace.source.budgeted or bin.journal.hashes:
        entries = restore_budgeted_cache(transaction, workspace, bin, just_failed=just_made is not None)
    else:
        is_untouched_since = storage.digest_of(workspace.source.file) == bin.journal.after
        clear_replacements(transaction, workspace, bin, just_made)
        entries = restore_entries(workspace, bin)
        if is_untouched_since:
            restore_cache_bytes(transaction, workspace, bin)
    # After the entries, since a level may need them.
    files = restore_files(transaction, workspace, bin)
    report = combined([entries, files])
    restore_ledger(workspace, bin, report.restored)
    if report.left_in:
        _keep_what_is_left(bin, entries, files)
    else:
        bin.discard()
    return report


def _keep_what_is_left(bin: Bin, entries: Undone, files: Undone) -> None:
    journal = bin.journal
    skipped_files = {listed.path for listed, _ in files.skipped}
    journal.entries = [entry for entry, _ in entries.skipped] if entries.left_in else []
    journal.files = [file for file in journal.files if (file.package or file.name) in skipped_files]
    journal.added = {}
    journal.finished = True
    bin.write()
    bin.mark_as_tried()
