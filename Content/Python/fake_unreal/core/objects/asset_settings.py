"""The settings of materials, textures and meshes: reading and filling them, and what editing one does to the others."""

from __future__ import annotations

import enum
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.objects.obj import Obj
from fake_unreal.values import LinearColor, Name, copy_of
from fake_unreal.values.assets import (
    MaterialParameterAssociation,
    MaterialParameterInfo,
    ScalarParameterValue,
    StaticMaterial,
    StaticSwitchParameter,
    TextureCompressionSettings,
    TextureGroup,
    TextureParameterValue,
    VectorParameterValue,
)


def used_assets(asset: Obj) -> list[Obj]:
    """Return a static mesh's materials, a material instance's textures, and the `refs` of any asset, each once."""
    materials = (slot.material_interface for slot in asset.props.get("staticmaterials", ()))
    textures = (each.parameter_value for each in asset.props.get("textureparametervalues", ()))
    return [used for used in dict.fromkeys((*materials, *textures, *asset.refs)) if used]


def set_used_assets(asset: Obj, used: list[Obj]) -> None:
    """Make an asset refer to others, where nothing says in which slots or parameters."""
    if asset.is_a(class_paths.STATIC_MESH):
        set_materials(asset, used)
    elif asset.is_a(class_paths.MATERIAL_INSTANCE):
        asset.props["textureparametervalues"] = []
        for number, texture in enumerate(used):
            set_parameter(asset, f"Texture{number}", texture)
    else:
        asset.refs = used


# Materials.


@dataclass(frozen=True)
class _Overrides:
    """The key of the property that holds one kind of parameter, and the type of its items."""

    key: str
    item_type: type


class ParameterKind(enum.Enum):
    """Each kind of parameter has names of its own."""

    SCALAR = _Overrides("scalarparametervalues", ScalarParameterValue)
    VECTOR = _Overrides("vectorparametervalues", VectorParameterValue)
    TEXTURE = _Overrides("textureparametervalues", TextureParameterValue)
    STATIC_SWITCH = _Overrides("staticparametersruntime", StaticSwitchParameter)

    @classmethod
    def of(cls, value: Any) -> ParameterKind:
        """Return the kind of parameter that takes a value."""
        if isinstance(value, bool):
            return cls.STATIC_SWITCH
        if isinstance(value, (int, float)):
            return cls.SCALAR
        return cls.VECTOR if isinstance(value, LinearColor) else cls.TEXTURE


def single_precision(value: Any) -> Any:
    """Return a number or a colour as the engine's 32-bit floats hold it. Any other value is left as it is."""
    if isinstance(value, LinearColor):
        return LinearColor(*map(single_precision, vars(value).values()))
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return struct.unpack("f", struct.pack("f", value))[0]
    return value


def parameter_info(name: Name | str, association: MaterialParameterAssociation) -> MaterialParameterInfo:
    """Return what names a parameter for MaterialEditingLibrary, which knows only the first of a material's layers."""
    index = 0 if association is MaterialParameterAssociation.LAYER_PARAMETER else -1
    return MaterialParameterInfo(Name(name), association, index)


def _as_info(parameter: MaterialParameterInfo | str) -> MaterialParameterInfo:
    return MaterialParameterInfo(Name(parameter)) if isinstance(parameter, str) else parameter


def _overrides(instance: Obj, kind: ParameterKind) -> list[Any]:
    held = instance.props[kind.value.key]
    return held.static_switch_parameters if kind is ParameterKind.STATIC_SWITCH else held


def _lineage(material: Obj | None) -> Iterator[Obj]:
    """Yield a material, its parent, and so on."""
    visited = []
    while material and material not in visited:
        visited.append(material)
        yield material
        material = material.props.get("parent")


def _base_parameters(material: Obj, kind: ParameterKind) -> dict[Name, Any]:
    defaults = material.props.get(hidden.PARAMETERS, {})
    return {Name(name): value for name, value in defaults.items() if ParameterKind.of(value) is kind}


def parameter(material: Obj, kind: ParameterKind, name: MaterialParameterInfo | str) -> Any:
    """Return a parameter's value, which may be inherited. It is None if no material in the lineage has one."""
    info = _as_info(name)
    for ancestor in _lineage(material):
        if not ancestor.is_a(class_paths.MATERIAL_INSTANCE):
            return copy_of(_base_parameters(ancestor, kind).get(info.name))
        for item in _overrides(ancestor, kind):
            if item.parameter_info == info and vars(item).get("override", True):
                return copy_of(item.parameter_value)
    return None


def parameter_names(material: Obj, kind: ParameterKind) -> list[Name]:
    """Return the parameters that the base material declares. What an instance overrides does not count."""
    *_, base = _lineage(material)
    return list(_base_parameters(base, kind))


def set_parameter(instance: Obj, name: MaterialParameterInfo | str, value: Any) -> None:
    """Override a parameter, of the kind that the value has. No name is checked, and nothing is marked as unsaved.

    As in the engine (MaterialInstance.cpp), None does not take a texture away.
    """
    info = _as_info(name)
    kind = ParameterKind.of(value)
    overrides = _overrides(instance, kind)
    new_item = kind.value.item_type(info, single_precision(value))
    for index, item in enumerate(overrides):
        if item.parameter_info == info:
            if value is not None:
                overrides[index] = new_item
            return
    overrides.append(new_item)


def clear_parameters(instance: Obj) -> None:
    """Remove every override."""
    for kind in ParameterKind:
        _overrides(instance, kind).clear()


# Textures.

_COMPRESSION_OF_GROUPS = {
    TextureGroup.TEXTUREGROUP_8_BIT_DATA: TextureCompressionSettings.TC_VECTOR_DISPLACEMENTMAP,
    TextureGroup.TEXTUREGROUP_16_BIT_DATA: TextureCompressionSettings.TC_HDR,
}
_NEVER_SRGB = (
    TextureCompressionSettings.TC_ALPHA,
    TextureCompressionSettings.TC_NORMALMAP,
    TextureCompressionSettings.TC_MASKS,
    TextureCompressionSettings.TC_HDR,
    TextureCompressionSettings.TC_HDR_COMPRESSED,
    TextureCompressionSettings.TC_HDR_F32,
    TextureCompressionSettings.TC_HALF_FLOAT,
    TextureCompressionSettings.TC_SINGLE_FLOAT,
)


def set_source_file(texture: Obj, path: str) -> None:
    """Record the image that a texture was made from."""
    texture.props[hidden.SOURCE_FILE] = path.replace("\\", "/")


def texture_edited(texture: Obj, name: str) -> None:
    """Bring a texture's settings into agreement after the one with that key was set (Texture.cpp)."""
    props = texture.props
    if props["compressionsettings"] in _NEVER_SRGB:
        props["srgb"] = False
    if props["lodgroup"] is TextureGroup.TEXTUREGROUP_COLOR_LOOKUP_TABLE:
        props["srgb"] = False
        props["virtualtexturestreaming"] = False
    if name == "lodgroup" and props["lodgroup"] in _COMPRESSION_OF_GROUPS:
        props["compressionsettings"] = _COMPRESSION_OF_GROUPS[props["lodgroup"]]
        props["srgb"] = False


# Static meshes.

# The lightmap resolution that a LOD group gives its meshes (BaseEngine.ini).
_USUAL_RESOLUTION = 64
_OTHER_RESOLUTIONS = {Name("LevelArchitecture"): 32}


def set_materials(mesh: Obj, materials: Iterable[Obj | None]) -> None:
    """Give a mesh one slot for each material. The slots are named by their numbers, as the USD plugin names them."""
    slots = [StaticMaterial(material, Name(str(number))) for number, material in enumerate(materials)]
    mesh.props["staticmaterials"] = slots


def slot_materials(mesh: Obj | None) -> list[Obj | None]:
    """Return the material in each slot of a static or a skeletal mesh. A skeletal mesh's are among its `refs`."""
    if mesh is None:
        return []
    if mesh.is_a(class_paths.STATIC_MESH):
        return [slot.material_interface for slot in mesh.props["staticmaterials"]]
    return [used for used in mesh.refs if used.is_a(class_paths.MATERIAL_INTERFACE)]


def mesh_edited(mesh: Obj, name: str) -> None:
    """React to the setting with that key having been set. A LOD group overwrites the resolution (StaticMesh.cpp)."""
    props = mesh.props
    if name == "lodgroup" and props["lodgroup"] != Name():
        props["lightmapresolution"] = _OTHER_RESOLUTIONS.get(props["lodgroup"], _USUAL_RESOLUTION)
    props["lightmapresolution"] = max(props["lightmapresolution"], 0)
