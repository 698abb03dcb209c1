"""How much of a request is warm already. No stage is opened to find out."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.freshness import FRESH, changed_files, freshness
from usd_cache_persistence.cache.survey.named import variant_sets
from usd_cache_persistence.cache.warm.outcome import UNCHANGED, WOULD_WARM, StageOutcome, StageRequest
from usd_cache_persistence.cache.workspace import Workspace


class Forecast:
    """One request before the warm. With `force`, none of it counts as warm."""

    def __init__(self, workspace: Workspace, entries: CacheEntries, request: StageRequest, force: bool = False) -> None:
        self._workspace = workspace
        self.request = request
        base = workspace.ledger.find(request.stage, request.options)
        # The stage's record, and those of its variant selections.
        self.records = workspace.ledger.with_variants(base) if base and not base.forgotten else []
        asked_sets = request.variants
        if asked_sets is None:
            asked_sets = base.variants if base else []
        self.variant_sets = variant_sets(workspace.policy, asked_sets)
        self.warm = [] if force else [record for record in self.records if self._is_warm(entries, record)]
        expected = 1 + sum(len(record.selections) for record in self.records)
        self.is_idle = len(self.warm) == expected

    def _is_warm(self, entries: CacheEntries, record: Record) -> bool:
        if record.opaque or record.outdated or record.variants != self.variant_sets:
            return False
        return freshness(self._workspace, record) is FRESH and entries.has_all_of(record)

    @property
    def cold(self) -> list[Record]:
        return [record for record in self.records if record not in self.warm]

    def changed_files(self) -> list[str]:
        return sorted({name for record in self.cold for name in changed_files(self._workspace, record)})

    def seconds(self) -> float | None:
        """Return what the same work took last time, if that is known."""
        return round(sum(record.seconds for record in self.cold or self.records), 3) or None

    def outcome(self) -> StageOutcome:
        """Return the outcome that a dry run gives."""
        stage = self.request.stage
        cache = self._workspace.path
        if self.is_idle:
            reused = count_entries(self.records)
            missing = missing_files(self.records)
            warnings = cautions_about(self.records)
            return StageOutcome(stage, UNCHANGED, reused=reused, missing=missing, warnings=warnings, cache=cache)
        selections = len([record for record in self.cold if record.selection])
        changed = self.changed_files()
        return StageOutcome(
            stage, WOULD_WARM, cache=cache, changed=changed, seconds=self.seconds(), selections=selections
        )


def count_entries(records: Sequence[Record]) -> int:
    """Count the entries of a stage and its variant selections, each only once."""
    if len(records) == 1:
        return len(records[0].entries)
    return len({hash for record in records for hash in record.entries})


def missing_files(records: Sequence[Record]) -> list[str]:
    return sorted({name for record in records for name in record.missing})


def cautions_about(records: Sequence[Record]) -> list[str]:
    """Return what each warm must repeat about a stage, for as long as it holds."""
    cautions = [error for record in records for error in record.errors]
    if any(record.is_emptied for record in records):
        cautions.append(
            "It now generates nothing. Its earlier entries are kept, unless you prune with --also orphaned."
        )
    return cautions
