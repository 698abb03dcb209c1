"""The pictures that the editor saves in a package, for the Content Browser."""

from __future__ import annotations

import struct
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor
from usd_cache_persistence.formats.summary import PackageError, Problem, Summary

# Two empty texts and an offset.
_SMALLEST_ROW = 12
# Width, height, and the size of the image.
_THUMBNAIL = struct.Struct("<3i")


class Thumbnail(NamedTuple):
    width: int
    # Negative for a JPEG; otherwise the image is a PNG.
    height: int
    image: bytes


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
