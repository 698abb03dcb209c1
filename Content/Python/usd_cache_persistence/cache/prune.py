"""Making a prune plan for a real cache, and carrying one out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.kinds import UNSEEN
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import PACKAGE, Bin, Trashed
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import DirectoryWriter
from usd_cache_persistence.errors import CancelledError, RefusedError
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.project.editors import other_editors

# What was removed, why each other entry that the plan showed is still there, and whether it was cancelled.
Applied = tuple[list[str], dict[str, str], bool]


def make_plan(survey: Survey, limits: Limits, only: Collection[str] | None = None) -> Plan:
    blind = [kind.value for kind in limits.also if kind in UNSEEN]
    if blind and (problems := survey.not_warm()):
        raise RefusedError(
            f"Removing {' and '.join(blind)} entries is refused until all that the policy names is warm: "
            f"{some(problems)}. Run `cache warm` first."
        )
    return Plan(survey.facts(), limits, survey.workspace.now, only)


def require_alone(workspace: Workspace) -> None:
    if others := other_editors(str(workspace.project.saved)):
        raise RefusedError(f"Another editor (process {some(others)}) has this project open. Close it, and try again.")


def _require_saved(survey: Survey) -> None:
    """The asset registry knows saved packages only, and the engine's delete checks nothing."""
    own = [survey.workspace.path, *(survey.paths[hash] for hash in (*survey.in_use, *survey.fileless))]
    harmless = {package_of(path).lower() for path in own}
    if unsaved := [name for name in survey.workspace.unsaved() if name.lower() not in harmless]:
        raise RefusedError(f"Unsaved changes may use cached assets: {some(unsaved)}. Save them, and prune again.")


def fill_bin(survey: Survey, plan: Plan | None, progress: Progress) -> Bin:
    """Copy all that is about to change. Nothing is deleted until this has returned."""
    workspace, removals = survey.workspace, plan.removals if plan else {}
    bin = workspace.trash.new_bin(workspace.now)
    if not workspace.source.file.exists() or (workspace.source.budgeted and workspace.cache_is_unsaved()):
        workspace.save_cache()
    try:
        bin.journal.before = storage.copy(workspace.source.file, bin.folder / PACKAGE)
        bin.journal.hashes = list(survey.paths) if workspace.source.budgeted else []
        for done, (hash, reason) in enumerate(removals.items()):
            entry = Trashed(hash, survey.paths[hash], reason.value, consumers=[*plan.consumers[hash]] if plan else [])
            if workspace.source.directory and hash not in survey.fileless:
                progress(done, 2 * len(removals), f"Copying {short_name(entry.path)} to the trash")
                entry.copy = f"{done}-{short_name(entry.path)[:60]}.uasset"
                entry.digest = storage.copy(Path(survey.files[hash]), bin.folder / entry.copy)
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


def apply_plan(workspace: Workspace, limits: Limits, shown: Mapping[str, str], progress: Progress) -> Applied:
    """Remove at most what was `shown` (paths by hash), judged again by how things stand now."""
    require_alone(workspace)
    survey = Survey(workspace)
    _require_saved(survey)
    plan = make_plan(survey, limits, only={hash for hash, path in shown.items() if survey.paths.get(hash) == path})
    skipped = {
        hash: plan.why(hash).detail if survey.paths.get(hash) == path else "changed since the plan was made"
        for hash, path in shown.items()
        if hash not in plan.removals
    }
    removed: list[str] = []
    cancelled, bin = False, None
    if plan.removals:
        files = [Path(survey.files[h]) for h in plan.removals if h in survey.files and h not in survey.fileless]
        workspace.working_copy.claim([workspace.source.file], deleted=files)
        bin = fill_bin(survey, plan, progress)
        try:
            _remove(survey, plan, removed, progress)
        except (CancelledError, KeyboardInterrupt):
            cancelled = True
        workspace.save_cache()
        # An interruption may have come between a deletion and its report, so all copies are kept.
        close_bin(workspace, bin, plan.removals if cancelled else removed)
        left = "cancelled" if cancelled else "the engine would not let it go"
        skipped.update(dict.fromkeys(plan.removals.keys() - set(removed), left))
    workspace.trash.expire(workspace.now, workspace.policy.trash_max_age, spare=bin)
    workspace.save_indexes()
    return removed, skipped, cancelled


def _remove(survey: Survey, plan: Plan, removed: list[str], progress: Progress) -> None:
    workspace, total = survey.workspace, len(plan.removals)

    def after_batch(hashes: list[str]) -> None:
        removed.extend(hashes)
        workspace.changed.update({Path(survey.files[hash]): None for hash in hashes if hash not in survey.fileless})
        if len(removed) < total:
            progress(total + len(removed), 2 * total, "Deleting")

    writer = workspace.writer
    if isinstance(writer, DirectoryWriter):
        writer.remove({hash: survey.paths[hash] for hash in plan.removals}, after_batch)
    else:
        progress(0, 1, "Removing entries")
        in_order = survey.pins_come_first
        removed += writer.remove(list(plan.removals))
        if not in_order:
            writer.touch(survey.front)
        writer.refresh()
