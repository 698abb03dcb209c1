"""Roles: what an asset is to its stage. The assets that have one role, one after another, are revisions of each other.

A mesh's or a material's role is its prim. A texture's is its material's role and the parameter that it fills. A
material inside an instance has no prim of a lasting name, so its role is the slot of the mesh that shows it. An asset's
name says nothing, since the engine gives out names in the order in which it needs them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from usd_cache_persistence.cache.ledger.entry import MOST_PRIMS, Entries, LedgerEntry
from usd_cache_persistence.cache.source.writer import StageAsset, Way

# Ends a role that two assets had at the same time. It then cannot tell which of them replaces which.
CONTESTED = " (one of several)"
# Ends the role of an instance that the engine made of another material, to suit a mesh's UV sets.
_DERIVED = " (instance)"
_TWO_SIDED = "_TwoSided"
# Stands for the prims that an earlier release left out of a long list.
_UNRECORDED = f"unrecorded prims{CONTESTED}"
# USD numbers its prototypes anew each time that a stage is opened.
_PROTOTYPE = "/__Prototype_"


class Role(NamedTuple):
    """A role, with all else that two revisions have in common."""

    name: str
    class_name: str
    is_two_sided: bool

    @property
    def is_contested(self) -> bool:
        return self.name.endswith(CONTESTED)

    @property
    def as_contested(self) -> Role:
        return self._replace(name=self.name + CONTESTED)


def _role(hash: str, entry: LedgerEntry, name: str) -> Role:
    return Role(name, entry.class_name, _TWO_SIDED in hash)


def roles_of(hash: str, entry: LedgerEntry) -> list[Role]:
    """Return the roles that an entry had in the warm that it comes from."""
    return [_role(hash, entry, name) for name in _names(entry)]


def all_roles_of(hash: str, entry: LedgerEntry) -> list[Role]:
    """Return the roles that an entry has had in any warm of its stage."""
    return [_role(hash, entry, name) for name in (*_names(entry), *entry.former_roles)]


def _names(entry: LedgerEntry) -> Sequence[str]:
    """Roles are stored only where an entry's prims do not show them."""
    if entry.roles:
        return entry.roles
    is_found_by_prim = entry.way is None or (entry.way is Way.COMPONENT and not entry.is_material)
    if not is_found_by_prim or not (entry.is_material or entry.is_mesh):
        return ()
    return [*entry.prims, _UNRECORDED] if len(entry.prims) >= MOST_PRIMS else entry.prims


def with_roles(entries: Entries, assets: Mapping[str, StageAsset]) -> Entries:
    """Return a stage's new entries with the roles that its load showed."""
    names = {hash: _own_names(asset, entries) for hash, asset in assets.items()}
    names.update(_texture_names(assets, names))
    holders = Counter(_role(hash, entries[hash], name) for hash, own in names.items() for name in own)
    completed = {}
    for hash, entry in entries.items():
        own = [name + CONTESTED if holders[_role(hash, entry, name)] > 1 else name for name in names[hash]]
        completed[hash] = entry if own == list(_names(entry)) else entry._replace(roles=own)
    return completed


def _own_names(asset: StageAsset, entries: Entries) -> list[str]:
    if asset.is_material and asset.way is not Way.PRIM:
        names = asset.shown_in
    elif asset.way in (Way.PRIM, Way.COMPONENT):
        names = _topmost(asset.prims)
    else:
        names = []
    is_derived = asset.is_material and any(entries[need].is_material for need in asset.needs if need in entries)
    suffix = _DERIVED if is_derived else ""
    return [name + suffix for name in dict.fromkeys(names) if not name.startswith(_PROTOTYPE)]


def _topmost(prims: Sequence[str]) -> list[str]:
    """The engine lists a collapsed mesh for every prim that went into it. It belongs to the prim at the top."""
    listed = set(prims)
    return [prim for prim in prims if prim.rpartition("/")[0] not in listed]


def _texture_names(assets: Mapping[str, StageAsset], names: Mapping[str, list[str]]) -> dict[str, list[str]]:
    textures: dict[str, set[str]] = {}
    for hash, material in assets.items():
        for parameter, texture in material.textures.items():
            textures.setdefault(texture, set()).update(f"{name} {parameter}" for name in names[hash])
    return {hash: sorted(own) for hash, own in textures.items() if own}


def with_former_roles(entry: LedgerEntry, before: LedgerEntry | None) -> LedgerEntry:
    """Return an entry with the roles that it had `before` and has lost, for a level may have placed it in those."""
    if before is None:
        return entry
    lost = {*_names(before), *before.former_roles}.difference(_names(entry), [_UNRECORDED])
    return entry._replace(former_roles=sorted(lost)) if lost else entry


def generated_by(entries: Entries) -> set[str]:
    """Return the entries that a stage generates, leaving out the first materials that its reused meshes keep."""
    pending = [hash for hash, entry in entries.items() if entry.prims or entry.roles or entry.way]
    if len(pending) == len(entries):
        return set(pending)
    generated: set[str] = set()
    while pending:
        hash = pending.pop()
        if hash not in generated:
            generated.add(hash)
            entry = entries[hash]
            needs = [need for need in entry.needs if need in entries]
            pending += [need for need in needs if entry.is_material or not entries[need].is_material]
    return generated
