"""What a fix shows, as a plan and once it has been applied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache.warm.outcome import WARMED, WOULD_WARM
from usd_cache_persistence.commands.cache.common.checking import CheckResult
from usd_cache_persistence.commands.cache.common.prune_result import PrunePlan
from usd_cache_persistence.commands.cache.common.relink_result import RelinkResult
from usd_cache_persistence.commands.result import Findings, Result
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.formats.names import short_name


@dataclass
class CacheFix:
    """The steps for one cache. A step that was not called for is None."""

    cache: str
    # How many entries are generated again under their old names, and how many dead or mismatched mappings are dropped.
    regenerated: int = 0
    dropped: int = 0
    # The maps whose stage actors have to be read. That is work even if their stages turn out to be warm.
    maps: list[str] = field(default_factory=list)
    warm: WarmResult | None = None
    relink: RelinkResult | None = None
    prune: PrunePlan | None = None
    # What stopped the steps that are missing.
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Only in a plan. The steps are not known until the ledger has been copied to the shared folder.
    would_copy_ledger: bool = False

    @property
    def has_work(self) -> bool:
        """Whether applying this plan would change the project."""
        if self.would_copy_ledger:
            return True
        warms = self.warm and any(stage.outcome == WOULD_WARM for stage in self.warm.stages)
        relinks = self.relink and self.relink.has_work
        prunes = self.prune and self.prune.remove
        return bool(self.regenerated or self.dropped or self.maps or warms or relinks or prunes)

    def to_json(self) -> dict[str, Any]:
        steps = {"warm": self.warm, "relink": self.relink, "prune": self.prune}
        results = {name: result.to_json() for name, result in steps.items() if result}
        return {
            "cache": self.cache,
            "regenerated": self.regenerated,
            "dropped": self.dropped,
            **results,
            "errors": self.errors,
        }

    def lines(self, applied: bool) -> Iterator[str]:
        if self.would_copy_ledger:
            yield "Would copy this machine's ledger into LedgerDirectory, and then warm, relink and prune as needed."
        if self.regenerated:
            yield f"{'Generated' if applied else 'Would generate'} the files of {entries(self.regenerated)} again."
        if self.dropped:
            yield (
                f"{'Dropped' if applied else 'Would drop'} {entries(self.dropped)} whose file is missing or mismatched."
            )
        if self.maps:
            yield f"{'Read' if applied else 'Would read'} the stage actors of {some(self.maps, 10)}."
        if self.warm:
            yield from _warm_lines(self.warm, applied)
        if self.relink and (self.relink.relink or self.relink.carry or self.relink.skipped):
            yield from self.relink.summary()
        if self.prune and self.prune.remove:
            names = some([short_name(row.path) for row in self.prune.remove], 10)
            yield f"{self.prune.totals().removesuffix('.')}: {names}."
        yield from (f"Error: {error}" for error in self.errors)
        yield from self.notes


def _warm_lines(warm: WarmResult, applied: bool) -> Iterator[str]:
    if stages := list(dict.fromkeys(stage.stage for stage in warm.stages if stage.outcome in (WARMED, WOULD_WARM))):
        yield f"{'Warmed' if applied else 'Would warm'} {count(len(stages), 'stage')}: {some(stages, 10)}."
    yield from (f"Error: {stage.stage}: {stage.error}" for stage in warm.stages if stage.error)
    yield from (f"Error: {error}" for error in warm.errors)


def _is_a_relink_that_the_policy_does_not_allow(finding: Finding) -> bool:
    relinks = any(words[:2] == ("cache", "relink") for words in finding.remedy.commands)
    return relinks and not finding.remedy.automatic


class FixResult(Result):
    """What a fix would do, or once it is `applied`, what it did. It is then `ok` if the check that follows is."""

    caches: list[CacheFix]
    # Before the fix, for a plan. Otherwise after it.
    check: CheckResult
    applied: bool = False
    changed_files: Sequence[Path] | None = None

    @property
    def findings(self) -> Sequence[Finding]:
        return self.check.findings

    @property
    def ok(self) -> bool:
        return not self.applied or (self.check.ok and not any(each.errors for each in self.caches))

    def _data(self) -> dict[str, Any]:
        checked = self.check.to_json()
        steps = [each.to_json() for each in self.caches]
        return {"steps": steps, "findings": checked["findings"], "caches": checked["caches"], "applied": self.applied}

    def _lines(self) -> Iterable[str]:
        done = {each.cache: list(each.lines(self.applied)) for each in self.caches}
        for cache, lines in done.items():
            if lines:
                yield f"{cache}:"
                yield from (f"  {line}".rstrip() for line in lines)
        if not any(done.values()):
            yield "There was nothing to fix." if self.applied else "There is nothing to fix."
        left = [finding for finding in self.findings if self.applied or not finding.remedy.automatic]
        if any(finding.severity != "note" for finding in left):
            yield "What is left needs a person:" if self.applied else "These need a person:"
        if left or self.applied:
            yield from str(Findings(left, notes=self.check.notes)).split("\n")
        if any(_is_a_relink_that_the_policy_does_not_allow(finding) for finding in left):
            yield "A fix relinks only the levels that the policy file names, in a line such as +Relink=/Game/Maps."
        if not self.applied and any(each.has_work for each in self.caches):
            yield "This is only a plan: add --apply. If a warm replaces assets, the fix may relink and prune those too."
