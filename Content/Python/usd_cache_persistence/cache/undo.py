"""Putting back what the last prune removed, without overwriting anything newer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from usd_cache_persistence import storage
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ports import BudgetedBackend, DirectoryBackend
from usd_cache_persistence.cache.prune import require_alone
from usd_cache_persistence.cache.trash import PACKAGE, Bin, Trashed
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError, UcpError


@dataclass
class Undone:
    restored: list[Trashed] = field(default_factory=list)
    skipped: list[tuple[Trashed, str]] = field(default_factory=list)
    # Where the copies of skipped entries still are.
    left_in: Path | None = None

    def add_restored(self, entries: Iterable[Trashed]) -> None:
        """An interrupted prune and the one that finished it can both list an entry."""
        already = {entry.hash for entry in self.restored}
        self.restored += [entry for entry in entries if entry.hash not in already]


def undo(workspace: Workspace) -> Undone:
    bin = workspace.trash.latest()
    if bin is None or not workspace.exists:
        raise UcpError(f"There is nothing to undo: the trash holds no prune of {workspace.path}.")
    require_alone(workspace)
    undone = Undone()
    while bin:
        if workspace.directory:
            _restore_files(workspace, workspace.directory, bin, undone)
        elif workspace.budgeted:
            _restore_package(workspace, workspace.budgeted, bin, undone)
        if undone.left_in:
            break
        bin.discard()
        # A prune that was interrupted and the one that finished it are undone as one.
        earlier = workspace.trash.latest()
        bin = earlier if earlier and not earlier.journal.finished else None
    return undone


def _conflict(inventory: Inventory, backend: DirectoryBackend, entry: Trashed, file: str) -> str:
    mapped = inventory.paths.get(entry.hash, entry.path)
    if mapped != entry.path:
        return f"its hash now maps to {mapped}"
    if Path(file).is_file():
        return "" if not entry.copy or storage.digest_of(file) == entry.digest else "another file has taken its place"
    return "an unsaved asset has taken its place" if backend.in_memory(entry.path) else ""


def _restore_files(workspace: Workspace, backend: DirectoryBackend, bin: Bin, undone: Undone) -> None:
    inventory, entries = Inventory(workspace), bin.journal.entries
    files = backend.files({entry.hash: entry.path for entry in entries})
    owners = {path.lower(): hash for hash, path in inventory.paths.items()}
    conflicts: dict[str, str] = {}
    # Dependencies come last in the journal. Without its own, a consumer would point at a stranger.
    for entry in reversed(entries):
        taken = owners.get(entry.path.lower(), entry.hash) != entry.hash
        why = "another entry has taken its place" if taken else _conflict(inventory, backend, entry, files[entry.hash])
        if why := why or conflicts.get(entry.hash, ""):
            conflicts.update(dict.fromkeys(entry.consumers, f"it needs {entry.path}, which cannot be put back"))
            conflicts[entry.hash] = why
    wanted = [entry for entry in reversed(entries) if entry.hash not in conflicts]
    packaged = [Path(files[entry.hash]) for entry in wanted if entry.copy]
    copies = {
        Path(files[entry.hash]): bin.verified(entry.copy, entry.digest)
        for entry in wanted
        if entry.copy and not Path(files[entry.hash]).exists()
    }
    if wanted:
        workspace.editor.working_copy.claim([backend.file])
        for file, copy in copies.items():
            storage.copy(copy, file)
        workspace.editor.working_copy.add(packaged)
        workspace.changed.update(dict.fromkeys(packaged))
        backend.restore({entry.hash: entry.path for entry in wanted}, packaged)
        workspace.save_cache()
    undone.add_restored(reversed(wanted))
    bin.journal.entries = [entry for entry in entries if entry.hash in conflicts]
    if bin.journal.entries:
        undone.skipped += [(entry, conflicts[entry.hash]) for entry in bin.journal.entries]
        undone.left_in, bin.journal.finished = bin.folder, True
        bin.write()


def _restore_package(workspace: Workspace, backend: BudgetedBackend, bin: Bin, undone: Undone) -> None:
    """A budgeted cache is one file, so it goes back whole or not at all."""
    journal, tracked = bin.journal, backend.tracked()
    copy, digest = bin.verified(PACKAGE, journal.before), storage.digest_of(backend.file)
    if digest == journal.before and all(entry.hash in tracked for entry in journal.entries):
        undone.add_restored(journal.entries)
        return
    saved_since = journal.finished and digest not in (journal.before, journal.after)
    if saved_since or not tracked.keys() <= set(journal.hashes):
        raise RefusedError(
            f"{workspace.path} has changed since the prune, and undoing would lose that. "
            f"Warm the stages that you need instead. The cache as it was is {copy}."
        )
    if backend.in_use():
        raise RefusedError(f"Undo reloads {workspace.path}, which an open stage uses. Close the stage, and undo again.")
    if journal.finished and workspace.cache_is_unsaved():
        raise RefusedError(
            f"{workspace.path} has unsaved changes, which undoing would discard. "
            "If they do not matter, restart the editor without saving it, and undo again."
        )
    workspace.editor.working_copy.claim([backend.file])
    backend.replace_file(copy)
    workspace.changed[backend.file] = None
    tracked = backend.tracked()
    undone.add_restored(entry for entry in journal.entries if entry.hash in tracked)
    never_saved = "the engine held it in memory only"
    undone.skipped += [(entry, never_saved) for entry in journal.entries if entry.hash not in tracked]
