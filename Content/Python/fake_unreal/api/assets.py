"""Asset classes, and the editor's ways to create, save, reload and delete them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fake_unreal.api.objects import Class, Object, Package, wrap
from fake_unreal.core.class_paths import WORLD
from fake_unreal.core.guard import current
from fake_unreal.values import Array, EnumBase, Name, StructBase, Text, array


class Texture(Object):
    _module = "Engine"


class Texture2D(Texture):
    _properties = {"lod_bias": 0, "virtual_texture_streaming": False}
    _visible, _writable = ("virtual_texture_streaming",), ("lod_bias",)


@dataclass
class TextureParameterValue(StructBase):
    parameter_info: Any = None
    parameter_value: Texture | None = None


class MaterialInterface(Object):
    _module = "Engine"


class MaterialInstanceConstant(MaterialInterface):
    _properties = {"parent": None, "override_subsurface_profile": False}
    _read_only = ("texture_parameter_values",)
    _visible = ("parent", "texture_parameter_values")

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
    _writable = ("static_materials",)

    def get_material(self, material_index: int) -> MaterialInterface | None:
        return wrap(dict(enumerate(self._obj.refs)).get(material_index))

    def _set_staticmaterials(self, slots: Iterable[StaticMaterial]) -> None:
        self._obj.refs = [slot.material_interface._obj for slot in slots if slot.material_interface]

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


class Blueprint(Object):
    _module = "Engine"

    def generated_class(self) -> Class:
        return wrap(current().classes.load(f"{self._obj.path}_C"))


class ObjectRedirector(Object):
    pass


class EditorSubsystem(Object):
    _module = "UnrealEd"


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
    def save_packages(cls, packages_to_save: Iterable[Package], only_dirty: bool) -> bool:
        packages, wanted = current().packages, [each._obj for each in packages_to_save]
        assets = (packages.asset_of(package) for package in wanted if package.dirty or not only_dirty)
        return all([*map(packages.save, filter(None, assets))])

    @classmethod
    def save_current_level(cls) -> bool:
        return current().packages.save(current().worlds.editor)

    @classmethod
    def save_map(cls, world: Object, asset_path: str) -> bool:
        """Under another name, a level that was never saved is renamed, and any other is copied."""
        session, obj, package = current(), world._obj, asset_path.split(".")[0]
        if session.mounts.is_mounted(package) and obj.package.name.startswith("/Temp/"):
            session.objects.move(obj.package, None, package)
            session.objects.move(obj, obj.package, package.rpartition("/")[2])
        if package.lower() == obj.package.name.lower():
            return session.packages.save(obj)
        saved = session.packages.save(copy := session.packages.duplicate(obj, package))
        session.objects.destroy(copy.package, purge=True)
        return saved

    @classmethod
    def load_map(cls, filename: str) -> Any:
        return wrap(current().worlds.editor) if current().worlds.open(filename.split(".")[0]) else None

    @classmethod
    def new_blank_map(cls, save_existing_map: bool) -> Any:
        current().worlds.open_blank()
        return wrap(current().worlds.editor)


class PackageTools(Object):
    _module = "UnrealEd"

    @classmethod
    def package_name_to_filename(cls, package_name: str, extension: str = "") -> str:
        stem = current().mounts.on_disk_path(package_name)
        return Path(stem + extension).as_posix() if stem else ""
