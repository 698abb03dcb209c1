"""Where has a stage gone that is no longer at its path?"""

import posixpath

from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages.digests import MISSING


def is_gone(workspace: Workspace, stage: str) -> bool:
    return workspace.source_digests.of(stage) == MISSING


def new_place_of(workspace: Workspace, stage: str) -> str:
    """Return a moved stage's path: by the ledger, or else the one file that has its name and its bytes."""
    if not is_gone(workspace, stage):
        return ""
    for record in workspace.ledger.records:
        if stage in record.moved_from:
            return record.stage
    digests = {record.files[stage] for record in workspace.ledger.by_stage.get(stage, ())}
    if not digests:
        return ""
    # Only the stage's top folder is searched, if that still exists, because the whole project is large.
    top_folder = stage.partition("/")[0]
    if not top_folder or not (workspace.project.root / top_folder).is_dir():
        top_folder = "*"
    namesakes = workspace.finder.expand(f"{top_folder}/**/{posixpath.basename(stage)}")
    identical = [name for name in namesakes if workspace.source_digests.of(name) in digests]
    return identical[0] if len(identical) == 1 else ""


def old_place_of(workspace: Workspace, stage: str) -> str:
    """Return the path that the ledger knows a stage under, if it has moved since. Otherwise return nothing."""
    namesakes = (known for known in workspace.ledger.by_stage if posixpath.basename(known) == posixpath.basename(stage))
    return next((known for known in namesakes if new_place_of(workspace, known) == stage), "")
