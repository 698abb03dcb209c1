"""Bringing this machine's ledger into the shared folder, once the policy names one.

The ledger is all that knows which asset replaced which. If a warm began a new one in the shared folder, a level that
uses an earlier revision would pass its check.
"""

from __future__ import annotations

from pathlib import Path

from usd_cache_persistence.cache.workspace import Workspace, ledger_folder, local_ledger_folder

# Lies in the local folder while its files are being copied, so that a copy which was interrupted is taken up again.
_COPY_UNDER_WAY = ".being-shared"


def _folders(workspace: Workspace) -> tuple[Path, Path]:
    """Return the local folder, and the folder that the ledger is read from."""
    return local_ledger_folder(workspace.project, workspace.path), ledger_folder(workspace.policy_file, workspace.path)


def _has_records(folder: Path) -> bool:
    return any(folder.glob("*.json"))


def is_left_behind(workspace: Workspace) -> bool:
    """Tell whether this machine has a ledger of the cache that the shared folder is still waiting for."""
    local, shared = _folders(workspace)
    if local == shared or not workspace.source.exists or not _has_records(local):
        return False
    return (local / _COPY_UNDER_WAY).exists() or not _has_records(shared)


def bring_along(workspace: Workspace) -> None:
    """Copy a ledger that was left behind. Call it with the cache locked, and before `workspace.ledger` is opened."""
    if not is_left_behind(workspace):
        return
    local, shared = _folders(workspace)
    marker = local / _COPY_UNDER_WAY
    marker.touch()
    for file in sorted(local.iterdir()):
        copy = shared / file.name
        if file.is_file() and not file.name.startswith(".") and not copy.exists():
            workspace.changes.note([copy])
            workspace.working_copy.write(copy, file.read_bytes())
    marker.unlink()
