"""What a warm is asked for, what it answers, and which of it needs no work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from usd_cache_persistence.cache.freshness import FRESH, changed_files, freshness
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.stages.selections import ALL, NONE


@dataclass(eq=False)
class Request:
    stage: str
    options: Options
    maps: Sequence[str] = ()
    # Named by the policy, so that it never expires.
    named: bool = False
    # Variant sets besides the policy's. None stands for those of its last warm.
    variants: Sequence[str] | None = None


@dataclass(frozen=True)
class StageOutcome:
    stage: str
    outcome: str
    created: int = 0
    reused: int = 0
    missing: Sequence[str] = ()
    warnings: Sequence[str] = ()
    error: str = ""
    cache: str = ""
    # Entries that were made again, since an image of theirs had changed or that was asked for.
    rebuilt: int = 0
    # The files that made it stale.
    changed: Sequence[str] = ()
    # What it took, or in a dry run what it is likely to take.
    seconds: float | None = 0.0
    # The variant selections that were opened, or would be.
    selections: int = 0


def variant_sets(workspace: Workspace, asked: Sequence[str]) -> list[str]:
    sets = {*asked, *workspace.policy.variants} - {NONE}
    return [ALL] if ALL in sets else sorted(sets)


class Forecast:
    """How one request stands before the warm."""

    def __init__(self, inventory: Inventory, request: Request, force: bool = False) -> None:
        self._workspace = workspace = inventory.workspace
        self.request, base = request, workspace.ledger.find(request.stage, request.options)
        self.family = workspace.ledger.family(base) if base and not base.forgotten else []
        before = base.variants if base else ()
        self.sets = variant_sets(workspace, before if request.variants is None else request.variants)
        self.warm = [record for record in self.family if not force and self._is_warm(inventory, record)]
        self.is_idle = len(self.warm) == 1 + sum(len(record.selections) for record in self.family)

    def _is_warm(self, inventory: Inventory, record: Record) -> bool:
        fresh = freshness(self._workspace, record) is FRESH and not (record.opaque or record.outdated)
        return fresh and record.variants == self.sets and inventory.holds(record)

    @property
    def cold(self) -> list[Record]:
        return [record for record in self.family if record not in self.warm]

    def changed(self) -> list[str]:
        return sorted({name for record in self.cold for name in changed_files(self._workspace, record)})

    def seconds(self) -> float | None:
        """What the same work took last time."""
        return round(sum(record.seconds for record in self.cold or self.family), 3) or None

    def outcome(self) -> StageOutcome:
        """As a dry run gives it."""
        stage, cache = self.request.stage, self._workspace.path
        if self.is_idle:
            return StageOutcome(
                stage, "unchanged", 0, count_entries(self.family), missing_from(self.family), cache=cache
            )
        selections = sum(bool(record.selection) for record in self.cold)
        changed, seconds = self.changed(), self.seconds()
        return StageOutcome(stage, "would warm", cache=cache, changed=changed, seconds=seconds, selections=selections)


def count_entries(family: Sequence[Record]) -> int:
    return len(family[0].entries if len(family) == 1 else {hash for record in family for hash in record.entries})


def missing_from(family: Sequence[Record]) -> list[str]:
    return sorted({name for record in family for name in record.missing})
