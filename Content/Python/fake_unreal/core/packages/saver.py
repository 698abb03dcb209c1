"""Saving packages: an own one is written anew, and a real one is rewritten where it changed."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import own_package
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.own_exports import SavedActor
from fake_unreal.core.formats.own_package import Header
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.formats.rewriter import UnsupportedChangeError
from fake_unreal.core.objects.obj import Klass, Obj, key
from fake_unreal.core.packages.loader import PackageLoader, store_props, stored_reference
from fake_unreal.core.packages.real_source import RealSource, real_source


class PackageSaver(PackageLoader):
    """Adds saving to the loader."""

    def save(self, asset: Obj, extension: str = "") -> bool:
        """Save an asset's package, whether or not it has changed. If that fails, the log says why."""
        package = asset.package
        if not self.mounts.is_mounted(package.name):
            return False
        source = real_source(package)
        if source and asset in source.objects.values():
            is_saved = self._save_real(package, source)
        else:
            is_saved = self._save_own(asset, extension or _extension_for(asset))
        if is_saved:
            package.dirty = False
        return is_saved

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
        for obj in source.objects.values():
            if obj.state:
                obj.state.saved()
        return True

    def _save_own(self, asset: Obj, extension: str) -> bool:
        package = asset.package.name
        soft_references = asset.state.soft_references() if asset.state else []
        header = Header(package, asset.path, asset.klass.path, self._hard_references(asset), soft_references)
        state = asset.state.store() if asset.state else None
        body = {"props": store_props(asset), "refs": [ref.path for ref in asset.refs], "state": state}
        actors = state["actors"] if state and asset.is_a(class_paths.WORLD) else ()
        if not self.write(self.files.file(package, extension), header, body, actors):
            return False
        if asset.state:
            asset.state.saved()
        return True

    def _hard_references(self, asset: Obj) -> list[str]:
        """Return the other packages that an asset, or anything saved inside it, refers to."""
        packages = set()
        for inner in asset.walk():
            if not inner.transient:
                for value in (*inner.refs, *inner.props.values()):
                    if isinstance(value, Obj) and not value.transient:
                        packages.add(value.package.name)
        packages.discard(asset.package.name)
        return sorted(filter(self.mounts.is_mounted, packages))

    def write(self, file: Path, header: Header, body: dict[str, Any], actors: Sequence[dict[str, Any]] = ()) -> bool:
        """Write an own package. `actors` are those in it, as `World.describe` gives them."""
        if file.exists() and not own_package.read_header(file):
            self.runtime.log.write("LogSavePackage", "Error", f"Cannot save '{file}' over a real package.")
            return False
        stage_actors = []
        for actor in actors:
            klass = self.runtime.classes.get(actor["class"])
            if klass.descends(class_paths.STAGE_ACTOR):
                stage_actors.append(self._stage_actor(actor["name"], klass, actor["props"]))
        version = self.runtime.launch.version
        return self.files.replace(file, lambda stream: own_package.write(stream, version, header, body, stage_actors))

    def _stage_actor(self, name: str, klass: Klass, props: dict[str, Any]) -> SavedActor:
        """Like the engine, this keeps only the properties that differ from the class default object's."""
        defaults = store_props(self.runtime.default_object(klass))
        declared = self.runtime.classes.get(class_paths.STAGE_ACTOR).declared
        changed = {option: props[key(option)] for option in declared if props[key(option)] != defaults[key(option)]}
        layer = changed.pop("root_layer", None)
        root_layer = layer["fields"]["file_path"] if layer else ""
        cache = changed.pop("asset_cache", None) or changed.pop("usd_asset_cache", None)
        return SavedActor(name, klass.path, root_layer, stored_reference(cache), changed)


def _extension_for(asset: Obj | None) -> str:
    return ".umap" if asset and asset.is_a(class_paths.WORLD) else ".uasset"
