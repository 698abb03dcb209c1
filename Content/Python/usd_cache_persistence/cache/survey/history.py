"""What does the ledger say about an entry?"""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.ledger.entry import Entries, LedgerEntry
from usd_cache_persistence.cache.ledger.receipts import ReceiptLog
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger


class History:
    """The ledger turned round, so that it can be asked by hash and not by stage."""

    def __init__(self, ledger: Ledger, receipt_log: ReceiptLog) -> None:
        self._ledger = ledger
        self._receipt_log = receipt_log

    @cached_property
    def recorded(self) -> Entries:
        """Each entry as any one record has it. A stage's latest warm is preferred to an earlier one."""
        records = self._ledger.records
        merged: Entries = {}
        for record in records:
            merged.update(record.earlier)
        for record in records:
            merged.update(record.entries)
        return merged

    @cached_property
    def producers(self) -> dict[str, list[Record]]:
        """The records that have each entry, from their latest warm or an earlier one."""
        found: dict[str, list[Record]] = {}
        for record in self._ledger.records:
            for hash in (*record.entries, *record.earlier):
                found.setdefault(hash, []).append(record)
        return found

    @cached_property
    def interrupted(self) -> Entries:
        """The entries that a warm saved and was killed before it could record."""
        return {receipt.hash: receipt.entry for receipt in self._receipt_log.read()}

    def is_current(self, hash: str) -> bool:
        """Tell whether the latest warm of any stage used the entry."""
        return any(hash in record.entries for record in self.producers.get(hash, ()))

    def digests_of(self, hash: str) -> set[str]:
        """Return the digests that a warm of ours gave the entry's file. One that was generated twice has two."""
        return {entry.digest for entry in self._accounts_of(hash) if entry.digest}

    def paths_of(self, hash: str) -> set[str]:
        """Return the paths that the ledger has seen the entry at."""
        return {entry.path for entry in self._accounts_of(hash)}

    def _accounts_of(self, hash: str) -> list[LedgerEntry]:
        accounts = [record.entry(hash) for record in self.producers.get(hash, ())]
        if hash in self.interrupted:
            accounts.append(self.interrupted[hash])
        return accounts
