"""Opening a stage on our own actor, and finding the entries that it uses."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.writer import Made
from usd_cache_persistence.engine.cache import asset_graph
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.engine.cache.stage_actors import Probe

Found = dict[str, tuple[Made, "unreal.Object"]]


def describe(assets: CacheAssets, asset: unreal.Object) -> Made:
    path = asset.get_path_name()
    volatile = not asset_graph.can_persist(asset) if assets.kind == "budgeted" else path.startswith("/Engine/Transient")
    needs = sorted({hash for hash in map(assets.hash_of, asset_graph.used_by(asset)) if hash})
    return Made(path, asset.get_class().get_name(), volatile, needs=needs)


class Generating(Probe):
    def __init__(self, assets: CacheAssets) -> None:
        super().__init__(assets._load())
        self._assets = assets
        self._seen: set[str] | None = None

    @contextlib.contextmanager
    def opened(self, file: Path, options: Options, prims: Sequence[str]) -> Iterator[Found]:
        try:
            yield self._find(file, options, prims)
        finally:
            self.close()

    def _find(self, file: Path, options: Options, prims: Sequence[str]) -> Found:
        assets = self._assets
        if self._seen is None:
            self._seen = set(assets.hashes())
        found: Found = {}
        for prim, asset in self.open(file, options, prims):
            if (made := self._visit(asset, found)) and made.prims[-1:] != [prim]:
                made.prims.append(prim)
        self._seen.update(found)
        if len(assets) != len(self._seen):
            # The load also made entries that hang off no prim, or it evicted some.
            now = assets.hashes()
            for hash in now:
                if hash not in self._seen:
                    self._visit(assets.get(hash), found)
            self._seen = set(now)
        return found

    def _visit(self, asset: unreal.Object | None, found: Found) -> Made | None:
        hash = self._assets.hash_of(asset) if asset else None
        if asset and hash and hash not in found:
            found[hash] = (describe(self._assets, asset), asset)
            for used in asset_graph.used_by(asset):
                self._visit(used, found)
        return found[hash][0] if hash else None


@contextlib.contextmanager
def generating(assets: CacheAssets) -> Iterator[Generating]:
    actor = Generating(assets)
    try:
        yield actor
    finally:
        actor.destroy()
