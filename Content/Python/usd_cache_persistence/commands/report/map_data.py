"""What each map holds of a cache: what its stages generated, and what its own packages refer to."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.report.references import References


@dataclass
class _Map:
    """What is known of one map. Entries are named by their rows in the report."""

    stages: set[str] = field(default_factory=set)
    # Those of its stages that no warm has seen, so that their entries are not known.
    unwarmed: set[str] = field(default_factory=set)
    generated: set[int] = field(default_factory=set)
    # What its own packages refer to, with all that those entries need.
    placed: set[int] = field(default_factory=set)

    @property
    def entries(self) -> set[int]:
        return self.generated | self.placed


def map_rows(survey: Survey, references: References) -> list[dict[str, Any]]:
    """Return a row for each map.

    No file says which stage generated an asset. So a map with a stage that was never warmed is given every entry that
    no warm has seen, and its figures are marked with "upTo".
    """
    maps: dict[str, _Map] = defaultdict(_Map)
    _add_stages(maps, survey, references)
    _add_placed(maps, references)
    if not maps:
        return []
    sizes = [survey.assets.sizes.get(hash, 0) for hash in references.row_of]
    unseen = {row for hash, row in references.row_of.items() if hash not in survey.history.recorded}
    unseen_bytes = sum(sizes[row] for row in unseen)
    map_counts = Counter(row for each in maps.values() for row in each.entries)
    unclaimed_bytes = sum(sizes[row] for row in unseen if row not in map_counts)

    rows = []
    for name, each in sorted(maps.items()):
        entries = each.entries
        figures: dict[str, Any] = {
            "entries": len(entries),
            "bytes": sum(sizes[row] for row in entries),
            "own_bytes": sum(sizes[row] for row in entries if map_counts[row] == 1),
        }
        if each.unwarmed and unseen:
            # These sums are taken once for all maps, since there may be hundreds of maps and 100,000 such entries.
            figures["entries"] += len(unseen) - len(unseen & entries)
            figures["bytes"] += unseen_bytes - sum(sizes[row] for row in unseen & entries)
            figures["own_bytes"] += unclaimed_bytes
            figures["upTo"] = True
        elif each.unwarmed and not entries:
            figures = dict.fromkeys(figures)
        rows.append({"map": name, "stages": sorted(each.stages), "placed": sorted(each.placed), **figures})
    return rows


def _add_stages(maps: dict[str, _Map], survey: Survey, references: References) -> None:
    """Give each map its stages, and the entries of those that have been warmed."""
    workspace = survey.workspace

    def add(map_name: str, records: list[Record]) -> None:
        hashes = {hash for record in records for hash in record.entries}
        maps[map_name].generated.update(references.row_of[hash] for hash in hashes if hash in references.row_of)

    for record in workspace.ledger.records:
        for name in record.maps:
            maps[name].stages.add(record.stage)
            add(name, list(workspace.ledger.with_variants(record)))
    for actor in survey.levels.actors:
        stage = survey.levels.stage_of(actor)
        if stage in maps[actor.map].stages:
            continue
        maps[actor.map].stages.add(stage)
        if warmed_by_name := workspace.default_record(stage):
            add(actor.map, [warmed_by_name])
        else:
            maps[actor.map].unwarmed.add(stage)


def _add_placed(maps: dict[str, _Map], references: References) -> None:
    """Give each map the entries that its own packages refer to, with all that those need."""
    direct: dict[str, set[int]] = defaultdict(set)
    for row, packages in references.outsiders.items():
        for map_name in filter(None, map(references.map_of, packages)):
            direct[map_name].add(row)
    # The rows after the entries are untracked files, which are no part of the cache.
    entry_count = len(references.row_of)
    for map_name, rows in direct.items():
        if entries := {row for row in references.with_needs(rows) if row < entry_count}:
            maps[map_name].placed = entries
