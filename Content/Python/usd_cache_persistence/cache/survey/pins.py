"""Which stages and entries are pinned?"""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.assets import Assets
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import AssetPatterns


class Pins:
    """The pins of every section of the policy file, applied to one cache."""

    def __init__(self, workspace: Workspace, entries: CacheEntries, assets: Assets) -> None:
        self._workspace = workspace
        self._entries = entries
        self._assets = assets

    @cached_property
    def stages(self) -> set[str]:
        """The pinned stages that have been warmed. A pin follows a stage that has moved."""
        workspace = self._workspace
        if not workspace.protected.pinned_stages:
            return set()
        records = workspace.ledger.records
        names = {name for record in records for name in (record.stage, *record.moved_from)}
        pinned = workspace.finder.matching(workspace.protected.pinned_stages, names)
        live = (record for record in records if not record.forgotten)
        return {record.stage for record in live if record.stage in pinned or pinned.intersection(record.moved_from)}

    @cached_property
    def records(self) -> set[Record]:
        """The pinned stages' records under options that are in use, and not those that an earlier default left."""
        ledger = self._workspace.ledger
        pinned: set[Record] = set()
        for stage in self.stages:
            default = self._workspace.default_record(stage)
            for record in ledger.by_stage[stage]:
                if record.maps or default is None or record is default:
                    pinned.update(ledger.with_variants(record))
        return pinned

    @cached_property
    def asset_patterns(self) -> AssetPatterns:
        return AssetPatterns(self._workspace.protected.pinned_assets)

    def pinned_assets_of(self, record: Record) -> list[str]:
        """Return those of a record's entries that are pinned by their own paths."""
        if not self._workspace.protected.pinned_assets:
            return []
        return [hash for hash, entry in record.entries.items() if self.asset_patterns.match(entry.path)]

    @cached_property
    def hashes(self) -> set[str]:
        """Every pinned entry, including those that are no longer in the cache."""
        pinned: set[str] = set()
        for record in self._workspace.ledger.records:
            pinned.update(record.entries if record in self.records else self.pinned_assets_of(record))
        if self._workspace.protected.pinned_assets:
            is_pinned = self.asset_patterns.match
            pinned.update(hash for hash, path in self._entries.paths.items() if is_pinned(path))
        return pinned

    @cached_property
    def front(self) -> list[str]:
        """The pins and their needs that must be the most recently used, for a budgeted cache to save them."""
        if not self._workspace.source.budgeted:
            return []
        wanted = self._assets.with_needs(sorted(self.hashes))
        return [hash for hash in wanted if hash in self._entries.paths and not self._assets.is_volatile(hash)]

    @property
    def are_at_the_front(self) -> bool:
        front = set(self.front)
        by_recency = (hash for hash in self._entries.paths if not self._assets.is_volatile(hash))
        return all(hash in front for _, hash in zip(front, by_recency))
