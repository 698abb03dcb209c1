"""Deleting, renaming, reloading and unloading packages. Each of these touches whatever refers to the package."""

from __future__ import annotations

from collections.abc import Mapping

from fake_unreal.core.base import class_paths
from fake_unreal.core.base.guard import EngineCrash
from fake_unreal.core.base.perforce import is_read_only
from fake_unreal.core.formats.paths import short_name
from fake_unreal.core.objects.obj import Obj, map_objects
from fake_unreal.core.packages.loader import asset_of, followed
from fake_unreal.core.packages.real_source import real_source
from fake_unreal.core.packages.saver import PackageSaver


class Packages(PackageSaver):
    """Everything that the editor does with packages. Loading and saving are in its bases."""

    def force_delete(self, assets: list[Obj]) -> bool:
        """Delete assets whether or not anything refers to them, and return whether all are gone (ObjectTools.cpp).

        References in memory are cleared first, Python's among them. An asset that is still referenced then stays.
        """
        launch = self.runtime.launch
        self.runtime.transactions.reset()
        for referencer in self._replace_references(dict.fromkeys(assets)):
            referencer.modify()
        for asset in assets:
            if not asset.is_held_natively:
                self._delete(asset.package)
            elif launch.commandlet and launch.version == "5.5":
                raise EngineCrash(f"{asset.path} is still referenced, and a commandlet has no undo buffer to ask why.")
            else:
                self.runtime.log.write("LogObjectTools", "Warning", f"{asset.path} is in use, and was not deleted.")
        self.runtime.objects.collect()
        return not any(asset.valid for asset in assets)

    def _delete(self, package: Obj) -> None:
        self.discard(package)
        self.files.delete(package.name)

    def discard(self, package: Obj) -> None:
        """Take a package out of memory, and empty Python's wrappers of what was in it."""
        # An actor with a package of its own is not among that package's children, but among its map's.
        if asset := asset_of(package):
            for external in filter(None, [inner.external_package for inner in asset.walk()]):
                self.runtime.objects.destroy(external, purge=True)
            self.runtime.objects.destroy(asset, purge=True)
        self.runtime.objects.destroy(package, purge=True)

    def _replace_references(self, replacements: Mapping[Obj, Obj | None]) -> list[Obj]:
        """Point every reference in memory at its replacement, and return the objects that had one."""
        alive = (obj for obj in self.runtime.objects.all if obj.valid and obj not in replacements)
        return [obj for obj in alive if _replace_in(obj, replacements)]

    def rename(self, asset: Obj, new_package: str) -> bool:
        """Move an asset, and save it and what refers to it (AssetRenameManager.cpp).

        A redirector is left only if a referencer cannot be saved here, or if the old file is in source control.
        """
        old_package = asset.package
        old_file = self.files.file(old_package.name)
        if not self.files.can_change(old_file):
            return False
        if real_source(old_package):
            message = f"fake_unreal cannot rename {old_package.name}, which is a real package."
            self.runtime.log.write("LogAssetTools", "Error", message)
            return False
        referencers = self.registry.referencers(old_package.name, hard=True, soft=True) or []
        fixable = list(filter(self._can_fix_up, referencers))
        loaded = [self.load(name, follow=False) for name in fixable]
        self._move(asset, new_package)
        asset_is_saved = self.save(asset)
        referencers_saved = [self.save(referencer) for referencer in filter(None, loaded)]
        nothing_is_left = all([asset_is_saved, *referencers_saved]) and fixable == referencers
        if nothing_is_left and not self.files.is_in_source_control(old_file):
            self._delete(old_package)
            return True
        redirector = self.create(old_package.name, class_paths.REDIRECTOR)
        redirector.refs = [asset]
        return asset_is_saved and self.save(redirector, old_file.suffix)

    def _can_fix_up(self, referencer: str) -> bool:
        """The engine opens no map for a rename, and loads no actor's package. Nor can a real package be changed so."""
        file = self.files.file(referencer)
        if "/__External" in referencer or self.files.is_real(referencer):
            return False
        if file.suffix == ".umap" and not self.find_asset(referencer):
            return False
        return self.files.perforce is not None or not is_read_only(file)

    def _move(self, asset: Obj, new_package: str) -> None:
        """Move an asset in memory. Hard references follow by themselves, and whatever has soft ones is told."""
        old_path = asset.path
        outer = self.runtime.new(class_paths.PACKAGE, None, new_package)
        self.runtime.objects.move(asset, outer, short_name(new_package))
        for obj in list(self.runtime.objects.all):
            if obj.valid and obj.state:
                obj.state.renamed(old_path, asset.path)

    def reload(self, package: Obj) -> bool:
        """Replace a package in memory with what its file holds."""
        old_asset = asset_of(package)
        if old_asset is None or not self.files.exists(package.name):
            return False
        self.discard(package)
        self._replace_references({old_asset: followed(self.load_package(package.name))})
        return True

    def unload(self, packages: list[Obj]) -> None:
        """Let garbage collection take the assets of these packages (PackageTools.cpp).

        Whatever the engine or Python still holds stays. So does a package that Python holds, even if it is now empty.
        """
        self.runtime.transactions.reset()
        standalone = [obj for package in packages for obj in package.children.values() if obj.rooted]
        for obj in standalone:
            obj.rooted = False
        self.runtime.objects.collect()
        for obj in standalone:
            obj.rooted = obj.valid
        for package in packages:
            if asset_of(package) is None:
                package.state = None


def _replace_in(obj: Obj, replacements: Mapping[Obj, Obj | None]) -> bool:
    """Replace one object's references, and return whether it had any to replace."""
    if replacements.keys().isdisjoint([*obj.refs, *obj.references_in(obj.props)]):
        return False

    def replace(target: Obj) -> Obj | None:
        return replacements.get(target, target)

    obj.props.update({name: map_objects(value, replace) for name, value in obj.props.items()})
    obj.refs = list(filter(None, map(replace, obj.refs)))
    return True
