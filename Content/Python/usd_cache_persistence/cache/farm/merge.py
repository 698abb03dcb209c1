"""Taking the shards' entries and records into the real cache. Every step can be repeated after an interruption."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from usd_cache_persistence.base.wording import count, entries
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.farm import sweep
from usd_cache_persistence.cache.farm.shards import PREFIX, Shard, shards_of
from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.receipts import Receipt, share_receipts
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.source.reader import saved_cache
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.content import Content, Saved


def merge(transaction: Transaction, workspace: Workspace, writer: DirectoryWriter) -> str:
    """Merge the shards that are not running, and say what was done.

    What cannot be taken leaves its stages cold, for the warm that follows the merge.
    """
    survey = Survey(workspace)
    with _locked(shards_of(workspace.project, workspace.path, workspace.source.directory)) as shards:
        finished = [shard for shard in shards if shard.finished and not shard.merged]
        records = [record for shard in finished for record in Ledger(shard.state).records]
        chosen = _choose_assets(survey, finished)
        new = {hash: path for hash, path in chosen.items() if hash not in survey.entries.usable}
        workspace.working_copy.claim([workspace.source.file])
        workspace.ledger.claim(records)
        _take_entries(workspace, writer, new)
        _take_records(survey, records, chosen, new)
        for shard in finished:
            shard.mark_as_merged()
        taken = f"Took {entries(len(new))} from {count(len(finished), 'shard')}"
        survey = Survey.after_changes(workspace)
        sweep.remove_shard_caches(transaction, survey, shards)
        try:
            removed = sweep.sweep_assets(transaction, survey, shards, {package_of(p).lower() for p in chosen.values()})
        except RefusedError as refusal:
            return f"{taken}. The shards' other files stay until the next merge. {refusal}"
        for shard in shards:
            sweep.remove_state(workspace.project, survey.content, shard)
    for shard in shards:
        Path(shard.lock().file).unlink(missing_ok=True)
    if not removed:
        return f"{taken}."
    return f"{taken}, and moved {count(removed, 'duplicate or unfinished file')} to the trash."


@contextlib.contextmanager
def _locked(shards: Sequence[Shard]) -> Iterator[list[Shard]]:
    """Lock those of the shards that no worker holds."""
    locks = {shard: shard.lock() for shard in shards}
    try:
        yield [shard for shard, lock in locks.items() if lock.try_acquire()]
    finally:
        for lock in locks.values():
            lock.release()


def _choose_assets(survey: Survey, shards: Sequence[Shard]) -> dict[str, str]:
    """Return the path that each hash will have: the real cache's own, or else that of the first shard to have it."""
    chosen = {hash: survey.entries.paths[hash] for hash in survey.entries.usable}
    in_a_shard = f"{survey.workspace.source.directory}/{PREFIX}".lower()
    for shard in shards:
        own = _own_entries(survey.content, shard)
        files = {hash: survey.content.get(package_of(path)) for hash, path in own.items() if hash not in chosen}
        candidates = {hash: saved for hash, saved in files.items() if saved}
        taken_before = {package_of(path).lower() for path in chosen.values()}
        _drop_what_needs_a_duplicate(candidates, taken_before, in_a_shard)
        chosen.update({hash: own[hash] for hash in candidates})
    return chosen


def _own_entries(content: Content, shard: Shard) -> dict[str, str]:
    """A shard's cache starts as a copy of the real one, so its own entries are those in its own folder."""
    package = content.get(shard.cache)
    cache = saved_cache(package.file) if package else None
    if cache is None:
        return {}
    return {hash: path for hash, path in cache.paths.items() if path.startswith(f"{shard.directory}/")}


def _drop_what_needs_a_duplicate(candidates: dict[str, Saved], taken_before: set[str], in_a_shard: str) -> None:
    """Take out of `candidates` each asset that refers to a shard's asset which is not taken."""
    while True:
        taken = taken_before | {saved.package.lower() for saved in candidates.values()}
        broken = []
        for hash, saved in candidates.items():
            needs = (name.lower() for name in saved.references)
            if any(name.startswith(in_a_shard) and name not in taken for name in needs):
                broken.append(hash)
        if not broken:
            return
        for hash in broken:
            del candidates[hash]


def _take_entries(workspace: Workspace, writer: DirectoryWriter, new: dict[str, str]) -> None:
    files = [Path(file) for file in workspace.source.files(new).values()]
    writer.track(new, files)
    workspace.working_copy.add(files)
    workspace.changes.note(files, existed=False)
    workspace.save_cache()


def _take_records(survey: Survey, records: Sequence[Record], chosen: Mapping[str, str], new: Mapping[str, str]) -> None:
    """Write the shards' records into the real ledger, and make each describe the asset that was chosen."""
    ledger = survey.workspace.ledger
    assets: Entries = {hash: entry for hash, entry in survey.history.recorded.items() if hash in chosen}
    receipts: dict[str, Receipt] = {}
    for record in records:
        for hash, entry in record.entries.items():
            if entry.digest and entry.path == chosen.get(hash) and hash not in receipts:
                assets[hash] = entry
                receipts[hash] = Receipt(hash, record.stage, record.options, entry)
        if old := ledger.find(record.stage, record.options):
            still_cached = {hash: entry for hash, entry in old.all_entries.items() if hash in chosen}
            record.earlier.update({hash: entry for hash, entry in still_cached.items() if hash not in record.entries})
        ledger.write(record)
    used = {hash for record in records for hash in record.entries}
    ledger.update_assets({hash: assets[hash] for hash in used & assets.keys()}, survey.workspace.place)
    share_receipts(ledger, [receipt for hash, receipt in receipts.items() if hash in new])
