"""The classes of assets. They have no asset data, only some settings and their references to each other."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fake_unreal.api.common.objects import Class, Object
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Array, Name, StructBase, array_of


class Texture(Object):
    _module = "Engine"


class Texture2D(Texture):
    _properties = {"lod_bias": 0, "virtual_texture_streaming": False}
    _visible = ("virtual_texture_streaming",)
    _writable = ("lod_bias",)


@dataclass
class TextureParameterValue(StructBase):
    """One texture of a material instance."""

    parameter_info: Any = None
    parameter_value: Texture | None = None


class MaterialInterface(Object):
    _module = "Engine"


class MaterialInstanceConstant(MaterialInterface):
    """Its textures are the object's `refs`."""

    _properties = {"parent": None, "override_subsurface_profile": False}
    _read_only = ("texture_parameter_values",)
    _visible = ("parent", "texture_parameter_values")

    def _get_textureparametervalues(self) -> Array[TextureParameterValue]:
        return array_of(TextureParameterValue(parameter_value=wrap(texture)) for texture in self._obj.refs)


@dataclass
class StaticMaterial(StructBase):
    """One material slot of a mesh."""

    material_interface: MaterialInterface | None = None
    material_slot_name: Name | str = "None"
    uv_channel_data: Any = None
    overlay_material_interface: MaterialInterface | None = None


class StaticMesh(Object):
    """Its materials are the object's `refs`, so it has no empty slots."""

    _module = "Engine"
    _properties = {"light_map_resolution": 4}
    _writable = ("static_materials",)

    def get_material(self, material_index: int) -> MaterialInterface | None:
        materials = self._obj.refs
        return wrap(materials[material_index]) if 0 <= material_index < len(materials) else None

    def _set_staticmaterials(self, slots: Iterable[StaticMaterial]) -> None:
        self._obj.refs = [slot.material_interface._obj for slot in slots if slot.material_interface]

    def _get_staticmaterials(self) -> Array[StaticMaterial]:
        return array_of(StaticMaterial(wrap(material)) for material in self._obj.refs)


class SkeletalMesh(Object):
    _module = "Engine"
    _properties = {"skeleton": None, "physics_asset": None, "materials": ()}


class Skeleton(Object):
    _module = "Engine"


class PhysicsAsset(Object):
    _module = "Engine"


class AnimSequence(Object):
    _module = "Engine"


class Blueprint(Object):
    """The asset of a class that `Editor.define_class` made, or of a real one."""

    _module = "Engine"

    def generated_class(self) -> Class:
        return wrap(current().runtime.classes.load(f"{self._obj.path}_C"))


class Factory(Object):
    """The base of the classes that make or import assets. Here a factory is only passed along."""

    _module = "UnrealEd"
