"""The ledger record that follows from a warm."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Mapping
from typing import Any

from usd_cache_persistence.cache.ledger import Produced, Record
from usd_cache_persistence.cache.writer import Made
from usd_cache_persistence.stages import sequences

MOST_PRIMS = 20


def describe(made: Made, known: Mapping[str, Any], digest: str, size: int | None) -> dict[str, Any]:
    """`known` is what the ledger already says. A digest is given only for a file that this warm created."""
    details: dict[str, Any] = {"path": made.path, "class": made.class_name, "prims": made.prims[:MOST_PRIMS]}
    measured = {"digest": digest or known.get("digest"), "bytes": size or known.get("bytes")}
    optional = {"needs": made.needs, "volatile": made.volatile, **measured}
    # An entry that was pointed elsewhere by hand keeps the path that a warm gave it, to show that.
    if "digest" in known and not digest:
        details["path"] = known.get("path", made.path)
    return {**details, **{name: value for name, value in optional.items() if value}}


def earlier_entries(old: Record, entries: Produced, in_cache: Collection[str]) -> Produced:
    return {h: details for h, details in {**old.earlier, **old.entries}.items() if h not in entries and h in in_cache}


def lost_files(old: Record, new: Record) -> list[str]:
    """Files that the stage had, still asks for, and does not get."""
    had = (old.files.keys() - set(old.missing)) | set(old.lost)
    has = new.files.keys() - set(new.missing)
    # By name alone, since USD does not say where it looked for a file on a search path.
    wanted = {posixpath.basename(name) for name in new.missing}
    tiles = {name for name in had - has if any(sequences.fits(template, name) for template in new.sequences)}
    return sorted(name for name in had - has if name in tiles or posixpath.basename(name) in wanted)
