"""How the cache verbs show entries, sizes and budgets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.cache.survey.views import Survey


class Entry(NamedTuple):
    """One entry of a cache. Its class and its size are None where they are unknown."""

    hash: str
    path: str
    class_name: str | None
    bytes: int | None
    # The stages that use it, or that once did.
    stages: list[str]
    pinned: bool

    def to_json(self) -> dict[str, Any]:
        return dict(zip(("hash", "path", "class", "bytes", "stages", "pinned"), self))


def entry_rows(survey: Survey, hashes: Iterable[str]) -> list[Entry]:
    paths = survey.entries.paths
    assets = survey.assets
    producers = survey.history.producers
    pinned = survey.pins.hashes
    rows = []
    for hash in hashes:
        stages = sorted({record.stage for record in producers.get(hash, ())})
        rows.append(Entry(hash, paths[hash], assets.class_of(hash), assets.sizes.get(hash), stages, hash in pinned))
    return rows


def total_size(sizes: Iterable[int | None], estimated: bool) -> str:
    """Add sizes up, and say so if some are unknown or all are estimates."""
    sizes = list(sizes)
    known = [size for size in sizes if size is not None]
    total = format_size(sum(known))
    if len(known) < len(sizes):
        return f"at least {total}" if known else "size unknown"
    return f"about {total}" if estimated and known else total


def budgets_line(budgets: Budgets) -> str:
    def shown(megabytes: float) -> str:
        return "unlimited" if megabytes < 0 else f"{megabytes:g} MB"

    return f"Budgets: {shown(budgets.persistent_mb)} persistent, {shown(budgets.unreferenced_mb)} unreferenced."
