"""The summary at the start of an uncooked package, which says where the package's tables are.

The first scan of a project reads every package's summary, and a `Cursor` would double the time that takes. So each
step here is given the offset at which it starts, and returns the offset at which it ends.
"""

from __future__ import annotations

import enum
import functools
import struct
from typing import Callable

from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.archive import GUID_SIZE, Cursor, pack_text
from usd_cache_persistence.formats.object_versions import NEWEST, UE4, Versions
from usd_cache_persistence.formats.summary_layout import Legacy, SummaryLayout, versions_run

MAGIC = b"\xc1\x83\x2a\x9e"
LFS_MARK = b"version https://git-lfs"
# The headless engine of release 0.1 wrote a record of its own, and none of the engine's tables.
HEADLESS_MARK = b"FAKE-UNREAL-PACKAGE "

# What the headless engine gives as its branch.
_HEADLESS_BRANCH = pack_text("Headless")
_COOKED_FLAG = 0x80000000
# A file's versions lie within so many bytes of its start, and so does each of the marks above.
_VERSIONS_SIZE = 24
_CUSTOM_VERSION_SIZE = GUID_SIZE + 4
_GENERATION_SIZE = 8
_CHANGELIST_SIZE = 4
# Major, minor and patch, and a changelist. The name of a branch follows.
_ENGINE_VERSION = struct.Struct("<3H4x")
# The compression flags, an empty list of compressed chunks and the package's source are skipped.
_ADDITIONAL_PACKAGE_COUNT = struct.Struct("<12xI")
_INT32 = struct.Struct("<i")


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


class Summary:
    """The fields of the summary that we use. Bad bytes raise PackageError, UnreadableError or `struct.error`."""

    # The summary and every table.
    header: bytes
    versions: Versions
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
    # The major, minor and patch version of the engine that saved it. Empty in the oldest files.
    saved_by: tuple[int, ...]
    is_headless: bool

    def __init__(self, start: bytes, file_size: int, read_more: Callable[[int], bytes]) -> None:
        """`start` is the first part of the file. If the header is longer, `read_more` is asked for the rest."""
        layout = _layout_of(start[:_VERSIONS_SIZE])
        self.versions = layout.versions
        header_size, offset = _read_header_size(start, layout)
        if not offset <= header_size <= file_size:
            raise PackageError(Problem.DAMAGED)
        self.header = start if header_size <= len(start) else start + read_more(header_size - len(start))

        # The package's name can differ from its file's, and is not to be trusted.
        offset = _after_text(self.header, offset)
        offset = self._read_tables(layout, offset)
        offset = self._read_engine_versions(layout, offset)
        offset = _after_additional_packages(self.header, offset)
        self.registry_offset, self.bulk_data_offset = layout.closing.unpack_from(self.header, offset)

    def checked(self, table: Table, smallest_row: int) -> Table:
        """Return a table's count and offset, once it is known that so many rows can lie within the header."""
        count, offset = table
        if not count:
            return _NO_TABLE
        if not 0 < offset < offset + count * smallest_row <= len(self.header):
            raise PackageError(Problem.DAMAGED)
        return table

    def bytes_of(self, table: Table, row_size: int) -> bytes:
        """Return the bytes of a table whose rows are all of one size."""
        count, offset = self.checked(table, row_size)
        return self.header[offset : offset + count * row_size]

    def _read_tables(self, layout: SummaryLayout, offset: int) -> int:
        # The flags, the table of names and, in later files, the table of soft paths.
        values = layout.names.unpack_from(self.header, offset)
        if values[0] & _COOKED_FLAG:
            raise PackageError(Problem.COOKED)
        self.names = values[1:3]
        self.soft_paths = values[3:5] if layout.has_soft_paths else _NO_TABLE
        offset += layout.names.size
        if layout.has_localization_id:
            offset = _after_text(self.header, offset)

        # The tables of exports, of imports and, in later files, of soft packages. Then two single numbers.
        values = layout.objects.unpack_from(self.header, offset)
        self.exports = values[0:2]
        self.imports = values[2:4]
        self.soft_packages = values[4:6] if layout.has_soft_packages else _NO_TABLE
        self.thumbnails_offset, generations = values[-2:]
        return offset + layout.objects.size + generations * _GENERATION_SIZE

    def _read_engine_versions(self, layout: SummaryLayout, offset: int) -> int:
        if not layout.has_engine_version:
            self.saved_by = ()
            self.is_headless = False
            return offset + _CHANGELIST_SIZE
        self.saved_by = _ENGINE_VERSION.unpack_from(self.header, offset)
        branch = offset + _ENGINE_VERSION.size
        self.is_headless = self.header.startswith(_HEADLESS_BRANCH, branch)
        offset = _after_text(self.header, branch)
        if layout.has_compatible_engine_version:
            offset = _after_text(self.header, offset + _ENGINE_VERSION.size)
        return offset


@functools.lru_cache
def _layout_of(start: bytes) -> SummaryLayout:
    """Return the layout of a file that starts with these bytes, or raise PackageError if we know of none."""
    if not start.startswith(MAGIC):
        raise PackageError(_what_else_it_is(start))
    (legacy_version,) = _INT32.unpack_from(start, len(MAGIC))
    if Legacy.IMPLAUSIBLE < legacy_version < Legacy.NEWEST:
        raise PackageError(Problem.NEWER)
    if not Legacy.NEWEST <= legacy_version <= Legacy.OLDEST:
        raise PackageError(Problem.DAMAGED)
    return SummaryLayout(legacy_version, _known_versions(*versions_run(legacy_version).unpack_from(start)))


def _what_else_it_is(start: bytes) -> Problem:
    if start.startswith(LFS_MARK):
        return Problem.LFS
    if start.startswith(HEADLESS_MARK):
        return Problem.HEADLESS
    return Problem.DAMAGED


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


def _read_header_size(start: bytes, layout: SummaryLayout) -> tuple[int, int]:
    """Return the size of the header, and the offset of the package's name."""
    values = layout.opening.unpack_from(start)
    custom_versions = values[-1]
    offset = layout.opening.size
    if layout.has_named_custom_versions:
        offset = _after_named_custom_versions(start, offset, custom_versions)
    else:
        offset += custom_versions * _CUSTOM_VERSION_SIZE
    if layout.has_header_size_first:
        return values[0], offset
    (header_size,) = _INT32.unpack_from(start, offset)
    return header_size, offset + _INT32.size


def _after_named_custom_versions(start: bytes, offset: int, count: int) -> int:
    """Only the oldest files have these, so there is time for a `Cursor`, which checks that each name ends."""
    cursor = Cursor(start, offset)
    for _ in range(count):
        cursor.skip(_CUSTOM_VERSION_SIZE)
        cursor.text()
    return cursor.offset


def _after_additional_packages(header: bytes, offset: int) -> int:
    (packages_to_cook,) = _ADDITIONAL_PACKAGE_COUNT.unpack_from(header, offset)
    offset += _ADDITIONAL_PACKAGE_COUNT.size
    for _ in range(packages_to_cook):
        offset = _after_text(header, offset)
    return offset


def _after_text(data: bytes, offset: int) -> int:
    """A negative length stands for UTF-16. An offset past the end makes the next field raise `struct.error`."""
    (length,) = _INT32.unpack_from(data, offset)
    return offset + 4 + (length if length >= 0 else -2 * length)
