"""From what the engine generated for a stage to the ledger's entries."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from usd_cache_persistence.cache.ledger.entry import MOST_PRIMS, LedgerEntry
from usd_cache_persistence.cache.ledger.images import image_digest
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.writer import StageAsset, Way

if TYPE_CHECKING:
    from usd_cache_persistence.stages.dependencies import Dependencies


def describe(asset: StageAsset, known: LedgerEntry | None) -> LedgerEntry:
    """Return the entry for one of a stage's assets. `known` is what the ledger says about the same file."""
    way = None if asset.way in (Way.PRIM, Way.NEED) else asset.way
    entry = LedgerEntry(
        asset.path, asset.class_name, asset.prims[:MOST_PRIMS], asset.needs, volatile=asset.volatile, way=way
    )
    if asset.slots != list(entry.materials):
        entry = entry._replace(slots=asset.slots)
    if known is None:
        return entry
    # An entry that was pointed elsewhere by hand keeps the path that a warm gave it, to show that.
    path = known.path if known.digest else asset.path
    kept = ("digest", "bytes", "images", "place", "settings", "carried")
    return entry._replace(path=path, **{name: getattr(known, name) for name in kept})


def with_images(
    entry: LedgerEntry, asset: StageAsset, is_known: bool, found: Dependencies, basis: Record, place: str
) -> LedgerEntry:
    """Add to a material's entry the images that it was generated from, and the folder that its hash holds for.

    The images' digests are taken from `basis`. Those that the entry already has are kept.
    """
    if not entry.is_material:
        return entry
    prims = [prim for prim in asset.prims if prim in found.images]
    is_linked = bool(prims)
    if not is_linked and asset.needs and asset.way is not Way.PRIM and not is_known:
        # Nothing says which prim it came from, so any of the stage's images may be its own.
        prims = list(found.images)
    names = sorted({name for prim in prims for name in found.images[prim]})
    if not entry.images:
        digests = {name: image_digest(basis, name) for name in names}
        entry = entry._replace(images={name: digest for name, digest in digests.items() if digest})
    has_images_in_project = any(not os.path.isabs(name) for name in names)
    if has_images_in_project and not found.portable.issuperset(prims):
        entry = entry._replace(place=place)
    return entry
