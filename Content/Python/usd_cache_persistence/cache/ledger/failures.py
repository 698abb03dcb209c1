"""Why each stage's last warm on this machine failed, so that a check can say what happened."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.stages.digests import Digests


class Failures:
    """A failure is remembered until the stage is warmed, or its root layer changes."""

    def __init__(self, notes: Notes, digests: Digests) -> None:
        self._notes = notes
        self._digests = digests

    def cause_of(self, stage: str) -> str:
        """Return the error, which ends in a full stop, or nothing if none is remembered."""
        digest, cause = self._notes.table.get(stage, ("", ""))
        return cause if cause and digest == self._digests.of(stage) else ""

    def note(self, causes: Mapping[str, str], warmed: Iterable[str]) -> None:
        table = dict(self._notes.table)
        for stage in warmed:
            table.pop(stage, None)
        table.update({stage: [self._digests.of(stage), f"{cause.rstrip('.')}."] for stage, cause in causes.items()})
        self._notes.replace(table)
