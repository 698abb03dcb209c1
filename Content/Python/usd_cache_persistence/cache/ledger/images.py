"""Noticing that an image was repainted.

A material's hash covers the paths of its textures and not their bytes, so the engine never notices by itself.
"""

from __future__ import annotations

import hashlib
import json

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.roles import generated_by
from usd_cache_persistence.stages.digests import MISSING


def image_digest(record: Record, image: str) -> str | None:
    """Return the digest that a record has for an image, or for all tiles of a UDIM set. None if it has none."""
    if image in record.sequences:
        tiles = [[tile, record.files.get(tile)] for tile in record.sequences[image]]
        return hashlib.sha256(json.dumps(tiles).encode()).hexdigest() if tiles else None
    digest = record.files.get(image)
    return None if digest == MISSING else digest


def repainted_materials(record: Record, place: str) -> dict[str, list[str]]:
    """Return the hash of each material whose images have changed since it was generated, with those images."""
    found = {}
    for hash, entry in record.entries.items():
        if not entry.images or entry.place not in ("", place):
            continue
        changed = [image for image, then in entry.images.items() if image_digest(record, image) not in (None, then)]
        if changed:
            found[hash] = sorted(changed)
    if not found:
        return found
    # The first material of a reused mesh is an earlier revision, and no warm would generate it again.
    generated = generated_by(record.entries)
    return {hash: images for hash, images in found.items() if hash in generated}


def repainted_images(record: Record, place: str) -> list[str]:
    """Return the images whose latest version has not reached the cache."""
    return sorted({image for images in repainted_materials(record, place).values() for image in images})
