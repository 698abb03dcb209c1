"""The structs and enums in the settings of materials, textures and meshes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from fake_unreal.values.enums import EnumBase
from fake_unreal.values.structs import LinearColor, StructBase
from fake_unreal.values.text import Name


class MaterialParameterAssociation(EnumBase):
    LAYER_PARAMETER = 0
    BLEND_PARAMETER = 1
    GLOBAL_PARAMETER = 2


@dataclass
class MaterialParameterInfo(StructBase):
    """Names a parameter. Only one of a material layer has an index."""

    name: Name = field(default_factory=Name)
    association: MaterialParameterAssociation = MaterialParameterAssociation.GLOBAL_PARAMETER
    index: int = -1

    def __post_init__(self) -> None:
        self.name = Name(self.name)


@dataclass
class ScalarParameterValue(StructBase):
    parameter_info: MaterialParameterInfo = field(default_factory=MaterialParameterInfo)
    parameter_value: float = 0.0


@dataclass
class VectorParameterValue(StructBase):
    parameter_info: MaterialParameterInfo = field(default_factory=MaterialParameterInfo)
    parameter_value: LinearColor = field(default_factory=LinearColor)


@dataclass
class TextureParameterValue(StructBase):
    parameter_info: MaterialParameterInfo = field(default_factory=MaterialParameterInfo)
    parameter_value: Any = None


@dataclass
class StaticSwitchParameter(StructBase):
    """Python never sees one. The engine also lists switches that an instance only inherits, without `override`."""

    parameter_info: MaterialParameterInfo = field(default_factory=MaterialParameterInfo)
    parameter_value: bool = False
    override: bool = True


@dataclass
class StaticParameterSetRuntimeData(StructBase):
    """Python never sees one."""

    static_switch_parameters: list[StaticSwitchParameter] = field(default_factory=list)


@dataclass
class StaticMaterial(StructBase):
    """One material slot of a mesh."""

    material_interface: Any = None
    material_slot_name: Name = field(default_factory=Name)
    uv_channel_data: Any = None
    overlay_material_interface: Any = None

    def __post_init__(self) -> None:
        self.material_slot_name = Name(self.material_slot_name)


@dataclass
class MeshNaniteSettings(StructBase):
    """Of its many members, only the switch is here."""

    enabled: bool = False


class TextureCompressionSettings(EnumBase):
    TC_DEFAULT = 0
    TC_NORMALMAP = 1
    TC_MASKS = 2
    TC_GRAYSCALE = 3
    TC_DISPLACEMENTMAP = 4
    TC_VECTOR_DISPLACEMENTMAP = 5
    TC_HDR = 6
    TC_EDITOR_ICON = 7
    TC_ALPHA = 8
    TC_DISTANCE_FIELD_FONT = 9
    TC_HDR_COMPRESSED = 10
    TC_BC7 = 11
    TC_HALF_FLOAT = 12
    TC_SINGLE_FLOAT = 15
    TC_HDR_F32 = 16


class TextureGroup(EnumBase):
    """The groups that artists choose among. The engine's own, and a project's, are left out."""

    TEXTUREGROUP_WORLD = 0
    TEXTUREGROUP_WORLD_NORMAL_MAP = 1
    TEXTUREGROUP_WORLD_SPECULAR = 2
    TEXTUREGROUP_CHARACTER = 3
    TEXTUREGROUP_CHARACTER_NORMAL_MAP = 4
    TEXTUREGROUP_CHARACTER_SPECULAR = 5
    TEXTUREGROUP_WEAPON = 6
    TEXTUREGROUP_WEAPON_NORMAL_MAP = 7
    TEXTUREGROUP_WEAPON_SPECULAR = 8
    TEXTUREGROUP_VEHICLE = 9
    TEXTUREGROUP_VEHICLE_NORMAL_MAP = 10
    TEXTUREGROUP_VEHICLE_SPECULAR = 11
    TEXTUREGROUP_CINEMATIC = 12
    TEXTUREGROUP_EFFECTS = 13
    TEXTUREGROUP_EFFECTS_NOT_FILTERED = 14
    TEXTUREGROUP_SKYBOX = 15
    TEXTUREGROUP_UI = 16
    TEXTUREGROUP_COLOR_LOOKUP_TABLE = 23
    TEXTUREGROUP_8_BIT_DATA = 32
    TEXTUREGROUP_16_BIT_DATA = 33
