"""Putting a directory cache's entries back, without overwriting anything newer."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.journal import REBUILT, Action, Trashed
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import CACHE_COPY, Bin
from usd_cache_persistence.cache.changes.undone import ONLY_IN_MEMORY, Undone
from usd_cache_persistence.cache.source.reader import saved_cache
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import is_transient, package_of


def clear_replacements(
    transaction: Transaction, workspace: Workspace, bin: Bin, just_made: Collection[str] | None
) -> None:
    """Remove what a rebuild put in the place of the originals, unless any of it has been edited or is in use.

    A rebuild that has just failed gives the entries that it made, which hold nobody's work.
    """
    originals = {entry.hash: entry for entry in bin.journal.entries if entry.reason == REBUILT and entry.copy}
    if not originals:
        return
    # An interrupted rebuild may have saved a replacement, and not the cache.
    _writer(workspace).rescan()
    survey = Survey.after_changes(workspace)
    replacements = _replacements(survey.entries, originals)
    # An interrupted undo has deleted some files already. Only their mappings are left, and there is nothing to lose.
    disposable = set(survey.entries.dangling)
    if just_made is not None:
        disposable.update(just_made, replacements)
    clearance = Clearance(survey, replacements, disposable=disposable)
    # All or none, because half of them would leave neither revision whole.
    if clearance.kept or not clearance.consumers:
        return
    for entry in originals.values():
        bin.verified(entry.copy, entry.digest)
    change = Change(clearance.removals("replaced by the original"), is_own_work=just_made is not None)
    with transaction.step(survey, change) as step:
        step.remove_entries()


def _replacements(entries: CacheEntries, originals: dict[str, Trashed]) -> list[str]:
    """Return the entries that now have an original's hash or its name, and are not that original."""
    by_name = (entries.by_package.get(package_of(entry.path).lower(), "") for entry in originals.values())
    in_the_way = [hash for hash in (*originals, *by_name) if hash in entries.paths]
    return [hash for hash in in_the_way if not _is_original(entries, hash, originals.get(hash))]


def _is_original(entries: CacheEntries, hash: str, original: Trashed | None) -> bool:
    if original is None or entries.paths[hash] != original.path:
        return False
    if hash in entries.fileless:
        # Either its file is waiting to be put back, or it is a new asset that was never saved.
        return hash in entries.dangling
    return storage.digest_of(entries.files[hash]) == original.digest


def restore_entries(workspace: Workspace, bin: Bin) -> Undone:
    """Put back the bin's entries and their files, and drop the mappings that the step added. It can be repeated."""
    # A transient path never resolves again, so it is not worth putting back. But the undo of a fix or a retirement
    # promises the whole earlier state.
    leaves_out_transient = bin.journal.action is Action.PRUNE
    lost = [entry for entry in bin.journal.entries if leaves_out_transient and is_transient(entry.path)]
    lost_hashes = {entry.hash for entry in lost}
    entries = [entry for entry in bin.journal.entries if entry.hash not in lost_hashes]
    _drop_added_mappings(workspace, bin)
    files = workspace.source.files({entry.hash: entry.path for entry in entries})
    conflicts = _conflicts(workspace, entries, files)
    restored = [entry for entry in entries if entry.hash not in conflicts]
    if restored:
        # Dependencies come last in the journal, and go back first.
        _put_back(workspace, bin, restored[::-1], files)
    skipped = [(entry, conflicts[entry.hash]) for entry in entries if entry.hash in conflicts]
    has_copies = any(entry.copy for entry, _ in skipped)
    return Undone(restored, skipped + [(entry, ONLY_IN_MEMORY) for entry in lost], bin.folder if has_copies else None)


def restore_cache_bytes(transaction: Transaction, workspace: Workspace, bin: Bin) -> None:
    """If the cache has just the entries that it had, give it the very same file too, to leave nothing to submit."""
    copy = bin.folder / CACHE_COPY
    source = workspace.source
    if not copy.is_file() or storage.digest_of(copy) != bin.journal.before:
        return
    saved = saved_cache(copy)
    if saved and saved.paths == source.saved_paths() and storage.digest_of(source.file) != bin.journal.before:
        # It is not named as a package, since what the editor has in memory is the same, and need not be loaded again.
        target = ProjectFile(source.file)
        with transaction.step(Survey(workspace), Change(rewrites=[target], is_own_work=True)) as step:
            step.put_back({target: copy})


def _drop_added_mappings(workspace: Workspace, bin: Bin) -> None:
    if not bin.journal.added:
        return
    tracked = workspace.source.tracked()
    workspace.working_copy.claim([workspace.source.file])
    _writer(workspace).untrack([hash for hash, path in bin.journal.added.items() if tracked.get(hash) == path])
    workspace.save_cache()


def _conflicts(workspace: Workspace, entries: Sequence[Trashed], files: dict[str, str]) -> dict[str, str]:
    """Return why each entry cannot go back that cannot, by hash."""
    tracked = workspace.source.tracked()
    owners = {path.lower(): hash for hash, path in tracked.items()}
    conflicts: dict[str, str] = {}
    for entry in reversed(entries):
        # A mismatched entry shared its asset with the rightful one even then.
        needs_its_place = entry.was_tracked and entry.reason != Kind.MISMATCHED
        if needs_its_place and owners.get(entry.path.lower(), entry.hash) != entry.hash:
            why = "another entry has taken its place"
        elif tracked.get(entry.hash, entry.path) != entry.path:
            why = f"its hash now maps to {tracked[entry.hash]}"
        else:
            why = _what_has_its_file(workspace, entry, Path(files[entry.hash])) or conflicts.get(entry.hash, "")
        if why:
            conflicts[entry.hash] = why
            # Without its own dependency, a consumer would point at a stranger.
            conflicts.update(dict.fromkeys(entry.consumers, f"it needs {entry.path}, which cannot be put back"))
    return conflicts


def _what_has_its_file(workspace: Workspace, entry: Trashed, file: Path) -> str:
    if file.is_file():
        is_another = entry.copy and storage.digest_of(file) != entry.digest
        return "another file has taken its place" if is_another else ""
    return "an unsaved asset has taken its place" if workspace.source.in_memory(entry.path) else ""


def _put_back(workspace: Workspace, bin: Bin, entries: Sequence[Trashed], files: dict[str, str]) -> None:
    with_copies = {Path(files[entry.hash]): entry for entry in entries if entry.copy}
    # Every copy is verified before the first is put back.
    copies = {file: bin.verified(entry.copy, entry.digest) for file, entry in with_copies.items() if not file.exists()}
    workspace.working_copy.claim([workspace.source.file])
    for file, copy in copies.items():
        storage.copy(copy, file)
    workspace.working_copy.add(list(with_copies))
    workspace.changes.note(with_copies, existed=False)
    _writer(workspace).track({entry.hash: entry.path for entry in entries if entry.was_tracked}, list(with_copies))
    workspace.save_cache()


def _writer(workspace: Workspace) -> DirectoryWriter:
    assert isinstance(workspace.writer, DirectoryWriter)
    return workspace.writer
