"""Asset classes, and the editor's ways to create, save, reload and delete them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fake_unreal.api.objects import Class, Object, Package, class_of, wrap
from fake_unreal.core.guard import current
from fake_unreal.core.packages import WORLD
from fake_unreal.values import Array, EnumBase, Name, StructBase, Text, array


class Texture(Object):
    _module = "Engine"


class Texture2D(Texture):
    _properties = {"lod_bias": 0, "virtual_texture_streaming": False}


@dataclass
class TextureParameterValue(StructBase):
    parameter_info: Any = None
    parameter_value: Texture | None = None


class MaterialInterface(Object):
    _module = "Engine"


class MaterialInstanceConstant(MaterialInterface):
    _properties = {"parent": None, "override_subsurface_profile": False}
    _read_only = ("texture_parameter_values",)

    def _get_textureparametervalues(self) -> Array[TextureParameterValue]:
        return array(TextureParameterValue(parameter_value=wrap(ref)) for ref in self._obj.refs)


@dataclass
class StaticMaterial(StructBase):
    material_interface: MaterialInterface | None = None
    material_slot_name: Name | str = "None"
    uv_channel_data: Any = None
    overlay_material_interface: MaterialInterface | None = None


class StaticMesh(Object):
    _module = "Engine"
    _properties = {"light_map_resolution": 4}

    def _get_staticmaterials(self) -> Array[StaticMaterial]:
        return array(StaticMaterial(wrap(ref)) for ref in self._obj.refs)


class SkeletalMesh(Object):
    _module = "Engine"
    _properties = {"skeleton": None, "physics_asset": None, "materials": ()}


class Skeleton(Object):
    _module = "Engine"


class PhysicsAsset(Object):
    _module = "Engine"


class AnimSequence(Object):
    _module = "Engine"


class Factory(Object):
    _module = "UnrealEd"


class AssetTools(Object):
    _module = "AssetTools"

    def create_asset(
        self,
        asset_name: str,
        package_path: str,
        asset_class: Class | type,
        factory: Factory | None,
        calling_context: Name | str = "None",
    ) -> Any:
        session, package = current(), f"{package_path.rstrip('/')}/{asset_name}"
        taken = session.packages.on_disk(package) or session.packages.find_asset(package)
        if taken or not package.startswith("/Game/"):
            session.log.write("LogAssetTools", "Error", f"Cannot create an asset at {package}.")
            return None
        asset = session.packages.create(package, class_of(asset_class).path)
        asset.modify()
        return wrap(asset)


class AssetToolsHelpers(Object):
    _module = "AssetTools"

    @classmethod
    def get_asset_tools(cls) -> AssetTools:
        return wrap(current().default_object(class_of(AssetTools)))


class Blueprint(Object):
    _module = "Engine"


class ObjectRedirector(Object):
    pass


class EditorSubsystem(Object):
    _module = "UnrealEd"


def _registered(path: str) -> bool:
    session = current()
    if session.refuses_in_play():
        return False
    return path.split(".")[0].lower() in session.registry.headers or bool(session.packages.find_asset(path))


def _failed(call: str, why: str, result: Any = False) -> Any:
    current().log.write("LogEditorAssetSubsystem", "Error", f"{call} failed: {why}")
    return result


class EditorAssetSubsystem(EditorSubsystem):
    def does_asset_exist(self, asset_path: str) -> bool:
        return _registered(asset_path)

    def load_asset(self, asset_path: str) -> Any:
        return wrap(current().packages.load(asset_path)) if _registered(asset_path) else None

    def save_asset(self, asset_to_save: str, only_if_is_dirty: bool = True) -> bool:
        return self.save_loaded_asset(self.load_asset(asset_to_save), only_if_is_dirty)

    def save_loaded_asset(self, asset_to_save: Object | None, only_if_is_dirty: bool = True) -> bool:
        return asset_to_save is not None and self.save_loaded_assets([asset_to_save], only_if_is_dirty)

    def save_loaded_assets(self, assets_to_save: Iterable[Object], only_if_is_dirty: bool = True) -> bool:
        if current().refuses_in_play():
            return False
        assets = [asset._obj for asset in assets_to_save if asset._obj.package.dirty or not only_if_is_dirty]
        unregistered = [asset for asset in assets if not asset.package.name.startswith("/Game/") or asset.transient]
        for asset in unregistered:
            current().log.write(
                "LogEditorAssetSubsystem", "Warning", f"{asset.path} is not registered, and is skipped."
            )
        results = [current().packages.save(asset) for asset in assets if asset not in unregistered]
        return all(results)

    def duplicate_asset(self, source_asset_path: str, destination_asset_path: str) -> Any:
        packages, source = current().packages, self.load_asset(source_asset_path)
        target = destination_asset_path.split(".")[0]
        if source is None or _registered(target) or packages.on_disk(target):
            return _failed("DuplicateAsset", f"{source_asset_path} is missing, or {target} exists.", None)
        return wrap(packages.duplicate(source._obj, target))

    def delete_asset(self, asset_path_to_delete: str) -> bool:
        asset = self.load_asset(asset_path_to_delete)
        return asset is not None and self.delete_loaded_assets([asset])

    def delete_loaded_assets(self, assets_to_delete: Iterable[Object]) -> bool:
        if current().refuses_in_play():
            return False
        current().packages.force_delete([asset._obj for asset in assets_to_delete])
        return True

    def delete_directory(self, directory_path: str) -> bool:
        session, inside = current(), directory_path.lower().rstrip("/") + "/"
        names = [name for name in {*session.registry.headers, *session.objects.packages} if name.startswith(inside)]
        saved = (session.registry.headers[n].package if n in session.registry.headers else n for n in sorted(names))
        return self.delete_loaded_assets([wrap(asset) for asset in map(session.packages.load, saved) if asset])


class ReloadPackagesInteractionMode(EnumBase):
    INTERACTIVE = 0
    ASSUME_POSITIVE = 1
    ASSUME_NEGATIVE = 2


def _dirty(maps: bool) -> Array[Package]:
    session = current()
    assets = (session.packages.asset_of(package) for package in session.objects.packages.values() if package.dirty)
    return array(wrap(asset.package) for asset in assets if asset and asset.is_a(WORLD) == maps)


class EditorLoadingAndSavingUtils(Object):
    _module = "UnrealEd"

    @classmethod
    def get_dirty_map_packages(cls) -> Array[Package]:
        return _dirty(maps=True)

    @classmethod
    def get_dirty_content_packages(cls) -> Array[Package]:
        return _dirty(maps=False)

    @classmethod
    def save_dirty_packages(cls, save_map_packages: bool, save_content_packages: bool) -> bool:
        packages = current().packages
        dirty = [*(_dirty(maps=False) if save_content_packages else ()), *(_dirty(True) if save_map_packages else ())]
        results = [packages.save(asset) for package in dirty if (asset := packages.asset_of(package._obj))]
        return all(results)

    @classmethod
    def reload_packages(
        cls,
        packages_to_reload: Iterable[Package],
        interaction_mode: ReloadPackagesInteractionMode = ReloadPackagesInteractionMode.INTERACTIVE,
    ) -> tuple[bool, Text]:
        discard = interaction_mode is ReloadPackagesInteractionMode.ASSUME_POSITIVE
        packages = [package._obj for package in packages_to_reload]
        results = [current().packages.reload(package) for package in packages if discard or not package.dirty]
        return any(results), Text()

    @classmethod
    def unload_packages(cls, packages_to_unload: Iterable[Package]) -> tuple[bool, Text]:
        return current().packages.unload([package._obj for package in packages_to_unload]), Text()

    @classmethod
    def new_blank_map(cls, save_existing_map: bool) -> Any:
        current().worlds.open_blank()
        return wrap(current().worlds.editor)


class PackageTools(Object):
    _module = "UnrealEd"

    @classmethod
    def package_name_to_filename(cls, package_name: str, extension: str = "") -> str:
        if not package_name.startswith("/Game/"):
            return ""
        return f"{current().content.as_posix()}/{package_name[len('/Game/') :]}{extension}"
