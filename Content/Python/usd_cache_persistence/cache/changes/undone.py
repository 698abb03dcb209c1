"""What an undo reports."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.cache.changes.journal import Trashed

ONLY_IN_MEMORY = "the engine held it in memory only"


class Undone(NamedTuple):
    """A file that is not an entry is listed like an untracked one, under its package name or its path."""

    restored: list[Trashed]
    # What was not put back, each with the reason.
    skipped: list[tuple[Trashed, str]]
    # The bin in which copies of skipped files still are.
    left_in: Path | None = None


def combined(parts: Sequence[Undone]) -> Undone:
    """Add up the reports of several steps. An entry that two of them list was put back once."""
    restored = {entry.hash: entry for part in parts for entry in part.restored}
    skipped = [each for part in parts for each in part.skipped]
    left_in = next((part.left_in for part in parts if part.left_in), None)
    return Undone(list(restored.values()), skipped, left_in)
