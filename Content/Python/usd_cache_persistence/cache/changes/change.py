"""A description of what one step of a transaction is about to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.cache.source.reader import Budgets


class Removal(NamedTuple):
    """An entry to take out of a cache. An untracked file has no hash, and stands under its path."""

    hash: str
    path: str
    reason: str
    # The entries that refer to it. They must come before it in a list of removals.
    consumers: Sequence[str] = ()
    # The file to delete. None if there is none, or if only the mapping goes.
    file: Path | None = None


class ProjectFile(NamedTuple):
    """A file that is not an entry of the cache: a level, another cache, a ledger record or an INI file."""

    file: Path
    # Its package name, if it is a package.
    package: str = ""
    # It was only ever our own scaffolding. It goes to the trash like any other, but an undo does not bring it back.
    is_scratch: bool = False


class Change(NamedTuple):
    """All that one step may touch. The step copies it to the trash before it touches any of it."""

    removals: Sequence[Removal] = ()
    # New limits for a budgeted cache, which make the engine evict.
    budgets: Budgets | None = None
    # Object paths to map, by hash.
    additions: Mapping[str, str] = {}
    # Files that will be overwritten or created.
    rewrites: Sequence[ProjectFile] = ()
    deletions: Sequence[ProjectFile] = ()
    # It concerns only what this very command or farm job has made or loaded, so other editors may be running.
    is_own_work: bool = False

    @property
    def alters_the_cache(self) -> bool:
        return bool(self.removals or self.budgets or self.additions)

    @property
    def deleted_files(self) -> list[Path]:
        of_entries = [removal.file for removal in self.removals if removal.file]
        return of_entries + [each.file for each in self.deletions]
