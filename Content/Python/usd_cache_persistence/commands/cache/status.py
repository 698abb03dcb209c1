"""Totals, and the next step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.health import Share
from usd_cache_persistence.cache.source import Budgets
from usd_cache_persistence.commands.cache.common import CacheVerb, budgets_line, looking, total
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context


class Status(Result):
    cache: str
    kind: str
    entries: int
    bytes: int
    unknown_sizes: int
    stages: int
    pinned: int
    shares: dict[str, Share]
    max_size: int | None
    budgets: Budgets | None
    trash_bytes: int
    next_step: str
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        sizes = [self.bytes] * (self.unknown_sizes < self.entries) + [None] * bool(self.unknown_sizes)
        size = total(sizes, estimated=bool(self.budgets))
        limit = "" if self.max_size is None else f" of {format_size(self.max_size)}"
        yield f"{self.cache} ({self.kind} cache): {entries(self.entries)}, {size}{limit}."
        yield f"{count(self.stages, 'stage')} in the ledger, {entries(self.pinned)} pinned."
        if self.budgets:
            yield budgets_line(self.budgets)
        present = {kind: share for kind, share in self.shares.items() if share.entries}
        rows = [
            (k, s.entries, format_size(s.bytes if s.bytes or k == "dangling" else None)) for k, s in present.items()
        ]
        yield from table(("Kind", ">Entries", ">Size"), rows)
        if self.trash_bytes:
            yield f"The trash holds {format_size(self.trash_bytes)}."
        yield f"Next: {self.next_step}" if self.next_step else "Nothing needs doing."


class Request(CacheVerb[Status]):
    def run(self, context: Context) -> Status:
        with looking(context, self.cache) as survey:
            workspace = survey.workspace
            return Status(
                workspace.path,
                survey.source.cache_class.value,
                entries=len(survey.paths),
                bytes=sum(survey.sizes.values()),
                unknown_sizes=len(survey.paths.keys() - survey.sizes.keys() - survey.dangling),
                stages=len(workspace.ledger.by_stage),
                pinned=len(survey.pinned & survey.paths.keys()),
                shares=health.shares(survey),
                max_size=workspace.policy.max_size,
                budgets=survey.source.budgets(),
                trash_bytes=workspace.trash.size(),
                next_step=health.next_step(survey),
                notes=[*health.cautions(survey), *health.folder_cautions(survey)],
            )
