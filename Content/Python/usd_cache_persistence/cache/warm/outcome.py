"""What a warm is asked for, and what it answers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from usd_cache_persistence.cache.source.reader import Options

WARMED = "warmed"
UNCHANGED = "unchanged"
FAILED = "failed"
# The stage opened, but the cache still has a texture from before it was repainted.
OUTDATED = "outdated"
WOULD_WARM = "would warm"
# The error of a stage that a warm did not get to.
CANCELLED = "cancelled before it was warmed."


@dataclass(eq=False)
class StageRequest:
    """One stage to warm, under one set of a stage actor's options."""

    stage: str
    options: Options
    # The maps that open it so.
    maps: Sequence[str] = ()
    # The policy names it, so it never expires.
    named: bool = False
    # Variant sets to warm besides the policy's. None stands for those of its last warm.
    variants: Sequence[str] | None = None

    @property
    def key(self) -> str:
        """Equal for two requests that lead to the same record."""
        return json.dumps([self.stage, self.options], sort_keys=True)


@dataclass(frozen=True)
class StageOutcome:
    """What happened to one stage. `outcome` is "warmed", "unchanged", "failed", "outdated" or "would warm"."""

    stage: str
    outcome: str
    created: int = 0
    reused: int = 0
    missing: Sequence[str] = ()
    warnings: Sequence[str] = ()
    error: str = ""
    cache: str = ""
    # Entries that were generated again, because an image of theirs had changed or because that was asked for.
    rebuilt: int = 0
    # The files that made it stale.
    changed: Sequence[str] = ()
    # How long it took, or in a dry run how long it is likely to take.
    seconds: float | None = 0.0
    # The variant selections that were opened, or would be.
    selections: int = 0


@dataclass
class WarmReport:
    """What one warm of one cache did."""

    # In the order of the requests.
    outcomes: list[StageOutcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Failures of the cache as a whole.
    errors: list[str] = field(default_factory=list)
    cancelled: bool = False
    # An estimate, from what the same stages took before.
    seconds_saved: float = 0.0
