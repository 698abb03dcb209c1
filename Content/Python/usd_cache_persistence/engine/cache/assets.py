"""One typed API over both of the engine's cache classes, with their silent failures made loud."""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Iterator
from typing import NoReturn, cast

import unreal

from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.engine.cache import stage_actors
from usd_cache_persistence.errors import RefusedError, UcpError, UnsupportedError, UsageError
from usd_cache_persistence.formats.names import package_of


class Hold:
    """A referencer of our own, which keeps assets from being evicted or removed. It releases only its own."""

    def __init__(self, assets: CacheAssets) -> None:
        self._assets = assets
        # Any object will do, but the engine's Object class is abstract.
        self._referencer = unreal.new_object(unreal.UsdAssetCacheFactory)
        self.hashes: set[str] = set()

    def add(self, asset: unreal.Object) -> None:
        """Hold one more of the cache's assets."""
        hash = self._assets.hash_of(asset)
        if hash is None:
            raise UsageError(f"{asset.get_path_name()} is not in {self._assets.path}, so it cannot be held there.")
        self._assets._refer(asset, self._referencer)
        self.hashes.add(hash)

    def release(self, asset: unreal.Object | None = None) -> None:
        """Let go of one asset, or of all."""
        self._assets._unrefer(asset, self._referencer)
        if asset is None:
            self.hashes.clear()
        else:
            self.hashes.discard(self._assets.hash_of(asset) or "")


# The directory cache cannot be asked for its referencers, so ours are remembered here.
_holds: list[Hold] = []


class CacheAssets(abc.ABC):
    """One of the engine's caches, of either class. Changes stay in memory until the cache is saved."""

    kind: str

    def __init__(self, cache: unreal.Object) -> None:
        self.path = cache.get_path_name()
        # A wrapper is a strong reference. Only a transient cache needs one to stay alive.
        self._transient = cache if package_of(self.path) == "/Engine/Transient" else None
        self._batches = 0

    def engine_cache(self) -> unreal.UsdAssetCache2 | unreal.UsdAssetCache:
        """Return the engine's own object. It is looked up each time, so that a reload never leaves us a stale one."""
        cache = self._transient or unreal.load_asset(self.path)
        if cache is None:
            raise UcpError(f"{self.path} no longer exists.")
        return cast("unreal.UsdAssetCache2 | unreal.UsdAssetCache", cache)

    def __len__(self) -> int:
        return self.engine_cache().get_num_assets()

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.kind} cache {self.path}>"

    def hashes(self) -> list[str]:
        """Return every hash, in the order of `paths`."""
        return list(self.paths())

    @abc.abstractmethod
    def paths(self) -> dict[str, str]:
        """Object paths by hash, most recently used first on a budgeted cache. Loads and moves nothing."""

    @abc.abstractmethod
    def loaded(self) -> dict[str, unreal.Object]:
        """The assets that are in memory, by hash."""

    def get(self, hash: str) -> unreal.Object | None:
        """Loads the asset, and on a budgeted cache makes it the most recently used."""
        return self.engine_cache().get_cached_asset(hash)

    @abc.abstractmethod
    def hash_of(self, asset: unreal.Object) -> str | None:
        """Return the hash that an asset is cached under, or None if it is not in this cache."""

    @abc.abstractmethod
    def owns(self, path: str) -> bool:
        """Tell whether the asset at this object path is in this cache, without loading it."""

    def add(self, hash: str, asset: unreal.Object, replace: bool = False) -> None:
        """Cache an asset. A hash that is taken raises, unless `replace` is set and nothing uses its asset."""
        if not hash or asset is None:
            raise UsageError("Caching needs both a hash and an asset.")
        known = self.hash_of(asset)
        if known not in (None, hash):
            raise RefusedError(f"{asset.get_path_name()} is already cached under hash {known}. Remove that first.")
        taken = known is None and self._has(hash)
        if taken:
            if not replace:
                raise RefusedError(f"Hash {hash} is taken by {self.paths()[hash]}. Pass replace=True to replace it.")
            self._require_unused(hash)
        with self.batch():
            if taken:
                self._remove(hash)
            self._add(hash, asset)
            if self.hash_of(asset) != hash:
                raise UcpError(f"The engine did not cache {asset.get_path_name()}. Its log has the cause.")

    @abc.abstractmethod
    def can_remove(self, hash: str) -> bool:
        """Tell whether no open stage, no hold and no other entry uses an entry."""

    def remove(self, hash: str) -> unreal.Object | None:
        """Remove an entry that nothing uses. Returns its asset if that was loaded."""
        if not self._has(hash):
            raise UsageError(f"{self.path} has no entry with hash {hash}.")
        self._require_unused(hash)
        with self.batch():
            return self._remove(hash)

    def _require_unused(self, hash: str) -> None:
        if not self.can_remove(hash):
            raise RefusedError(
                f"{self.paths()[hash]} is in use by a stage, a hold or another asset. Release it there first."
            )

    @contextlib.contextmanager
    def hold(self, *assets: unreal.Object) -> Iterator[Hold]:
        """Keep assets from being evicted or removed until the block ends, however it ends."""
        hold = Hold(self)
        _holds.append(hold)
        try:
            for asset in assets:
                hold.add(asset)
            yield hold
        finally:
            _holds.remove(hold)
            hold.release()

    def in_use(self) -> dict[str, str]:
        """The entries that an open stage or a hold uses, each with its user."""
        actors = stage_actors.with_a_stage()
        users = stage_actors.users_of(actors, self.loaded().items()) if actors else {}
        held = {hash: "a hold" for hold in _holds if hold._assets.path == self.path for hash in hold.hashes}
        return {**held, **{hash: f"the open stage {layer}" for hash, layer in users.items()}}

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Refresh once, at the end, instead of after each change."""
        self._batches += 1
        try:
            yield
        finally:
            self._batches -= 1
            if not self._batches:
                self._settle()

    def _lacks(self, feature: str, instead: str) -> NoReturn:
        raise UnsupportedError(f"{self.path} is a {self.kind} cache, which has no {feature}. {instead}")

    def touch(self, asset: unreal.Object) -> None:
        """Make an asset the most recently used."""
        self._lacks("touch", "It keeps no order of use.")

    def refresh(self) -> None:
        """Work out sizes and dependencies, and evict what no longer fits."""
        self._lacks("refresh", "It never evicts: use `prune`.")

    def reset(self, force: bool = False) -> None:
        """Discard every entry."""
        self._lacks("reset", "Its assets are files: use `prune`.")

    def budgets(self) -> Budgets:
        """Return the size limits."""
        self._lacks("budgets", "Set MaxSize in the policy file.")

    def set_budgets(self, budgets: Budgets) -> None:
        """Set the size limits. The engine evicts at once what no longer fits."""
        self._lacks("budgets", "Set MaxSize in the policy file.")

    @abc.abstractmethod
    def _has(self, hash: str) -> bool: ...

    @abc.abstractmethod
    def _add(self, hash: str, asset: unreal.Object) -> None: ...

    @abc.abstractmethod
    def _remove(self, hash: str) -> unreal.Object | None: ...

    @abc.abstractmethod
    def _refer(self, asset: unreal.Object, referencer: unreal.Object) -> None: ...

    @abc.abstractmethod
    def _unrefer(self, asset: unreal.Object | None, referencer: unreal.Object) -> None: ...

    @abc.abstractmethod
    def _settle(self) -> None:
        """Do what has been put off until the end of a batch."""
