"""The summary at the start of an uncooked package, which says where the package's tables are.

The first scan of a project reads every package's summary. So each run of fields of fixed size is unpacked in one
call, with a layout that is built once for each version.
"""

from __future__ import annotations

import enum
import functools
import struct
from typing import NamedTuple

from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.archive import GUID_SIZE, Cursor, Fields
from usd_cache_persistence.formats.object_versions import NEWEST, UE4, UE5, Versions

MAGIC = b"\xc1\x83\x2a\x9e"
LFS_MARK = b"version https://git-lfs"
# The headless engine of release 0.1 wrote a record of its own, and none of the engine's tables.
HEADLESS_MARK = b"FAKE-UNREAL-PACKAGE "

_COOKED_FLAG = 0x80000000

# The summary has a version of its own, the "legacy version", which counts down.
_LEGACY_OLDEST = -3
_LEGACY_WITHOUT_UE3_VERSION = -4
_LEGACY_UNNAMED_CUSTOM_VERSIONS = -6
_LEGACY_NO_TEXTURE_ALLOCATIONS = -7
_LEGACY_UE5_VERSION = -8
_LEGACY_NEWEST = -9
# A number this far down is taken for damage, and not for a later engine.
_LEGACY_IMPLAUSIBLE = -100

_LEGACY_VERSION = struct.Struct(f"<{len(MAGIC)}xi")
_TABLE = struct.Struct("<ii")
_REGISTRY_AND_BULK_DATA = struct.Struct("<iq")
_FLAGS_AND_NAMES = struct.Struct("<Iii")
# The compression flags, an empty list of compressed chunks and the package's source are skipped.
_ADDITIONAL_PACKAGE_COUNT = struct.Struct("<12xI")
# Major, minor and patch, then a changelist that is skipped.
_ENGINE_VERSION = struct.Struct("<3H4x")
_CUSTOM_VERSION_SIZE = GUID_SIZE + 4
_SAVED_HASH_SIZE = 20
_GENERATION_SIZE = 8


class Problem(str, enum.Enum):
    """Why a package cannot be read. Each value completes "<file> is ...", and is stored in the index of content."""

    LFS = "a Git LFS pointer: run `git lfs pull`"
    COOKED = "cooked"
    NEWER = "from a newer engine than this release knows"
    HEADLESS = "from the headless engine of release 0.1"
    DAMAGED = "damaged, or not a package"


class PackageError(DamagedError):
    """A package cannot be read, for the reason in `problem`."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.value)
        self.problem = problem


# Where a table is: its number of rows, and its offset from the start of the file.
Table = tuple[int, ...]
_NO_TABLE = (0, 0)


class Preamble(NamedTuple):
    """The first fields of the summary. They say how the rest is laid out, and how much of the file to read."""

    legacy_version: int
    versions: Versions
    # The summary and every table lie within so many bytes.
    header_size: int


class Summary(NamedTuple):
    """The fields of the summary that we use."""

    names: Table
    soft_paths: Table
    exports: Table
    imports: Table
    soft_packages: Table
    # Both are 0 if the package has none.
    thumbnails_offset: int
    registry_offset: int
    # Where the exports end, and their bulk data starts.
    bulk_data_offset: int
    # The major, minor and patch version of the engine that saved it, and its branch. Empty in the oldest files.
    saved_by: tuple[int, ...]
    saved_by_branch: str


def read_preamble(cursor: Cursor) -> Preamble:
    """Read the start of a file, and raise PackageError unless it is a package in a layout that we know."""
    if not cursor.data.startswith(MAGIC):
        raise PackageError(_what_else_it_is(cursor.data))
    (legacy_version,) = cursor.unpack(_LEGACY_VERSION)
    if _LEGACY_IMPLAUSIBLE < legacy_version < _LEGACY_NEWEST:
        raise PackageError(Problem.NEWER)
    if not _LEGACY_NEWEST <= legacy_version <= _LEGACY_OLDEST:
        raise PackageError(Problem.DAMAGED)
    versions = _known_versions(*cursor.unpack(_versions_layout(legacy_version)))
    if versions.ue5 >= UE5.SAVED_HASH:
        cursor.skip(_SAVED_HASH_SIZE)
        header_size = cursor.integer()
        _skip_custom_versions(cursor, legacy_version)
    else:
        _skip_custom_versions(cursor, legacy_version)
        header_size = cursor.integer()
    return Preamble(legacy_version, versions, header_size)


def _what_else_it_is(start: bytes) -> Problem:
    if start.startswith(LFS_MARK):
        return Problem.LFS
    if start.startswith(HEADLESS_MARK):
        return Problem.HEADLESS
    return Problem.DAMAGED


@functools.cache
def _versions_layout(legacy_version: int) -> struct.Struct:
    fields = Fields()
    if legacy_version != _LEGACY_WITHOUT_UE3_VERSION:
        fields.skip("Unreal 3 version", 4)
    fields.read("Unreal 4 version", "i")
    if legacy_version <= _LEGACY_UE5_VERSION:
        fields.read("Unreal 5 version", "i")
    fields.skip("licensee's version", 4)
    return fields.compile()


@functools.lru_cache
def _known_versions(ue4: int, ue5: int = 0) -> Versions:
    """Return the versions, or raise PackageError if we cannot read their layout."""
    if ue4 > NEWEST.ue4 or ue5 > NEWEST.ue5:
        raise PackageError(Problem.NEWER)
    if ue4 == 0:
        # A cook can leave the versions out.
        raise PackageError(Problem.COOKED)
    if ue4 < UE4.OLDEST_LOADABLE or ue5 < 0:
        raise PackageError(Problem.DAMAGED)
    return Versions(ue4, ue5)


def _skip_custom_versions(cursor: Cursor, legacy_version: int) -> None:
    custom_versions = cursor.items(_CUSTOM_VERSION_SIZE)
    if legacy_version <= _LEGACY_UNNAMED_CUSTOM_VERSIONS:
        cursor.skip(len(custom_versions) * _CUSTOM_VERSION_SIZE)
        return
    for _ in custom_versions:
        cursor.skip(_CUSTOM_VERSION_SIZE)
        cursor.text()  # Its name.


def read_summary(cursor: Cursor, preamble: Preamble) -> Summary:
    """Read what follows the preamble, in the order of the file."""
    versions = preamble.versions
    ue4, ue5 = versions
    cursor.skip_text()  # The package's name, which can differ from its file's and is not to be trusted.
    package_flags, name_count, name_offset = cursor.unpack(_FLAGS_AND_NAMES)
    if package_flags & _COOKED_FLAG:
        raise PackageError(Problem.COOKED)

    soft_paths = cursor.unpack(_TABLE) if ue5 >= UE5.SOFT_PATH_TABLE else _NO_TABLE
    if ue4 >= UE4.LOCALIZATION_ID:
        cursor.skip_text()
    export_count, export_offset, import_count, import_offset = cursor.unpack(_exports_and_imports_layout(versions))
    soft_packages = cursor.unpack(_TABLE) if ue4 >= UE4.SOFT_PACKAGE_TABLE else _NO_TABLE
    thumbnails_offset, generation_count = cursor.unpack(_thumbnails_and_generations_layout(versions))
    cursor.skip(generation_count * _GENERATION_SIZE)

    saved_by, branch = _read_engine_versions(cursor, ue4)
    _skip_unused_fields(cursor, preamble.legacy_version)
    registry_offset, bulk_data_offset = cursor.unpack(_REGISTRY_AND_BULK_DATA)
    return Summary(
        (name_count, name_offset),
        soft_paths,
        (export_count, export_offset),
        (import_count, import_offset),
        soft_packages,
        thumbnails_offset,
        registry_offset,
        bulk_data_offset,
        saved_by,
        branch,
    )


@functools.cache
def _exports_and_imports_layout(versions: Versions) -> struct.Struct:
    fields = Fields()
    if versions.ue4 >= UE4.GATHERED_TEXT_TABLE:
        fields.skip("gathered texts", _TABLE.size)
    fields.read("exports", "ii")
    fields.read("imports", "ii")
    if versions.ue5 >= UE5.VERSE_CELLS:
        fields.skip("cell exports and cell imports", 2 * _TABLE.size)
    if versions.ue5 >= UE5.METADATA_OFFSET:
        fields.skip("offset of the metadata", 4)
    fields.skip("offset of the exports' dependencies", 4)
    return fields.compile()


@functools.cache
def _thumbnails_and_generations_layout(versions: Versions) -> struct.Struct:
    fields = Fields()
    if versions.ue4 >= UE4.SEARCHABLE_NAMES:
        fields.skip("offset of the searchable names", 4)
    fields.read("offset of the thumbnails", "i")
    if versions.ue5 >= UE5.IMPORT_TYPE_HIERARCHIES:
        fields.skip("the imports' type hierarchies", _TABLE.size)
    if versions.ue5 < UE5.SAVED_HASH:
        fields.skip("package GUID, which the saved hash replaced", GUID_SIZE)
    if versions.ue4 >= UE4.PACKAGE_OWNER:
        fields.skip("persistent GUID", GUID_SIZE)
    if UE4.PACKAGE_OWNER <= versions.ue4 < UE4.IMPORT_PACKAGE_NAME:
        fields.skip("the owner's persistent GUID", GUID_SIZE)
    fields.read("number of generations", "i")
    return fields.compile()


def _read_engine_versions(cursor: Cursor, ue4: int) -> tuple[tuple[int, ...], str]:
    """Return the version and the branch of the engine that saved the package."""
    if ue4 < UE4.ENGINE_VERSION:
        cursor.skip(4)  # A changelist.
        return (), ""
    saved_by = cursor.unpack(_ENGINE_VERSION)
    branch = cursor.text(require_nul=False)
    if ue4 >= UE4.COMPATIBLE_ENGINE_VERSION:
        cursor.skip(_ENGINE_VERSION.size)
        cursor.skip_text()  # Its branch.
    return saved_by, branch


def _skip_unused_fields(cursor: Cursor, legacy_version: int) -> None:
    (additional_packages_to_cook,) = cursor.unpack(_ADDITIONAL_PACKAGE_COUNT)
    for _ in range(additional_packages_to_cook):
        cursor.skip_text()
    if legacy_version > _LEGACY_NO_TEXTURE_ALLOCATIONS:
        cursor.skip(4)  # An empty list of texture allocations.
