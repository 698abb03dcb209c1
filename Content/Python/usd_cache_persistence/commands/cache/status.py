"""Totals, and the next step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, table
from usd_cache_persistence.cache import advisories, health
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.health import Share
from usd_cache_persistence.cache.source import Budgets
from usd_cache_persistence.cache.surroundings import CacheRow, actors_of
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import LookVerb, budgets_line, total
from usd_cache_persistence.commands.result import Result

MOST_ACTORS = 20


class ActorRow(NamedTuple):
    map: str
    root_layer: str | None
    cache: str | None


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
    caches: list[CacheRow]
    stage_actors: list[ActorRow]
    _estimated: bool
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        sizes = [self.bytes] * (self.unknown_sizes < self.entries) + [None] * bool(self.unknown_sizes)
        size = total(sizes, self._estimated)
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
        caches = (
            (c.path, c.kind, "unknown" if c.entries is None else c.entries, "yes" * c.default) for c in self.caches
        )
        yield from table(("Cache", "Class", ">Entries", "Default"), caches)
        actors = ((a.map, a.root_layer or "none", a.cache or "the default") for a in self.stage_actors[:MOST_ACTORS])
        yield from table(("Stage actor in", "Root layer", "Cache"), actors)
        if len(self.stage_actors) > MOST_ACTORS:
            yield f"And {len(self.stage_actors) - MOST_ACTORS:,} more, which --json lists."
        if self.trash_bytes:
            yield f"The trash holds {format_size(self.trash_bytes)}."
        yield f"Next: {self.next_step}" if self.next_step else "Nothing needs doing."


class Request(LookVerb[Status]):
    def answer(self, survey: Survey) -> Status:
        workspace, plan = survey.workspace, standing_plan(survey)
        actors = actors_of(workspace.content)
        return Status(
            workspace.path,
            survey.source.cache_class.value,
            entries=len(survey.paths),
            bytes=sum(survey.sizes.values()),
            unknown_sizes=len(survey.paths.keys() - survey.sizes.keys() - survey.dangling),
            stages=len({record.stage for record in workspace.ledger.records if not record.forgotten}),
            pinned=len(survey.pinned & survey.paths.keys()),
            shares=health.shares(survey, plan),
            max_size=workspace.policy.max_size,
            budgets=survey.source.budgets(),
            trash_bytes=workspace.trash.size(),
            next_step=health.next_step(survey, plan),
            caches=survey.around.caches(),
            stage_actors=[ActorRow(actor.map, actor.root_layer or None, actor.cache or None) for actor in actors],
            _estimated=survey.estimated,
            notes=messages(health.cautions(survey), advisories.all_around(survey)),
        )
