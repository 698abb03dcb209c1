"""What the ledger knows about one entry of a cache."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from usd_cache_persistence.cache.source.writer import Way

# An entry lists no more prims than this.
MOST_PRIMS = 20
# This and a number end the hash of an entry that has made way for one with a repainted image.
SET_ASIDE = "_Repainted"


class LedgerEntry(NamedTuple):
    """One entry, as one stage's warm saw it. It is a tuple because a large ledger has a hundred thousand."""

    path: str
    class_name: str
    # The stage's prims that it was found at.
    prims: Sequence[str] = ()
    # The hashes of the entries that it refers to.
    needs: Sequence[str] = ()
    # The digest of its file, taken only when a warm of ours wrote that file. A file that differs has been edited.
    digest: str = ""
    bytes: int = 0
    # The engine never saves it.
    volatile: bool = False
    # How it was found. None if its prims, or another entry's needs, already show that.
    way: Way | None = None
    # A textured material's hash covers the project's absolute path. This stands for the path that it holds for.
    place: str = ""
    # For a material, the digest that each of its images had when it was generated.
    images: Mapping[str, str] = {}
    # What it is to the stage, and what it was in earlier warms. See `roles`.
    roles: Sequence[str] = ()
    former_roles: Sequence[str] = ()
    # For a mesh, the hash of each slot's material. Read it with `materials`.
    slots: Sequence[str] = ()
    # Its settings as they were generated, or empty if they are not known. This is JSON, because only a few entries'
    # settings are ever looked at, and every command would pay for parsing all of them.
    settings: str = ""
    # The tuned settings of earlier revisions that have been carried to it, or that it has overruled.
    carried: Sequence[str] = ()

    @property
    def is_material(self) -> bool:
        return "Material" in self.class_name

    @property
    def is_mesh(self) -> bool:
        return self.class_name.endswith("Mesh")

    @property
    def materials(self) -> Sequence[str]:
        """The hash of each slot's material, for a mesh. Most have one slot, which is then not stored."""
        return self.slots or (self.needs if self.is_mesh and len(self.needs) == 1 else ())

    @property
    def is_textured(self) -> bool:
        return self.is_material and bool(self.needs)

    def is_expected_at(self, place: str) -> bool:
        """Tell whether a warm in the project folder that `place` stands for would leave this entry in the cache."""
        return not self.volatile and self.place in ("", place)

    def with_asset_of(self, other: LedgerEntry) -> LedgerEntry:
        """Return this entry with what `other` says about the asset itself, whichever stage uses it."""
        in_this_stage = ("prims", "way", "place", "volatile", "roles", "former_roles")
        return other._replace(**{name: getattr(self, name) for name in in_this_stage})

    def to_json(self) -> dict[str, Any]:
        optional = {
            "needs": list(self.needs),
            "digest": self.digest,
            "bytes": self.bytes,
            "volatile": self.volatile,
            "way": self.way.value if self.way else "",
            "place": self.place,
            "images": dict(self.images),
            "roles": list(self.roles),
            "former_roles": list(self.former_roles),
            "slots": list(self.slots),
            "settings": self.settings,
            "carried": list(self.carried),
        }
        required = {"path": self.path, "class": self.class_name, "prims": list(self.prims)}
        return required | {name: value for name, value in optional.items() if value}


# Entries by hash.
Entries = dict[str, LedgerEntry]

_WAYS: dict[Any, Way] = {way.value: way for way in Way}
# Most meshes and plain materials have no other keys.
_COMMON_KEYS = frozenset(["path", "class", "prims", "needs", "digest", "bytes", "settings"])
_NO_TEXTS: list[str] = []
_NO_TABLE: dict[str, Any] = {}


def entries_to_json(entries: Entries) -> dict[str, Any]:
    return {hash: entry.to_json() for hash, entry in entries.items()}


def entries_from_json(table: Any) -> Entries:
    """Check and convert a table of entries. Raises ValueError if any has the wrong shape."""
    try:
        return _convert(table)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("An entry has the wrong shape.") from error


def _convert(table: dict[str, dict[str, Any]]) -> Entries:
    # Every command does this for every entry, so the loop calls no function of ours.
    entries = {}
    for hash, row in table.items():
        get = row.get
        path = row["path"]
        class_name = row["class"]
        prims = get("prims", _NO_TEXTS)
        needs = get("needs", _NO_TEXTS)
        digest = get("digest", "")
        size = get("bytes", 0)
        settings = get("settings", "")
        if not (type(path) is type(class_name) is type(digest) is type(settings) is str and type(size) is int):
            raise TypeError(hash)
        # The quickest check that these are lists of texts: anything else makes adding or joining raise TypeError.
        "".join(prims + needs + _NO_TEXTS)
        if _COMMON_KEYS.issuperset(row):
            place, volatile, images, way = "", False, _NO_TABLE, None
            roles = former_roles = slots = carried = _NO_TEXTS
        else:
            place = get("place", "")
            volatile = get("volatile", False)
            images = get("images", _NO_TABLE)
            roles = get("roles", _NO_TEXTS)
            former_roles = get("former_roles", _NO_TEXTS)
            slots = get("slots", _NO_TEXTS)
            carried = get("carried", _NO_TEXTS)
            way = _WAYS.get(get("way"))
            if not (type(place) is str and type(volatile) is bool and type(images) is dict):
                raise TypeError(hash)
            "".join(roles + former_roles + slots + carried + _NO_TEXTS)
        of_the_asset = (path, class_name, prims, needs, digest, size, volatile, way, place, images)
        of_revisions = (roles, former_roles, slots, settings, carried)
        entries[hash] = tuple.__new__(LedgerEntry, of_the_asset + of_revisions)
    return entries
