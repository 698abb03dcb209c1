"""The start of an uncooked package, which says where its tables are."""

from __future__ import annotations

import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.archive import Cursor
from usd_cache_persistence.formats.tags import NEWEST, Versions

MAGIC = b"\xc1\x83\x2a\x9e"
LFS_MARK = b"version https://git-lfs"
# The headless engine of release 0.1 wrote a record of its own, and none of the engine's tables.
HEADLESS_MARK = b"FAKE-UNREAL-PACKAGE "
COOKED = 0x80000000
# The oldest that an editor still loads.
OLDEST_UE4 = 214


class Problem(str, enum.Enum):
    """Each completes "<file> is ..."."""

    LFS = "a Git LFS pointer: run `git lfs pull`"
    COOKED = "cooked"
    NEWER = "from a newer engine than this release knows"
    HEADLESS = "from the headless engine of release 0.1"
    DAMAGED = "damaged, or not a package"


class PackageError(DamagedError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.value)
        self.problem = problem


# A count, and an offset from the start of the file.
Table = Sequence[int]
_NONE = (0, 0)


class Summary(NamedTuple):
    versions: Versions
    header_size: int
    names: Table
    soft_paths: Table
    exports: Table
    imports: Table
    soft_packages: Table
    thumbnails: int
    registry: int
    saved_by: tuple[int, ...]


def read_start(cursor: Cursor) -> tuple[int, Versions, int]:
    """The layout of the summary itself, the versions, and the size of the whole header."""
    if not cursor.data.startswith(MAGIC):
        marks = {LFS_MARK: Problem.LFS, HEADLESS_MARK: Problem.HEADLESS}
        raise PackageError(next((marks[mark] for mark in marks if cursor.data.startswith(mark)), Problem.DAMAGED))
    (legacy,) = cursor.unpack("<4xi")
    if not -9 <= legacy <= -3:
        raise PackageError(Problem.NEWER if -100 < legacy < -9 else Problem.DAMAGED)
    ue4, ue5 = cursor.unpack("<4x2i4x") if legacy <= -8 else (*cursor.unpack("<i4x" if legacy == -4 else "<4xi4x"), 0)
    if ue4 > NEWEST.ue4 or ue5 > NEWEST.ue5:
        raise PackageError(Problem.NEWER)
    if ue4 < OLDEST_UE4 or ue5 < 0:
        raise PackageError(Problem.DAMAGED if ue4 else Problem.COOKED)
    size = cursor.unpack("<20xi")[0] if ue5 >= 1016 else 0
    custom = cursor.items(20)
    for _ in custom if legacy >= -5 else ():
        cursor.skip(20)
        cursor.text()
    cursor.skip(0 if legacy >= -5 else 20 * len(custom))
    return legacy, Versions(ue4, ue5), size if ue5 >= 1016 else cursor.integer()


def read_summary(cursor: Cursor, legacy: int, versions: Versions, size: int) -> Summary:
    """What follows the start."""
    ue4, ue5 = versions
    cursor.skip_text()
    flags, *first = cursor.unpack("<I4i" if ue5 >= 1008 else "<I2i")
    if flags & COOKED:
        raise PackageError(Problem.COOKED)
    if ue4 >= 516:
        cursor.skip_text()
    *tables, thumbnails, generations = cursor.unpack(_tables(versions))
    cursor.skip(8 * generations)
    saved_by = cursor.unpack("<3H4x" if ue4 >= 336 else "<4x")
    if ue4 >= 336:
        cursor.skip_text(10 * (ue4 >= 444))
    if ue4 >= 444:
        cursor.skip_text()
    for _ in range(cursor.unpack("<12xI")[0]):
        cursor.skip_text()
    (registry,) = cursor.unpack("<4xi" if legacy > -7 else "<i")
    names, soft_paths, soft_packages = first[:2], first[2:] or _NONE, tables[4:] or _NONE
    return Summary(
        versions, size, names, soft_paths, tables[:2], tables[2:4], soft_packages, thumbnails, registry, saved_by
    )


@functools.cache
def _tables(versions: Versions) -> str:
    """The layout from the table of texts to the count of generations."""
    ue4, ue5 = versions
    after_imports = 16 * (ue5 >= 1015) + 4 * (ue5 >= 1014) + 4
    guids = 8 * (ue5 >= 1018) + 16 * ((ue5 < 1016) + (ue4 >= 518) + (ue4 in (518, 519)))
    return f"<{8 * (ue4 >= 459)}x4i{after_imports}x{'2i' * (ue4 >= 384)}{4 * (ue4 >= 510)}xi{guids}xi"
