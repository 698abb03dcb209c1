"""Putting back levels, INI files and the like, unless someone has changed them since."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.journal import ChangedFile, Trashed
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import Bin
from usd_cache_persistence.cache.changes.undo_ledger import restore_ledger
from usd_cache_persistence.cache.changes.undone import Undone
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.project.content import Content


def restore_files(transaction: Transaction, workspace: Workspace, bin: Bin) -> Undone:
    """Make each of the bin's files as it was before the step. It can be repeated."""
    files = [file for file in bin.journal.files if not file.is_scratch]
    if not files:
        return Undone([], [])
    survey = Survey.after_changes(workspace)
    digests = {file.name: _digest_now(workspace, file) for file in files}
    differing = [file for file in files if digests[file.name] != file.before]
    obstacles = {file.name: "it has been changed since" for file in differing if not _is_ours(file, digests[file.name])}
    _add_missing_needs(survey.content, differing, obstacles)
    _put_back(transaction, survey, bin, [file for file in differing if file.name not in obstacles])

    # Of an interrupted step, a file that is as it was may never have been touched.
    touched = files if bin.journal.finished else differing
    restored = [_listed(bin, file) for file in touched if file.name not in obstacles]
    skipped = [(_listed(bin, file), obstacles[file.name]) for file in files if file.name in obstacles]
    return Undone(restored, skipped, bin.folder if skipped else None)


def _listed(bin: Bin, file: ChangedFile) -> Trashed:
    name = file.package or file.name
    return Trashed(name, name, bin.journal.action.value, file.copy, file.before)


def _digest_now(workspace: Workspace, file: ChangedFile) -> str:
    path = workspace.project.root / file.name
    return storage.digest_of(path) if path.exists() else ""


def _is_ours(file: ChangedFile, digest: str) -> bool:
    """Tell whether a file is as the step left it. After an interruption nobody knows, and the undo keeps a copy."""
    return file.after is None or file.after == digest


def _add_missing_needs(content: Content, files: Sequence[ChangedFile], obstacles: dict[str, str]) -> None:
    """Add an obstacle for each package that would refer to an asset which is gone, or which is now another asset."""
    while True:
        returning = {file.package.lower() for file in files if file.copy and file.name not in obstacles}
        waiting = (file for file in files if file.name not in obstacles)
        found = {file.name: need for file in waiting if (need := _first_missing_need(content, file, returning))}
        if not found:
            return
        # A package that now has to stay away may be what another needs, so the search goes on.
        obstacles.update({name: f"it needs {need}, which cannot be put back" for name, need in found.items()})


def _first_missing_need(content: Content, file: ChangedFile, returning: set[str]) -> str:
    for package, original_hash in file.needs.items():
        if package.lower() not in returning:
            saved = content.get(package)
            if saved is None or saved.original_hash != original_hash:
                return package
    return ""


def _put_back(transaction: Transaction, survey: Survey, bin: Bin, files: Sequence[ChangedFile]) -> None:
    copies = {}
    created = []
    for file in files:
        target = ProjectFile(survey.workspace.project.root / file.name, file.package)
        if file.copy:
            copies[target] = bin.verified(file.copy, file.before)
        else:
            created.append(target)
    if files:
        with transaction.step(survey, Change(rewrites=list(copies), deletions=created)) as step:
            # The ledger goes first. If it still called a tuned value carried once the file had lost that value, an
            # interruption here would keep every later relink from carrying it.
            restore_ledger(survey.workspace, bin, [_listed(bin, file) for file in files])
            step.put_back(copies)
            step.delete_files()
