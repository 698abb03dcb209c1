"""The day on which each stage was last used on this machine. The ledger's own day can be a week behind."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from datetime import date

from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.project.paths import Project

# Another time zone can be this many days ahead. A day further in the future comes from a wrong clock.
DAYS_AHEAD = 1


class Usage:
    """Days of use by stage, for all caches of the project."""

    def __init__(self, project: Project) -> None:
        self._notes = Notes(project.store / "index" / "used.json")

    @property
    def stages(self) -> list[str]:
        return list(self._notes.table)

    def note(self, stages: Iterable[str], today: date) -> None:
        """Record that these stages were used today."""
        stages = list(stages)
        for stage in stages:
            self.keep_future_day(stage, str(self._notes.table.get(stage, "")), today)
        self._notes.update(dict.fromkeys(stages, today.isoformat()))

    def keep_future_day(self, stage: str, day: str, today: date) -> None:
        """Keep a day in the future that is about to be replaced. It counts again if today's clock was the wrong one."""
        if day > today.isoformat():
            self._notes.update({f"{stage}|later": day})

    def last(self, stage: str, recorded: str, today: date) -> date | None:
        """Return the latest believable day of use. `recorded` is the ledger's."""
        table = self._notes.table
        days = []
        for day in filter(None, (recorded, table.get(stage), table.get(f"{stage}|later"))):
            with contextlib.suppress(TypeError, ValueError):
                days.append(date.fromisoformat(day))
        return max((day for day in days if (day - today).days <= DAYS_AHEAD), default=None)
