"""What a forecast has to say about one part of a save."""

from __future__ import annotations

import enum
from typing import NamedTuple


class Outlook(enum.Enum):
    # The engine drops it without a word.
    LOST = enum.auto()
    # The engine left it out as it wrote the save.
    NEVER_SAVED = enum.auto()
    # It is a private record that no longer resolves, on which the engine asserts.
    CRASHES = enum.auto()
    # The engine would copy its bytes into a struct of another kind.
    CORRUPTS = enum.auto()
    # It is a private record whose tags have a layout that we cannot read.
    OLD_TAGS = enum.auto()
    # A redirect applies to it, so the payload must be rewritten and judged again.
    REDIRECTED = enum.auto()
    # Something is restored.
    RESTORED = enum.auto()
    # It cannot be told. An editor may be able to.
    UNCHECKED = enum.auto()
    # It depends on which levels the game loads, and when.
    NEEDS_A_GAME = enum.auto()
    # It is a World Partition level, and no log says which actors it holds.
    CELL_UNCHECKED = enum.auto()


class Remark(NamedTuple):
    outlook: Outlook
    # The level, actor, class, property or asset, as `world migrate` takes it.
    subject: str = ""
    # For a loss: the code of its finding, a sentence, and what `world migrate` can do about it.
    code: str = ""
    cause: str = ""
    can_drop: bool = False
    can_rename: bool = False
    can_move: bool = False


Remarks = list[Remark]

RESTORED = Remark(Outlook.RESTORED)
REDIRECTED = Remark(Outlook.REDIRECTED)


def gone(code: str, subject: str, cause: str) -> Remark:
    """Return the loss of something that may only have another name today."""
    return Remark(Outlook.LOST, subject, code, cause, can_drop=True, can_rename=True)


def dropped(code: str, subject: str, cause: str) -> Remark:
    """Return the loss of something that still exists. A migration can only give it up."""
    return Remark(Outlook.LOST, subject, code, cause, can_drop=True)


def unchecked(subject: str) -> Remark:
    return Remark(Outlook.UNCHECKED, subject)


def is_lost(remarks: Remarks) -> bool:
    return any(remark.outlook is Outlook.LOST for remark in remarks)
