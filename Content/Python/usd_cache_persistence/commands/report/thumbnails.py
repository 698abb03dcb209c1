"""An asset's thumbnail for the report, and what else its own file tells: triangles, pixels, prims and sources."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.registry_data import read_assets
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.thumbnails import read_thumbnails

# How many of the largest assets the report reads, and how much of the page their thumbnails may take.
MOST_FILES = 5000
THUMBNAIL_BYTES = 5_000_000
# By the first three bytes of an image.
_IMAGE_TYPES = {b"\x89PN": "png", b"\xff\xd8\xff": "jpeg"}


def read_details(files: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Yield the details of each file, or none for one that cannot be read. The first get the room for thumbnails."""
    room = THUMBNAIL_BYTES
    for file in files:
        try:
            details = read_package(file, _details_of) if file else {}
        except (PackageError, OSError):
            details = {}
        image_size = len(details.get("image", ""))
        if image_size > room:
            del details["image"]
        else:
            room -= image_size
        yield details


def _details_of(package: Package) -> dict[str, Any]:
    tags = {name: value for asset in read_assets(package.summary) for name, value in asset.tags.items()}
    details = {
        "triangles": _triangles(tags),
        "pixels": tags.get("Dimensions"),
        "prims": usd_exports.prim_paths(package),
        "sources": _source_files(tags),
        "image": _thumbnail_url(package),
    }
    return {name: value for name, value in details.items() if value}


def _triangles(tags: dict[str, str]) -> int:
    """For a Nanite mesh, `Triangles` counts only its fallback."""
    texts = (tags.get("Triangles", ""), tags.get("NaniteTriangles", ""))
    return max((int(text) for text in texts if text.isdecimal()), default=0)


def _source_files(tags: dict[str, str]) -> list[str]:
    try:
        return [str(source["RelativeFilename"]) for source in json.loads(tags.get("AssetImportData", "[]"))]
    except (ValueError, TypeError, KeyError):
        return []


def _thumbnail_url(package: Package) -> str:
    """Return the image as it is stored, with red and blue swapped. A filter in page.html swaps them back."""
    for thumbnail in reversed(read_thumbnails(package.summary)):
        if image_type := _IMAGE_TYPES.get(thumbnail.image[:3]):
            return f"data:image/{image_type};base64,{base64.b64encode(thumbnail.image).decode()}"
    return ""
