"""Retiring a cache: all of it happens, or none of it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes import guards
from usd_cache_persistence.cache.changes.change import Change, ProjectFile, Removal
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.changes.trash import JOURNAL, Bin
from usd_cache_persistence.cache.changes.undo import undo_each, undo_step
from usd_cache_persistence.cache.levels.rewriting import Rewriter
from usd_cache_persistence.cache.levels.verification import Contents
from usd_cache_persistence.cache.repair.retire_files import moved_records, policy_without
from usd_cache_persistence.cache.repair.retire_plan import RetirePlan
from usd_cache_persistence.cache.source.editing import Editing, Loaded
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError, UcpError
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.usd_exports import actors_naming
from usd_cache_persistence.project.content import Saved
from usd_cache_persistence.project.policy import Policy


class Retirement:
    """Carries out a plan that has no obstacles. Both caches are locked, and the target exists."""

    def __init__(self, transaction: Transaction, editing: Editing, old: Survey, into: Survey, plan: RetirePlan) -> None:
        self._transaction = transaction
        self._editing = editing
        self._old = old
        self._into = into
        self._plan = plan
        self._name = old.workspace.path
        self._rewriter = Rewriter(transaction, into, editing, lambda package: [self._name.lower()])

    def run(self, progress: Progress) -> None:
        """Raises RefusedError, with everything as it was, unless the cache is gone and nothing refers to it."""
        self._require_a_clear_way()
        with self._editing.level_closed([saved.package for saved in self._plan.levels]):
            if users := set(Survey(self._old.workspace).in_use.values()):
                raise RefusedError(f"{self._name} is in use by {some(sorted(users))}. Close that, and try again.")
            try:
                self._run_steps(progress)
            except (UcpError, OSError, KeyboardInterrupt) as error:
                raise RefusedError(f"{self._name} was not retired, and {self._roll_back()}. {error}".rstrip()) from None

    def _run_steps(self, progress: Progress) -> None:
        # From 5.5 an actor still saves its budgeted cache, in a property that Python cannot reach. Only the import of
        # a missing package loads as None, so such a cache has to go before its levels are saved.
        goes_first = self._old.workspace.source.budgeted and not self._into.workspace.source.budgeted
        if goes_first:
            self._delete_cache()
        self._move_entries()
        self._repoint_levels(progress)
        self._move_files()
        if not goes_first:
            self._delete_cache()

    def _require_a_clear_way(self) -> None:
        old = self._old.workspace
        if not self._editing.may_unload(self._name):
            raise RefusedError(
                f"{self._name} cleans up unreferenced assets, and deleting it while a clean-up is queued would crash "
                "the editor. Switch that off in the cache and save it, or close the editor and retire it with `ucp`."
            )
        if old.source.budgeted and old.cache_is_unsaved():
            raise RefusedError(
                f"{self._name} has unsaved changes, which an undo could not bring back. Save it, and try again."
            )
        if old.ledger.damaged or self._into.workspace.ledger.damaged:
            raise RefusedError("Nothing was retired, because a ledger record is damaged. `ucp cache check` names it.")
        guards.require_safe_to_remove(self._into)
        if old.source.exists:
            guards.require_every_reference_visible(self._into, [self._name])
        if obstacles := self._rewriter.obstacles(self._plan.levels):
            raise RefusedError(f"Nothing was retired. {_sentences(obstacles)}")

    def _move_entries(self) -> None:
        paths = self._into.entries.paths
        dangling = self._into.entries.dangling
        reasons = {hash: Kind.DANGLING if hash in dangling else Kind.MISMATCHED for hash in self._plan.displaced}
        removals = [Removal(hash, paths[hash], reason.value) for hash, reason in reasons.items()]
        if self._plan.moves:
            change = Change(removals, additions=self._plan.moves, is_own_work=True)
            with self._transaction.step(self._into, change) as step:
                step.remove_entries()
                step.add_entries()

    def _repoint_levels(self, progress: Progress) -> None:
        def edit(loaded: Loaded, packages: Sequence[Saved]) -> list[str]:
            for saved in packages:
                actors = read_package(saved.file, lambda package: actors_naming(package, self._name))
                loaded.set_stage_actors_cache(saved.package, actors, self._name, self._into.workspace.path)
            return [saved.package for saved in packages]

        self._rewriter.rewrite(sorted(self._plan.levels, key=lambda saved: (saved.map, saved.package)), edit, progress)
        failures = self._rewriter.failures
        for saved in self._plan.levels:
            if saved.package not in failures and self._name.lower() in Contents.of(Path(saved.file)).references:
                failures[saved.package] = (
                    "it refers to the cache from somewhere other than a stage actor's Asset Cache property"
                )
        if failures:
            raise UcpError(_sentences(failures))

    def _move_files(self) -> None:
        old = self._old.workspace
        project = old.project
        contents = moved_records(self._old, self._into, self._into.workspace.source.tracked())
        with project.lock("policy", "the policy file"):
            policy = Policy(project)
            content = policy_without(policy, self._name, self._into.workspace.path).content
            if policy.ini.lines and content != project.policy_file.read_bytes():
                contents[project.policy_file] = content
            ledger_files = [file for file in sorted(old.ledger.folder.glob("*")) if file.is_file()]
            rewrites = [ProjectFile(file) for file in contents]
            change = Change(rewrites=rewrites, deletions=[ProjectFile(file) for file in ledger_files], is_own_work=True)
            with self._transaction.step(self._into, change) as step:
                step.write_files(contents)
                step.delete_files()

    def _delete_cache(self) -> None:
        source = self._old.workspace.source
        if source.exists:
            change = Change(deletions=[ProjectFile(source.file, self._name)], is_own_work=True)
            with self._transaction.step(Survey.after_changes(self._into.workspace), change) as step:
                step.delete_files()

    def _roll_back(self) -> str:
        """Take back every step so far, and return a clause that says how that went."""
        undoing = self._transaction.for_undoing()
        steps = [Bin.open(folder) for folder in reversed(self._transaction.bins) if (folder / JOURNAL).exists()]
        if undo_each(steps, lambda bin: undo_step(undoing, self._into.workspace, bin)).left_in:
            return "not all of it could be put back. Run `ucp cache undo`"
        return "everything is as it was"


def _sentences(reasons: dict[str, str]) -> str:
    return " ".join(
        f"{package} cannot be pointed at another cache, because {why}." for package, why in sorted(reasons.items())
    )
