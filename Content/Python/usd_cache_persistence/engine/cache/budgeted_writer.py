"""Changing a budgeted cache."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.source import Budgets, Options
from usd_cache_persistence.cache.writer import Generated, Measured
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache import catching_up, refresh_log
from usd_cache_persistence.engine.cache.assets import Hold
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets, take_out
from usd_cache_persistence.engine.cache.generating import Generating
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import package_of


class Budgeted:
    def __init__(self, assets: BudgetedAssets) -> None:
        self.assets = assets
        self.path = package_of(assets.path)
        self.file = packages.file_of(self.path)

    def set_budgets(self, budgets: Budgets) -> None:
        self.assets.set_budgets(budgets)

    def remove(self, hashes: Sequence[str]) -> list[str]:
        cache, removed = self.assets.cache, []
        while True:
            blocked = []
            for hash in hashes:
                if cache.can_remove_asset(hash):
                    take_out(cache, hash)
                    removed.append(hash)
                else:
                    blocked.append(hash)
            # A consumer that the plan did not know of may have gone since.
            if len(blocked) == len(hashes):
                return removed
            hashes = blocked

    def touch(self, hashes: Sequence[str]) -> None:
        cache = self.assets.cache
        for hash in hashes:
            cache.get_cached_asset(hash)

    def refresh(self) -> dict[str, Measured]:
        return refresh_log.refresh(self.assets.cache)

    def save(self) -> None:
        packages.save([self.assets.cache])
        catching_up.note(self.file)

    def replace_file(self, source: Path) -> None:
        # First, because Windows cannot replace a file that the engine has open.
        packages.unload([self.path])
        storage.copy(source, self.file)
        registry.scan_files([self.file])
        if error := packages.reload(self.path):
            raise UcpError(f"{self.file} is back, but was not reloaded ({error}). Restart without saving it.")

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        assets = self.assets
        with assets.hold() as pinned, assets.hold() as recent, _Generator(self, pinned, recent, pins) as generator:
            yield generator


class _Generator(Generating):
    """The actor refreshes, and so evicts, at every load and close. Holds keep what is not yet measured."""

    def __init__(self, writer: Budgeted, pinned: Hold, recent: Hold, pins: Sequence[str]) -> None:
        super().__init__(writer.assets)
        self._writer, self._pinned, self._recent, self._pins = writer, pinned, recent, pins

    def _in_memory(self) -> dict[str, unreal.Object]:
        return self._assets.loaded()

    def _was_asked_for(self, hash: str, asset: unreal.Object) -> bool:
        """The actor is a referencer of each entry that it asked for, which only taking that away can show."""
        cache = self._writer.assets.cache
        return cache.remove_asset_reference(asset, self.actor) and cache.add_asset_reference(asset, self.actor)

    def _hold_pins(self) -> None:
        for hash in self._pins:
            if hash not in self._pinned.hashes and (asset := self._writer.assets.get(hash)):
                self._pinned.add(asset)

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> Generated:
        self._hold_pins()
        with self.opened(file, options, prims) as found:
            for _, asset in found.values():
                self._recent.add(asset)
            return Generated({hash: made for hash, (made, _) in found.items()})

    def save(self, hashes: Sequence[str]) -> None:
        """They are saved with the cache."""

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        self._pins = pins
        self._hold_pins()
        self._recent.release()
        # A referencer does not make an entry persistent. Only recency does.
        self._writer.touch(pins)
        return self._writer.refresh()
