"""What a package tells the asset registry about its assets, so that they can be listed without being loaded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.formats.archive import Cursor
from usd_cache_persistence.formats.object_versions import UE4
from usd_cache_persistence.formats.summary import Summary

# Two empty texts, and a count of tags.
_SMALLEST_ROW = 12
_SMALLEST_TAG = 8
# In later files, the registry's data starts with the offset of the package's dependencies.
_DEPENDENCIES_OFFSET_SIZE = 8


class Asset(NamedTuple):
    """What a package tells the asset registry about one of its assets."""

    name: str
    # A path, or in old files a bare name.
    class_path: str
    tags: dict[str, str]


def read_assets(summary: Summary) -> list[Asset]:
    """Return all that a package tells the asset registry."""
    if not summary.registry_offset:
        return []
    cursor = _cursor_at_assets(summary)
    assets = []
    for _ in cursor.items(_SMALLEST_ROW):
        name = cursor.text()
        class_path = cursor.text()
        assets.append(Asset(name, class_path, _read_tags(cursor)))
    return assets


def main_among(assets: Sequence[Asset]) -> Asset:
    """Return a package's main asset. A Blueprint or a map may also list its class, whose name ends in `_C`."""
    return next((asset for asset in assets if not asset.name.endswith("_C")), assets[0])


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
        name = cursor.text()
        class_path = cursor.text()
        return name, class_path
    main = main_among(read_assets(summary))
    return main.name, main.class_path


def _cursor_at_assets(summary: Summary) -> Cursor:
    cursor = Cursor(summary.header, summary.registry_offset)
    if summary.versions.ue4 >= UE4.REGISTRY_DEPENDENCIES:
        cursor.skip(_DEPENDENCIES_OFFSET_SIZE)
    return cursor


def _read_tags(cursor: Cursor) -> dict[str, str]:
    return {cursor.text(): cursor.text() for _ in cursor.items(_SMALLEST_TAG)}
