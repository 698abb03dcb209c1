"""The directory cache: a map from hash to an ordinary package."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fake_unreal.core.formats import usd_exports
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.guard import EnsureFailed
from fake_unreal.core.objects import Obj, State
from fake_unreal.values import DirectoryPath

if TYPE_CHECKING:
    from fake_unreal.core.session import Session
    from fake_unreal.core.translate import Recipe

PREFIXES = {"StaticMesh": "SM_", "MaterialInstanceConstant": "MI_", "Texture2D": "T_", "AnimSequence": "AS_"}


class DirectoryCache(State):
    def __init__(self, session: Session, obj: Obj) -> None:
        self.session = session
        self.obj = obj
        self.paths: dict[str, str] = {}
        self.hashes: dict[str, str] = {}
        self.referencers: dict[str, set[weakref.ref[Obj]]] = {}
        self.deletable: weakref.WeakSet[Obj] = weakref.WeakSet()

    @property
    def directory(self) -> str:
        if not self.obj.props["assetdirectory"].path:
            beside = self.obj.package.name.rsplit("/", 1)[0] + "/UsdAssets"
            self.obj.props["assetdirectory"] = DirectoryPath(self.obj.package.name if self.obj.transient else beside)
        return str(self.obj.props["assetdirectory"].path)

    def references(self) -> Iterable[Obj]:
        found = (self.session.objects.find(p) for p in self.paths.values() if p.startswith("/Engine/Transient"))
        return [asset for asset in found if asset]

    def changed(self, name: str) -> None:
        if name == "assetdirectory":
            self.rescan()

    def renamed(self, old: str, new: str) -> None:
        if hash := self.hashes.pop(old.lower(), ""):
            self.paths[hash], self.hashes[new.lower()] = new, hash
            self.obj.modify()

    def hash_of(self, asset: Obj | None) -> str:
        return self.hashes.get(asset.path.lower(), "") if asset else ""

    def refer(self, hash: str, referencer: Obj | None) -> bool:
        if hash and referencer:
            self.referencers.setdefault(hash, set()).add(weakref.ref(referencer))
        return bool(hash and referencer)

    def release(self, referencer: Obj, hashes: Iterable[str]) -> bool:
        holders = [held for hash in hashes if weakref.ref(referencer) in (held := self.referencers.get(hash, set()))]
        for held in holders:
            held.remove(weakref.ref(referencer))
        return bool(holders)

    def cache(self, hash: str, path: str, referencer: Obj | None = None) -> None:
        if not hash or not path:
            return
        if path.startswith("/Engine/Transient") and not self.session.objects.find(path):
            raise EnsureFailed(f"cache_asset was given {path}, which is transient and not loaded.")
        self.obj.modify()
        if self.paths.get(hash) != path:
            self.referencers.pop(hash, None)
        if asset := self.session.packages.load(path):
            asset.props["#hash"] = hash
        self.paths[hash], self.hashes[path.lower()] = path, hash
        self.refer(hash, referencer)

    def untrack(self, hash: str) -> str:
        self.obj.modify()
        self.referencers.pop(hash, None)
        path = self.paths.pop(hash, "")
        self.hashes.pop(path.lower(), None)
        return path

    def get(self, hash: str) -> Obj | None:
        """An asset that the registry has not scanned yet does not resolve."""
        path, session = self.paths.get(hash, ""), self.session
        known = package_of(path).lower() in session.registry.headers
        return session.packages.load(path) if known else session.objects.find(path)

    def get_or_create(self, hash: str, class_path: str, name: str, referencer: Obj | None) -> tuple[Obj, bool]:
        session = self.session
        self.obj.modify()
        confined = self.obj.props["onlyhandleassetswithinassetdirectory"]
        if confined and not self.paths.get(hash, "").startswith(self.directory):
            self.untrack(hash)
        asset = self.get(hash)
        if asset and asset.is_a(class_path):
            self.refer(hash, referencer)
            return asset, False
        prefix = PREFIXES.get(class_path.split(".")[1], "")
        name = re.sub(r"\W", "_", name if name.startswith(prefix) else prefix + name)
        if self.obj.transient:
            asset = session.new(class_path, session.transient, session.objects.unique_name(session.transient, name))
        else:
            package, number = f"{self.directory}/{name}", 0
            while session.packages.on_disk(package) or session.packages.find_asset(package):
                number += 1
                package = f"{self.directory}/{name}{number}"
            asset = session.packages.create(package, class_path)
            session.next_tick.append(lambda: asset.modify() if asset and asset.valid else None)
        # One path has one hash: a new asset that takes the name of a lost one drops its entry.
        self.untrack(self.hash_of(asset))
        self.untrack(hash)
        self.cache(hash, asset.path, referencer)
        self.deletable.add(asset)
        return asset, True

    def rescan(self) -> None:
        inside = self.directory.lower() + "/"
        for name, header in list(self.session.registry.headers.items()):
            if name.startswith(inside) and header.object_path and header.object_path.lower() not in self.hashes:
                asset = self.session.packages.load(header.object_path)
                if asset and asset.props.get("#hash") and asset.props["#hash"] not in self.paths:
                    self.cache(asset.props["#hash"], header.object_path)

    def delete_unreferenced(self) -> None:
        session = self.session
        self.obj.modify()
        unsaved = [
            asset
            for hash, path in self.paths.items()
            if (asset := session.objects.find(path))
            and asset in self.deletable
            and not self.referencers.get(hash)
            and not session.packages.on_disk(package_of(path))
        ]
        for asset in unsaved:
            asset.rooted = False
        used = session.objects.reachable()
        for asset in unsaved:
            if asset in used:
                asset.rooted = not asset.transient
            else:
                self.untrack(self.hash_of(asset))
        session.objects.collect()

    def soft_references(self) -> list[str]:
        return sorted({package_of(path) for path in self.paths.values()})

    def store(self) -> dict[str, str]:
        return self.paths

    def saved(self) -> None:
        pass

    def load(self, stored: dict[str, str]) -> None:
        self.paths = stored
        self.hashes = {path.lower(): hash for hash, path in stored.items()}
        self.session.next_tick.append(lambda: self.rescan() if self.obj.valid else None)

    def read_export(self, package: RealPackage, export: Export) -> None:
        maps = usd_exports.read_hash_maps(package, export)
        self.load(maps.paths_by_hash)
        self.hashes = {path.lower(): hash for path, hash in maps.hashes_by_path.items()}

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        saved = usd_exports.read_hash_maps(rewriter.package, export)
        spellings = {path.lower(): path for path in (*saved.hashes_by_path, *self.paths.values())}
        hashes_by_path = {spellings.get(path, path): hash for path, hash in self.hashes.items()}
        usd_exports.write_hash_maps(rewriter, export, usd_exports.HashMaps(self.paths, hashes_by_path))

    # What a stage actor asks of either cache.

    def before_stage(self) -> None:
        self.rescan()

    def has(self, hash: str) -> bool:
        return self.get(hash) is not None

    def provide(self, recipe: Recipe, needs: list[Obj], actor: Obj) -> Obj:
        asset, created = self.get_or_create(recipe.hash, recipe.class_path, recipe.name, actor)
        if created:
            recipe.fill(asset, needs)
        return asset

    def after_stage(self) -> None:
        pass

    def stage_closed(self, actor: Obj) -> None:
        self.obj.modify()
        self.release(actor, list(self.referencers))
        if self.obj.props["cleanupunreferencedassets"]:
            self.session.next_tick.append(lambda: self.delete_unreferenced() if self.obj.valid else None)
