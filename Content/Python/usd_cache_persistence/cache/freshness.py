"""Whether a stage is still as its ledger record remembers it. No stage is opened to find out."""

import enum
from typing import NamedTuple

from usd_cache_persistence.cache.ledger import UNSEALED, Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages import sequences
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE
from usd_cache_persistence.stages.patterns import state_layer


class State(enum.Enum):
    FRESH = "fresh"
    STALE = "stale"
    GONE = "gone"


class Freshness(NamedTuple):
    state: State
    # Completes "<stage> ...".
    detail: str = ""


FRESH = Freshness(State.FRESH)


def freshness(workspace: Workspace, record: Record) -> Freshness:
    sources = workspace.sources
    known = sources.known
    if unseen := [name for name in record.files if name not in known]:
        sources.look(unseen)
    if not record.files.items() <= known.items():
        if known[record.stage] == MISSING:
            return Freshness(State.GONE, "is gone")
        for name, digest in record.files.items():
            if known[name] != digest:
                problems = {MISSING: f"now misses {name}", UNREADABLE: f"is unreadable ({name})"}
                changed = "has changed since its last warm" + ("" if name == record.stage else f" ({name})")
                return Freshness(State.STALE, problems.get(known[name], changed))
    # A record of the first release does not list the state layer.
    for name in (*record.missing, state_layer(record.stage)):
        if name not in record.files and name not in record.sequences and sources.of(name) != MISSING:
            return Freshness(State.STALE, f"has changed since its last warm ({name} has arrived)")
    for template, members in record.sequences.items():
        if sequences.members(workspace.project.root, template) != members:
            return Freshness(State.STALE, f"has changed since its last warm ({template})")
    if workspace.source.engine not in (record.engine, None):
        return Freshness(State.STALE, f"was last warmed with engine {record.engine}")
    if record.seal == UNSEALED or (workspace.ledger_is_shared and record.seal not in ("", record.true_seal())):
        return Freshness(State.STALE, "has not been warmed since a merge")
    if record.places and workspace.place not in record.places:
        return Freshness(State.STALE, "was warmed in another folder, and its textured materials depend on the folder")
    return FRESH


def changed_files(workspace: Workspace, record: Record) -> list[str]:
    """Those that have changed, gone or arrived."""
    sources, root = workspace.sources, workspace.project.root
    changed = {name for name, digest in record.files.items() if sources.of(name) != digest}
    for template, members in record.sequences.items():
        changed.update(set(sequences.members(root, template)).symmetric_difference(members))
    return sorted(changed)
