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


class Usage(Notes):
    """The day on which each stage was last used here. The ledger's own day can be a week behind."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.store / "index" / "used.json")

    def note(self, stages: Iterable[str], today: date) -> None:
        stages = list(stages)
        for stage in stages:
            self.set_aside(stage, str(self.table.get(stage, "")), today)
        self.update(dict.fromkeys(stages, today.isoformat()))

    def set_aside(self, stage: str, day: str, today: date) -> None:
        """Keep a day in the future that is about to be replaced. It counts again if today's clock was the wrong one."""
        if day > today.isoformat():
            self.update({f"{stage}|later": day})

    def last(self, stage: str, recorded: str, today: date) -> date | None:
        days = []
        for day in filter(None, (recorded, self.table.get(stage), self.table.get(f"{stage}|later"))):
            with contextlib.suppress(TypeError, ValueError):
                days.append(date.fromisoformat(day))
        # Another time zone is a day ahead.
        return max((day for day in days if (day - today).days <= 1), default=None)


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
