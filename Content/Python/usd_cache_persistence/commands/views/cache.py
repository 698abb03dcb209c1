"""Results that show what a cache holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from usd_cache_persistence.cache.budget import Advice
from usd_cache_persistence.cache.health import Share
from usd_cache_persistence.cache.ports import Budgets
from usd_cache_persistence.commands.views.base import Result, table
from usd_cache_persistence.config.asset_paths import short_name
from usd_cache_persistence.config.units import format_size
from usd_cache_persistence.wording import count, entries, some


class Entry(NamedTuple):
    hash: str
    path: str
    class_name: str | None
    bytes: int | None
    stages: list[str]
    pinned: bool

    def to_json(self) -> dict[str, Any]:
        return dict(zip(("hash", "path", "class", "bytes", "stages", "pinned"), self))


def total(sizes: Iterable[int | None], estimated: bool) -> str:
    sizes = list(sizes)
    known = [size for size in sizes if size is not None]
    if sizes and not known:
        return "size unknown"
    qualifier = "at least " if len(known) < len(sizes) else "about " if estimated and known else ""
    return qualifier + format_size(sum(known))


@dataclass(repr=False)
class Listing(Result):
    cache: str
    entries: list[Entry]
    estimated: bool

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def _data(self) -> dict[str, Any]:
        return {
            "cache": self.cache,
            "entries": [entry.to_json() for entry in self.entries],
            "estimated": self.estimated,
        }

    def _lines(self) -> Iterable[str]:
        rows = (
            (
                entry.hash[:8],
                short_name(entry.path),
                entry.class_name or "unknown",
                format_size(entry.bytes),
                "yes" if entry.pinned else "",
                some(entry.stages, 1),
            )
            for entry in self.entries
        )
        yield from table(("Hash", "Asset", "Class", ">Size", "Pinned", "Stages"), rows)
        yield f"{self.cache}: {entries(len(self))}, {total((entry.bytes for entry in self), self.estimated)}."


def _megabytes(budget: float) -> str:
    return "unlimited" if budget < 0 else f"{budget:g} MB"


def _budgets(budgets: Budgets) -> str:
    return (
        f"Budgets: {_megabytes(budgets.persistent_mb)} persistent, {_megabytes(budgets.unreferenced_mb)} unreferenced."
    )


@dataclass(repr=False)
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

    def _data(self) -> dict[str, Any]:
        return asdict(self)

    def _lines(self) -> Iterable[str]:
        size = total(
            [*([self.bytes] * (self.unknown_sizes < self.entries)), *[None] * bool(self.unknown_sizes)],
            bool(self.budgets),
        )
        limit = "" if self.max_size is None else f" of {format_size(self.max_size)}"
        yield f"{self.cache} ({self.kind} cache): {entries(self.entries)}, {size}{limit}."
        yield f"{count(self.stages, 'stage')} in the ledger, {entries(self.pinned)} pinned."
        if self.budgets:
            yield _budgets(self.budgets)
        rows = [
            (kind, share.entries, format_size(share.bytes if share.bytes or kind == "dangling" else None))
            for kind, share in self.shares.items()
            if share.entries
        ]
        yield from table(("Kind", ">Entries", ">Size"), rows)
        if self.trash_bytes:
            yield f"The trash holds {format_size(self.trash_bytes)}."
        yield f"Next: {self.next_step}" if self.next_step else "Nothing needs doing."


@dataclass(frozen=True)
class Maker:
    stage: str
    prims: list[str]
    maps: list[str]
    # Whether the stage's latest warm still produced the entry.
    current: bool
    last_used: str | None


@dataclass(repr=False)
class Why(Result):
    entry: Entry
    makers: list[Maker]
    used_by: list[str]
    kept: bool
    reason: str

    def _data(self) -> dict[str, Any]:
        makers = [asdict(maker) for maker in self.makers]
        return {
            **self.entry.to_json(),
            "made_by": makers,
            "used_by": self.used_by,
            "kept": self.kept,
            "reason": self.reason,
        }

    def _lines(self) -> Iterable[str]:
        entry = self.entry
        yield f"{entry.path} ({entry.class_name or 'class unknown'}, {format_size(entry.bytes)}, hash {entry.hash[:8]})"
        for maker in self.makers:
            revision = "" if maker.current else "an earlier revision of "
            prims = f" at {some(maker.prims)}" if maker.prims else ""
            yield f"  made by {revision}{maker.stage}{prims}" + (f", in {some(maker.maps)}" if maker.maps else "")
        if self.used_by:
            yield f"  used by {some(self.used_by)}"
        yield f"A prune {'keeps' if self.kept else 'removes'} it: {self.reason}."


@dataclass(repr=False)
class BudgetAdvice(Result):
    cache: str
    advice: Advice
    budgets: Budgets | None
    evicted: int = 0

    def _data(self) -> dict[str, Any]:
        return {
            "cache": self.cache,
            "pins_bytes": self.advice.pins,
            "everything_bytes": self.advice.everything,
            "steps": [{"bytes": step.size, "stages": step.stages} for step in self.advice.steps],
            "budgets": asdict(self.budgets) if self.budgets else None,
            "estimated": self.budgets is not None,
            "evicted": self.evicted,
        }

    def _rows(self) -> Iterator[Sequence[object]]:
        before: set[str] = set()
        for step in self.advice.steps:
            yield _enough(step.size), len(step.stages), some([stage for stage in step.stages if stage not in before])
            before = set(step.stages)

    def _lines(self) -> Iterable[str]:
        if self.budgets:
            yield _budgets(self.budgets)
        if self.evicted:
            yield f"{entries(self.evicted)} no longer fit. `cache undo` puts them, and the old budgets, back."
        yield from table((">Persistent" if self.budgets else ">MaxSize", ">Warm stages", "Adds"), self._rows())
        estimate = " (estimated from the engine's log)" if self.budgets else ""
        pins, everything = _enough(self.advice.pins), _enough(self.advice.everything)
        yield f"The pins need {pins}; everything needs {everything}{estimate}."


def _enough(size: int) -> str:
    """Rounded up, so that the figure shown can be typed in."""
    step = 10 ** max((len(str(size)) - 1) // 3 * 3 - 1, 0)
    return format_size(-(-size // step) * step)
