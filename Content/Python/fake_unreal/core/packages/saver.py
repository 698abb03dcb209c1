"""Saving packages: an own one is written anew, and a real one is rewritten where it changed."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import own_package
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.formats.own_package import Header
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.formats.rewriter import UnsupportedChangeError
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages.loader import PackageLoader, store_props
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.own_objects import ObjectWriter
from fake_unreal.core.packages.package_source import source_of
from fake_unreal.core.packages.real_source import RealSource, real_source


class PackageSaver(PackageLoader):
    """Adds saving to the loader."""

    def __init__(self, runtime: Runtime, mounts: Mounts) -> None:
        super().__init__(runtime, mounts)
        # Each is told the name of every package that has been saved.
        self.on_saved: list[Callable[[str], None]] = []
        # What a test does to a package's asset just before its next save, by the package's lower-case name.
        self.before_next_save: dict[str, Callable[[Obj], None]] = {}

    def save_package(self, package: Obj) -> bool:
        """Save a package as a script does. The file of one that has lost its actor is deleted (FileHelpers.cpp)."""
        source = source_of(package)
        if source and not source.is_loaded:
            self.files.delete(package.name)
            package.dirty = False
            package.rooted = False
            return True
        asset = self.load_package(package.name)
        return asset is None or self.save(asset)

    def save(self, asset: Obj, extension: str = "") -> bool:
        """Save an asset's package, whether or not it has changed. If that fails, the log says why."""
        package = asset.package
        if not self.mounts.is_mounted(package.name):
            return False
        if spoil := self.before_next_save.pop(package.name.lower(), None):
            spoil(asset)
        source = real_source(package)
        if source and asset in source.objects.values():
            is_saved = self._save_real(package, source)
        else:
            is_saved = self._save_own(asset, extension or _extension_for(asset))
        if not is_saved:
            return False
        package.dirty = False
        for listener in self.on_saved:
            listener(package.name)
        others = asset.state.packages_saved_with_it() if asset.state else []
        results = [self.save_package(other) for other in others]
        return all(results)

    def _save_real(self, package: Obj, source: RealSource) -> bool:
        file = self.files.file(package.name, _extension_for(source.asset))
        try:
            data = source.rewritten()
        except (UnsupportedChangeError, UnreadablePackageError) as error:
            message = f"Cannot save '{file}'. A real editor wrote it, and fake_unreal cannot write this: {error}."
            self.runtime.log.write("LogSavePackage", "Error", message)
            return False
        if not self.files.replace(file, lambda stream: stream.write(data)):
            return False
        source.mark_as_saved(RealPackage(package.name, data))
        source.missing_imports.clear()
        source.nulled.clear()
        for obj in source.objects.values():
            if obj.state:
                obj.state.saved()
        return True

    def _save_own(self, asset: Obj, extension: str) -> bool:
        package = asset.package.name
        layout = Layout(self.runtime.launch.version, package)
        # A cache's export is made from its state.
        if not asset.is_a(class_paths.BUDGETED_CACHE, class_paths.DIRECTORY_CACHE):
            ObjectWriter(self.runtime, layout, asset).add_exports()
        soft_references = asset.state.soft_references() if asset.state else []
        header = Header(package, asset.path, asset.klass.path, layout.imported_packages(), soft_references)
        if not self.write(self.files.file(package, extension), header, _body_of(asset), layout):
            return False
        if asset.state:
            asset.state.saved()
        return True

    def write(self, file: Path, header: Header, body: dict[str, Any], layout: Layout | None = None) -> bool:
        """Write an own package. `layout` has the exports that were made from objects in memory."""
        if file.exists() and not own_package.read_header(file):
            self.runtime.log.write("LogSavePackage", "Error", f"Cannot save '{file}' over a real package.")
            return False
        version = self.runtime.launch.version
        return self.files.replace(file, lambda stream: own_package.write(stream, version, header, body, layout))


def _body_of(asset: Obj) -> dict[str, Any]:
    if asset.external_package and asset.outer and asset.outer.outer:
        world = asset.outer.outer
        return world.state.describe(asset)
    state = asset.state.store() if asset.state else None
    return {"props": store_props(asset), "refs": [ref.path for ref in asset.refs], "state": state}


def _extension_for(asset: Obj | None) -> str:
    return ".umap" if asset and asset.is_a(class_paths.WORLD) else ".uasset"
