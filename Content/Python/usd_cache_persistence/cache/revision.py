"""The ledger record that follows from a warm."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from usd_cache_persistence.cache.ledger import Produced, Record
from usd_cache_persistence.cache.writer import Made, Way
from usd_cache_persistence.stages import sequences
from usd_cache_persistence.stages.digests import MISSING

MOST_PRIMS = 20
_WAYS: dict[Any, Way] = {way.value: way for way in Way}


def describe(made: Made, known: Mapping[str, Any], digest: str, size: int | None) -> dict[str, Any]:
    """`known` is what the ledger already says. A digest is given only for a file that this warm wrote."""
    details: dict[str, Any] = {"path": made.path, "class": made.class_name, "prims": made.prims[:MOST_PRIMS]}
    measured = {"digest": digest or known.get("digest"), "bytes": size or known.get("bytes")}
    way = made.way.value if made.way not in (Way.PRIM, Way.NEED) else ""
    optional = {"needs": made.needs, "volatile": made.volatile, "way": way, **measured}
    # An entry that was pointed elsewhere by hand keeps the path that a warm gave it, to show that.
    if "digest" in known and not digest:
        details["path"] = known.get("path", made.path)
    return {**details, **{name: value for name, value in optional.items() if value}}


def is_textured(details: Mapping[str, Any]) -> bool:
    return "Material" in details.get("class", "") and bool(details.get("needs"))


def image_digest(record: Record, name: str) -> str | None:
    """Of a file, or of all the tiles of a template, as the record has them."""
    if name in record.sequences:
        tiles = [[tile, record.files.get(tile)] for tile in record.sequences[name]]
        return hashlib.sha256(json.dumps(tiles).encode()).hexdigest() if tiles else None
    digest = record.files.get(name)
    return None if digest == MISSING else digest


def repainted(record: Record, place: str) -> dict[str, list[str]]:
    """The entries that were made from other bytes than their images now have, each with those images."""
    found = {}
    for hash, details in record.entries.items():
        if "images" in details and details.get("place", place) == place:
            names = [name for name, was in details["images"].items() if image_digest(record, name) not in (None, was)]
            found.update({hash: sorted(names)} if names else {})
    return found


def outdated(record: Record, place: str) -> list[str]:
    return sorted({name for names in repainted(record, place).values() for name in names})


def _ways(produced: Produced) -> dict[str, Way]:
    """A way is stored unless the prims or the needs show it. Release 0.1 stored none."""
    needed = {need for details in produced.values() for need in details.get("needs", ())}
    plain = {h: Way.PRIM if d.get("prims") else Way.NEED if h in needed else Way.LOAD for h, d in produced.items()}
    return {hash: _WAYS.get(details.get("way"), plain[hash]) for hash, details in produced.items()}


def _with_needs(hashes: Iterable[str], produced: Produced) -> set[str]:
    found, pending = set(), list(hashes)
    while pending:
        if (hash := pending.pop()) not in found and hash in produced:
            found.add(hash)
            pending += produced[hash].get("needs", ())
    return found


def carried(old: Record, new: Record, unsure: Collection[str], in_cache: Collection[str], place: str) -> Produced:
    """Entries that this warm did not find, and had no way of finding."""
    gone = {hash: details for hash, details in old.entries.items() if hash not in new.entries}
    if not old.thorough and (old.files.items() <= new.files.items() and old.engine == new.engine):
        gone = {h: {"place": "unknown", **details} if is_textured(details) else details for h, details in gone.items()}
    elsewhere = {hash: details for hash, details in gone.items() if details.get("place", place) != place}
    if old.engine != new.engine:
        elsewhere = {}
    ways = _ways(old.entries) if gone else {}
    unseen = (h for h in gone if ways[h] is Way.NEW or (ways[h] is Way.LOAD and h in unsure))
    return {**{h: gone[h] for h in sorted(_with_needs([*unseen, *elsewhere], gone)) if h in in_cache}, **elsewhere}


def not_plainly_replaced(left: Produced, current: Produced | None) -> set[str]:
    """Of entries that a stage left behind, those that did not hang off a prim which now has another of their class."""
    if not left:
        return set()
    ways = _ways(left)
    now = {(prim, details.get("class")) for details in (current or {}).values() for prim in details.get("prims", ())}

    def replaced(hash: str) -> bool:
        details = left[hash]
        return current is None or any((prim, details.get("class")) in now for prim in details["prims"])

    return left.keys() - _with_needs((hash for hash in left if ways[hash] is Way.PRIM and replaced(hash)), left)


def earlier_entries(old: Record, entries: Produced, in_cache: Collection[str]) -> Produced:
    return {h: details for h, details in {**old.earlier, **old.entries}.items() if h not in entries and h in in_cache}


def _present(record: Record) -> set[str]:
    return {name for name, digest in record.files.items() if digest != MISSING} - set(record.missing)


def lost_files(old: Record, new: Record) -> list[str]:
    """Files that the stage had, still asks for, and does not get."""
    had, has = _present(old) | set(old.lost), _present(new)
    # By name alone, since USD does not say where it looked for a file on a search path.
    wanted = {posixpath.basename(name) for name in new.missing}
    tiles = {name for name in had - has if any(sequences.fits(template, name) for template in new.sequences)}
    return sorted(name for name in had - has if name in tiles or posixpath.basename(name) in wanted)
