"""What this machine alone remembers. None of it belongs in source control, and all of it may be lost."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.source import Options, StageUse
from usd_cache_persistence.project.paths import Project

FORMAT = storage.Format(1)


class Notes:
    """One table in one file, rewritten only when it changes."""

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


def usage(project: Project) -> Notes:
    """The day on which each stage was last used here. The ledger's own day can be a week behind."""
    return Notes(project.store / "index" / "used.json")


def record_use(project: Project, stages: Iterable[str], today: date) -> None:
    usage(project).update(dict.fromkeys(stages, today.isoformat()))


def _maps(project: Project) -> Notes:
    return Notes(project.store / "index" / "maps.json")


def remember_map(project: Project, name: str, digests: list[str], defaults: Options, uses: list[StageUse]) -> None:
    _maps(project).update({name.lower(): [digests, defaults, [[use.stage, use.options, use.cache] for use in uses]]})


def recall_map(project: Project, name: str, digests: list[str], defaults: Options | None) -> list[StageUse] | None:
    """What an editor found in a map, if its files and the defaults were the same then."""
    noted = _maps(project).table.get(name.lower())
    with contextlib.suppress(TypeError, LookupError):
        return [StageUse(*use) for use in noted[2]] if noted and digests and noted[:2] == [digests, defaults] else None
    return None
