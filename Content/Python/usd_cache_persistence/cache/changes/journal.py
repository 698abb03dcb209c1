"""A journal: what one step of a transaction changed, and where the copies are."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from usd_cache_persistence.base import storage

# Format 1 knew only entries of one cache. It reads as format 2 with the later keys at their defaults.
FORMAT = storage.Format(2)
# The reason of an entry that was removed so that it would be generated again.
REBUILT = "rebuilt"


class Action(str, enum.Enum):
    """The command that a transaction belongs to."""

    PRUNE = "prune"
    WARM = "warm"
    BUDGET = "budget"
    MERGE = "merge"
    UPGRADE = "upgrade"
    RELINK = "relink"
    RETIRE = "retire"
    FIX = "fix"
    # An undo keeps copies of what it replaces, but is not itself taken back.
    UNDO = "undo"


@dataclass
class Trashed:
    """An entry that was taken out of a cache."""

    hash: str
    path: str
    reason: str
    # The name of its file's copy in the bin, and that copy's digest. Both are empty if no file was deleted.
    copy: str = ""
    digest: str = ""
    consumers: list[str] = field(default_factory=list)

    @property
    def was_tracked(self) -> bool:
        """A file that had no entry stands under its path, in place of a hash."""
        return self.hash != self.path


@dataclass
class ChangedFile:
    """A file other than an entry's that was overwritten, created or deleted."""

    # Relative to the project.
    name: str
    # Its package name, if it is a package.
    package: str = ""
    # The name of its copy in the bin, and its digest before the step. Both are empty if it did not exist.
    copy: str = ""
    before: str = ""
    # Its digest after the step, or empty if it was deleted. None if the step was interrupted before that was known.
    after: str | None = None
    # The packages that the copy refers to and that existed then, each with the hash that it was generated for, if any.
    needs: dict[str, str] = field(default_factory=dict)
    is_scratch: bool = False


@dataclass
class Journal:
    """It is written before the step acts, and again when the step has finished."""

    created: str
    # Consumers come before what they refer to.
    entries: list[Trashed]
    finished: bool = False
    # The digests of the cache's own package before and after, if the step changed it.
    before: str = ""
    after: str = ""
    # Every hash that a budgeted cache held before or after the step.
    hashes: list[str] = field(default_factory=list)
    # The cache's package name. Format 1 does not say.
    cache: str = ""
    action: Action = Action.PRUNE
    # The number of the transaction's first bin. It is 0 in format 1, where each bin stands alone.
    transaction: int = 0
    # The mappings that were added to the cache.
    added: dict[str, str] = field(default_factory=dict)
    files: list[ChangedFile] = field(default_factory=list)
    # Set if the clock seemed to be behind: a time, later than `created`, that one of the project's files already had.
    clock_behind: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self.added or self.files)

    def to_json(self) -> dict[str, Any]:
        document = dict(vars(self))
        document["action"] = self.action.value
        document["entries"] = [vars(entry) for entry in self.entries]
        document["files"] = [vars(file) for file in self.files]
        return document

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Journal:
        """Raises KeyError, TypeError or ValueError if the document has the wrong shape."""
        values = {name: value for name, value in document.items() if name != "format"}
        values["entries"] = [Trashed(**entry) for entry in document["entries"]]
        values["files"] = [ChangedFile(**file) for file in document.get("files", ())]
        values["action"] = Action(document.get("action", Action.PRUNE))
        journal = cls(**values)
        datetime.fromisoformat(journal.created)
        datetime.fromisoformat(journal.clock_behind or journal.created)
        return journal
