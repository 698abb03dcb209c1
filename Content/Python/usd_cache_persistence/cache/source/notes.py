"""What this machine alone remembers. None of it belongs in source control, and losing it costs only time."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.source.reader import Options, StageUse
from usd_cache_persistence.project.paths import Project

FORMAT = storage.Format(1)


class Notes:
    """One JSON table in one file, which is rewritten only when the table changes."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.table = FORMAT.read_table(file, "notes")

    def replace(self, table: dict[str, Any]) -> None:
        if table != self.table:
            self.table = table
            with contextlib.suppress(OSError):
                FORMAT.write(self._file, {"notes": table}, readable=False)

    def update(self, changes: dict[str, Any]) -> None:
        self.replace({**self.table, **changes})


def _map_notes(project: Project) -> Notes:
    return Notes(project.store / "index" / "maps.json")


def remember_map(project: Project, name: str, digests: list[str], defaults: Options, uses: list[StageUse]) -> None:
    """Keep what an editor found in a map, so that the terminal need not start one to read it again."""
    _map_notes(project).update({name.lower(): [digests, defaults, [list(use) for use in uses]]})


def recall_map(project: Project, name: str, digests: list[str], defaults: Options | None) -> list[StageUse] | None:
    """Return what an editor found in a map, if the map's files and the default options were the same then."""
    try:
        digests_then, defaults_then, uses = _map_notes(project).table[name.lower()]
        if digests and digests_then == digests and defaults_then == defaults:
            return [StageUse(*use) for use in uses]
    except (KeyError, TypeError, ValueError):
        pass
    return None
