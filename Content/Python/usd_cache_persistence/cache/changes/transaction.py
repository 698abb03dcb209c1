"""The transaction: check the guards, copy to the trash, verify the copies, write the journal, act, and report."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.progress import Progress, silent
from usd_cache_persistence.cache.changes import guards
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.journal import REBUILT, Action, ChangedFile, Trashed
from usd_cache_persistence.cache.changes.trash import CACHE_COPY, Bin, Trash
from usd_cache_persistence.cache.source.remover import Remover
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.content import Content


class Transaction:
    """All that one command removes or overwrites. One `cache undo` takes it back.

    It is made of steps, each of which has a bin of its own in the trash. A step is sound by itself, so a command
    that is killed at any point leaves nothing that cannot be undone. `open_remover` is called only once a step begins.
    """

    def __init__(self, action: Action, open_remover: Callable[[], Remover]) -> None:
        self._action = action
        self._open_remover = open_remover
        # The folders of this transaction's bins, in the order of its steps.
        self.bins: list[Path] = []

    def for_undoing(self) -> Transaction:
        """Return a transaction with which a command can take back one of its own steps."""
        return Transaction(Action.UNDO, self._open_remover)

    @contextlib.contextmanager
    def step(self, survey: Survey, change: Change, progress: Progress = silent) -> Iterator[Step]:
        """Make a change safe to carry out. The block then carries it out, through the step that it is given.

        If the block raises, the journal stays marked as unfinished, and lists all that might have changed.
        """
        workspace = survey.workspace
        remover = self._open_remover()
        guards.check(survey, change)
        rewritten = [each.file for each in change.rewrites]
        if change.alters_the_cache:
            rewritten.append(workspace.source.file)
        # This checks the files out, and refuses if someone else has one or it is read-only.
        workspace.working_copy.claim(rewritten, deleted=change.deleted_files)
        bin = self._fill_bin(survey, change, progress)
        self.bins.append(bin.folder)
        step = Step(survey, change, bin, remover)
        yield step
        step.finish()
        if bin.journal.is_empty:
            # It has been discarded, and another command may be given its number.
            self.bins.remove(bin.folder)

    def write_files(self, survey: Survey, contents: Mapping[Path, bytes]) -> None:
        """Overwrite or create files that are not packages, such as the policy file, as one step."""
        change = Change(rewrites=[ProjectFile(file) for file in contents])
        with self.step(survey, change) as step:
            step.write_files(contents)

    def _fill_bin(self, survey: Survey, change: Change, progress: Progress) -> Bin:
        """Copy all that is about to change, and write the journal. The change begins only after this."""
        workspace = survey.workspace
        # If any of these files was modified later than "now", the clock is behind, and the bin must not expire by it.
        witnesses = [workspace.project.file, workspace.source.file, Path(__file__), *change.deleted_files[:100]]
        bin = Trash.of(workspace.project, workspace.path).new_bin(workspace.now, witnesses)
        try:
            bin.journal.cache = workspace.path
            bin.journal.action = self._action
            bin.journal.transaction = int(self.bins[0].name) if self.bins else bin.number
            bin.journal.added = dict(change.additions)
            if change.alters_the_cache:
                _copy_cache(survey, bin)
            _copy_entries(change, bin, progress)
            _copy_files(survey, [*change.rewrites, *change.deletions], bin)
            _copy_ledger_entries(survey, change, bin)
            bin.write()
        except BaseException:
            storage.remove_tree(bin.folder)
            raise
        return bin


def _copy_cache(survey: Survey, bin: Bin) -> None:
    workspace = survey.workspace
    source = workspace.source
    # A budgeted cache's assets are inside its package, so the copy must have those that are only in memory.
    if not source.file.exists() or (source.budgeted and workspace.cache_is_unsaved()):
        workspace.save_cache()
    bin.journal.before = bin.keep_copy(source.file, CACHE_COPY)
    if source.budgeted:
        bin.journal.hashes = list(survey.entries.paths)


def _copy_entries(change: Change, bin: Bin, progress: Progress) -> None:
    for done, removal in enumerate(change.removals):
        entry = Trashed(removal.hash, removal.path, removal.reason, consumers=list(removal.consumers))
        if removal.file:
            name = short_name(removal.path)
            # Copying is the first half of the work, and deleting the second.
            progress(done, 2 * len(change.removals), f"Copying {name} to the trash")
            entry.copy = f"{done}-{name[:60]}.uasset"
            entry.digest = bin.keep_copy(removal.file, entry.copy)
        bin.journal.entries.append(entry)


def _copy_files(survey: Survey, files: Sequence[ProjectFile], bin: Bin) -> None:
    for number, each in enumerate(files):
        changed = ChangedFile(survey.workspace.project.name_of(each.file), each.package, is_scratch=each.is_scratch)
        if each.file.exists():
            changed.copy = f"file-{number}-{each.file.name[-60:]}"
            changed.before = bin.keep_copy(each.file, changed.copy)
        if each.package and not each.is_scratch:
            changed.needs = _existing_references(survey.content, each.package)
        bin.journal.files.append(changed)


def _existing_references(content: Content, package: str) -> dict[str, str]:
    saved = content.get(package)
    referred = map(content.get, saved.references if saved else ())
    return {each.package: each.original_hash for each in referred if each and each is not saved}


def _copy_ledger_entries(survey: Survey, change: Change, bin: Bin) -> None:
    """The ledger will describe the files that replace these, so an undo needs what it says now."""
    hashes = [removal.hash for removal in change.removals if removal.reason == REBUILT]
    hashes += [survey.entries.by_package.get(each.package.lower(), "") for each in change.rewrites if each.package]
    entries = {hash: survey.history.recorded[hash] for hash in hashes if hash in survey.history.recorded}
    if entries:
        bin.keep_ledger_entries(entries)


class Step:
    """Carries out one change, all of which is in the trash by now."""

    def __init__(self, survey: Survey, change: Change, bin: Bin, remover: Remover) -> None:
        self.bin = bin
        # The entries that have been taken out of the cache so far.
        self.removed: list[str] = []
        self._survey = survey
        self._workspace = survey.workspace
        self._change = change
        self._remover = remover
        by_name = {each.name: each for each in bin.journal.files}
        self._copied = {each: by_name[self._workspace.project.name_of(each.file)] for each in change.rewrites}
        self._cache_needs_saving = False
        # An interruption can come between a deletion and its report, so `removed` is complete only at the end.
        self._removed_is_complete = False

    def remove_entries(self, progress: Progress = silent) -> None:
        """Carry out the change's removals. A budgeted cache keeps those that the engine says are in use."""
        self._cache_needs_saving = True
        if self._workspace.source.budgeted:
            progress(0, 1, "Removing entries")
            hashes = [removal.hash for removal in self._change.removals]
            self.removed = self._remover.evict_entries(self._workspace.path, hashes)
        else:
            self._delete_entries(progress)
        self._removed_is_complete = True

    def _delete_entries(self, progress: Progress) -> None:
        removals = self._change.removals
        paths = {removal.hash: removal.path for removal in removals}
        files = {removal.hash: removal.file for removal in removals if removal.file}

        def after_batch(hashes: list[str]) -> None:
            self.removed += hashes
            self._workspace.changes.note([files[hash] for hash in hashes if hash in files], existed=True)
            if len(self.removed) < len(removals):
                progress(len(removals) + len(self.removed), 2 * len(removals), "Deleting")

        self._remover.delete_entries(self._workspace.path, paths, files, after_batch)

    def set_budgets(self) -> None:
        """Set the change's budgets. What that evicts is known only once the cache has been saved."""
        assert self._change.budgets is not None
        self._cache_needs_saving = True
        self._remover.set_budgets(self._workspace.path, self._change.budgets)

    def add_entries(self) -> None:
        """Map the change's additions."""
        writer = self._workspace.writer
        assert isinstance(writer, DirectoryWriter)
        self._cache_needs_saving = True
        writer.track(self._change.additions, [])

    def write_files(self, contents: Mapping[Path, bytes]) -> None:
        """Write some of the change's rewrites that are not packages."""
        self._require_copied(list(contents))
        for file, content in contents.items():
            self._workspace.working_copy.write(file, content)

    def put_back(self, copies: Mapping[ProjectFile, Path]) -> None:
        """Overwrite some of the change's rewrites with other files, such as the copies in an earlier bin."""
        self._require_copied([each.file for each in copies])
        absent = [each.file for each in copies if not each.file.exists()]
        for each, copy in copies.items():
            if not each.package:
                storage.copy(copy, each.file)
        packages = {each.package: (copy, each.file) for each, copy in copies.items() if each.package}
        if packages:
            self._remover.put_back_packages(packages)
        self._workspace.working_copy.add(absent)

    def save_packages(self, files: Sequence[ProjectFile]) -> None:
        """Have the editor save some of the change's rewrites. Whether it did is for the caller to find out."""
        self._require_copied([each.file for each in files])
        self._remover.save_packages([each.package for each in files])

    def copy_of(self, rewrite: ProjectFile) -> Path:
        """Return the trash's copy of one of the change's rewrites."""
        copied = self._copied[rewrite]
        return self.bin.verified(copied.copy, copied.before)

    def has_changed(self, rewrite: ProjectFile) -> bool:
        return not rewrite.file.exists() or storage.digest_of(rewrite.file) != self._copied[rewrite].before

    def revert(self, rewrites: Sequence[ProjectFile]) -> None:
        """Make some of the change's rewrites as they were before this step. They must have existed then."""
        self.put_back({each: self.copy_of(each) for each in rewrites if self.has_changed(each)})

    def delete_files(self) -> None:
        """Carry out the change's deletions."""
        deletions = self._change.deletions
        packages = {each.package: each.file for each in deletions if each.package}
        if packages:
            self._remover.delete_packages(packages)
        self._workspace.working_copy.delete([each.file for each in deletions if not each.package])

    def _require_copied(self, files: Sequence[Path]) -> None:
        strangers = set(files) - {each.file for each in self._change.rewrites}
        if strangers:
            raise AssertionError(f"{strangers} were not copied to the trash, so they must not be overwritten.")

    def save_cache(self) -> None:
        """Save the cache now. Otherwise that happens when the step finishes."""
        self._workspace.save_cache()
        self._cache_needs_saving = False

    def finish(self) -> None:
        """Narrow the journal down to what did change, and mark it as finished. With no change, the bin goes."""
        journal = self.bin.journal
        source = self._workspace.source
        if self._cache_needs_saving:
            self.save_cache()
        if self._change.budgets:
            self._note_evicted_entries()
        elif self._removed_is_complete:
            removed = set(self.removed)
            journal.entries = [entry for entry in journal.entries if entry.hash in removed]
        if self._change.alters_the_cache:
            journal.after = storage.digest_of(source.file)
            if source.budgeted:
                journal.hashes = list(dict.fromkeys([*journal.hashes, *source.tracked()]))
        self._note_changed_files()
        journal.finished = True
        if journal.is_empty:
            self.bin.discard()
        else:
            self.bin.write()

    def _note_evicted_entries(self) -> None:
        """Go by the saved file. The engine still lists an entry that it holds in memory and will never save again."""
        saved = self._workspace.source.saved_paths() or {}
        for hash, path in self._survey.entries.paths.items():
            if hash not in saved and not self._survey.assets.is_volatile(hash):
                self.removed.append(hash)
                self.bin.journal.entries.append(Trashed(hash, path, "over budget"))

    def _note_changed_files(self) -> None:
        changed = []
        for each in self.bin.journal.files:
            file = self._workspace.project.root / each.name
            each.after = storage.digest_of(file) if file.exists() else ""
            if each.after == each.before:
                continue
            changed.append(each)
            # A ledger that is not shared is this machine's own, and nobody submits it.
            if not file.is_relative_to(self._workspace.project.store / "ledger"):
                self._workspace.changes.note([file], existed=bool(each.before))
        self.bin.journal.files = changed
