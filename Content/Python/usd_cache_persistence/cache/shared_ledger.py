"""Copying this machine's ledger into the shared folder, once the policy names one.

Only the ledger knows which asset replaced which. If a warm began a new ledger in the shared folder, a level that uses
an earlier revision would pass its check.
"""

from __future__ import annotations

from pathlib import Path

from usd_cache_persistence.cache.ledger.store import has_records
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder, local_ledger_folder

# This file exists in the local folder during the copy. If it is still there later, the copy was interrupted.
_COPY_UNDER_WAY = ".being-shared"


def _folders(workspace: Workspace) -> tuple[Path, Path]:
    """Return the local folder, and the folder that the ledger is read from."""
    return local_ledger_folder(workspace.project, workspace.path), ledger_folder(workspace.policy_file, workspace.path)


def needs_copying(workspace: Workspace) -> bool:
    """Tell whether this machine has a ledger of the cache, and the shared folder has none or only part of it."""
    local, shared = _folders(workspace)
    if local == shared or not workspace.source.exists or not has_records(local):
        return False
    return (local / _COPY_UNDER_WAY).exists() or not has_records(shared)


def copy_to_shared_folder(workspace: Workspace) -> None:
    """Copy a ledger that `needs_copying`. Call it with the cache locked, and before `workspace.ledger` is opened."""
    local, shared = _folders(workspace)
    marker = local / _COPY_UNDER_WAY
    marker.touch()
    for file in sorted(local.iterdir()):
        copy = shared / file.name
        if file.is_file() and not file.name.startswith(".") and not copy.exists():
            workspace.changes.note([copy])
            workspace.working_copy.write(copy, file.read_bytes())
    marker.unlink()
