"""What a stage's new record takes over from its old one."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable

from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.writer import Way
from usd_cache_persistence.stages import sequences
from usd_cache_persistence.stages.digests import MISSING

# The place of a textured material that release 0.1 recorded, which did not note the project's folder.
_UNKNOWN_PLACE = "unknown"


def ways_of(entries: Entries) -> dict[str, Way]:
    """Return how each entry was found. That is stored only where its prims, or another's needs, do not show it."""
    needed = {need for entry in entries.values() for need in entry.needs}
    ways = {}
    for hash, entry in entries.items():
        if entry.way:
            ways[hash] = entry.way
        elif entry.prims:
            ways[hash] = Way.PRIM
        else:
            ways[hash] = Way.NEED if hash in needed else Way.LOAD
    return ways


def with_needs(hashes: Iterable[str], entries: Entries) -> set[str]:
    """Return those of `entries` that are among `hashes`, or that one of these depends on at any depth."""
    found: set[str] = set()
    pending = list(hashes)
    while pending:
        hash = pending.pop()
        if hash in entries and hash not in found:
            found.add(hash)
            pending += entries[hash].needs
    return found


def entries_to_carry(
    old: Record, new: Record, unsure: Collection[str], in_cache: Collection[str], place: str
) -> Entries:
    """Return the old entries that the new warm did not find, and had no way of finding. They stay current.

    An entry counts as replaced only when the lookup that found it last time no longer finds it. `unsure` are the
    entries for which the new warm could not tell whether the engine asked for them.
    """
    not_found = {hash: entry for hash, entry in old.entries.items() if hash not in new.entries}
    if not not_found:
        return {}
    elsewhere = _made_in_other_folders(old, new, not_found, place)
    ways = ways_of(old.entries)
    unseen = [hash for hash in not_found if ways[hash] is Way.NEW or (ways[hash] is Way.LOAD and hash in unsure)]
    carried = with_needs([*unseen, *elsewhere], not_found)
    return {hash: not_found[hash] for hash in sorted(carried) if hash in in_cache} | elsewhere


def _made_in_other_folders(old: Record, new: Record, not_found: Entries, place: str) -> Entries:
    """Return the textured materials that a teammate with the project in another folder still uses."""
    if old.engine != new.engine:
        return {}
    # If nothing has changed and yet a material is not found, release 0.1 must have made it in another folder.
    infer_place = not old.thorough and old.files.items() <= new.files.items()
    elsewhere = {}
    for hash, entry in not_found.items():
        if infer_place and entry.is_textured and not entry.place:
            elsewhere[hash] = entry._replace(place=_UNKNOWN_PLACE)
        elif entry.place not in ("", place):
            elsewhere[hash] = entry
    return elsewhere


def earlier_entries(old: Record, current: Collection[str], in_cache: Collection[str]) -> Entries:
    """Return what a stage used before and no longer does, as far as it is still in the cache."""
    return {hash: entry for hash, entry in old.all_entries.items() if hash not in current and hash in in_cache}


def not_plainly_replaced(left: Entries, current: Entries | None) -> set[str]:
    """Of the entries that a stage left behind, return those that no newer entry has plainly taken the place of.

    One is plainly replaced if it belonged to a prim that now has another asset of its class, or if such an entry needs
    it. Without `current`, the whole stage has been replaced, and belonging to a prim is enough.
    """
    if not left:
        return set()
    occupied = {(prim, entry.class_name) for entry in (current or {}).values() for prim in entry.prims}
    replaced = []
    for hash, way in ways_of(left).items():
        entry = left[hash]
        has_a_successor = current is None or any((prim, entry.class_name) in occupied for prim in entry.prims)
        if way is Way.PRIM and has_a_successor:
            replaced.append(hash)
    return left.keys() - with_needs(replaced, left)


def lost_files(old: Record, new: Record) -> list[str]:
    """Return the files that the stage once had, still asks for, and does not get."""
    vanished = (_present_files(old) | set(old.lost)) - _present_files(new)
    # By name alone, since USD does not say where it looked for a file on a search path.
    wanted_names = {posixpath.basename(name) for name in new.missing}

    def is_still_wanted(name: str) -> bool:
        is_a_tile = any(sequences.fits(template, name) for template in new.sequences)
        return is_a_tile or posixpath.basename(name) in wanted_names

    return sorted(filter(is_still_wanted, vanished))


def _present_files(record: Record) -> set[str]:
    return {name for name, digest in record.files.items() if digest != MISSING} - set(record.missing)
