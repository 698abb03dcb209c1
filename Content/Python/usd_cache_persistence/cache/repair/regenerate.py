"""Generating entries again whose files are empty or gone, under the names that other packages know them by."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.change import Change, Removal
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.writer import DirectoryWriter, OpenStage
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.saved_assets import with_generated_settings
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import CancelledError, UcpError


def empty_entries(survey: Survey) -> list[str]:
    return [hash for hash, saved in survey.damaged_entries.items() if not saved.size]


def trash_empty_files(transaction: Transaction, survey: Survey) -> None:
    """Their entries are left dangling. An undo does not bring an empty file back."""
    entries = survey.entries
    # Each goes like an untracked file, under its path, so that its mapping stays.
    removals = [
        Removal(entries.paths[hash], entries.paths[hash], "empty", file=Path(entries.files[hash]))
        for hash in empty_entries(survey)
    ]
    if removals:
        with transaction.for_undoing().step(survey, Change(removals)) as step:
            step.remove_entries()


def regenerable(survey: Survey) -> dict[Record, list[str]]:
    """Return the dangling entries that a stage would generate just as before, each with one such stage."""
    left = {hash for hash in survey.entries.dangling if not survey.origins.is_mapped_by_hand(hash)}
    if not left:
        return {}
    found = {}
    for standing in survey.stages.standings:
        record = standing.record
        own = [
            hash
            for hash in left.intersection(record.entries)
            if record.entries[hash].is_expected_at(survey.workspace.place)
        ]
        if own and standing.is_live and standing.is_fresh:
            found[record] = sorted(own)
            left.difference_update(own)
    return found


def regenerate(survey: Survey, progress: Progress) -> list[str]:
    """Generate what `regenerable` lists, and return those that have their files again. A warm deals with the others."""
    workspace = survey.workspace
    work = regenerable(survey)
    if work:
        workspace.working_copy.claim([workspace.source.file])
    done = []
    for number, (record, hashes) in enumerate(work.items()):
        progress(number, len(work), f"Generating lost assets of {record.stage}")
        textures = [hash for hash in hashes if record.entries[hash].class_name.startswith("Texture")]
        # Textures come first and by themselves, because nothing that is saved may refer to a stand-in material.
        for wanted in filter(None, (textures, [hash for hash in hashes if hash not in textures])):
            try:
                done += _generate(workspace, record, {hash: survey.entries.paths[hash] for hash in wanted})
            except CancelledError:
                raise
            except UcpError:
                # The warm that follows opens the same stage, and reports why it fails.
                break
    return done


def _generate(workspace: Workspace, record: Record, paths: dict[str, str]) -> list[str]:
    # Imported here, so that a fix with nothing to do never pays for importing pxr.
    from usd_cache_persistence.stages.dependencies import read_stage

    writer = workspace.writer
    assert isinstance(writer, DirectoryWriter)
    textures = {hash for hash in paths if record.entries[hash].class_name.startswith("Texture")}
    materials = [hash for hash, entry in record.entries.items() if not textures.isdisjoint(entry.needs)]
    loads_payloads = record.options.get("initial_load_set") != "LOAD_NONE"
    files = workspace.source.files(paths)
    writer.untrack(paths)
    try:
        with contextlib.ExitStack() as stack:
            stack.enter_context(writer.regenerating(paths.values(), materials))
            generator = stack.enter_context(writer.generator(()))
            stack.callback(generator.checkpoint, ())
            reading = read_stage(workspace.project, record.stage, loads_payloads, record.variants, record.selection)
            found = stack.enter_context(reading)
            stage = stack.enter_context(generator.opened(found.root, record.options, found.prims))
            saved = _fit_to_save(workspace, stage, paths)
            generator.save(saved)
            _record_new_files(workspace, record, {hash: files[hash] for hash in saved})
    finally:
        writer.track(paths, [])
    workspace.save_cache()
    return saved


def _fit_to_save(workspace: Workspace, stage: OpenStage, paths: dict[str, str]) -> list[str]:
    """Return the wanted assets that got their old names, and that refer to nothing which is about to be discarded."""
    files = workspace.source.files({hash: asset.path for hash, asset in stage.assets.items()})
    fit = {hash for hash, path in paths.items() if hash in stage.assets and stage.assets[hash].path == path}

    def has_its_needs(hash: str, others: Collection[str]) -> bool:
        return all(need in others or os.path.exists(files[need]) for need in stage.assets[hash].needs)

    while unfit := {hash for hash in fit if not has_its_needs(hash, fit)}:
        fit -= unfit
    return sorted(fit)


def _record_new_files(workspace: Workspace, record: Record, files: dict[str, str]) -> None:
    digests = workspace.package_digests.afresh(files.values())
    renewed: Entries = {}
    for hash, file in files.items():
        entry = record.entries[hash]._replace(digest=digests[file], bytes=os.path.getsize(file), carried=())
        renewed[hash] = with_generated_settings(entry, file)
    workspace.ledger.update_assets(renewed, workspace.place)
    new_files = [Path(file) for file in files.values()]
    workspace.changes.note(new_files, existed=False)
    workspace.working_copy.add(new_files)
