"""What a prune shows, as a plan and once it has been applied."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, some, table
from usd_cache_persistence.cache.changes.trash import Trash
from usd_cache_persistence.cache.checks.all import cautions
from usd_cache_persistence.cache.checks.levels import absent_layers
from usd_cache_persistence.cache.prune.apply import Pruned
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.survey.kinds import HANDMADE, Kind
from usd_cache_persistence.cache.survey.project import run_time_users
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common.rows import total_size
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.formats.names import short_name

MOST_SKIPPED = 20
MOST_DOUBTS = 10
# What a row says besides its reason.
REMARKS = {Kind.UNTRACKED.value: "may hold edits", Kind.MISMATCHED.value: "its file stays"}
_KEPT_UNLESS_ASKED = (*HANDMADE, Kind.UNKNOWN, Kind.ORPHANED, Kind.MISMATCHED, Kind.UNTRACKED)


class Removal(NamedTuple):
    """An entry, or an untracked file, that a prune removes."""

    hash: str
    path: str
    bytes: int | None
    reason: str

    @property
    def key(self) -> str:
        """An untracked file has no hash in the cache, so it goes by its path."""
        return self.hash or self.path


class PrunePlan(Result):
    """What a prune would remove and why, or, once it is `applied`, what it removed."""

    cache: str
    remove: list[Removal]
    size_before: int
    size_after: int
    estimated: bool
    trash_bytes: int
    # The number and the size of the entries that stay, by the reason that keeps them.
    kept: dict[str, tuple[int, int]]
    _apply: Callable[[PrunePlan], PrunePlan]
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    # Said before all else. They are among the notes too.
    _warnings: Sequence[str] = ()
    # The notes that still hold once the plan is applied.
    _lasting_notes: Sequence[str] = ()
    _takes_every_entry: bool = False
    # The kinds that --also or the policy lets go.
    _also: Collection[str] = ()
    applied: bool = False
    cancelled: bool = False
    # Shown in the plan, but kept when it was applied. The reason says why.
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
        data["bytes_before"] = data.pop("size_before")
        data["bytes_after"] = data.pop("size_after")
        for row in data["remove"]:
            if row["reason"] in REMARKS:
                row["note"] = REMARKS[row["reason"]]
        return data

    def _lines(self) -> Iterable[str]:
        yield from (f"Note: {warning}" for warning in self._warnings)
        yield from table(("Asset", "Hash", ">Size", "Reason"), map(_cells, self.remove))
        yield from (f"Kept after all: {row.path} ({row.reason})" for row in self.skipped[:MOST_SKIPPED])
        if len(self.skipped) > MOST_SKIPPED:
            yield f"Kept after all: {len(self.skipped) - MOST_SKIPPED:,} more."
        yield self.totals()
        yield from self._kept_lines()
        if self.trash_bytes:
            undo = " `ucp cache undo` puts the last prune back." if self.applied and self.remove else ""
            yield (
                f"The trash holds {format_size(self.trash_bytes)}, and keeps files for a week unless the policy file "
                f"sets TrashMaxAge.{undo}"
            )
        if self._takes_every_entry and self.remove and not self.applied:
            yield f"That is every entry of {self.cache}: it would be left empty."
        if self.remove and not self.applied:
            yield "This is only a plan: nothing changes until it is applied."

    def _kept_lines(self) -> Iterable[str]:
        """Say how many entries stay of the kinds that a prune takes only when it is asked to."""
        counts = {why: f"{number:,} {why}" for why, (number, _) in self.kept.items() if why in _KEPT_UNLESS_ASKED}
        if not_asked := [text for why, text in counts.items() if why not in self._also]:
            yield f"Kept unless --also names them: {', '.join(not_asked)}."
        if asked := [text for why, text in counts.items() if why in self._also]:
            yield f"Kept because the limits on age and size do not reach them: {', '.join(asked)}."

    def totals(self) -> str:
        """Return one sentence on what goes."""
        if not self.remove:
            return f"Nothing {'was removed' if self.applied else 'to remove'} from {self.cache}."
        by_reason = Counter(row.reason for row in self.remove)
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in by_reason.items())
        size = total_size((row.bytes for row in self.remove), self.estimated)
        verb = "Removed" if self.applied else "Would remove"
        return f"{verb} {entries(len(self.remove))} ({reasons}), {size}, leaving {format_size(self.size_after)}."


def _cells(row: Removal) -> Sequence[str]:
    reason = f"{row.reason} ({REMARKS[row.reason]})" if row.reason in REMARKS else row.reason
    return short_name(row.path), row.hash[:8], format_size(row.bytes or None), reason


def planned_result(
    survey: Survey,
    plan: Plan,
    asked: Collection[str],
    notes_on_limits: Sequence[str],
    apply: Callable[[PrunePlan], PrunePlan],
) -> PrunePlan:
    """Describe a plan. `asked` are the kinds that --also named."""
    workspace = survey.workspace
    trash = Trash.of(workspace.project, workspace.path)
    sizes = _sizes(survey, plan)
    estimated = survey.assets.sizes_are_estimated
    kept = _kept(plan, {**plan.facts.sizes, **sizes} if estimated else sizes)
    warnings = _warnings(survey, asked)
    notes = [*warnings, *notes_on_limits, *_notes(survey, plan, kept)]
    expired = trash.expired(workspace.now, workspace.policy.trash_max_age)
    return PrunePlan(
        workspace.path,
        _rows(plan, sizes),
        plan.size_before,
        plan.size_after,
        estimated,
        trash.size(),
        kept,
        apply,
        notes=[*notes, *_about_emptying("Applying also deletes", expired)],
        _lasting_notes=notes,
        _warnings=warnings,
        _also=[kind.value for kind in plan.limits.also],
        _takes_every_entry=bool(survey.entries.paths) and plan.removals.keys() >= survey.entries.paths.keys(),
    )


def applied_result(workspace: Workspace, shown: PrunePlan, pruned: Pruned, emptied: Mapping[Path, int]) -> PrunePlan:
    """Describe what became of a plan. `emptied` are the old bins that left the trash."""
    rows = {row.key: row for row in shown.remove}
    removed = [rows[key] for key in pruned.removed]
    return dataclasses.replace(
        shown,
        remove=removed,
        skipped=[rows[key]._replace(reason=why) for key, why in pruned.skipped.items()],
        size_after=shown.size_before - sum(row.bytes or 0 for row in removed if row.hash),
        trash_bytes=Trash.of(workspace.project, workspace.path).size(),
        changed_files=workspace.changes,
        notes=[*shown._lasting_notes, *_about_emptying("Deleted", emptied)],
        applied=True,
        cancelled=pruned.cancelled,
    )


def _sizes(survey: Survey, plan: Plan) -> Mapping[str, int]:
    """Return the entries' sizes, with those of dangling entries and of the untracked files that the plan judges."""
    more = dict.fromkeys(survey.entries.dangling, 0)
    more.update({path: survey.folder.untracked[path].size for path in plan.facts.untracked})
    return {**survey.assets.sizes, **more} if more else survey.assets.sizes


def _rows(plan: Plan, sizes: Mapping[str, int]) -> list[Removal]:
    rows = []
    for key, reason in plan.removals.items():
        hash = "" if key in plan.facts.untracked else key
        rows.append(Removal(hash, plan.facts.entries[key], sizes.get(key), reason.value))
    return rows


def _kept(plan: Plan, size_of: Mapping[str, int]) -> dict[str, tuple[int, int]]:
    numbers: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for verdict, hashes in plan.kept().items():
        numbers[verdict.summary] += len(hashes)
        sizes[verdict.summary] += sum(filter(None, map(size_of.get, hashes)))
    return {reason: (numbers[reason], size) for reason, size in sizes.most_common()}


def _warnings(survey: Survey, asked: Collection[str]) -> list[str]:
    """Say which levels may need the entries that no warm has seen, if the prune is to take those."""
    by_policy = Kind.UNKNOWN in survey.workspace.policy.prune_also and Kind.UNKNOWN not in asked
    if not (by_policy or Kind.UNKNOWN in asked or Kind.UNTRACKED in asked):
        return []
    warnings = list(absent_layers(survey.levels))
    if warnings and by_policy:
        warnings.append(
            "That stage may need the unknown entries, so +PruneAlso=unknown is not followed. To remove them "
            "anyway, pass `--also unknown`."
        )
    if users := run_time_users(survey.content, survey.workspace.path):
        warnings.append(
            f"{some(users)} may open stages while the game runs, and it is not known which assets those stages need."
        )
    return warnings


def _notes(survey: Survey, plan: Plan, kept: dict[str, tuple[int, int]]) -> Iterator[str]:
    yield from messages(cautions(survey))
    doubts = list(dict.fromkeys(stage.doubt for stage in plan.facts.stages if stage.doubt))
    yield from (f"{doubt}, so its entries are kept." for doubt in doubts[:MOST_DOUBTS])
    if len(doubts) > MOST_DOUBTS:
        yield f"The same goes for {len(doubts) - MOST_DOUBTS:,} more stages. `ucp cache check` lists them."
    if plan.removals and not survey.workspace.source.is_live:
        yield "This plan comes from saved files. Applying it also checks what an open editor is using or has not saved."
    if plan.excess:
        largest = list(kept.items())[:6]
        reasons = "; ".join(f"{why}: {entries(number)}, {format_size(size)}" for why, (number, size) in largest)
        yield f"What must be kept is {format_size(plan.excess)} over the limit ({reasons})."


def _about_emptying(verb: str, bins: Mapping[Path, int]) -> list[str]:
    if not bins:
        return []
    what = f"{count(len(bins), 'earlier prune')} ({format_size(sum(bins.values()))})"
    return [f"{verb} {what} from the trash for good, because TrashMaxAge has passed."]
