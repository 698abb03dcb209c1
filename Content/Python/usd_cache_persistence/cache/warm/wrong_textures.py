"""Noticing that a reused material's textures did not come from the images that the ledger would assume.

A repaint after a warm of ours needs none of this, since the ledger has the images' digests from that warm.
"""

from __future__ import annotations

from collections.abc import Mapping

from usd_cache_persistence.cache.ledger.entry import LedgerEntry
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.writer import Generator
from usd_cache_persistence.cache.warm.saved_assets import refers_to_a_temporary_package
from usd_cache_persistence.stages.digests import Digests

# Stands for the digest of an image that a material was certainly not generated from. Ledgers store this word.
_NOT_THIS_IMAGE = "crossed"


def mark_wrong_textures(
    record: Record, files: Mapping[str, str], known: Mapping[str, LedgerEntry], generator: Generator, digests: Digests
) -> None:
    """Make such materials count as repainted, so that they are generated again.

    `files` are those of the entries that the open stage reused, and `known` is what the ledger had said about them.
    """
    materials = {hash: file for hash, file in files.items() if record.entries[hash].images}
    wrong = set()
    for hash, file in materials.items():
        has_other_textures = hash in known and _has_other_textures(record.entries[hash], known[hash])
        # If its file is as we made it, a merge in source control has given its textures' names to other files.
        if has_other_textures and known[hash].digest == digests.of(file):
            wrong.add(hash)
        if record.uses_materialx and refers_to_a_temporary_package(file):
            wrong.add(hash)
    # No warm has seen these. Their images may have been repainted at any time, and only the engine can tell.
    if adopted := materials.keys() - known.keys() - wrong:
        wrong.update(generator.repainted_among(adopted))
    for hash in wrong:
        entry = record.entries[hash]
        record.entries[hash] = entry._replace(images=dict.fromkeys(entry.images, _NOT_THIS_IMAGE))


def _has_other_textures(now: LedgerEntry, before: LedgerEntry) -> bool:
    return before.is_textured and list(before.needs) != list(now.needs)
