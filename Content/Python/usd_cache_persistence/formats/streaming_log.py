"""A streaming generation log, in which the engine lists the World Partition cells of a map and their actors."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

# The lines are drawn as a tree. These are matched against what is left of one without the drawing.
_TREE = " |-"
_CELL = re.compile(r"\[\+\] Content of Cell (.+) \((\S+)\)")
_PERSISTENT_LEVEL = re.compile(r"\[\+\] Content of .+ Persistent Level")
_ACTOR = re.compile(r"(?:\[\+\]|Actor Path:) (/[^.]+)\.[^:]+:PersistentLevel\.(.+)")
# In place of a cell, for an actor that is always loaded.
PERSISTENT_LEVEL = ""


@dataclass(frozen=True)
class StreamingLog:
    # The readable name of each cell, by the name that saves have for it.
    cells: dict[str, str] = field(default_factory=dict)
    # By a map's package, and then by an actor's name, both in lower case: the cell that holds the actor.
    # Apart from the map that the log is about, those of its level instances are here too.
    actors: dict[str, dict[str, str]] = field(default_factory=dict)


def read_streaming_log(lines: Iterable[str]) -> StreamingLog:
    """Parse a log. All but the cells and their actors is passed over."""
    log = StreamingLog()
    cell = None
    for line in lines:
        text = line.strip().lstrip(_TREE)
        if heading := _CELL.fullmatch(text):
            cell = heading[2]
            log.cells[cell] = heading[1]
        elif _PERSISTENT_LEVEL.fullmatch(text):
            cell = PERSISTENT_LEVEL
        elif not line.startswith(" |"):
            # The tree has ended. Other parts of the log name actors too.
            cell = None
        elif cell is not None and (actor := _ACTOR.fullmatch(text)):
            log.actors.setdefault(actor[1].lower(), {})[actor[2].lower()] = cell
    return log
