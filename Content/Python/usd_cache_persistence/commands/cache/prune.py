"""Show what can go; remove it only with --apply."""

from __future__ import annotations

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from datetime import timedelta
from pathlib import Path
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.base.units import Limit, format_size, parse_duration, parse_limit
from usd_cache_persistence.base.wording import entries, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.kinds import HANDMADE, UNSEEN, Kind
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.prune import apply_plan, make_plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import CacheVerb, changing, looking, total
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.policy import ALSO_KINDS, CachePolicy, parse_also


class Removal(NamedTuple):
    hash: str
    path: str
    bytes: int | None
    reason: str


class PrunePlan(Result):
    cache: str
    remove: list[Removal]
    size_before: int
    size_after: int
    estimated: bool
    trash_bytes: int
    # Entries and bytes by the reason that keeps them.
    kept: dict[str, tuple[int, int]]
    _apply: Callable[[PrunePlan], PrunePlan]
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    applied: bool = False
    cancelled: bool = False
    # Shown in the plan, but kept when it was applied; the reason says why.
    skipped: list[Removal] = field(default_factory=list)

    def apply(self) -> PrunePlan:
        """Remove at most what this plan shows, checked again first. Returns what was done."""
        return self._apply(self)

    @property
    def ok(self) -> bool:
        return not self.cancelled

    def _data(self) -> dict[str, Any]:
        data = super()._data()
        data["kept"] = [{"reason": why, "entries": number, "bytes": size} for why, (number, size) in self.kept.items()]
        data["bytes_before"], data["bytes_after"] = data.pop("size_before"), data.pop("size_after")
        return data

    def _lines(self) -> Iterable[str]:
        rows = ((short_name(row.path), row.hash[:8], format_size(row.bytes or None), row.reason) for row in self.remove)
        yield from table(("Asset", "Hash", ">Size", "Reason"), rows)
        yield from (f"Kept after all: {row.path} ({row.reason})" for row in self.skipped[:20])
        if len(self.skipped) > 20:
            yield f"Kept after all: {len(self.skipped) - 20:,} more."
        if not self.remove:
            yield f"Nothing {'was removed' if self.applied else 'to remove'} from {self.cache}."
        else:
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in Counter(row.reason for row in self.remove).items())
            what = f"{entries(len(self.remove))} ({reasons}), {total((r.bytes for r in self.remove), self.estimated)}"
            yield f"{'Removed' if self.applied else 'Would remove'} {what}, leaving {format_size(self.size_after)}."
        if doubtful := [f"{n:,} {why}" for why, (n, _) in self.kept.items() if why in (*HANDMADE, *UNSEEN)]:
            yield f"Kept unless --also names them: {', '.join(doubtful)}."
        if self.trash_bytes:
            undo = " `cache undo` puts the last prune back." if self.applied and self.remove else ""
            yield f"The trash holds {format_size(self.trash_bytes)}, until TrashMaxAge has passed.{undo}"
        if self.remove and not self.applied:
            yield "This is only a plan: nothing changes until it is applied."


def _kept(plan: Plan) -> dict[str, tuple[int, int]]:
    numbers: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for verdict, hashes in plan.kept().items():
        numbers[verdict.summary] += len(hashes)
        sizes[verdict.summary] += sum(filter(None, map(plan.facts.sizes.get, hashes)))
    return {reason: (numbers[reason], size) for reason, size in sizes.most_common()}


def _notes(survey: Survey, plan: Plan, kept: dict[str, tuple[int, int]]) -> Iterator[str]:
    yield from health.cautions(survey)
    doubts = list(dict.fromkeys(stage.doubt for stage in plan.facts.stages if stage.doubt))
    yield from (f"{doubt}, so its entries are kept." for doubt in doubts[:10])
    if len(doubts) > 10:
        yield f"The same goes for {len(doubts) - 10:,} more stages. `cache check` lists them."
    if plan.excess:
        reasons = "; ".join(f"{why}: {entries(n)}, {format_size(size)}" for why, (n, size) in list(kept.items())[:6])
        yield f"What must be kept is {format_size(plan.excess)} over the limit ({reasons})."


def _number_or_text(text: str) -> int | str:
    """An earlier release's plugin takes a bare size only as a number."""
    return int(text) if text.isdecimal() and len(text) < 16 else text


class Request(CacheVerb[PrunePlan]):
    max_size: Limit | None = flag(
        "--max-size", "such as 20GB (default: the policy's)", parse_limit, type=_number_or_text, metavar="SIZE"
    )
    max_age: timedelta | None = flag("--max-age", "such as 30d (default: the policy's)", parse_duration, metavar="AGE")
    also: Sequence[str] = flag(
        "--also", f"let these go too: {', '.join(ALSO_KINDS)}", parse_also, (), action="append", metavar="KIND,..."
    )
    apply: bool = switch("--apply", "carry the plan out")

    def _limits(self, policy: CachePolicy) -> Limits:
        size = self.max_size.bytes if self.max_size else policy.max_size
        age = policy.max_age if self.max_age is None else self.max_age
        return Limits(size, age, dict.fromkeys(map(Kind, (*policy.prune_also, *self.also))))

    def run(self, context: Context) -> PrunePlan:
        with looking(context, self.cache) as survey:
            workspace, paths, sizes = survey.workspace, survey.paths, survey.sizes
            plan = make_plan(survey, self._limits(workspace.policy))
            sizes = {**sizes, **dict.fromkeys(survey.dangling, 0)} if survey.dangling else sizes
            rows = [Removal(hash, paths[hash], sizes.get(hash), why.value) for hash, why in plan.removals.items()]
            kept, estimated, trash = _kept(plan), survey.source.budgeted, workspace.trash.size()
            notes = [*(self.max_size.notes if self.max_size else ()), *_notes(survey, plan, kept)]
            apply = functools.partial(context.finish, self._apply, context)
            shown = PrunePlan(
                workspace.path, rows, plan.size_before, plan.size_after, estimated, trash, kept, apply, notes
            )
        del survey, plan, workspace, paths, sizes
        return shown.apply() if self.apply else shown

    def _apply(self, context: Context, shown: PrunePlan) -> PrunePlan:
        rows = {row.hash: row for row in shown.remove}
        with changing(context, shown.cache, "Pruning") as workspace, context.watch("Pruning the USD cache") as progress:
            paths = {hash: row.path for hash, row in rows.items()}
            removed, skipped, cancelled = apply_plan(workspace, self._limits(workspace.policy), paths, progress)
            return dataclasses.replace(
                shown,
                remove=[rows[hash] for hash in removed],
                skipped=[rows[hash]._replace(reason=why) for hash, why in skipped.items()],
                size_after=shown.size_before - sum(rows[hash].bytes or 0 for hash in removed),
                trash_bytes=workspace.trash.size(),
                changed_files=list(workspace.changed),
                applied=True,
                cancelled=cancelled,
            )
