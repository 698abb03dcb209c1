"""Changing a budgeted cache."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.source import Budgets, Options
from usd_cache_persistence.cache.writer import Made, Measured
from usd_cache_persistence.engine import packages, registry
from usd_cache_persistence.engine.cache import refresh_log
from usd_cache_persistence.engine.cache.assets import Hold
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets, take_out
from usd_cache_persistence.engine.cache.generating import Generating, generating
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

    def replace_file(self, source: Path) -> None:
        # First, because Windows cannot replace a file that the engine has open.
        packages.unload([self.path])
        storage.copy(source, self.file)
        registry.get().scan_files_synchronous([self.file.as_posix()], True)
        if package := unreal.find_package(self.path):
            discard = unreal.ReloadPackagesInteractionMode.ASSUME_POSITIVE
            reloaded, error = unreal.EditorLoadingAndSavingUtils.reload_packages([package], discard)
            if not reloaded:
                raise UcpError(f"{self.file} is back, but was not reloaded ({error}). Restart without saving it.")

    @contextlib.contextmanager
    def generator(self, pins: Sequence[str]) -> Iterator[_Generator]:
        with self.assets.hold() as pinned, self.assets.hold() as recent, generating(self.assets) as actor:
            yield _Generator(self, actor, pinned, recent, pins)


class _Generator:
    """The actor refreshes, and so evicts, at every load and close. Holds keep what is not yet measured."""

    def __init__(self, writer: Budgeted, actor: Generating, pinned: Hold, recent: Hold, pins: Sequence[str]) -> None:
        self._writer, self._actor = writer, actor
        self._pinned, self._recent, self._pins = pinned, recent, pins

    def _hold_pins(self) -> None:
        for hash in self._pins:
            if hash not in self._pinned.hashes and (asset := self._writer.assets.get(hash)):
                self._pinned.add(asset)

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> dict[str, Made]:
        self._hold_pins()
        with self._actor.opened(file, options, prims) as found:
            for _, asset in found.values():
                self._recent.add(asset)
            return {hash: made for hash, (made, _) in found.items()}

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        self._pins = pins
        self._hold_pins()
        self._recent.release()
        # A referencer does not make an entry persistent. Only recency does.
        self._writer.touch(pins)
        return self._writer.refresh()
