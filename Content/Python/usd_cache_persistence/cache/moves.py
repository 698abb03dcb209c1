"""Stages that have moved, and stages that are to be forgotten."""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from usd_cache_persistence.cache import revision
from usd_cache_persistence.cache.ledger import UNSEALED, Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages.digests import MISSING


def _is_gone(workspace: Workspace, stage: str) -> bool:
    return workspace.sources.of(stage) == MISSING


def _follows(new: Record, old: Record, newcomers: Collection[str]) -> bool:
    """Of two that share an entry: the same file, or one of the same name that is new or shares a mesh."""
    if new.options != old.options or new.forgotten:
        return False
    shared = (new.entries[hash].get("class", "") for hash in new.entries.keys() & old.entries.keys())
    named = posixpath.basename(new.stage) == posixpath.basename(old.stage)
    likely = new.stage in newcomers or any("Mesh" in each for each in shared)
    return (named and likely) or new.files[new.stage] == old.files[old.stage]


def take_over(workspace: Workspace, newcomers: Collection[str]) -> list[str]:
    """A stage that is gone hands its record to the one that it has become, if there is just one."""
    ledger, notes = workspace.ledger, []
    gone = [record for record in ledger.records if not record.forgotten and _is_gone(workspace, record.stage)]
    holders: dict[str, list[Record]] = {}
    for record in ledger.records if gone else ():
        for hash in record.entries if not _is_gone(workspace, record.stage) else ():
            holders.setdefault(hash, []).append(record)
    for old in gone:
        heirs = [
            new
            for new in {new for hash in old.entries for new in holders.get(hash, ())}
            if _follows(new, old, newcomers)
        ]
        if len(heirs) == 1:
            (new,), in_cache = heirs, workspace.source.tracked()
            workspace.claim_records([(new.stage, new.options), (old.stage, old.options)])
            new.entries.update(revision.carried(old, new, old.entries, in_cache, workspace.place))
            new.earlier = {**revision.earlier_entries(old, new.entries, in_cache), **new.earlier}
            new.moved_from = sorted({*new.moved_from, *old.moved_from, old.stage} - {new.stage})
            new.seal = new.seal if new.seal == UNSEALED else new.true_seal()
            workspace.write_record(new)
            workspace.delete_record(old)
            notes += [f"{new.stage} has taken over the record of {old.stage}."] * (not old.selection)
    return notes


def destination(workspace: Workspace, stage: str) -> str:
    """Where a stage that is gone now is: by the ledger, or else the one file with its name and its bytes."""
    ledger = workspace.ledger
    if not _is_gone(workspace, stage):
        return ""
    if heir := next((record for record in ledger.records if stage in record.moved_from), None):
        return heir.stage
    digests = {record.files[stage] for record in ledger.by_stage.get(stage, ())}
    top = stage.partition("/")[0] if posixpath.isdir(workspace.project.root / stage.partition("/")[0]) else "*"
    found = workspace.finder.expand(f"{top or '*'}/**/{posixpath.basename(stage)}") if digests else []
    same = [name for name in found if workspace.sources.of(name) in digests]
    return same[0] if len(same) == 1 else ""


def forget(workspace: Workspace, records: Collection[Record]) -> None:
    """A record stays for as long as it has the digest of an entry, which is what protects an edit."""
    in_cache = workspace.source.tracked()
    workspace.claim_records((record.stage, record.options) for record in records)
    for record in records:
        earlier = revision.earlier_entries(record, {}, in_cache)
        if earlier:
            files = {record.stage: record.files[record.stage]}
            kept = Record(record.stage, record.options, record.engine, files, earlier=earlier, used=record.used)
            kept.forgotten, kept.thorough = True, record.thorough
            workspace.write_record(kept)
        else:
            workspace.delete_record(record)
