"""Opening a stage on our own actor, and finding every entry that it uses.

No one lookup of the engine's leads to all of them, so each is tried, the surest first.
"""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Iterator, Sequence

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer
from usd_cache_persistence.cache.source.writer import OpenStage, StageAsset, Way
from usd_cache_persistence.engine.cache import asset_graph, references
from usd_cache_persistence.engine.cache.assets import CacheAssets
from usd_cache_persistence.engine.cache.stage_actors import Probe
from usd_cache_persistence.formats.names import is_transient


def needs_of(assets: CacheAssets, asset: unreal.Object) -> list[str]:
    """Return the hashes of the entries that a loaded asset refers to."""
    return sorted({hash for hash in map(assets.hash_of, asset_graph.used_by(asset)) if hash})


class Discovery(Probe, abc.ABC):
    """A stage actor that can tell which entries its stage uses. Each class of cache has a subclass."""

    def __init__(self, assets: CacheAssets) -> None:
        super().__init__(assets.engine_cache())
        self._assets = assets
        # Every hash that the cache had after the last load.
        self._seen: set[str] | None = None
        # The open stage's entries, and their objects. These are let go when it closes, so that they can be unloaded.
        self._found: dict[str, StageAsset] = {}
        self._objects: dict[str, unreal.Object] = {}

    @abc.abstractmethod
    def _in_memory(self) -> dict[str, unreal.Object]:
        """Return the cache's loaded assets by hash."""

    @abc.abstractmethod
    def _was_asked_for(self, asset: unreal.Object) -> bool | None:
        """Tell whether the load that has just ended asked the cache for a loaded asset. None if that is not known."""

    @abc.abstractmethod
    def _after_load(self, file: RootLayer, options: Options) -> None:
        """Correct what the engine has generated, before it is looked at."""

    @contextlib.contextmanager
    def _discovered(self, file: RootLayer, options: Options, prims: Sequence[str]) -> Iterator[OpenStage]:
        """Open a stage until the block ends."""
        if self._seen is None:
            self._seen = set(self._assets.hashes())
        try:
            generated = self.open(file, options, prims)
            self._after_load(file, options)
            for prim, asset in generated:
                self._visit(asset, Way.PRIM, prim)
            for prim, slot, shown in self.on_components(prims):
                self._visit_shown(shown, prim, slot)
            unsure = self._visit_loaded_assets()
            self._visit_new_entries(self._seen)
            yield OpenStage(self._found, unsure)
        finally:
            self._found = {}
            self._objects = {}
            self.close()

    def _visit_shown(self, asset: unreal.Object | None, prim: str, slot: int | None) -> None:
        found = self._visit(asset, Way.COMPONENT, prim)
        if asset is None or found is None or slot is None or found.way is Way.PRIM:
            return
        # A displayColor material comes from no prim, and is never replaced by a later revision.
        if self.actor.get_source_prim_path(asset):
            found.shown_in.append(f"{prim} slot {slot}")

    def _visit_loaded_assets(self) -> set[str]:
        """Find instanced meshes and unbound materials, which belong to no prim. Returns those that stay uncertain."""
        unsure = set()
        for hash, asset in self._in_memory().items():
            if hash in self._found:
                continue
            if prim := self.actor.get_source_prim_path(asset):
                self._visit(asset, Way.SOURCE, prim)
                continue
            was_asked_for = self._was_asked_for(asset)
            if was_asked_for:
                self._visit(asset, Way.LOAD)
            elif was_asked_for is None:
                unsure.add(hash)
        return unsure

    def _visit_new_entries(self, seen: set[str]) -> None:
        seen.update(self._found)
        # Listing a large cache is slow, so it is done only if the load made more than was found, or evicted some.
        if len(self._assets) == len(seen):
            return
        hashes = self._assets.hashes()
        for hash in hashes:
            if hash not in seen:
                self._visit(self._assets.get(hash), Way.NEW)
        self._seen = set(hashes)

    def _visit(self, asset: unreal.Object | None, way: Way, prim: str = "") -> StageAsset | None:
        """Note that the stage uses an asset, if that is an entry of the cache, and all that the asset refers to."""
        hash = self._assets.hash_of(asset) if asset else None
        if not asset or not hash:
            return None
        is_new = hash not in self._found
        if is_new:
            self._found[hash] = self._describe(asset, way)
            self._objects[hash] = asset
        found = self._found[hash]
        if way is Way.PRIM or (way is Way.COMPONENT and found.way is Way.NEED):
            found.way = way
        if prim and way is found.way and found.prims[-1:] != [prim]:
            found.prims.append(prim)
        if is_new:
            for used in asset_graph.used_by(asset):
                self._visit(used, Way.NEED)
        return found

    def _describe(self, asset: unreal.Object, way: Way) -> StageAsset:
        path = asset.get_path_name()
        is_budgeted = self._assets.kind == "budgeted"
        volatile = not asset_graph.can_persist(asset) if is_budgeted else is_transient(path)
        found = StageAsset(path, asset.get_class().get_name(), volatile, needs=needs_of(self._assets, asset), way=way)
        hash_of = self._assets.hash_of
        found.slots = [(material and hash_of(material)) or "" for material in references.materials_of(asset)]
        textures = references.textures_of(asset).items()
        found.textures = {parameter: hash for parameter, texture in textures if (hash := hash_of(texture))}
        return found
