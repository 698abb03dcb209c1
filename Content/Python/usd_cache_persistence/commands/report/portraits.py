"""What an asset's own file says of it, for the largest assets."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError

MOST_FILES, THUMBNAIL_BYTES = 5000, 5_000_000
_IMAGES = {b"\x89PN": "png", b"\xff\xd8\xff": "jpeg"}


def _portrait(package: Package) -> dict[str, Any]:
    tags = {name: value for asset in package.assets() for name, value in asset.tags.items()}
    counts = [int(text) for text in (tags.get("Triangles", ""), tags.get("NaniteTriangles", "")) if text.isdecimal()]
    found = {
        "triangles": max(counts, default=0),
        "pixels": tags.get("Dimensions"),
        "prims": usd_exports.prim_paths(package),
    }
    with contextlib.suppress(ValueError, TypeError, KeyError):
        found["sources"] = [str(each["RelativeFilename"]) for each in json.loads(tags.get("AssetImportData", "[]"))]
    for image in (each.image for each in package.thumbnails() if each.image[:3] in _IMAGES):
        found["image"] = f"data:image/{_IMAGES[image[:3]]};base64,{base64.b64encode(image).decode()}"
    return {name: value for name, value in found.items() if value}


def portraits(files: Iterable[str]) -> Iterator[dict[str, Any]]:
    """One for each file. Those that come first get the room for thumbnails."""
    room = THUMBNAIL_BYTES
    for file in files:
        try:
            found = read_package(file, _portrait) if file else {}
        except (PackageError, OSError):
            found = {}
        if len(found.get("image", "")) > room:
            del found["image"]
        room -= len(found.get("image", ""))
        yield found
