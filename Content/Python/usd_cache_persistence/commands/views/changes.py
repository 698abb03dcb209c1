"""Results of the commands that change a cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.cache.undo import Undone
from usd_cache_persistence.cache.warm import StageOutcome
from usd_cache_persistence.commands.views.base import Result, table
from usd_cache_persistence.commands.views.cache import total
from usd_cache_persistence.config.asset_paths import short_name
from usd_cache_persistence.config.units import format_size
from usd_cache_persistence.wording import count, entries, some


@dataclass(repr=False)
class WarmResult(Result):
    stages: list[StageOutcome]
    errors: list[str]
    cancelled: bool

    @property
    def ok(self) -> bool:
        return not (self.errors or self.cancelled) and all(stage.outcome != "failed" for stage in self.stages)

    def _data(self) -> dict[str, Any]:
        return {"stages": [asdict(stage) for stage in self.stages], "errors": self.errors, "cancelled": self.cancelled}

    def _lines(self) -> Iterable[str]:
        rows = [(s.stage, s.outcome, *(("", "") if s.error else (s.created, s.reused))) for s in self.stages]
        yield from table(("Stage", "Outcome", ">Created", ">Reused"), rows)
        for stage in self.stages:
            if stage.error:
                yield f"Error: {stage.stage}: {stage.error}"
            if stage.missing:
                yield f"Warning: {stage.stage} misses {some(stage.missing, 10)}"
            if stage.warnings:
                yield f"Warning: {stage.stage}: {some(stage.warnings, 1)}"
        yield from (f"Error: {error}" for error in self.errors)
        if self.cancelled:
            yield "Cancelled. What was warmed is saved; warm again to go on."
        elif not self.stages:
            yield "No stage was found to warm."


class Removal(NamedTuple):
    hash: str
    path: str
    bytes: int | None
    reason: str


@dataclass(repr=False)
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
        return {
            "cache": self.cache,
            "remove": [removal._asdict() for removal in self.remove],
            "applied": self.applied,
            "cancelled": self.cancelled,
            "skipped": [removal._asdict() for removal in self.skipped],
            "kept": [{"reason": why, "entries": number, "bytes": size} for why, (number, size) in self.kept.items()],
            "bytes_before": self.size_before,
            "bytes_after": self.size_after,
            "estimated": self.estimated,
            "trash_bytes": self.trash_bytes,
        }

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
        if doubtful := [f"{n:,} {why}" for why, (n, _) in self.kept.items() if why in SPARED]:
            yield f"Kept unless --also names them: {', '.join(doubtful)}."
        if self.trash_bytes:
            undo = " `cache undo` puts the last prune back." if self.applied and self.remove else ""
            yield f"The trash holds {format_size(self.trash_bytes)}, until TrashMaxAge has passed.{undo}"
        if self.remove and not self.applied:
            yield "This is only a plan: nothing changes until it is applied."


SPARED = ("edited", "adopted", "unknown", "orphaned")


@dataclass(repr=False)
class UndoResult(Result):
    undone: Undone

    @property
    def ok(self) -> bool:
        return self.undone.left_in is None

    def _data(self) -> dict[str, Any]:
        return {
            "restored": [{"hash": entry.hash, "path": entry.path} for entry in self.undone.restored],
            "skipped": [{"hash": entry.hash, "path": entry.path, "reason": why} for entry, why in self.undone.skipped],
        }

    def _lines(self) -> Iterable[str]:
        names = [short_name(entry.path) for entry in self.undone.restored]
        yield f"Put back {entries(len(names))}" + (f": {some(names)}." if names else ".")
        yield from (f"Not put back: {entry.path} ({why})" for entry, why in self.undone.skipped)
        if self.undone.left_in:
            yield f"{count(len(self.undone.skipped), 'copy', 'copies')} can still be had from {self.undone.left_in}."
