"""Opening a stage on our own actor, and finding the entries that it uses."""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.writer import Made, Way
from usd_cache_persistence.engine.cache import asset_graph
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.engine.cache.stage_actors import Probe

Found = dict[str, tuple[Made, "unreal.Object"]]


def describe(assets: CacheAssets, asset: unreal.Object) -> Made:
    path = asset.get_path_name()
    volatile = not asset_graph.can_persist(asset) if assets.kind == "budgeted" else path.startswith("/Engine/Transient")
    needs = sorted({hash for hash in map(assets.hash_of, asset_graph.used_by(asset)) if hash})
    return Made(path, asset.get_class().get_name(), volatile, needs=needs)


class Generating(Probe, abc.ABC):
    """No one route of the engine's leads to every entry, so all are taken."""

    def __init__(self, assets: CacheAssets) -> None:
        super().__init__(assets._load())
        self._assets = assets
        self._seen: set[str] | None = None
        self.unsure: set[str] = set()

    @abc.abstractmethod
    def _in_memory(self) -> dict[str, unreal.Object]: ...

    @abc.abstractmethod
    def _was_asked_for(self, hash: str, asset: unreal.Object) -> bool | None:
        """Whether the load that has just ended asked the cache for this loaded entry."""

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
            self._visit(asset, found, Way.PRIM, prim)
        for prim, shown in self.on_components(prims):
            self._visit(shown, found, Way.COMPONENT, prim)
        self.unsure = set()
        for hash, asset in self._in_memory().items():
            if hash in found:
                continue
            if prim := self.actor.get_source_prim_path(asset):
                self._visit(asset, found, Way.SOURCE, prim)
            elif asked := self._was_asked_for(hash, asset):
                self._visit(asset, found, Way.LOAD)
            elif asked is None:
                self.unsure.add(hash)
        self._seen.update(found)
        if len(assets) != len(self._seen):
            # The load made more still, or it evicted some.
            now = assets.hashes()
            for hash in now:
                if hash not in self._seen:
                    self._visit(assets.get(hash), found, Way.NEW)
            self._seen = set(now)
        return found

    def _visit(self, asset: unreal.Object | None, found: Found, way: Way, prim: str = "") -> None:
        hash = self._assets.hash_of(asset) if asset else None
        if not asset or not hash:
            return
        if new := hash not in found:
            found[hash] = (describe(self._assets, asset), asset)
        made = found[hash][0]
        if new or way is Way.PRIM:
            made.way = way
        if prim and way is made.way and made.prims[-1:] != [prim]:
            made.prims.append(prim)
        for used in asset_graph.used_by(asset) if new else ():
            self._visit(used, found, Way.NEED)
