"""Is a stage still as its ledger record remembers it? No stage is opened to find out."""

from __future__ import annotations

import enum
from typing import NamedTuple

from usd_cache_persistence.cache.ledger.record import UNSEALED, Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages import sequences
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE, URI
from usd_cache_persistence.stages.patterns import state_layer


class State(enum.Enum):
    FRESH = "fresh"
    STALE = "stale"
    GONE = "gone"


class Freshness(NamedTuple):
    state: State
    # Completes the sentence "<stage> ...".
    detail: str = ""


FRESH = Freshness(State.FRESH)
GONE = Freshness(State.GONE, "is gone")


def freshness(workspace: Workspace, record: Record) -> Freshness:
    """Tell whether warming the record's stage now would give the same result, and if not, why."""
    digests = workspace.source_digests
    # Stages share most of their files, so each file is looked at once, and the digests are compared in one step.
    digests.look([name for name in record.files if name not in digests.known])
    if not record.files.items() <= digests.known.items():
        if digests.known[record.stage] == MISSING:
            return GONE
        return Freshness(State.STALE, _first_changed_file(record, digests.known))
    reason = _new_file(workspace, record) or _changed_circumstance(workspace, record)
    return Freshness(State.STALE, reason) if reason else FRESH


def _first_changed_file(record: Record, digests: dict[str, str]) -> str:
    name = next(name for name, digest in record.files.items() if digests[name] != digest)
    if digests[name] == MISSING:
        return f"is now missing {name}"
    if digests[name] == UNREADABLE:
        return f"has a file that is unreadable ({name})"
    if name == record.stage:
        return "has changed since its last warm"
    return f"has changed since its last warm ({name})"


def _new_file(workspace: Workspace, record: Record) -> str:
    # A record of release 0.1 does not list the state layer.
    for name in (*record.missing, state_layer(record.stage)):
        is_watched = name in record.files or name in record.sequences
        if not is_watched and workspace.source_digests.of(name) not in (MISSING, URI):
            return f"has changed since its last warm ({name} has arrived)"
    for template, members in record.sequences.items():
        if sequences.members(workspace.project.root, template) != members:
            return f"has changed since its last warm ({template})"
    return ""


def _changed_circumstance(workspace: Workspace, record: Record) -> str:
    if workspace.source.engine not in (record.engine, None):
        return f"was last warmed with engine {record.engine}"
    if record.seal == UNSEALED or (workspace.ledger.is_shared and record.seal not in ("", record.expected_seal())):
        return "has not been warmed since a merge"
    if record.places and workspace.place not in record.places:
        return (
            "was warmed in another folder, and the engine generates textured materials anew for each folder that the "
            "project is in"
        )
    return ""


def changed_files(workspace: Workspace, record: Record) -> list[str]:
    """Return the files that have changed, gone or arrived since the record was written."""
    changed = {name for name, digest in record.files.items() if workspace.source_digests.of(name) != digest}
    for template, members in record.sequences.items():
        changed.update(set(sequences.members(workspace.project.root, template)).symmetric_difference(members))
    return sorted(changed)
