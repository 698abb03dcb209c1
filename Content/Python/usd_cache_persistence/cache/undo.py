"""Putting back what the last prune removed, without overwriting anything newer."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.prune import require_alone, require_safe
from usd_cache_persistence.cache.rebuild_plan import Rebuild
from usd_cache_persistence.cache.recording import share
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import PACKAGE, REBUILT, Bin, Trashed
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import BudgetedWriter, DirectoryWriter
from usd_cache_persistence.errors import EditorNeededError, RefusedError, UcpError
from usd_cache_persistence.formats.names import is_transient, package_of
from usd_cache_persistence.stages.digests import MISSING

# In a bin, marks that an undo has told of what it could not put back.
TRIED = "tried"
IN_MEMORY = "the engine held it in memory only"


class Undone(NamedTuple):
    restored: list[Trashed]
    skipped: list[tuple[Trashed, str]]
    # Where the copies of skipped entries still are.
    left_in: Path | None = None


def undo(workspace: Workspace) -> Undone:
    bins = workspace.trash.bins()
    bin = next(bins, None)
    if bin is None or not workspace.source.exists:
        raise UcpError(f"There is nothing to undo: the trash holds no prune of {workspace.path}.")
    if workspace.from_files:
        # The editor that has the project open may be the one to do it.
        raise EditorNeededError
    require_alone(workspace)
    steps: list[Undone] = []
    while bin:
        stuck = (bin.folder / TRIED).exists()
        steps.append(restore(workspace, bin))
        if steps[-1].left_in and (steps[-1].restored or not stuck):
            break
        # What an earlier undo had to leave does not stand in the way of the prunes before it. And a prune that was
        # interrupted is undone along with the one that finished it, which may list the same entries.
        bin = next(bins, None)
        bin = bin if bin and (steps[-1].left_in or not bin.journal.finished) else None
    restored = {entry.hash: entry for step in steps for entry in step.restored}
    return Undone([*restored.values()], [each for step in steps for each in step.skipped], steps[-1].left_in)


def restore(workspace: Workspace, bin: Bin, made_since: Collection[str] | None = None) -> Undone:
    """A rebuild that has just failed gives the entries that it made, which hold nobody's work."""
    writer = workspace.writer
    if isinstance(writer, DirectoryWriter):
        _clear_replacements(workspace, writer, bin, made_since)
        undone = _restore_files(workspace, writer, bin)
    else:
        undone = _restore_package(workspace, writer, bin)
    details = bin.details()
    share(workspace, {entry.hash: details[entry.hash] for entry in undone.restored if entry.hash in details})
    if undone.left_in:
        (bin.folder / TRIED).touch()
    else:
        bin.discard()
    return undone


def _clear_replacements(
    workspace: Workspace, writer: DirectoryWriter, bin: Bin, made_since: Collection[str] | None
) -> None:
    """What a rebuild put in the place of the originals gives way to them, unless it has been edited or is used."""
    rebuilt = [entry for entry in bin.journal.entries if entry.reason == REBUILT and entry.copy]
    if not rebuilt:
        return
    # An interrupted rebuild may have saved a replacement, and not the cache.
    writer.rescan()
    workspace.content = workspace.content.afresh()
    survey = Survey(workspace)
    wanted = {entry.hash: entry for entry in rebuilt}
    in_the_way = [*wanted, *filter(None, (survey.by_package.get(package_of(e.path).lower()) for e in rebuilt))]

    def is_original(hash: str) -> bool:
        here = hash in wanted and survey.paths[hash] == wanted[hash].path
        return here and workspace.packages.afresh([survey.files[hash]])[survey.files[hash]] in (
            wanted[hash].digest,
            MISSING,
        )

    hashes = [hash for hash in in_the_way if hash in survey.paths and not is_original(hash)]
    hashes += [hash for hash in wanted if hash in survey.fileless - survey.dangling]
    plan = Rebuild(survey, hashes, asked=False, ours=() if made_since is None else {*made_since, *hashes})
    # All or none: half of them would leave neither revision whole.
    if plan.removals and not plan.kept:
        if made_since is None:
            require_safe(survey)
        for entry in rebuilt:
            bin.verified(entry.copy, entry.digest)
        files = {hash: Path(survey.files[hash]) for hash in plan.removals if hash not in survey.dangling}
        workspace.working_copy.claim([workspace.source.file], deleted=[f for f in files.values() if f.exists()])
        writer.remove({hash: survey.paths[hash] for hash in plan.removals}, files, lambda done: None)
        workspace.changed.update(dict.fromkeys(files.values()))


def _conflict(inventory: Inventory, entry: Trashed, file: str) -> str:
    mapped = inventory.paths.get(entry.hash, entry.path)
    if mapped != entry.path:
        return f"its hash now maps to {mapped}"
    if Path(file).is_file():
        return "" if not entry.copy or storage.digest_of(file) == entry.digest else "another file has taken its place"
    return "an unsaved asset has taken its place" if inventory.source.in_memory(entry.path) else ""


def _restore_files(workspace: Workspace, writer: DirectoryWriter, bin: Bin) -> Undone:
    # The engine trips an ensure if it is told to track a transient path that no longer resolves.
    lost = [(entry, IN_MEMORY) for entry in bin.journal.entries if is_transient(entry.path)]
    inventory, entries = Inventory(workspace), [entry for entry in bin.journal.entries if not is_transient(entry.path)]
    files = workspace.source.files({entry.hash: entry.path for entry in entries})
    owners = {path.lower(): hash for hash, path in inventory.paths.items()}
    conflicts: dict[str, str] = {}
    # Dependencies come last in the journal. Without its own, a consumer would point at a stranger.
    for entry in reversed(entries):
        taken = entry.was_tracked and owners.get(entry.path.lower(), entry.hash) != entry.hash
        why = "another entry has taken its place" if taken else _conflict(inventory, entry, files[entry.hash])
        if why := why or conflicts.get(entry.hash, ""):
            conflicts.update(dict.fromkeys(entry.consumers, f"it needs {entry.path}, which cannot be put back"))
            conflicts[entry.hash] = why
    wanted = [entry for entry in reversed(entries) if entry.hash not in conflicts]
    packaged = [Path(files[entry.hash]) for entry in wanted if entry.copy]
    absent = [entry for entry in wanted if entry.copy and not Path(files[entry.hash]).exists()]
    copies = {Path(files[entry.hash]): bin.verified(entry.copy, entry.digest) for entry in absent}
    if wanted:
        workspace.working_copy.claim([workspace.source.file])
        for file, copy in copies.items():
            storage.copy(copy, file)
        workspace.working_copy.add(packaged)
        workspace.changed.update(dict.fromkeys(packaged))
        writer.restore({entry.hash: entry.path for entry in wanted if entry.was_tracked}, packaged)
        workspace.save_cache()
    bin.journal.entries = [entry for entry in entries if entry.hash in conflicts]
    if bin.journal.entries:
        bin.journal.finished = True
        bin.write()
    skipped = [(entry, conflicts[entry.hash]) for entry in bin.journal.entries]
    return Undone(wanted[::-1], skipped + lost, bin.folder if skipped else None)


def _restore_package(workspace: Workspace, writer: BudgetedWriter, bin: Bin) -> Undone:
    """A budgeted cache is one file, so it goes back whole or not at all."""
    journal, tracked = bin.journal, workspace.source.tracked()
    copy, digest = bin.verified(PACKAGE, journal.before), storage.digest_of(workspace.source.file)
    rebuilt = any(entry.reason == REBUILT for entry in journal.entries)
    if digest == journal.before and not rebuilt and all(entry.hash in tracked for entry in journal.entries):
        return Undone(journal.entries, [])
    saved_since = journal.finished and digest not in (journal.before, journal.after)
    if saved_since or not tracked.keys() <= set(journal.hashes):
        raise RefusedError(
            f"{workspace.path} has changed since the prune, and undoing would lose that. "
            f"Warm the stages that you need instead. The cache as it was is {copy}."
        )
    if workspace.source.in_use():
        raise RefusedError(f"Undo reloads {workspace.path}, which an open stage uses. Close the stage, and undo again.")
    if journal.finished and workspace.cache_is_unsaved():
        raise RefusedError(
            f"{workspace.path} has unsaved changes, which undoing would discard. "
            "If they do not matter, restart the editor without saving it, and undo again."
        )
    workspace.working_copy.claim([workspace.source.file])
    writer.replace_file(copy)
    workspace.changed[workspace.source.file] = None
    tracked = workspace.source.tracked()
    never_saved = [(e, IN_MEMORY) for e in journal.entries if e.hash not in tracked]
    return Undone([entry for entry in journal.entries if entry.hash in tracked], never_saved)
