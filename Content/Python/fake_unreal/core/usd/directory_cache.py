"""The directory cache, from 5.5: a map from each hash to an ordinary package (USDAssetCache3.cpp)."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any, Callable

from fake_unreal.core.base import hidden
from fake_unreal.core.base.guard import EnsureFailed
from fake_unreal.core.formats import usd_exports
from fake_unreal.core.formats.paths import folder_of, package_of
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import TRANSIENT_PACKAGE
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.loader import asset_of
from fake_unreal.core.packages.unique_names import unique_package
from fake_unreal.core.usd import naming
from fake_unreal.core.usd.recipe import AssetCache, Needs, Recipe
from fake_unreal.values import DirectoryPath


class DirectoryCache(AssetCache):
    """It has no budget and evicts nothing. Only its two maps are saved."""

    def __init__(self, obj: Obj, packages: Packages) -> None:
        self.obj = obj
        self._packages = packages
        self._runtime = packages.runtime
        self.paths: dict[str, str] = {}
        # The reverse map, by lower-case path. Like the engine's, it keeps a path whose hash was given to another asset.
        self.hashes: dict[str, str] = {}
        # What uses each hash. A referencer that dies is not removed.
        self.referencers: dict[str, set[weakref.ref[Obj]]] = {}
        # The assets that the cache made itself, which alone it may clean up.
        self.deletable: weakref.WeakSet[Obj] = weakref.WeakSet()

    @property
    def directory(self) -> str:
        """The content folder for new assets. If none is set, `UsdAssets` beside the cache becomes it.

        A transient cache has the transient package, whatever it is told.
        """
        props = self.obj.props
        if self.obj.transient:
            props["assetdirectory"] = DirectoryPath(TRANSIENT_PACKAGE)
        elif not props["assetdirectory"].path:
            props["assetdirectory"] = DirectoryPath(f"{folder_of(self.obj.package.name)}/UsdAssets")
        return str(props["assetdirectory"].path)

    # Entries.

    def hash_of(self, asset: Obj | None) -> str:
        """Return an asset's hash, or an empty text if it is not tracked."""
        return self.hashes.get(asset.path.lower(), "") if asset else ""

    def get(self, hash: str) -> Obj | None:
        """Load the asset of a hash. An entry whose asset is gone gives None, and stays."""
        return self._packages.load_if_registered(self.paths.get(hash, ""))

    def cache(self, hash: str, path: str, referencer: Obj | None = None) -> None:
        """Map a hash to a path. That loads the asset and overwrites its original hash, without marking it unsaved."""
        if not hash or not path:
            return
        if path.startswith(TRANSIENT_PACKAGE) and not self._runtime.objects.find(path):
            raise EnsureFailed(f"cache_asset was given {path}, which is transient and not loaded.")
        self.obj.modify()
        if self.paths.get(hash) != path:
            self.referencers.pop(hash, None)
        if asset := self._packages.load(path):
            asset.props[hidden.ORIGINAL_HASH] = hash
        self.paths[hash] = path
        self.hashes[path.lower()] = hash
        self.add_referencer(hash, referencer)

    def untrack(self, hash: str) -> str:
        """Forget an entry and return its path. Its file stays, so the next rescan adopts it again."""
        self.obj.modify()
        self.referencers.pop(hash, None)
        path = self.paths.pop(hash, "")
        self.hashes.pop(path.lower(), None)
        return path

    def get_or_create(self, hash: str, class_path: str, name: str, referencer: Obj | None) -> tuple[Obj, bool]:
        """Return the asset of a hash, and whether it is new. A hit checks only the class, never the original hash."""
        self.obj.modify()
        is_confined = self.obj.props["onlyhandleassetswithinassetdirectory"]
        # The engine compares the bare text too, so UsdAssets2 counts as inside UsdAssets.
        if is_confined and not self.paths.get(hash, "").startswith(self.directory):
            self.untrack(hash)
        asset = self.get(hash)
        if asset and asset.is_a(class_path):
            self.add_referencer(hash, referencer)
            return asset, False
        asset = self._create_asset(class_path, name)
        # One path has one hash, so a new asset that takes the name of a lost one drops that one's entry.
        self.untrack(self.hash_of(asset))
        self.untrack(hash)
        self.cache(hash, asset.path, referencer)
        self.deletable.add(asset)
        return asset, True

    def _create_asset(self, class_path: str, desired_name: str) -> Obj:
        runtime = self._runtime
        name = naming.asset_name(class_path, desired_name)
        if self.obj.transient:
            return runtime.new(class_path, runtime.transient, runtime.objects.unique_name(runtime.transient, name))
        asset = self._packages.create(unique_package(self._packages, f"{self.directory}/{name}"), class_path)
        # The engine marks it as unsaved in a deferred task, which a script that does not tick never reaches.
        runtime.on_next_tick(asset, asset.modify)
        return asset

    def rescan(self) -> None:
        """Load every untracked asset under the directory, and adopt those whose original hash is not taken."""
        for path in self._paths_in_directory():
            if path.lower() not in self.hashes:
                asset = self._packages.load(path)
                original_hash = asset.props.get(hidden.ORIGINAL_HASH) if asset else ""
                if original_hash and original_hash not in self.paths:
                    self.cache(original_hash, path)

    def _paths_in_directory(self) -> list[str]:
        """Return the assets that the registry lists under the directory: those it has scanned, and unsaved ones."""
        inside = f"{self.directory.lower()}/"
        headers = self._packages.registry.headers
        paths = [header.object_path for name, header in headers.items() if name.startswith(inside)]
        for name, package in self._runtime.objects.packages.items():
            if name not in headers and name.startswith(inside) and (asset := asset_of(package)):
                paths.append(asset.path)
        return [path for path in paths if path]

    # Referencers, and cleaning up.

    def add_referencer(self, hash: str, referencer: Obj | None) -> bool:
        """Note that an object uses a hash, and return whether both were given."""
        if not hash or not referencer:
            return False
        self.referencers.setdefault(hash, set()).add(weakref.ref(referencer))
        return True

    def remove_referencer(self, referencer: Obj, hashes: Iterable[str]) -> bool:
        """Drop an object as a user of these hashes, and return whether it used any."""
        weak_referencer = weakref.ref(referencer)
        used_any = False
        for hash in hashes:
            if weak_referencer in self.referencers.get(hash, ()):
                self.referencers[hash].remove(weak_referencer)
                used_any = True
        return used_any

    def delete_unreferenced(self) -> None:
        """Delete the unused assets that were never saved. A saved one is always skipped, so the folder only grows."""
        objects = self._runtime.objects
        self.obj.modify()
        candidates = [asset for asset in map(self._asset_if_disposable, self.paths) if asset]
        for asset in candidates:
            asset.rooted = False
        in_use = objects.reachable()
        for asset in candidates:
            if asset in in_use:
                asset.rooted = not asset.transient
            else:
                self.untrack(self.hash_of(asset))
        objects.collect()

    def _asset_if_disposable(self, hash: str) -> Obj | None:
        path = self.paths[hash]
        asset = self._runtime.objects.find(path)
        if asset is None or asset not in self.deletable or self.referencers.get(hash):
            return None
        return None if self._packages.files.exists(package_of(path)) else asset

    # What a stage actor asks.

    def before_stage(self) -> None:
        self.rescan()

    def provide(self, recipe: Recipe, make_needs: Callable[[], Needs], actor: Obj) -> tuple[Obj, bool]:
        asset, is_new = self.get_or_create(recipe.hash, recipe.class_path, recipe.name, actor)
        if is_new:
            recipe.fill(asset, make_needs())
        return asset, is_new

    def use(self, asset: Obj, actor: Obj) -> str:
        hash = self.hash_of(asset)
        self.add_referencer(hash, actor)
        return hash

    def blocks_import(self, hash: str) -> bool:
        """Tell whether a MaterialX import skips an asset: it does if the hash is tracked, even with no file."""
        return self.paths.get(hash, "").lower() in self.hashes

    def stage_closed(self, actor: Obj) -> None:
        self.obj.modify()
        self.remove_referencer(actor, self.referencers)
        if self.obj.props["cleanupunreferencedassets"]:
            self._runtime.on_next_tick(self.obj, self.delete_unreferenced)

    # What the object system asks.

    def references(self) -> Iterable[Obj]:
        """It keeps only its transient assets alive. To the others it has soft references."""
        transient_paths = (path for path in self.paths.values() if path.startswith(TRANSIENT_PACKAGE))
        return [asset for asset in map(self._runtime.objects.find, transient_paths) if asset]

    def changed(self, name: str) -> None:
        if name == "assetdirectory":
            self.rescan()
        elif name == "hashtoassetpaths":
            self._follow_assigned_paths()

    def _follow_assigned_paths(self) -> None:
        """Rebuild the reverse map. No asset is loaded or changed."""
        self.hashes = _reversed(self.paths)
        self.referencers = {hash: users for hash, users in self.referencers.items() if hash in self.paths}

    def renamed(self, old: str, new: str) -> None:
        if hash := self.hashes.pop(old.lower(), ""):
            self.paths[hash] = new
            self.hashes[new.lower()] = hash
            self.obj.modify()

    def soft_references(self) -> list[str]:
        return sorted({package_of(path) for path in self.paths.values()})

    def store(self) -> dict[str, Any]:
        """Return the paths by hash. The reverse map is stored only if it does not follow from them."""
        if self.hashes == _reversed(self.paths):
            return self.paths
        return {**self.paths, hidden.REVERSE_MAP: self.hashes}

    def load(self, stored: dict[str, Any]) -> None:
        reverse_map = stored.pop(hidden.REVERSE_MAP, None)
        self.paths = stored
        self.hashes = _reversed(stored) if reverse_map is None else reverse_map
        self._runtime.on_next_tick(self.obj, self.rescan)

    def read_export(self, package: RealPackage, export: Export) -> None:
        maps = usd_exports.read_hash_maps(package, export)
        self.load(maps.paths_by_hash)
        self.hashes = {path.lower(): hash for path, hash in maps.hashes_by_path.items()}

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        saved = usd_exports.read_hash_maps(rewriter.package, export)
        spellings = {path.lower(): path for path in (*saved.hashes_by_path, *self.paths.values())}
        hashes_by_path = {spellings.get(path, path): hash for path, hash in self.hashes.items()}
        usd_exports.write_hash_maps(rewriter, export, usd_exports.HashMaps(self.paths, hashes_by_path))


def _reversed(paths: dict[str, str]) -> dict[str, str]:
    """Return the hash of each lower-case path. Of several hashes for one path, the last wins."""
    return {path.lower(): hash for hash, path in paths.items()}
