"""Put back what the last prune removed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache.undo import Undone, undo
from usd_cache_persistence.commands.cache.common import CacheVerb, changing
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.formats.names import short_name


class UndoResult(Result):
    undone: Undone
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return self.undone.left_in is None

    def _data(self) -> dict[str, Any]:
        return {
            "restored": [
                {"hash": entry.hash * entry.was_tracked, "path": entry.path} for entry in self.undone.restored
            ],
            "skipped": [
                {"hash": e.hash * e.was_tracked, "path": e.path, "reason": why} for e, why in self.undone.skipped
            ],
        }

    def _lines(self) -> Iterable[str]:
        names = [short_name(entry.path) for entry in self.undone.restored]
        yield f"Put back {entries(len(names))}" + (f": {some(names)}." if names else ".")
        yield from (f"Not put back: {entry.path} ({why})" for entry, why in self.undone.skipped)
        if self.undone.left_in:
            yield f"{count(len(self.undone.skipped), 'copy', 'copies')} can still be had from {self.undone.left_in}."


class Request(CacheVerb[UndoResult]):
    def run(self, context: Context) -> UndoResult:
        with changing(context, self.cache, "Undoing a prune") as workspace:
            return UndoResult(undo(workspace), [*workspace.changed])
