"""The budgeted cache: one package, most recently used first, with two size limits."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fake_unreal.core.formats import usd_exports
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.guard import EnsureFailed
from fake_unreal.core.objects import Obj, State

if TYPE_CHECKING:
    from fake_unreal.core.session import Session
    from fake_unreal.core.translate import Recipe

EVICTED, UNREFERENCED, REFERENCED, PERSISTENT = range(4)
PERSISTABLE = tuple(
    f"/Script/Engine.{name}"
    for name in ("Texture2D", "MaterialInterface", "StaticMesh", "SkeletalMesh", "Skeleton", "PhysicsAsset")
)


@dataclass(eq=False)
class Info:
    hash: str
    name: str
    class_path: str
    asset: Obj | None
    size: int = 0
    storage: int = EVICTED
    bulk: dict[str, Any] | None = None
    needs: list[Info] = field(default_factory=list)
    consumers: set[Info] = field(default_factory=set)
    # Weak keys that stay when their object dies.
    referencers: set[weakref.ref[Obj]] = field(default_factory=set)


class BudgetedCache(State):
    def __init__(self, session: Session, obj: Obj) -> None:
        self.session = session
        self.obj = obj
        self.infos: OrderedDict[str, Info] = OrderedDict()
        self.by_name: dict[str, Info] = {}

    def references(self) -> Iterable[Obj]:
        return [info.asset for info in self.infos.values() if info.asset]

    def changed(self, name: str) -> None:
        if name.startswith("unreferenced") or not self.obj.transient:
            self.refresh()

    def path(self, info: Info) -> str:
        return f"{self.obj.path}:{info.name}"

    def info_of(self, asset: Obj | None) -> Info | None:
        info = self.by_name.get(asset.name.lower()) if asset else None
        return info if info and info.asset is asset else None

    def touch(self, info: Info, referencer: Obj | None = None) -> None:
        self.infos.move_to_end(info.hash, last=False)
        if referencer:
            info.referencers.add(weakref.ref(referencer))

    def cache(self, hash: str, asset: Obj | None, referencer: Obj | None) -> None:
        log = self.session.log.write
        if asset is None:
            return log("LogUsd", "Warning", f"A null asset cannot be cached under hash '{hash}'.")
        if known := self.info_of(asset):
            if known.hash != hash:
                return log("LogUsd", "Warning", f"'{asset.path}' is already cached under hash '{known.hash}'.")
            self.obj.modify()
            return self.touch(known, referencer)
        if not self.can_remove(hash):
            return log("LogUsd", "Error", f"Hash collision: the asset cached under '{hash}' is in use.")
        if asset.package is not self.session.transient and asset.outer is not self.obj:
            raise EnsureFailed(f"cache_asset needs a transient asset, and {asset.path} is not.")
        self.remove(hash)
        self.obj.modify()
        name = asset.name
        while name.lower() in self.by_name or name.lower() in self.obj.children:
            name = self.session.objects.unique_name(self.obj, asset.name)
        self.session.objects.move(asset, self.obj, name)
        self.infos[hash] = self.by_name[name.lower()] = Info(hash, name, asset.klass.path, asset)
        return self.touch(self.infos[hash], referencer)

    def get(self, hash: str, referencer: Obj | None = None) -> Obj | None:
        info = self.infos.get(hash)
        if info is None:
            return None
        if info.asset is None:
            needs = [need.asset or self.get(need.hash, referencer) for need in info.needs]
            self.session.loads += 1
            info.asset = self.session.new(info.class_path, self.obj, info.name)
            info.asset.transient = True
            info.asset.refs = [need for need in needs if need]
            self.session.packages.load_props(info.asset, info.bulk or {})
        self.touch(info, referencer)
        return info.asset

    def can_remove(self, hash: str) -> bool:
        info = self.infos.get(hash)
        return info is None or not (info.referencers or info.consumers)

    def remove(self, hash: str) -> Obj | None:
        info = self.infos.get(hash)
        if info is None:
            return None
        in_use = not self.can_remove(hash)
        self.obj.modify()
        self._drop(info)
        if in_use:
            raise EnsureFailed(f"remove_asset removed {self.path(info)}, which is in use.")
        return info.asset

    def _drop(self, info: Info) -> None:
        del self.infos[info.hash], self.by_name[info.name.lower()]
        for need in info.needs:
            need.consumers.discard(info)
        for consumer in info.consumers:
            consumer.needs.remove(info)

    def release(self, referencer: Obj) -> bool:
        holder = weakref.ref(referencer)
        held = [info for info in self.infos.values() if holder in info.referencers]
        for info in held:
            info.referencers.remove(holder)
        return bool(held)

    def _limit(self, name: str) -> int:
        megabytes = self.obj.props[name + "assetstoragesizemb"]
        return 2**64 - 1 if megabytes < 0 else int(megabytes + 0.5) * 1_000_000

    def refresh(self) -> None:
        self.obj.modify()
        for info in self.infos.values():
            if not info.size and info.asset:
                info.size = info.asset.props.get("#size", 1000)
                info.needs = [need for need in map(self.info_of, dict.fromkeys(info.asset.refs)) if need]
                for need in info.needs:
                    need.consumers.add(info)
        limits = {PERSISTENT: self._limit("persistent"), UNREFERENCED: self._limit("unreferenced")}
        used = {PERSISTENT: 0, UNREFERENCED: 0, REFERENCED: 0, EVICTED: 0}
        visited: set[Info] = set()
        for info in self.infos.values():
            self._place(info, limits, used, visited)
        for info in [info for info in self.infos.values() if info.storage == EVICTED]:
            self._drop(info)
        if self.session.cvars["usd.ondemandcachedassetloading"] == "1":
            for info in self.infos.values():
                self._unload(info)
        unreferenced, persistent = (
            f"{used[kind] / 1e6:.3f} out of max {limits[kind] // 1_000_000 % 2**32} MB"
            for kind in (UNREFERENCED, PERSISTENT)
        )
        self.session.log.write(
            "LogUsd",
            "Log",
            f"Finished asset cache '{self.obj.name}' storage refresh in 0.000 seconds: "
            f"{unreferenced} of unreferenced assets, {persistent} of persistent assets",
        )

    def _place(self, info: Info, limits: dict[int, int], used: dict[int, int], visited: set[Info]) -> int:
        if info in visited:
            return info.storage
        visited.add(info)
        worst = min([self._place(need, limits, used, visited) for need in info.needs], default=PERSISTENT)
        fits = {kind: used[kind] + info.size <= limit for kind, limit in limits.items()}
        persistable = self.session.classes.get(info.class_path).descends(*PERSISTABLE)
        if fits[PERSISTENT] and worst == PERSISTENT and persistable and not self.obj.transient:
            info.storage = PERSISTENT
        elif _referenced(info):
            info.storage = REFERENCED
        else:
            info.storage = UNREFERENCED if fits[UNREFERENCED] and worst != EVICTED else EVICTED
        used[info.storage] += info.size
        if self.session.log.shows("LogUsd", "Verbose"):
            size = f"{info.size / 1e6:.3f} MB"
            self.session.log.write(
                "LogUsd",
                "Verbose",
                f"Asset '{self.path(info)}' (class {info.class_path}, hash '{info.hash}', size {size} on memory, "
                f"{size} on disk) fits in persistent? {fits[PERSISTENT]:d}, fits in unreferenced? "
                f"{fits[UNREFERENCED]:d}, referencer count {len(info.referencers)}, dependency count "
                f"{len(info.needs)}. Target storage: {info.storage}",
            )
        return info.storage

    def _unload(self, info: Info) -> bool:
        if info.asset is None:
            return True
        if info.bulk is None or info.referencers or not all(map(self._unload, info.consumers)):
            return False
        objects, transient = self.session.objects, self.session.transient
        objects.move(info.asset, transient, objects.unique_name(transient, info.name))
        info.asset = None
        return True

    def soft_references(self) -> list[str]:
        return []

    def _bulk(self, info: Info) -> dict[str, Any] | None:
        return self.session.packages.store_props(info.asset) if info.asset else info.bulk

    def store(self) -> list[Any]:
        return [
            [info.hash, info.name, info.class_path, info.size, self._bulk(info), [need.hash for need in info.needs]]
            for info in self.infos.values()
            if info.storage == PERSISTENT
        ]

    def saved(self) -> None:
        for info in self.infos.values():
            if info.storage == PERSISTENT:
                info.bulk = self._bulk(info)
            elif info.asset:
                info.bulk = None

    def load(self, stored: list[Any]) -> None:
        for hash, name, class_path, size, bulk, _ in stored:
            self.infos[hash] = self.by_name[name.lower()] = Info(hash, name, class_path, None, size, PERSISTENT, bulk)
        for hash, *_, needs in stored:
            self.infos[hash].needs = [self.infos[need] for need in needs if need in self.infos]
            for need in self.infos[hash].needs:
                need.consumers.add(self.infos[hash])

    def read_export(self, package: RealPackage, export: Export) -> None:
        entries = usd_exports.read_budgeted_entries(package, export)
        hashes = {entry.path: entry.hash for entry in entries}
        rows = []
        for entry in entries:
            self.session.packages.real_classes.find_or_declare(entry.class_path, "/Script/CoreUObject.Object")
            needs = [hashes[path] for path in entry.dependencies if path in hashes]
            name = entry.path.rpartition(":")[2]
            rows.append([entry.hash, name, entry.class_path, entry.disk_size, {"#size": entry.disk_size}, needs])
        self.load(rows)

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        saved = {
            (each.hash, each.path.rpartition(":")[2]): each
            for each in usd_exports.read_budgeted_entries(rewriter.package, export)
        }
        entries = []
        for info in self.infos.values():
            if info.storage == PERSISTENT:
                needs = tuple(map(self.path, info.needs))
                sizes = (info.size,) * 4
                new = usd_exports.BudgetedEntry("", info.hash, info.class_path, info.name, (), *sizes)
                entries.append(
                    replace(saved.get((info.hash, info.name), new), path=self.path(info), dependencies=needs)
                )
        usd_exports.write_budgeted_entries(rewriter, export, entries)

    # What a stage actor asks of either cache.

    def before_stage(self) -> None:
        pass

    def has(self, hash: str) -> bool:
        return hash in self.infos

    def provide(self, recipe: Recipe, needs: list[Obj], actor: Obj) -> Obj | None:
        if recipe.hash not in self.infos:
            asset = self.session.new(recipe.class_path, self.session.transient)
            self.session.objects.move(asset, self.session.transient, recipe.name)
            recipe.fill(asset, needs)
            self.cache(recipe.hash, asset, actor)
        return self.get(recipe.hash, actor)

    def after_stage(self) -> None:
        if any(not info.size for info in self.infos.values()):
            self.refresh()

    def stage_closed(self, actor: Obj) -> None:
        self.release(actor)
        self.refresh()


def _referenced(info: Info) -> bool:
    return bool(info.referencers) or any(map(_referenced, info.consumers))
