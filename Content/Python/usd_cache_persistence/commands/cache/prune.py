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

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import Limit, format_size, parse_duration, parse_limit
from usd_cache_persistence.base.wording import count, entries, table
from usd_cache_persistence.cache import advisories, health
from usd_cache_persistence.cache.facts import make_plan
from usd_cache_persistence.cache.kinds import HANDMADE, Kind
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.prune import apply_plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace, ledger_folder
from usd_cache_persistence.commands.cache.common import CacheVerb, changing, known, looking, total
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import EditorNeededError, UsageError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.policy import ALSO_KINDS, ASKED_KINDS, CachePolicy, former_default_cache, parse_also


class Removal(NamedTuple):
    hash: str
    path: str
    bytes: int | None
    reason: str

    @property
    def key(self) -> str:
        """An untracked file has no hash in the cache."""
        return self.hash or self.path


# What a row says besides its reason.
REMARKS = {Kind.UNTRACKED.value: "may hold edits", Kind.MISMATCHED.value: "its file stays"}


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
    # Said before all else. It is among the notes too.
    _warnings: Sequence[str] = ()
    # The notes that still hold once it is applied.
    _lasting: Sequence[str] = ()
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
        for row in data["remove"]:
            row.update({"note": REMARKS[row["reason"]]} if row["reason"] in REMARKS else {})
        return data

    def _lines(self) -> Iterable[str]:
        yield from (f"Note: {warning}" for warning in self._warnings)
        reason = {word: f"{word} ({remark})" for word, remark in REMARKS.items()}.get
        rows = (
            (short_name(r.path), r.hash[:8], format_size(r.bytes or None), reason(r.reason, r.reason))
            for r in self.remove
        )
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
        if doubtful := [
            f"{n:,} {why}"
            for why, (n, _) in self.kept.items()
            if why in (*HANDMADE, Kind.UNKNOWN, Kind.ORPHANED, Kind.MISMATCHED)
        ]:
            yield f"Kept unless --also names them: {', '.join(doubtful)}."
        if self.trash_bytes:
            undo = " `cache undo` puts the last prune back." if self.applied and self.remove else ""
            yield f"The trash holds {format_size(self.trash_bytes)}, until TrashMaxAge has passed.{undo}"
        if self.remove and not self.applied:
            yield "This is only a plan: nothing changes until it is applied."


def _kept(plan: Plan, size_of: dict[str, int]) -> dict[str, tuple[int, int]]:
    numbers: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for verdict, hashes in plan.kept().items():
        numbers[verdict.summary] += len(hashes)
        sizes[verdict.summary] += sum(filter(None, map(size_of.get, hashes)))
    return {reason: (numbers[reason], size) for reason, size in sizes.most_common()}


def _notes(survey: Survey, plan: Plan, kept: dict[str, tuple[int, int]]) -> Iterator[str]:
    yield from messages(health.cautions(survey))
    doubts = list(dict.fromkeys(stage.doubt for stage in plan.facts.stages if stage.doubt))
    yield from (f"{doubt}, so its entries are kept." for doubt in doubts[:10])
    if len(doubts) > 10:
        yield f"The same goes for {len(doubts) - 10:,} more stages. `cache check` lists them."
    if plan.removals and survey.workspace.from_files:
        yield "Files cannot tell what an open editor uses or has not saved. Applying checks that too."
    if plan.excess:
        reasons = "; ".join(f"{why}: {entries(n)}, {format_size(size)}" for why, (n, size) in list(kept.items())[:6])
        yield f"What must be kept is {format_size(plan.excess)} over the limit ({reasons})."


def _emptying(verb: str, bins: dict[Path, int]) -> list[str]:
    what = f"{count(len(bins), 'earlier prune')} ({format_size(sum(bins.values()))})"
    return [f"{verb} {what} from the trash for good, being past TrashMaxAge."] * bool(bins)


def _number_or_text(text: str) -> int | str:
    """An earlier release's plugin takes a bare size only as a number."""
    return int(text) if text.isdecimal() and len(text) < 16 else text


class Request(CacheVerb[PrunePlan]):
    max_size: Limit | None = flag(
        "--max-size", "such as 20GB (default: the policy's)", parse_limit, type=_number_or_text, metavar="SIZE"
    )
    max_age: timedelta | None = flag("--max-age", "such as 30d (default: the policy's)", parse_duration, metavar="AGE")
    also: Sequence[str] = flag(
        "--also",
        f"let these go too: {', '.join(ALSO_KINDS + ASKED_KINDS)}",
        parse_also,
        (),
        action="append",
        metavar="KIND,...",
    )
    apply: bool = switch("--apply", "carry the plan out")

    def _limits(self, policy: CachePolicy) -> Limits:
        size = self.max_size.bytes if self.max_size else policy.max_size
        age = policy.max_age if self.max_age is None else self.max_age
        return Limits(size, age, dict.fromkeys(map(Kind, (*policy.prune_also, *self.also))))

    def _warnings(self, survey: Survey) -> list[str]:
        standing = Kind.UNKNOWN in survey.workspace.policy.prune_also and Kind.UNKNOWN not in self.also
        asked = Kind.UNKNOWN in self.also or Kind.UNTRACKED in self.also
        absent = messages(advisories.absent_layers(survey)) if standing or asked else []
        ignored = ["So +PruneAlso=unknown is not followed. Only `--also unknown` takes those entries."]
        return absent + ignored * (standing and bool(absent))

    def run(self, context: Context) -> PrunePlan:
        if not self.apply:
            return self._look(context)
        with changing(context, self.cache, "Pruning") as workspace:
            if workspace.from_files and workspace.ledger.by_stage and not known(context).certain:
                raise EditorNeededError
            with collector.paused():
                shown = self._plan(context, Survey(workspace))
            return self._carry_out(context, workspace, shown)

    @collector.paused()
    def _look(self, context: Context) -> PrunePlan:
        with looking(context, self.cache) as survey:
            return self._plan(context, survey)

    def _plan(self, context: Context, survey: Survey) -> PrunePlan:
        workspace = survey.workspace
        plan = make_plan(survey, self._limits(workspace.policy), self.also)
        paths, strays, sizes = plan.facts.entries, plan.facts.untracked, survey.sizes
        if survey.dangling or strays:
            sizes = {
                **sizes,
                **dict.fromkeys(survey.dangling, 0),
                **{p: survey.around.untracked[p].size for p in strays},
            }
        rows = [
            Removal("" if h in strays else h, paths[h], sizes.get(h), why.value) for h, why in plan.removals.items()
        ]
        kept, warnings = (
            _kept(plan, {**plan.facts.sizes, **sizes} if survey.estimated else sizes),
            self._warnings(survey),
        )
        notes = [*warnings, *(self.max_size.notes if self.max_size else ()), *_notes(survey, plan, kept)]
        return PrunePlan(
            workspace.path,
            rows,
            plan.size_before,
            plan.size_after,
            survey.estimated,
            workspace.trash.size(),
            kept,
            functools.partial(context.finish, self._apply, context),
            [
                *notes,
                *_emptying(
                    "Applying also deletes", workspace.trash.expired(workspace.now, workspace.policy.trash_max_age)
                ),
            ],
            _lasting=notes,
            _warnings=warnings,
        )

    def _require_a_choice(self, workspace: Workspace) -> None:
        """A job that has pruned one cache all along must not turn to another unasked."""
        former = former_default_cache(workspace.project)
        if self.cache is None and former.lower() != workspace.path.lower() and not workspace.ledger.by_stage:  # noqa: SIM102
            if any(ledger_folder(workspace.policy_file, former).glob("*.json")):
                raise UsageError(
                    f"The project's default cache is {workspace.path}, but only {former} has been warmed. "
                    "Name the one to prune with --cache."
                )

    def _apply(self, context: Context, shown: PrunePlan) -> PrunePlan:
        with changing(context, shown.cache, "Pruning") as workspace:
            return self._carry_out(context, workspace, shown)

    def _carry_out(self, context: Context, workspace: Workspace, shown: PrunePlan) -> PrunePlan:
        rows = {row.key: row for row in shown.remove}
        with context.watch("Pruning the USD cache") as progress:
            self._require_a_choice(workspace)
            paths, limits = {key: row.path for key, row in rows.items()}, self._limits(workspace.policy)
            removed, skipped, cancelled, emptied = apply_plan(workspace, limits, self.also, paths, progress)
            return dataclasses.replace(
                shown,
                remove=[rows[key] for key in removed],
                skipped=[rows[key]._replace(reason=why) for key, why in skipped.items()],
                size_after=shown.size_before - sum(rows[key].bytes or 0 for key in removed if rows[key].hash),
                trash_bytes=workspace.trash.size(),
                changed_files=list(workspace.changed),
                notes=[*shown._lasting, *_emptying("Deleted", emptied)],
                applied=True,
                cancelled=cancelled,
            )
