"""The budgeted cache, up to 5.4: one package that holds all its assets, within two size limits (USDAssetCache2.cpp)."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Callable

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.base.guard import EnsureFailed
from fake_unreal.core.formats import usd_exports
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.formats.usd_exports import BudgetedEntry
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.loader import store_props
from fake_unreal.core.usd.budgets import BYTES_PER_MB, Entry, Refresh, Storage
from fake_unreal.core.usd.recipe import AssetCache, Needs, Recipe

# The console variable that lets a refresh unload what is on disk.
ON_DEMAND_LOADING = "usd.ondemandcachedassetloading"
_UNLIMITED = 2**64 - 1
# The size of an asset that a script made, and that so has none.
_DEFAULT_SIZE = 1000


class BudgetedCache(AssetCache):
    """Only the entries in persistent storage are saved. Recency and the budget alone decide which those are."""

    def __init__(self, obj: Obj, packages: Packages) -> None:
        self.obj = obj
        self._packages = packages
        self._runtime = packages.runtime
        # By hash, the most recently used first.
        self.entries: OrderedDict[str, Entry] = OrderedDict()
        # By lower-case name.
        self.by_name: dict[str, Entry] = {}

    # Entries.

    def path(self, entry: Entry) -> str:
        """Return the object path of an entry's asset, loaded or not."""
        return f"{self.obj.path}:{entry.name}"

    def entry_of(self, asset: Obj | None) -> Entry | None:
        """Return the entry of a loaded asset."""
        entry = self.by_name.get(asset.name.lower()) if asset else None
        return entry if entry and entry.asset is asset else None

    def touch(self, entry: Entry, referencer: Obj | None = None) -> None:
        """Make an entry the most recently used."""
        self.entries.move_to_end(entry.hash, last=False)
        if referencer:
            entry.referencers.add(weakref.ref(referencer))

    def _add(self, entry: Entry) -> None:
        self.entries[entry.hash] = entry
        self.by_name[entry.name.lower()] = entry

    def cache(self, hash: str, asset: Obj | None, referencer: Obj | None) -> None:
        """Take a transient asset into the cache's package. What the engine refuses, it only logs."""
        log = self._runtime.log
        known = self.entry_of(asset)
        if asset is None:
            log.write("LogUsd", "Warning", f"A null asset cannot be cached under hash '{hash}'.")
        elif known and known.hash != hash:
            log.write("LogUsd", "Warning", f"'{asset.path}' is already cached under hash '{known.hash}'.")
        elif known:
            self.obj.modify()
            self.touch(known, referencer)
        elif not self.can_remove(hash):
            log.write("LogUsd", "Error", f"Hash collision: the asset cached under '{hash}' is in use.")
        else:
            self.touch(self._take_in(hash, asset), referencer)

    def _take_in(self, hash: str, asset: Obj) -> Entry:
        if asset.package is not self._runtime.transient and asset.outer is not self.obj:
            raise EnsureFailed(f"cache_asset needs a transient asset, and {asset.path} is not.")
        self.remove(hash)
        self.obj.modify()
        name = asset.name
        while name.lower() in self.by_name or name.lower() in self.obj.children:
            name = self._runtime.objects.unique_name(self.obj, asset.name)
        self._runtime.objects.move(asset, self.obj, name)
        entry = Entry(hash, name, asset.klass.path, asset)
        self._add(entry)
        return entry

    def get(self, hash: str, referencer: Obj | None = None) -> Obj | None:
        """Return the asset of a hash. This is no mere read: it loads the asset and its needs, and touches them."""
        entry = self.entries.get(hash)
        if entry is None:
            return None
        if entry.asset is None:
            needs = [need.asset or self.get(need.hash, referencer) for need in entry.needs]
            self._packages.loads += 1
            entry.asset = self._runtime.new(entry.class_path, self.obj, entry.name)
            entry.asset.transient = True
            asset_settings.set_used_assets(entry.asset, [need for need in needs if need])
            self._packages.load_props(entry.asset, entry.saved_props or {})
        self.touch(entry, referencer)
        return entry.asset

    def can_remove(self, hash: str) -> bool:
        """Return whether an entry has neither a referencer nor a consumer. An unknown hash has none."""
        entry = self.entries.get(hash)
        return entry is None or not (entry.referencers or entry.consumers)

    def remove(self, hash: str) -> Obj | None:
        """Remove an entry, and return its asset if that is loaded. One that is in use goes too, with an `ensure`."""
        entry = self.entries.get(hash)
        if entry is None:
            return None
        is_in_use = not self.can_remove(hash)
        self.obj.modify()
        self._drop(entry)
        if is_in_use:
            raise EnsureFailed(f"remove_asset removed {self.path(entry)}, which is in use.")
        return entry.asset

    def _drop(self, entry: Entry) -> None:
        del self.entries[entry.hash]
        del self.by_name[entry.name.lower()]
        for need in entry.needs:
            need.consumers.discard(entry)
        for consumer in entry.consumers:
            consumer.needs.remove(entry)

    def reset(self) -> None:
        """Discard every entry, in use or not."""
        self.obj.modify()
        self.entries.clear()
        self.by_name.clear()

    def remove_referencer(self, referencer: Obj) -> bool:
        """Drop an object as a referencer of every entry, and return whether it was one of any."""
        weak_referencer = weakref.ref(referencer)
        referenced = [entry for entry in self.entries.values() if weak_referencer in entry.referencers]
        for entry in referenced:
            entry.referencers.remove(weak_referencer)
        return bool(referenced)

    # Refreshing.

    def _limit(self, storage: Storage) -> int:
        """Return a budget in bytes. The engine rounds it to whole megabytes, and a negative one is unlimited."""
        megabytes = self.obj.props[f"{storage.name.lower()}assetstoragesizemb"]
        return _UNLIMITED if megabytes < 0 else int(megabytes + 0.5) * BYTES_PER_MB

    def refresh(self) -> None:
        """Give every entry its storage, evict those that get none, and unload those that can be read again."""
        self.obj.modify()
        self._measure_new_entries()
        limits = {storage: self._limit(storage) for storage in (Storage.PERSISTENT, Storage.UNREFERENCED)}
        walk = Refresh(self._runtime, self.obj, limits)
        for entry in self.entries.values():
            walk.place(entry)
        for entry in list(self.entries.values()):
            if entry.storage is Storage.EVICTED:
                self._drop(entry)
        if self._runtime.console.variables[ON_DEMAND_LOADING] == "1":
            for entry in self.entries.values():
                self._try_to_unload(entry)
        walk.log_summary()

    def _measure_new_entries(self) -> None:
        for entry in self.entries.values():
            if not entry.size and entry.asset:
                entry.size = entry.asset.props.get(hidden.SIZE, _DEFAULT_SIZE)
                _link(entry, map(self.entry_of, dict.fromkeys(entry.asset.references())))

    def _try_to_unload(self, entry: Entry) -> bool:
        """Unload an entry that is on disk and unreferenced, after its consumers. Return whether it is unloaded."""
        if entry.asset is None:
            return True
        if entry.saved_props is None or entry.referencers or not all(map(self._try_to_unload, entry.consumers)):
            return False
        objects = self._runtime.objects
        transient = self._runtime.transient
        objects.move(entry.asset, transient, objects.unique_name(transient, entry.name))
        entry.asset = None
        return True

    # What a stage actor asks.

    def provide(self, recipe: Recipe, make_needs: Callable[[], Needs], actor: Obj) -> tuple[Obj, bool]:
        if cached := self.get(recipe.hash, actor):
            return cached, False
        needs = make_needs()
        transient = self._runtime.transient
        asset = self._runtime.new(recipe.class_path, transient)
        self._runtime.objects.move(asset, transient, recipe.name)
        recipe.fill(asset, needs)
        self.cache(recipe.hash, asset, actor)
        return asset, True

    def use(self, asset: Obj, actor: Obj) -> str:
        entry = self.entry_of(asset)
        if entry is None:
            return ""
        self.touch(entry, actor)
        return entry.hash

    def after_stage(self) -> None:
        """The actor refreshes the cache, and so may evict, if its load added anything."""
        if any(not entry.size for entry in self.entries.values()):
            self.refresh()

    def stage_closed(self, actor: Obj) -> None:
        self.remove_referencer(actor)
        self.refresh()

    # What the object system asks.

    def references(self) -> Iterable[Obj]:
        return [entry.asset for entry in self.entries.values() if entry.asset]

    def changed(self, name: str) -> None:
        """Setting a budget refreshes at once, so lowering one before raising the other can evict."""
        if name.startswith("unreferenced") or not self.obj.transient:
            self.refresh()

    def _persistent_entries(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.storage is Storage.PERSISTENT]

    def store(self) -> list[Any]:
        """Return a row for each entry to save: its hash, name, class, size, properties, and the hashes of its needs."""
        return [
            [entry.hash, entry.name, entry.class_path, entry.size, _props(entry), [need.hash for need in entry.needs]]
            for entry in self._persistent_entries()
        ]

    def load(self, stored: list[Any]) -> None:
        for hash, name, class_path, size, saved_props, _ in stored:
            self._add(Entry(hash, name, class_path, None, size, Storage.PERSISTENT, saved_props))
        for hash, *_, needed_hashes in stored:
            _link(self.entries[hash], map(self.entries.get, needed_hashes))

    def saved(self) -> None:
        for entry in self.entries.values():
            if entry.storage is Storage.PERSISTENT:
                entry.saved_props = _props(entry)
            elif entry.asset:
                entry.saved_props = None

    def read_export(self, package: RealPackage, export: Export) -> None:
        """A real entry loads as an empty asset of its class, since its bulk data is not decoded."""
        saved_entries = usd_exports.read_budgeted_entries(package, export)
        by_path = {}
        for saved in saved_entries:
            self._packages.real_classes.find_or_declare(saved.class_path, class_paths.OBJECT)
            name = object_name(saved.path)
            props = {hidden.SIZE: saved.disk_size}
            entry = Entry(saved.hash, name, saved.class_path, None, saved.disk_size, Storage.PERSISTENT, props)
            self._add(entry)
            by_path[saved.path] = entry
        for saved in saved_entries:
            _link(by_path[saved.path], map(by_path.get, saved.dependencies))

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        """An entry that the file already has keeps its bulk data."""
        in_file = {
            (saved.hash, object_name(saved.path)): saved
            for saved in usd_exports.read_budgeted_entries(rewriter.package, export)
        }
        to_save = []
        for entry in self._persistent_entries():
            path = self.path(entry)
            needs = tuple(map(self.path, entry.needs))
            if saved := in_file.get((entry.hash, entry.name)):
                to_save.append(replace(saved, path=path, dependencies=needs))
            else:
                to_save.append(
                    BudgetedEntry.generated(path, entry.hash, entry.class_path, entry.name, needs, entry.size)
                )
        usd_exports.write_budgeted_entries(rewriter, export, to_save)


def _link(entry: Entry, needs: Iterable[Entry | None]) -> None:
    """Record what an entry needs. None stands for an asset that the cache does not hold."""
    entry.needs = [need for need in needs if need]
    for need in entry.needs:
        need.consumers.add(entry)


def _props(entry: Entry) -> dict[str, Any] | None:
    return store_props(entry.asset) if entry.asset else entry.saved_props
