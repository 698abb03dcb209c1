"""Take back the last command that removed or overwrote something. With --cache, take back that cache's last."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache.changes.history import cache_of, transactions
from usd_cache_persistence.cache.changes.journal import Action, Trashed
from usd_cache_persistence.cache.changes.trash import Bin
from usd_cache_persistence.cache.changes.undo import undo_latest
from usd_cache_persistence.cache.changes.undone import Undone
from usd_cache_persistence.cache.survey.project import caches_of
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common.access import begin, locked
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.policy import Policy, former_default_cache


def _is_local_record(path: str) -> bool:
    """A ledger under `Saved` is not submitted, so its records do not count among the files that a command changed."""
    return path.startswith("Saved/") and "/ledger/" in path


class UndoResult(Result):
    """What was put back, and what could not be. It is not `ok` while copies are left in the trash."""

    undone: Undone
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return self.undone.left_in is None

    def _data(self) -> dict[str, Any]:
        def row(entry: Trashed) -> dict[str, str]:
            return {"hash": entry.hash if entry.was_tracked else "", "path": entry.path}

        return {
            "restored": [row(entry) for entry in self.undone.restored],
            "skipped": [{**row(entry), "reason": why} for entry, why in self.undone.skipped],
        }

    def _lines(self) -> Iterable[str]:
        tracked = [short_name(entry.path) for entry in self.undone.restored if entry.was_tracked]
        others = [entry.path for entry in self.undone.restored if not entry.was_tracked]
        files = [path for path in others if not _is_local_record(path)]
        records = len(others) - len(files)
        if tracked:
            yield f"Put back {entries(len(tracked))}: {some(tracked)}."
        if files:
            yield f"Put back {count(len(files), 'file')}: {some(files)}."
        if records:
            yield f"Put back {count(records, 'record')} of this machine's ledger."
        if not self.undone.restored:
            yield "Nothing was put back."
        for entry, why in self.undone.skipped:
            yield f"Not put back: {entry.path} ({why})"
        if self.undone.left_in:
            yield f"The copies of what was not put back are still in {self.undone.left_in}."


class Request(CacheVerb[UndoResult]):
    def run(self, context: Context) -> UndoResult:
        project = context.project

        def open_cache(bin: Bin) -> AbstractContextManager[Workspace]:
            return locked(context, cache_of(bin, self._known_caches(context)))

        with project.lock("undo", "an undo"):
            history = transactions(project, self.cache)
            if not history:
                raise UcpError(
                    f"There is nothing to undo: the trash holds no change to {self.cache or 'this project'}."
                )
            context.live.require_not_playing("Undoing")
            undone = undo_latest(begin(context, Action.UNDO), history, open_cache)
        return UndoResult(undone, context.changes)

    def _known_caches(self, context: Context) -> Iterator[str]:
        if self.cache:
            yield self.cache
        yield former_default_cache(context.project)
        yield from Policy(context.project).caches
        yield from (saved.package for saved in caches_of(context.content()))
