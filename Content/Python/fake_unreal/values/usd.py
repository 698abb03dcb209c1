"""The structs and enums of the USD plugin."""

from dataclasses import dataclass

from fake_unreal.values.enums import EnumBase
from fake_unreal.values.structs import StructBase


@dataclass
class UsdMetadataImportOptions(StructBase):
    collect_metadata: bool = True
    collect_from_entire_subtrees: bool = False
    collect_on_components: bool = False
    invert_filters: bool = False


class UsdStageState(EnumBase):
    CLOSED = 0
    OPENED = 1
    OPENED_AND_LOADED = 2


class UsdInitialLoadSet(EnumBase):
    LOAD_ALL = 0
    LOAD_NONE = 1


class UsdInterpolationType(EnumBase):
    HELD = 0
    LINEAR = 1
