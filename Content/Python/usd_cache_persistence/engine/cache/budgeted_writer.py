"""Adding to a budgeted cache."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer
from usd_cache_persistence.cache.source.writer import Measured, OpenStage
from usd_cache_persistence.engine import packages
from usd_cache_persistence.engine.cache import refresh_log, reloading
from usd_cache_persistence.engine.cache.assets import Hold
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.cache.discovery import Discovery
from usd_cache_persistence.formats.names import package_of


class LiveBudgetedWriter:
    """The editor's `BudgetedWriter`."""

    def __init__(self, assets: BudgetedAssets) -> None:
        self.assets = assets

    def touch(self, hashes: Sequence[str]) -> None:
        cache = self.assets.cache
        for hash in hashes:
            # Unlike touch_asset, this also works for an entry that is not loaded.
            cache.get_cached_asset(hash)

    def refresh(self) -> dict[str, Measured]:
        return refresh_log.refresh(self.assets.cache)

    def save(self) -> None:
        packages.save([self.assets.cache])
        reloading.note_in_step(packages.file_of(package_of(self.assets.path)))

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        assets = self.assets
        with assets.hold() as pinned, assets.hold() as recent, _Generator(self, pinned, recent, pins) as generator:
            yield generator


class _Generator(Discovery):
    """The actor refreshes the cache, and so evicts, at every load and close. Holds keep what has to stay."""

    def __init__(self, writer: LiveBudgetedWriter, pinned: Hold, recent: Hold, pins: Sequence[str]) -> None:
        super().__init__(writer.assets)
        self._writer = writer
        self._pins = pins
        self._pinned = pinned
        # What has been generated since the last checkpoint, and so has not been measured yet.
        self._recent = recent

    def _after_load(self, file: RootLayer, options: Options) -> None:
        """Nothing needs correcting."""

    def _in_memory(self) -> dict[str, unreal.Object]:
        return self._assets.loaded()

    def _was_asked_for(self, asset: unreal.Object) -> bool:
        """The actor is a referencer of each entry that it asked for. Only taking that away, and back, can show it."""
        cache = self._writer.assets.cache
        return cache.remove_asset_reference(asset, self.actor) and cache.add_asset_reference(asset, self.actor)

    def _hold_pins(self) -> None:
        for hash in self._pins:
            if hash not in self._pinned.hashes and (asset := self._assets.get(hash)):
                self._pinned.add(asset)

    @contextlib.contextmanager
    def opened(self, file: RootLayer, options: Options, prims: Sequence[str]) -> Iterator[OpenStage]:
        self._hold_pins()
        with self._discovered(file, options, prims) as stage:
            for hash in stage.assets:
                self._recent.add(self._objects[hash])
            yield stage

    def save(self, hashes: Sequence[str]) -> None:
        """Its assets have no files of their own. They are saved with the cache."""

    def repainted_among(self, materials: Collection[str]) -> list[str]:
        """This is asked only about materials that have files of their own."""
        return []

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        self._pins = pins
        self._hold_pins()
        self._recent.release()
        # A referencer does not make an entry persistent. Only recency does.
        self._writer.touch(pins)
        return self._writer.refresh()
