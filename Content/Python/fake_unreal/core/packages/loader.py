"""Bringing assets into memory: making new ones, and loading saved ones."""

from __future__ import annotations

import copy
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.own_package import Record
from fake_unreal.core.formats.paths import package_of, short_name
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages.engine_content import engine_asset, is_engine_content
from fake_unreal.core.packages.files import PackageFiles
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.package_source import PackageSource, source_of
from fake_unreal.core.packages.real_classes import RealClasses
from fake_unreal.core.packages.real_loader import RealLoader
from fake_unreal.core.packages.registry import Registry
from fake_unreal.values import copy_of, from_stored, to_stored


def followed(obj: Obj | None) -> Obj | None:
    """Return what a redirector leads to. Any other object is returned as it is."""
    if obj and obj.klass.name == "ObjectRedirector":
        return obj.refs[0] if obj.refs else None
    return obj


def asset_of(package: Obj) -> Obj | None:
    """Return the asset of a package that is in memory. In a real package it need not have the package's name."""
    if source := source_of(package):
        return source.asset if source.is_loaded else None
    return package.children.get(short_name(package.name).lower())


def store_props(obj: Obj) -> dict[str, Any]:
    """Return an object's properties as JSON. A reference is stored as its "object" path and its "class"."""

    def store_reference(target: Obj) -> dict[str, str]:
        stored = {"object": target.path, "class": target.klass.path}
        # The assets inside a budgeted cache must find each other even in a copy of that cache.
        if obj.outer and target.outer is obj.outer and obj.outer.is_a(class_paths.BUDGETED_CACHE):
            stored["sibling"] = target.name
        return stored

    return {name: to_stored(value, store_reference) for name, value in obj.props_to_save().items()}


def stored_reference(stored: Any) -> str:
    """Return the path that one of the values of `store_props` refers to, or an empty text if it is no reference."""
    return stored.get("object", "") if isinstance(stored, dict) else ""


class PackageLoader:
    """Finds assets in memory, and loads them. Loading does not ask the asset registry, as in the engine."""

    def __init__(self, runtime: Runtime, mounts: Mounts) -> None:
        self.runtime = runtime
        self.mounts = mounts
        self.registry = Registry(mounts, runtime.log)
        self.files = PackageFiles(mounts, self.registry, runtime.log, runtime.launch.has_source_control)
        self.real_classes = RealClasses(runtime.classes, self.files.read_real_tables)
        self._real_loader = RealLoader(runtime, mounts, self.real_classes, self.load_package)
        # How many assets were read from disk.
        self.loads = 0

    def create(self, package: str, class_path: str) -> Obj:
        """Make a new, unsaved asset in a package of its own."""
        outer = self.runtime.objects.find(package) or self.runtime.new(class_paths.PACKAGE, None, package)
        asset = self.runtime.new(class_path, outer, short_name(package))
        asset.rooted = True
        return asset

    def duplicate(self, source: Obj, package: str) -> Obj:
        """Make an unsaved copy of an asset. Of a real one, only what the headless engine models is copied."""
        asset = self.create(package, source.klass.path)
        asset.props.update({name: copy_of(value) for name, value in source.props.items()})
        asset.refs = list(source.refs)
        if asset.state:
            asset.state.load(copy.deepcopy(source.state.store()))
            asset.state.duplicated(source)
        asset.modify()
        return asset

    def find_asset(self, path: str) -> Obj | None:
        """Return an object that is in memory. A package's name stands for the asset of the same name in it."""
        return self.runtime.objects.find(path if "." in path else f"{path}.{short_name(path)}")

    def is_taken(self, package: str) -> bool:
        """Return whether a package has a file, or an asset in memory."""
        return self.files.exists(package) or self.find_asset(package) is not None

    def load(self, path: str, follow: bool = True) -> Obj | None:
        """Return an object, and load its package if need be. `follow` goes on from a redirector to its target."""
        obj = self.find_asset(path)
        if obj is None:
            self.load_package(package_of(path))
            obj = self.find_asset(path)
        return followed(obj) if follow else obj

    def load_if_registered(self, path: str) -> Obj | None:
        """Load as the USD plugin does. It asks the registry first, so a file that is not scanned yet is not found."""
        if self.registry.header(package_of(path)):
            return self.load(path)
        return self.find_asset(path)

    def load_class(self, path: str) -> Klass | None:
        """Return a class, and if it is a Blueprint's, load that Blueprint if need be."""
        classes = self.runtime.classes
        klass = classes.load(path)
        if klass is None and self.load_package(package_of(path)):
            return classes.load(path)
        return klass

    def load_package(self, name: str) -> Obj | None:
        """Load a package, unless it is in memory, and return its asset."""
        objects = self.runtime.objects
        if package := objects.find(name):
            source = source_of(package)
            if asset_of(package) or (source and source.is_loaded):
                return asset_of(package)
            package.state = None
            package.dirty = False
        if record := self.files.read_own(name):
            is_actor = ":" in record.header.object_path
            return self._load_own_actor(name, record) if is_actor else self._load_own(name, record)
        if real := self.files.read_real(name):
            self._load_real(real)
        package = objects.find(name)
        return asset_of(package) if package else None

    def _load_own(self, package: str, record: Record) -> Obj:
        self.loads += 1
        # It is made before what it refers to is loaded, so that assets may refer to each other.
        asset = self.create(package, record.header.class_path)
        self.load_props(asset, record.body["props"])
        asset.refs = [ref for ref in map(self.load, record.body["refs"]) if ref]
        if asset.refs and hidden.CONTENT in asset.props and not _has_slots_or_textures(asset):
            # Earlier releases saved a generated asset's materials or textures as bare references.
            used = asset.refs
            asset.refs = []
            asset_settings.set_used_assets(asset, used)
        if asset.state:
            asset.state.load(record.body["state"])
        return asset

    def _load_own_actor(self, name: str, record: Record) -> Obj | None:
        """An actor's own package imports its level, so the map is loaded first. Without map or class, it is empty."""
        self.loads += 1
        world = self.load(record.header.object_path.partition(":")[0])
        actor: Obj | None = world.state.place(record.body) if world and world.is_a(class_paths.WORLD) else None
        self.give_own_package(actor, name)
        return actor

    def give_own_package(self, actor: Obj | None, name: str) -> None:
        """Make the package that an actor is saved in, apart from its map."""
        package = self.runtime.objects.find(name) or self.runtime.new(class_paths.PACKAGE, None, name)
        package.state = PackageSource(actor)
        if actor:
            actor.external_package = package

    def _load_real(self, real: RealPackage) -> None:
        self.loads += 1
        try:
            self._real_loader.load(real)
        except UnreadablePackageError as error:
            self.runtime.log.write("LoadErrors", "Error", f"{real.name} cannot be loaded, because {error}.")

    def load_props(self, obj: Obj, stored_props: dict[str, Any]) -> None:
        """Take back what `store_props` returned. As in the engine, a property that the class has lost is dropped."""

        def load_reference(stored: dict[str, str]) -> Obj | None:
            if obj.outer and "sibling" in stored:
                return obj.outer.children.get(stored["sibling"].lower())
            return self._load_import(stored["object"], stored.get("class", ""))

        for name, stored in stored_props.items():
            if name in obj.props or name.startswith(hidden.PREFIX):
                obj.props[name] = from_stored(stored, load_reference)

    def _load_import(self, path: str, class_path: str) -> Obj | None:
        """What cannot be loaded becomes None, and the next save makes that permanent."""
        if found := self.load(path):
            return found
        if class_path and is_engine_content(path, self.mounts):
            return engine_asset(self.runtime, path, self.runtime.classes.load(class_path) or class_paths.OBJECT)
        self.runtime.log.write("LogLinker", "Warning", f"Failed to load '{path}'.")
        return None


def _has_slots_or_textures(asset: Obj) -> bool:
    return bool(asset.props.get("staticmaterials") or asset.props.get("textureparametervalues"))
