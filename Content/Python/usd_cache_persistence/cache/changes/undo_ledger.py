"""Putting back what the ledger said about the assets that an undo restores."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.cache.changes.journal import Trashed
from usd_cache_persistence.cache.changes.trash import Bin
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import package_of


def restore_ledger(workspace: Workspace, bin: Bin, restored: Sequence[Trashed]) -> None:
    """Give each of these assets the ledger entry that it had before the bin's step. It can be repeated."""
    packages = {package_of(entry.path).lower() for entry in restored}
    hashes = {entry.hash for entry in restored}
    back = {}
    for hash, entry in bin.ledger_entries().items():
        # A budgeted cache's assets share one package, so there only the hash tells.
        if hash in hashes or (not workspace.source.budgeted and package_of(entry.path).lower() in packages):
            back[hash] = entry
    workspace.ledger.update_assets(back, workspace.place)
