"""Carrying out a prune plan."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache import merging
from usd_cache_persistence.cache.facts import make_plan
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.ledger import Ledger
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.surroundings import caches_of
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import PACKAGE, Bin, Trashed
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder
from usd_cache_persistence.cache.writer import BudgetedWriter, DirectoryWriter
from usd_cache_persistence.errors import CancelledError, RefusedError
from usd_cache_persistence.formats.names import AssetPatterns, package_of, short_name
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project.editors import other_editors
from usd_cache_persistence.stages.patterns import has_wildcard

CHANGED = "changed since the plan was made"


class Applied(NamedTuple):
    removed: list[str]
    # Why each other entry that the plan showed is still there.
    skipped: dict[str, str]
    cancelled: bool
    # The size of each old bin that left the trash.
    emptied: dict[Path, int]


def require_alone(workspace: Workspace) -> None:
    if others := other_editors(str(workspace.project.saved)):
        raise RefusedError(f"Another editor (process {some(others)}) has this project open. Close it, and try again.")


def _require_saved(survey: Survey) -> None:
    """The asset registry knows saved packages only, and the engine's delete checks nothing."""
    own = [survey.workspace.path, *(survey.paths[hash] for hash in (*survey.in_use, *survey.fileless))]
    harmless = {package_of(path).lower() for path in own}
    if unsaved := [name for name in survey.workspace.unsaved() if name.lower() not in harmless]:
        raise RefusedError(f"Unsaved changes may use cached assets: {some(unsaved)}. Save them, and prune again.")


def _void_pins(survey: Survey) -> list[str]:
    """Pins without wildcards that match no file, and nothing in any cache or ledger: most likely slips of the hand."""
    workspace, root = survey.workspace, survey.workspace.project.root
    protected, finder = workspace.protected, workspace.finder
    stages = [
        p for p in protected.pinned_stages if not has_wildcard(p) and not (root / finder.expand_pin(p)[0]).exists()
    ]
    assets = AssetPatterns(p for p in protected.pinned_assets if not has_wildcard(p)).unmatched(survey.paths.values())
    content = workspace.content
    assets = [p for p in assets if (":" in p or not content.get(package_of(p))) and not content.under(p.rstrip("/"))]
    if not stages and not assets:
        return []
    caches = {*workspace.policy_file.caches, *(saved.package for saved in caches_of(content)), workspace.path}
    records = [record for cache in caches for record in Ledger(ledger_folder(workspace.policy_file, cache)).records]
    paths = [
        each.get("path", "") for record in records for each in (*record.entries.values(), *record.earlier.values())
    ]
    paths += [path for saved in survey.around.others.values() if saved for path in saved.paths.values()]
    return finder.unmatched(stages, {name for r in records for name in (r.stage, *r.moved_from)}) + AssetPatterns(
        assets
    ).unmatched(paths)


def require_safe(survey: Survey) -> None:
    """What must hold before anything is taken from a cache."""
    require_alone(survey.workspace)
    _require_saved(survey)
    if void := _void_pins(survey):
        raise RefusedError(
            f"Nothing was removed: the pin {some(void)} matches no file, and nothing in any cache or ledger, so it "
            f"may not protect what it was meant to. Correct it in {survey.workspace.project.policy_file}, or unpin it."
        )


def _doomed_files(survey: Survey, plan: Plan) -> dict[str, Path]:
    """The files that a plan deletes. Of a mismatched entry only the mapping goes."""
    files = {}
    for hash, cause in plan.removals.items():
        if cause is Kind.UNTRACKED:
            files[hash] = Path(survey.around.untracked[hash].file)
        elif cause is not Kind.MISMATCHED and hash in survey.files and hash not in survey.fileless:
            files[hash] = Path(survey.files[hash])
    return files


def require_whole_project(survey: Survey) -> None:
    if pointers := survey.around.unreadable().get(Problem.LFS.value):
        raise RefusedError(
            f"Nothing was removed. Git LFS has not fetched {some(pointers)}, so not even the editor can see what "
            "that refers to. Run `git lfs pull`, and prune again."
        )


def fill_bin(survey: Survey, doomed: Sequence[Trashed], files: Mapping[str, Path], progress: Progress) -> Bin:
    """Copy all that is about to change. Nothing is deleted until this has returned."""
    workspace = survey.workspace
    bin = workspace.trash.new_bin(workspace.now)
    if not workspace.source.file.exists() or (workspace.source.budgeted and workspace.cache_is_unsaved()):
        workspace.save_cache()
    try:
        bin.journal.before = storage.copy(workspace.source.file, bin.folder / PACKAGE)
        bin.journal.hashes = list(survey.paths) if workspace.source.budgeted else []
        for done, entry in enumerate(doomed):
            if entry.hash in files:
                progress(done, 2 * len(doomed), f"Copying {short_name(entry.path)} to the trash")
                entry.copy = f"{done}-{short_name(entry.path)[:60]}.uasset"
                entry.digest = storage.copy(files[entry.hash], bin.folder / entry.copy)
            bin.journal.entries.append(entry)
        bin.write()
    except BaseException:
        storage.remove_tree(bin.folder)
        raise
    return bin


def close_bin(workspace: Workspace, bin: Bin, removed: Collection[str]) -> None:
    gone = set(removed)
    bin.journal.entries = [entry for entry in bin.journal.entries if entry.hash in gone]
    bin.journal.after, bin.journal.finished = storage.digest_of(workspace.source.file), True
    if gone:
        bin.write()
    else:
        bin.discard()


def apply_plan(
    workspace: Workspace, limits: Limits, asked: Collection[str], shown: Mapping[str, str], progress: Progress
) -> Applied:
    """Remove at most what was `shown`, judged again by how things stand now.

    `shown` has paths by hash, and each untracked file under its path.
    """
    removed: list[str] = []
    skipped: dict[str, str] = {}
    cancelled, bin = False, None
    if shown:
        writer = workspace.writer
        survey = Survey(workspace)
        require_safe(survey)
        same = {key for key, path in shown.items() if survey.paths.get(key, key) == path}
        plan = make_plan(survey, limits, asked, only=same)
        for key in (key for key in shown if key not in plan.removals):
            skipped[key] = plan.why(key).detail if key in same and key in plan.verdicts else CHANGED
        if plan.removals:
            files = _doomed_files(survey, plan)
            if files:
                require_whole_project(survey)
            workspace.working_copy.claim([workspace.source.file], deleted=list(files.values()))
            doomed = [
                Trashed(hash, plan.facts.entries[hash], reason.value, consumers=[*plan.consumers[hash]])
                for hash, reason in plan.removals.items()
            ]
            bin = fill_bin(survey, doomed, files, progress)
            try:
                if isinstance(writer, DirectoryWriter):
                    _delete(workspace, writer, plan, files, removed, progress)
                else:
                    _evict(survey, writer, plan, removed, progress)
            except (CancelledError, KeyboardInterrupt):
                cancelled = True
            workspace.save_cache()
            # An interruption may have come between a deletion and its report, so all copies are kept.
            close_bin(workspace, bin, plan.removals if cancelled else removed)
            merging.expire_births(workspace)
            left = "cancelled" if cancelled else "the engine would not let it go"
            skipped.update(dict.fromkeys(plan.removals.keys() - set(removed), left))
    emptied = workspace.trash.expire(workspace.now, workspace.policy.trash_max_age, spare=bin)
    workspace.save_indexes()
    return Applied(removed, skipped, cancelled, emptied)


def _delete(
    workspace: Workspace,
    writer: DirectoryWriter,
    plan: Plan,
    files: dict[str, Path],
    done: list[str],
    progress: Progress,
) -> None:
    total = len(plan.removals)

    def after_batch(keys: list[str]) -> None:
        done.extend(keys)
        workspace.changed.update({files[key]: None for key in keys if key in files})
        if len(done) < total:
            progress(total + len(done), 2 * total, "Deleting")

    writer.remove({key: plan.facts.entries[key] for key in plan.removals}, files, after_batch)


def _evict(survey: Survey, writer: BudgetedWriter, plan: Plan, done: list[str], progress: Progress) -> None:
    progress(0, 1, "Removing entries")
    in_order = survey.pins_come_first
    done += writer.remove(list(plan.removals))
    if not in_order:
        writer.touch(survey.front)
    writer.refresh()
