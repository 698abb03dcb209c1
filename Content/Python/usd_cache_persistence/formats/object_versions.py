"""The object versions at which the engine changed the layout of a package or a tag.

Layouts depend on these and not on the engine's version: a file keeps its object versions until it is saved again,
and a source build writes no engine version at all.
"""

from typing import NamedTuple


class Versions(NamedTuple):
    """The two object versions of a file. `ue5` is 0 in a file from Unreal 4."""

    ue4: int
    ue5: int


NEWEST = Versions(522, 1018)


class UE4:
    """The first value of `Versions.ue4` that has each field."""

    OLDEST_LOADABLE = 214
    ENGINE_VERSION = 336
    EXPORT_EDITOR_GAME_FLAG = 365
    SOFT_PACKAGE_TABLE = 384
    STRUCT_GUID_IN_TAG = 441
    COMPATIBLE_ENGINE_VERSION = 444
    GATHERED_TEXT_TABLE = 459
    EXPORT_IS_ASSET_FLAG = 485
    PROPERTY_GUID_IN_TAG = 503
    NAME_HASHES = 504
    EXPORT_PRELOAD_DEPENDENCIES = 507
    EXPORT_TEMPLATE = 508
    SEARCHABLE_NAMES = 510
    EXPORT_64_BIT_SIZES = 511
    SOFT_PATHS_AS_NAMES = 514
    LOCALIZATION_ID = 516
    PACKAGE_OWNER = 518
    IMPORT_PACKAGE_NAME = 520
    REGISTRY_DEPENDENCIES = 521


class UE5:
    """The first value of `Versions.ue5` that has each field, or that no longer has it."""

    IMPORT_OPTIONAL_FLAG = 1003
    EXPORT_PUBLIC_HASH_FLAG = 1003
    NO_EXPORT_PACKAGE_GUID = 1005
    EXPORT_INHERITED_FLAG = 1006
    SOFT_PATH_ASSET_NAME = 1007
    SOFT_PATH_TABLE = 1008
    EXPORT_TAG_OFFSETS = 1010
    TAG_EXTENSIONS = 1011
    COMPLETE_TYPE_NAMES = 1012
    # Not a field: the version that Unreal 5.5 writes.
    ENGINE_5_5 = 1013
    METADATA_OFFSET = 1014
    VERSE_CELLS = 1015
    SAVED_HASH = 1016
    IMPORT_TYPE_HIERARCHIES = 1018
