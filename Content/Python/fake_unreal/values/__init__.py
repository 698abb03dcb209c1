"""The engine's value types: names, containers, structs and enums.

Those that only one side of the engine needs are imported from their own modules, `assets`, `usd` and `gameplay`.
"""

from fake_unreal.values.containers import Array, Map, Set, array_of, map_of, set_of
from fake_unreal.values.enums import ComponentMobility, EnumBase, PropertyAccessChangeNotifyMode
from fake_unreal.values.gameplay import Maybe, Struct
from fake_unreal.values.geometry import Quat, Rotator, Transform, Vector, with_float_members
from fake_unreal.values.stored import from_stored, to_stored, type_named
from fake_unreal.values.structs import (
    DirectoryPath,
    FilePath,
    Guid,
    LinearColor,
    SoftClassPath,
    SoftObjectPath,
    StructBase,
    TopLevelAssetPath,
    copy_of,
)
from fake_unreal.values.text import Name, Text

__all__ = [
    "Array",
    "ComponentMobility",
    "DirectoryPath",
    "EnumBase",
    "FilePath",
    "Guid",
    "LinearColor",
    "Map",
    "Maybe",
    "Name",
    "PropertyAccessChangeNotifyMode",
    "Quat",
    "Rotator",
    "Set",
    "SoftClassPath",
    "SoftObjectPath",
    "Struct",
    "StructBase",
    "Text",
    "TopLevelAssetPath",
    "Transform",
    "Vector",
    "array_of",
    "copy_of",
    "from_stored",
    "map_of",
    "set_of",
    "to_stored",
    "type_named",
    "with_float_members",
]
