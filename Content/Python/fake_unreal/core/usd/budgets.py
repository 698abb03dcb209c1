"""The entries of a budgeted cache, and the rule that gives each its storage (UUsdAssetCache2::RefreshStorage)."""

from __future__ import annotations

import enum
import weakref
from dataclasses import dataclass, field
from typing import Any

from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import Runtime

BYTES_PER_MB = 1_000_000
# Only assets of these classes are ever saved.
_PERSISTABLE = tuple(
    f"/Script/Engine.{name}"
    for name in ("Texture2D", "MaterialInterface", "StaticMesh", "SkeletalMesh", "Skeleton", "PhysicsAsset")
)


class Storage(enum.IntEnum):
    """Where an entry is kept, from the worst to the best. The numbers appear in the engine's log."""

    EVICTED = 0
    UNREFERENCED = 1
    REFERENCED = 2
    PERSISTENT = 3


@dataclass(eq=False)
class Entry:
    """One asset of a budgeted cache. Its size and its needs are worked out at the first refresh after it is added."""

    hash: str
    name: str
    class_path: str
    # None while it is not loaded.
    asset: Obj | None
    size: int = 0
    storage: Storage = Storage.EVICTED
    # The asset's properties as they were saved. None if it is not on disk.
    saved_props: dict[str, Any] | None = None
    needs: list[Entry] = field(default_factory=list)
    consumers: set[Entry] = field(default_factory=set)
    # A referencer that dies is not removed.
    referencers: set[weakref.ref[Obj]] = field(default_factory=set)

    @property
    def is_referenced(self) -> bool:
        """Whether it has a referencer, or a consumer at any depth has one."""
        return bool(self.referencers) or any(consumer.is_referenced for consumer in self.consumers)


class Refresh:
    """One walk over a cache's entries. `limits` are the bytes that the persistent and unreferenced storage may hold.

    Entries are placed the most recently used first, each after its needs. One that does not fit does not stop the walk,
    so a later and smaller one may still fit.
    """

    def __init__(self, runtime: Runtime, cache: Obj, limits: dict[Storage, int]) -> None:
        self._runtime = runtime
        self._cache = cache
        self._limits = limits
        self._used = dict.fromkeys(Storage, 0)
        self._placed: set[Entry] = set()
        self._logs_each_entry = runtime.log.shows("LogUsd", "Verbose")

    def place(self, entry: Entry) -> Storage:
        """Give an entry, and first its needs, the best storage that it qualifies for."""
        if entry in self._placed:
            return entry.storage
        self._placed.add(entry)
        worst_need = min(map(self.place, entry.needs), default=Storage.PERSISTENT)
        fits = {storage: self._used[storage] + entry.size <= limit for storage, limit in self._limits.items()}
        if fits[Storage.PERSISTENT] and worst_need is Storage.PERSISTENT and self._can_be_saved(entry):
            entry.storage = Storage.PERSISTENT
        elif entry.is_referenced:
            entry.storage = Storage.REFERENCED
        elif fits[Storage.UNREFERENCED] and worst_need is not Storage.EVICTED:
            entry.storage = Storage.UNREFERENCED
        else:
            entry.storage = Storage.EVICTED
        self._used[entry.storage] += entry.size
        if self._logs_each_entry:
            self._log_entry(entry, fits)
        return entry.storage

    def _can_be_saved(self, entry: Entry) -> bool:
        return not self._cache.transient and self._runtime.classes.get(entry.class_path).descends(*_PERSISTABLE)

    def _log_entry(self, entry: Entry, fits: dict[Storage, bool]) -> None:
        """Python cannot ask for sizes, so scripts read them from this line. Its wording must be the engine's."""
        size = f"{entry.size / BYTES_PER_MB:.3f} MB"
        self._runtime.log.write(
            "LogUsd",
            "Verbose",
            f"Asset '{self._cache.path}:{entry.name}' (class {entry.class_path}, hash '{entry.hash}', "
            f"size {size} on memory, {size} on disk) fits in persistent? {fits[Storage.PERSISTENT]:d}, "
            f"fits in unreferenced? {fits[Storage.UNREFERENCED]:d}, referencer count {len(entry.referencers)}, "
            f"dependency count {len(entry.needs)}. Target storage: {entry.storage.value}",
        )

    def log_summary(self) -> None:
        """Write the line that ends every refresh."""
        self._runtime.log.write(
            "LogUsd",
            "Log",
            f"Finished asset cache '{self._cache.name}' storage refresh in 0.000 seconds: "
            f"{self._usage(Storage.UNREFERENCED)} of unreferenced assets, "
            f"{self._usage(Storage.PERSISTENT)} of persistent assets",
        )

    def _usage(self, storage: Storage) -> str:
        # The engine prints the limit as 32 bits, so an unlimited budget shows as some large number.
        limit = self._limits[storage] // BYTES_PER_MB % 2**32
        return f"{self._used[storage] / BYTES_PER_MB:.3f} out of max {limit} MB"
