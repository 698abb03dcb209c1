"""What the Content Browser shows of a package that is not loaded: its data for the asset registry, and thumbnails."""

from __future__ import annotations

import struct
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor
from usd_cache_persistence.formats.object_versions import UE4
from usd_cache_persistence.formats.summary import PackageError, Problem, Summary

# A row of either table has at least two empty texts and a number.
_SMALLEST_ROW = 12
_SMALLEST_TAG = 8
# In later files, the registry's data starts with the offset of the package's dependencies.
_DEPENDENCIES_OFFSET_SIZE = 8
# Width, height, and the size of the image.
_THUMBNAIL = struct.Struct("<3i")


class Asset(NamedTuple):
    """What a package tells the asset registry about one of its assets."""

    name: str
    # A path, or in old files a bare name.
    class_path: str
    tags: dict[str, str]


class Thumbnail(NamedTuple):
    width: int
    # Negative for a JPEG; otherwise the image is a PNG.
    height: int
    image: bytes


def read_assets(summary: Summary) -> list[Asset]:
    """Return all that a package tells the asset registry."""
    if not summary.registry_offset:
        return []
    cursor = _cursor_at_assets(summary)
    return [Asset(cursor.text(), cursor.text(), _read_tags(cursor)) for _ in cursor.items(_SMALLEST_ROW)]


def read_main_asset(summary: Summary) -> tuple[str, str]:
    """Return the name and the class path of the asset that a package is for. Both are empty if it has no asset."""
    if not summary.registry_offset:
        return "", ""
    cursor = _cursor_at_assets(summary)
    count = len(cursor.items(_SMALLEST_ROW))
    if count == 0:
        return "", ""
    if count == 1:
        # This is the usual case, and the asset's tags need not be read.
        return cursor.text(), cursor.text()
    assets = read_assets(summary)
    # A map's own Blueprint class may be listed before it.
    main = next((asset for asset in assets if not asset.name.endswith("_C")), assets[0])
    return main.name, main.class_path


def _cursor_at_assets(summary: Summary) -> Cursor:
    cursor = Cursor(summary.header, summary.registry_offset)
    if summary.versions.ue4 >= UE4.REGISTRY_DEPENDENCIES:
        cursor.skip(_DEPENDENCIES_OFFSET_SIZE)
    return cursor


def _read_tags(cursor: Cursor) -> dict[str, str]:
    return {cursor.text(): cursor.text() for _ in cursor.items(_SMALLEST_TAG)}


def read_thumbnails(summary: Summary) -> list[Thumbnail]:
    """Return the pictures that the editor saved of a package's assets."""
    if not summary.thumbnails_offset:
        return []
    table = Cursor(summary.header, summary.thumbnails_offset)
    thumbnails = []
    total_size = 0
    for _ in table.items(_SMALLEST_ROW):
        table.text()  # The object's class.
        table.text()  # The object's name.
        cursor = Cursor(summary.header, table.integer())
        width, height, size = cursor.unpack(_THUMBNAIL)
        # In a damaged file, every row could point at the same large image.
        total_size += size
        if total_size > len(summary.header):
            raise PackageError(Problem.DAMAGED)
        thumbnails.append(Thumbnail(width, height, cursor.take(size)))
    return thumbnails
