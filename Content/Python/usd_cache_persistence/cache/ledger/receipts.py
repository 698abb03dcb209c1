"""Receipts: proof that a warm of ours wrote a file, kept outside the records.

Only a digest that was taken as the file was written shows that nobody has edited it since. A record can lose that
digest in two ways, and a receipt gives it back:

- A merge takes the other side of the record. So each warm leaves its receipts in a file of its own in a shared ledger.
- The warm is killed before it writes the record. So each receipt goes into a local log as soon as its file is saved.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.ledger.entry import LedgerEntry, entries_from_json
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.source.reader import Options

FORMAT = storage.Format(1)
SUFFIX = ".made"
_TABLE = "births"


class Receipt(NamedTuple):
    """One file that a warm wrote, and the stage that it was generated for."""

    hash: str
    stage: str
    options: Options
    entry: LedgerEntry


def _to_json(receipts: list[Receipt]) -> dict[str, Any]:
    return {each.hash: [each.stage, each.options, each.entry.to_json()] for each in receipts}


def _from_json(table: Mapping[str, Any]) -> Iterator[Receipt]:
    """A receipt that cannot be read is passed over. Its file then counts as possibly edited, which loses nothing."""
    for hash, row in table.items():
        with contextlib.suppress(TypeError, ValueError):
            stage, options, entry = row
            if isinstance(stage, str):
                yield Receipt(hash, stage, options, entries_from_json({hash: entry})[hash])


def share_receipts(ledger: Ledger, receipts: list[Receipt]) -> None:
    """Leave one warm's receipts in a shared ledger. The file is named by its content, so no merge conflicts on it."""
    if not receipts or not ledger.is_shared:
        return
    table = _to_json(receipts)
    name = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()[:16]
    file = ledger.folder / f"{name}{SUFFIX}"
    FORMAT.write(file, {_TABLE: table}, readable=False)
    ledger.note_written(file, is_new=True)


def shared_receipts(ledger: Ledger) -> dict[Path, list[Receipt]]:
    """Return the receipts in a shared ledger, by the file that holds them."""
    if not ledger.is_shared:
        return {}
    files = sorted(ledger.folder.glob(f"*{SUFFIX}"))
    return {file: list(_from_json(FORMAT.read_table(file, _TABLE))) for file in files}


class ReceiptLog:
    """The receipts of a warm that is under way, or that was killed. It is emptied once the records have them."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def read(self) -> list[Receipt]:
        try:
            lines = self._file.read_bytes().splitlines()
        except OSError:
            return []
        receipts: list[Receipt] = []
        for line in lines:
            # The last line may have been cut short.
            with contextlib.suppress(AttributeError, ValueError):
                receipts += _from_json(json.loads(line))
        return receipts

    @contextlib.contextmanager
    def appending(self) -> Iterator[Callable[[list[Receipt]], None]]:
        """Open the log before anything is saved, so that only one write stands between a save and its receipt."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with open(self._file, "ab", buffering=0) as stream:

            def append(receipts: list[Receipt]) -> None:
                stream.write(b"\n" + json.dumps(_to_json(receipts)).encode())

            yield append

    def clear(self) -> None:
        with contextlib.suppress(OSError):
            self._file.unlink()
