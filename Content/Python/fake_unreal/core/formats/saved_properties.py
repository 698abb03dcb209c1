"""The properties of the engine's classes that the headless engine saves as tags, just as the engine does.

A property in this table is checked against its type when a script sets it, is written into own packages unless it has
its default, and is read from and written into real packages.
"""

from __future__ import annotations

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.tag_types import (
    ArrayType,
    BoolType,
    ByteEnumType,
    ColorType,
    NameType,
    NumberType,
    ObjectType,
    SavedProperty,
    StructType,
    TagType,
)
from fake_unreal.values import assets

BOOL = BoolType()
INT = NumberType("IntProperty", "<i")
FLOAT = NumberType("FloatProperty", "<f")
NAME = NameType()
COLOR = ColorType()
_MATERIAL = ObjectType(class_paths.MATERIAL_INTERFACE)
_TEXTURE = ObjectType(class_paths.TEXTURE)
_STATIC_MESH = ObjectType(class_paths.STATIC_MESH)

_ASSOCIATION = ByteEnumType(
    "EMaterialParameterAssociation",
    assets.MaterialParameterAssociation,
    "LayerParameter BlendParameter GlobalParameter",
)
_COMPRESSION = ByteEnumType(
    "TextureCompressionSettings",
    assets.TextureCompressionSettings,
    """TC_Default TC_Normalmap TC_Masks TC_Grayscale TC_Displacementmap TC_VectorDisplacementmap TC_HDR TC_EditorIcon
    TC_Alpha TC_DistanceFieldFont TC_HDR_Compressed TC_BC7 TC_HalfFloat TC_SingleFloat TC_HDR_F32""",
)
_TEXTURE_GROUP = ByteEnumType(
    "TextureGroup",
    assets.TextureGroup,
    """TEXTUREGROUP_World TEXTUREGROUP_WorldNormalMap TEXTUREGROUP_WorldSpecular TEXTUREGROUP_Character
    TEXTUREGROUP_CharacterNormalMap TEXTUREGROUP_CharacterSpecular TEXTUREGROUP_Weapon TEXTUREGROUP_WeaponNormalMap
    TEXTUREGROUP_WeaponSpecular TEXTUREGROUP_Vehicle TEXTUREGROUP_VehicleNormalMap TEXTUREGROUP_VehicleSpecular
    TEXTUREGROUP_Cinematic TEXTUREGROUP_Effects TEXTUREGROUP_EffectsNotFiltered TEXTUREGROUP_Skybox TEXTUREGROUP_UI
    TEXTUREGROUP_ColorLookupTable TEXTUREGROUP_8BitData TEXTUREGROUP_16BitData""",
)

_PARAMETER_INFO = SavedProperty(
    "ParameterInfo",
    StructType(
        assets.MaterialParameterInfo,
        {
            "name": SavedProperty("Name", NAME),
            "association": SavedProperty("Association", _ASSOCIATION),
            "index": SavedProperty("Index", INT),
        },
    ),
)
_STATIC_SWITCH = StructType(
    assets.StaticSwitchParameter,
    {
        "parameter_value": SavedProperty("Value", BOOL),
        "parameter_info": _PARAMETER_INFO,
        "override": SavedProperty("bOverride", BOOL),
    },
)
_STATIC_PARAMETERS = StructType(
    assets.StaticParameterSetRuntimeData,
    {"static_switch_parameters": SavedProperty("StaticSwitchParameters", ArrayType(_STATIC_SWITCH))},
)
_NANITE_SETTINGS = StructType(assets.MeshNaniteSettings, {"enabled": SavedProperty("bEnabled", BOOL)})
_MATERIAL_SLOT = StructType(
    assets.StaticMaterial,
    {
        "material_interface": SavedProperty("MaterialInterface", _MATERIAL),
        "material_slot_name": SavedProperty("MaterialSlotName", NAME),
    },
)


def _parameters(python_type: type, value_type: TagType) -> ArrayType:
    members = {"parameter_info": _PARAMETER_INFO, "parameter_value": SavedProperty("ParameterValue", value_type)}
    return ArrayType(StructType(python_type, members))


# The type of each property by the name of its tag, for each class that adds some.
_TYPES: dict[str, dict[str, TagType]] = {
    class_paths.MATERIAL_INSTANCE_BASE: {
        "Parent": _MATERIAL,
        "ScalarParameterValues": _parameters(assets.ScalarParameterValue, FLOAT),
        "VectorParameterValues": _parameters(assets.VectorParameterValue, COLOR),
        "TextureParameterValues": _parameters(assets.TextureParameterValue, _TEXTURE),
        "StaticParametersRuntime": _STATIC_PARAMETERS,
    },
    class_paths.TEXTURE_EXPRESSION: {"Texture": _TEXTURE},
    class_paths.TEXTURE: {
        "LODBias": INT,
        "CompressionSettings": _COMPRESSION,
        "LODGroup": _TEXTURE_GROUP,
        "SRGB": BOOL,
        "VirtualTextureStreaming": BOOL,
    },
    class_paths.STATIC_MESH: {
        "LODGroup": NAME,
        "NaniteSettings": _NANITE_SETTINGS,
        "StaticMaterials": ArrayType(_MATERIAL_SLOT),
        "LightMapResolution": INT,
    },
    class_paths.MESH_COMPONENT: {"OverrideMaterials": ArrayType(_MATERIAL), "OverlayMaterial": _MATERIAL},
    class_paths.STATIC_MESH_COMPONENT: {"StaticMesh": _STATIC_MESH},
    class_paths.SKINNED_MESH_COMPONENT: {
        "SkeletalMesh": ObjectType(class_paths.SKELETAL_MESH),
        "SkinnedAsset": ObjectType(class_paths.SKELETAL_MESH),
    },
    class_paths.FOLIAGE_TYPE: {"Mesh": _STATIC_MESH, "OverrideMaterials": ArrayType(_MATERIAL)},
    class_paths.LEVEL: {"MapBuildData": ObjectType(class_paths.BUILT_DATA)},
}


def added_by(class_path: str) -> dict[str, SavedProperty]:
    """Return the saved properties that a class adds to its parent's, by their keys in an object's `props`."""
    return {name.lower(): SavedProperty(name, kind) for name, kind in _TYPES.get(class_path, {}).items()}
