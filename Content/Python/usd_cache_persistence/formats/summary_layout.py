"""Which fields the summary at the start of a package has, in each version of the format.

A summary is made of runs of fields of fixed size, with a text or a list between one run and the next. The first scan
of a project reads every package's summary. So each run is unpacked in one call. This module builds the
runs, and `summary` reads them.
"""

from __future__ import annotations

import struct

from usd_cache_persistence.formats.archive import GUID_SIZE, Fields
from usd_cache_persistence.formats.object_versions import UE4, UE5, Versions

_TABLE_SIZE = 8
_SAVED_HASH_SIZE = 20


class Legacy:
    """The summary has a version of its own, which counts down. These are the first values that have each change."""

    OLDEST = -3
    # Only this one version lacks that field.
    WITHOUT_UE3_VERSION = -4
    UNNAMED_CUSTOM_VERSIONS = -6
    NO_TEXTURE_ALLOCATIONS = -7
    UE5_VERSION = -8
    NEWEST = -9
    # A number this far down is taken for damage, and not for a later engine.
    IMPLAUSIBLE = -100


def versions_run(legacy_version: int) -> struct.Struct:
    """Return the first run of a file. The layout of all that follows depends on its values."""
    fields = Fields()
    fields.skip("magic number and legacy version", 8)
    if legacy_version != Legacy.WITHOUT_UE3_VERSION:
        fields.skip("Unreal 3 version", 4)
    fields.read("Unreal 4 version", "i")
    if legacy_version <= Legacy.UE5_VERSION:
        fields.read("Unreal 5 version", "i")
    fields.skip("licensee's version", 4)
    return fields.compile()


class SummaryLayout:
    """The runs that differ from version to version, and whether each optional part is there."""

    def __init__(self, legacy_version: int, versions: Versions) -> None:
        ue4, ue5 = versions
        self.versions = versions
        # The saved hash moved the header's size from after the custom versions to before them.
        self.has_header_size_first = ue5 >= UE5.SAVED_HASH
        self.has_named_custom_versions = legacy_version > Legacy.UNNAMED_CUSTOM_VERSIONS
        self.has_soft_paths = ue5 >= UE5.SOFT_PATH_TABLE
        self.has_localization_id = ue4 >= UE4.LOCALIZATION_ID
        self.has_soft_packages = ue4 >= UE4.SOFT_PACKAGE_TABLE
        self.has_engine_version = ue4 >= UE4.ENGINE_VERSION
        self.has_compatible_engine_version = ue4 >= UE4.COMPATIBLE_ENGINE_VERSION
        self.opening = _opening(legacy_version, versions)
        self.names = _names(versions)
        self.objects = _objects(versions)
        self.closing = _closing(legacy_version)


def _opening(legacy_version: int, versions: Versions) -> struct.Struct:
    fields = Fields()
    fields.skip("versions", versions_run(legacy_version).size)
    if versions.ue5 >= UE5.SAVED_HASH:
        fields.skip("saved hash", _SAVED_HASH_SIZE)
        fields.read("size of the header", "i")
    fields.read("number of custom versions", "I")
    return fields.compile()


def _names(versions: Versions) -> struct.Struct:
    fields = Fields()
    fields.read("package flags", "I")
    fields.read("names", "ii")
    if versions.ue5 >= UE5.SOFT_PATH_TABLE:
        fields.read("soft paths", "ii")
    return fields.compile()


def _objects(versions: Versions) -> struct.Struct:
    ue4, ue5 = versions
    fields = Fields()
    if ue4 >= UE4.GATHERED_TEXT_TABLE:
        fields.skip("gathered texts", _TABLE_SIZE)
    fields.read("exports", "ii")
    fields.read("imports", "ii")
    if ue5 >= UE5.VERSE_CELLS:
        fields.skip("cell exports and cell imports", 2 * _TABLE_SIZE)
    if ue5 >= UE5.METADATA_OFFSET:
        fields.skip("offset of the metadata", 4)
    fields.skip("offset of the exports' dependencies", 4)
    if ue4 >= UE4.SOFT_PACKAGE_TABLE:
        fields.read("soft packages", "ii")
    if ue4 >= UE4.SEARCHABLE_NAMES:
        fields.skip("offset of the searchable names", 4)
    fields.read("offset of the thumbnails", "i")
    if ue5 >= UE5.IMPORT_TYPE_HIERARCHIES:
        fields.skip("the imports' type hierarchies", _TABLE_SIZE)
    if ue5 < UE5.SAVED_HASH:
        fields.skip("package GUID, which the saved hash replaced", GUID_SIZE)
    if ue4 >= UE4.PACKAGE_OWNER:
        fields.skip("persistent GUID", GUID_SIZE)
    if UE4.PACKAGE_OWNER <= ue4 < UE4.IMPORT_PACKAGE_NAME:
        fields.skip("the owner's persistent GUID", GUID_SIZE)
    fields.read("number of generations", "I")
    return fields.compile()


def _closing(legacy_version: int) -> struct.Struct:
    fields = Fields()
    if legacy_version > Legacy.NO_TEXTURE_ALLOCATIONS:
        fields.skip("an empty list of texture allocations", 4)
    fields.read("offset of the asset registry's data", "i")
    fields.read("offset of the bulk data", "q")
    return fields.compile()
