"""Having an editor change and save levels and assets, a few at a time, without losing anything in them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes import guards
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.transaction import Step, Transaction
from usd_cache_persistence.cache.levels.verification import missing_imports, what_was_lost
from usd_cache_persistence.cache.source.editing import Editing, Loaded
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.project.content import Saved

# How many packages are in memory at a time, and how many maps they may belong to.
MOST_PACKAGES = 100
MOST_MAPS = 4

# Changes some loaded packages in memory, and returns the names of those that it has changed.
Edit = Callable[[Loaded, Sequence[Saved]], Collection[str]]


class Rewriter:
    """Rewrites packages through a transaction. `saved` and `failures` tell how each has fared.

    `replaced` gives the packages, in lower case, that one may stop referring to, and that may be missing.
    """

    def __init__(
        self, transaction: Transaction, survey: Survey, editing: Editing, replaced: Callable[[str], Collection[str]]
    ) -> None:
        self._transaction = transaction
        self._survey = survey
        self._content = survey.content
        self._editing = editing
        self._replaced = replaced
        self.saved: list[str] = []
        # Why a package was left as it was, as a clause.
        self.failures: dict[str, str] = {}

    def obstacles(self, packages: Sequence[Saved]) -> dict[str, str]:
        """Return why each package must not be saved that must not. Nothing is loaded to find out."""
        found = {}
        for saved in packages:
            if reason := import_obstacle(self._survey, saved, self._replaced(saved.package)):
                found[saved.package] = reason
        in_open_level = self._editing.in_an_unsaved_level([saved.package for saved in packages])
        found.update(dict.fromkeys(in_open_level, "its level is open, with unsaved changes"))
        unsaved = {name.lower() for name in self._survey.workspace.unsaved_packages()}
        found.update(
            {saved.package: "it has unsaved changes" for saved in packages if saved.package.lower() in unsaved}
        )
        return found

    def rewrite(self, packages: Sequence[Saved], edit: Edit, progress: Progress) -> None:
        """Edit and save packages in the order given. A level that is open is closed meanwhile."""
        guards.require_no_other_editor(self._survey.workspace.project)
        self.failures.update(self.obstacles(packages))
        packages = [saved for saved in packages if saved.package not in self.failures]
        done = 0
        with self._editing.level_closed([saved.package for saved in packages]):
            for batch in _batches(packages):
                progress(done, len(packages), f"Rewriting {batch[0].package}")
                self._rewrite_batch(batch, edit)
                done += len(batch)

    def _rewrite_batch(self, batch: Sequence[Saved], edit: Edit) -> None:
        # An actor's package can be loaded only after its map.
        names = dict.fromkeys(name for saved in batch for name in (saved.map, saved.package) if name)
        with self._editing.loaded(list(names)) as loaded:
            for saved in batch:
                if failed := {saved.package, saved.map}.intersection(loaded.failed):
                    self.failures[saved.package] = f"the editor could not load {min(failed)}"
            changed = edit(loaded, [saved for saved in batch if saved.package not in self.failures])
            groups = [self._with_companions(loaded, saved) for saved in batch if saved.package in changed]
            groups = self._claimed([group for group in groups if group])
            if groups:
                self._save(loaded, groups)

    def _with_companions(self, loaded: Loaded, saved: Saved) -> list[ProjectFile]:
        """Return a package's file, and then those that the engine writes with it. Empty if one must not be written."""
        files = [ProjectFile(Path(saved.file), saved.package)]
        for name in loaded.saved_along_with(saved.package):
            companion = self._content.get(name)
            reason = (
                import_obstacle(self._survey, companion, self._replaced(name)) if companion else "it has no file yet"
            )
            if companion is None or reason:
                self.failures[saved.package] = f"the engine would save {name} with it, and {reason}"
                return []
            files.append(ProjectFile(Path(companion.file), companion.package))
        return files

    def _claimed(self, groups: list[list[ProjectFile]]) -> list[list[ProjectFile]]:
        """Check files out, and return the groups that source control allows. One locked file stops no other."""
        try:
            self._survey.workspace.working_copy.claim([each.file for group in groups for each in group])
        except RefusedError as refusal:
            if len(groups) > 1:
                return [claimed for group in groups for claimed in self._claimed([group])]
            self.failures[groups[0][0].package] = f"it cannot be written ({str(refusal).rstrip('.')})"
            return []
        return groups

    def _save(self, loaded: Loaded, groups: list[list[ProjectFile]]) -> None:
        files = list(dict.fromkeys(each for group in groups for each in group))
        # The guards that concern the user's own work have been run, before we changed these packages ourselves.
        with self._transaction.step(self._survey, Change(rewrites=files, is_own_work=True)) as step:
            step.save_packages([group[0] for group in groups])
            loaded.let_go()
            for group in groups:
                package = group[0].package
                if problem := self._problem_with(step, group):
                    step.revert(group)
                    self.failures[package] = problem
                else:
                    self.saved.append(package)

    def _problem_with(self, step: Step, group: Sequence[ProjectFile]) -> str:
        if not step.has_changed(group[0]):
            return "the editor could not save it, and its log has the cause"
        for each in filter(step.has_changed, group):
            if lost := what_was_lost(self._content, step.copy_of(each), each.file, self._replaced(each.package)):
                where = "" if each is group[0] else f" in {each.package}"
                return f"{lost}{where}, so the file was put back"
        return ""


def import_obstacle(survey: Survey, saved: Saved, replaced: Collection[str]) -> str:
    """Return why saving a package would lose references, as a clause. It is empty if it would not."""
    if saved.problem:
        return f"it is {saved.problem}"
    if saved.map and not survey.content.get(saved.map):
        return f"its map, {saved.map}, is missing"
    try:
        missing = missing_imports(survey.content, saved, replaced)
    except (PackageError, OSError):
        return "it cannot be read"
    return (
        f"it refers to missing assets, and saving it would lose those references: {some(missing, 10)}"
        if missing
        else ""
    )


def _batches(packages: Sequence[Saved]) -> Iterator[list[Saved]]:
    batch: list[Saved] = []
    maps: set[str] = set()
    for saved in packages:
        needs_another_map = bool(saved.map) and saved.map not in maps
        # Compiling a Blueprint replaces the actors of its class that are in memory.
        follows_a_blueprint = needs_another_map and any(each.class_name == "Blueprint" for each in batch)
        if len(batch) == MOST_PACKAGES or follows_a_blueprint or (needs_another_map and len(maps) == MOST_MAPS):
            yield batch
            batch = []
            maps = set()
        batch.append(saved)
        if saved.map:
            maps.add(saved.map)
    if batch:
        yield batch
