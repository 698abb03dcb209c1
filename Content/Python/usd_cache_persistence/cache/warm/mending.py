"""Putting a cache and its ledger right after a merge or a crash, before stages are warmed."""

from __future__ import annotations

from collections.abc import Iterable

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.ledger.conflicts import conflicting_records
from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.receipts import Receipt, shared_receipts
from usd_cache_persistence.cache.ledger.record import UNSEALED, Record
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace


def join_conflicts(workspace: Workspace) -> list[str]:
    """Make one record of each file that has conflict markers, to be warmed again. Returns a note for each."""
    notes = []
    for file in list(workspace.ledger.damaged):
        sides = conflicting_records(file)
        if sides and workspace.ledger.file_of(sides[0]) == file:
            workspace.ledger.claim_and_write(_joined(workspace, sides[0], sides[-1]))
            notes.append(f"Joined both sides of the conflict in {file}.")
    return notes


def _joined(workspace: Workspace, ours: Record, theirs: Record) -> Record:
    """Where the sides differ about an asset, the side whose digest fits the file on disk is right."""
    files = workspace.source.files(workspace.source.tracked())
    current = {*ours.entries, *theirs.entries}
    entries = ours.all_entries
    for hash, entry in theirs.all_entries.items():
        fits_the_file = hash in files and entry.digest == workspace.package_digests.of(files[hash])
        if fits_the_file or hash not in entries:
            entries[hash] = entry
    ours.entries = {hash: entry for hash, entry in entries.items() if hash in current}
    ours.earlier = {hash: entry for hash, entry in entries.items() if hash not in current}
    ours.maps = sorted({*ours.maps, *theirs.maps})
    ours.seal = UNSEALED
    return ours


def drop_mismatched(survey: Survey) -> str:
    """Drop each mapping that leads to an asset of another hash, so that the right one is generated. Returns a note."""
    workspace = survey.workspace
    hashes = survey.origins.mismatched
    if not hashes:
        return ""
    workspace.working_copy.claim([workspace.source.file])
    assert isinstance(workspace.writer, DirectoryWriter)
    workspace.writer.untrack(hashes)
    paths = sorted(survey.entries.paths[hash] for hash in hashes)
    return (
        f"Dropped {count(len(paths), 'mismatched entry', 'mismatched entries')} from the cache ({some(paths)}). The "
        "files stay."
    )


def drop_dangling_materialx(survey: Survey, records: Iterable[Record]) -> None:
    """The engine never generates a MaterialX asset again while its hash is mapped, even to a file that is gone."""
    with_materialx = [record for record in records if record.uses_materialx]
    if not with_materialx:
        return
    dangling = {hash for record in with_materialx for hash in record.entries if hash in survey.entries.dangling}
    assert isinstance(survey.workspace.writer, DirectoryWriter)
    survey.workspace.writer.untrack([hash for hash in dangling if not survey.origins.is_mapped_by_hand(hash)])


def redeem_receipts(survey: Survey) -> None:
    """Give the ledger back what it has lost about files that a warm of ours wrote. No new digest is ever taken."""
    workspace = survey.workspace
    receipts = [receipt for each in shared_receipts(workspace.ledger).values() for receipt in each]
    receipts += workspace.receipt_log.read()
    amended: set[Record] = set()
    proven: Entries = {}
    for receipt in receipts:
        if not _is_news(survey, receipt):
            continue
        record = workspace.ledger.find(receipt.stage, receipt.options)
        fits_the_file = receipt.entry.digest == workspace.package_digests.of(survey.entries.files[receipt.hash])
        if receipt.hash in survey.history.recorded:
            if fits_the_file:
                proven[receipt.hash] = receipt.entry
        elif record and (fits_the_file or receipt.hash not in record.earlier):
            _add_to_record(record, receipt, workspace.place)
            amended.add(record)
    for record in amended:
        workspace.ledger.claim_and_write(record)
    if not workspace.is_shard:
        workspace.ledger.update_assets(proven, workspace.place)


def _is_news(survey: Survey, receipt: Receipt) -> bool:
    """Tell whether a receipt is about an entry's present file, and says what no record does."""
    hash = receipt.hash
    if not survey.entries.file_of(hash) or receipt.entry.path != survey.entries.paths[hash]:
        return False
    recorded = (record.entry(hash).digest for record in survey.history.producers.get(hash, ()))
    return receipt.entry.digest not in recorded


def _add_to_record(record: Record, receipt: Receipt, place: str) -> None:
    if receipt.entry.is_expected_at(place):
        # If the stage still uses it, its next warm will say so.
        record.earlier[receipt.hash] = receipt.entry
        return
    # It was made in another folder, where it is current for all that we know.
    record.entries[receipt.hash] = receipt.entry
    if record.seal:
        record.reseal()
