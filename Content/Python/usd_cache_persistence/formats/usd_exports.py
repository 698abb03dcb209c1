"""What the USD plugin saves in packages: both caches, the data on a generated asset, and stage actors."""

from __future__ import annotations

import contextlib
import functools
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple, cast

from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.package import Package, PackageCursor
from usd_cache_persistence.formats.summary import PackageError, Problem
from usd_cache_persistence.formats.tags import Tag, read_tags

BUDGETED, DIRECTORY = "UsdAssetCache2", "UsdAssetCache3"
STAGE_ACTOR = "UsdStageActor"
DEFAULT_BUDGET_MB = 500.0
WIDE_BULK = 0x2000
_PAIR = re.compile(r"(?s).\0\0\0([^\0]+)\0(....)")
_ROW_START, _ROW_CLASS, _ROW_SIZE, _FLAGS = map(struct.Struct, ("<Iii", "<Ii", "<4xq8xII", "<I"))
# The tags of a stage actor that change what it generates. Only those that differ from the default are saved.
OPTIONS = frozenset(
    """InitialLoadSet InterpolationType GeometryCacheImport bUsePrimKindsForCollapsing KindsToCollapse
    bMergeIdenticalMaterialSlots bShareAssetsForIdenticalPrims bReuseIdenticalAssets PurposesToLoad
    NaniteTriangleThreshold RenderContext MaterialPurpose RootMotionHandling FallbackCollisionType SubdivisionLevel
    MetadataOptions Time""".split()
)


class Stored(NamedTuple):
    """An entry inside a budgeted cache's package."""

    class_name: str
    bytes: int
    needs: list[str]


class SavedCache(NamedTuple):
    # Object paths by hash. A budgeted cache has the most recently used first.
    paths: dict[str, str]
    # Of a directory cache; empty if it is the default.
    directory: str = ""
    # Of a budgeted cache: the persistent and the unreferenced budget, and its entries.
    budgets: tuple[float, float] | None = None
    stored: dict[str, Stored] = {}


class SavedActor(NamedTuple):
    root_layer: str
    # Empty if it names none.
    cache: str
    has_options: bool


def _member(package: Package, tag: Tag | None, name: str) -> str:
    """The text inside a struct such as a file path."""
    members = read_tags(tag.data, package.versions) if tag else ()
    return next((member.data.text() for member in members if member.name == name), "")


def read_cache(package: Package) -> SavedCache | None:
    """Found by class: a directory cache may well be named UsdAssetCache2."""
    for export in package.exports:
        if export.class_name == BUDGETED:
            return _budgeted(*package.properties(export, before=4))
        if export.class_name == DIRECTORY:
            tags, _ = package.properties(export)
            # The reverse map is not read: it keeps stale paths.
            paths = _paths(cast(PackageCursor, tags["HashToAssetPaths"].data)) if "HashToAssetPaths" in tags else {}
            return SavedCache(paths, _member(package, tags.get("AssetDirectory"), "Path").rstrip("/"))
    return None


def _paths(cursor: PackageCursor) -> dict[str, str]:
    for _ in cursor.items():
        cursor.text()
    rows, table = cursor.items(8), cursor.package.soft_paths
    # There may be a hundred thousand. Nearly always the hashes are plain letters, and the paths in the table.
    pairs = _PAIR.findall(cursor.rest().decode("latin-1")) if table else []
    if len(pairs) == len(rows) and sum([len(hash) for hash, _ in pairs]) + 9 * len(pairs) == cursor.remaining:
        places = struct.unpack(f"<{len(pairs)}I", "".join([place for _, place in pairs]).encode("latin-1"))
        return {hash: table[place] for (hash, _), place in zip(pairs, places)}
    return {cursor.text(): cursor.soft_path() for _ in rows}


def _budgeted(tags: dict[str, Tag], cursor: PackageCursor) -> SavedCache:
    cursor.skip(16 * cursor.boolean())
    rows = list(_rows(cursor))
    hashes = {path: hash for hash, path, _, _, _ in rows}
    stored = {
        hash: Stored(kind, size, [hashes[path] for path in needs if path in hashes] if needs else needs)
        for hash, _, kind, size, needs in rows
    }
    paths = {hash: path for hash, path, _, _, _ in rows}
    persistent, unreferenced = (
        _budget(tags.get(f"{name}AssetStorageSizeMB")) for name in ("Persistent", "Unreferenced")
    )
    return SavedCache(paths, "", (persistent, unreferenced), stored)


def _rows(cursor: PackageCursor) -> Iterator[tuple[str, str, str, int, list[str]]]:
    """Each entry's hash, path, class, size and needs."""
    path_of, table, data, start = cursor.soft_path, cursor.package.soft_paths, cursor.data, _ROW_START.unpack_from
    class_of = functools.cache(lambda path: path.rpartition(".")[2])
    for _ in cursor.items(60):
        # There may be a hundred thousand. Nearly always the paths are in the table, and the texts plain letters.
        place, version, length = start(data, at := cursor.offset)
        kind, other = _ROW_CLASS.unpack_from(data, at + 12 + length) if table and length > 0 else (0, -1)
        if other >= 0:
            path, hash, class_path = table[place], data[at + 12 : at + 11 + length].decode("latin-1"), table[kind]
            at += 20 + length + other
        else:
            path, version, hash, class_path = path_of(), cursor.integer(), cursor.text(), path_of()
            cursor.text()
            at = cursor.offset
        size, needed, consumers = _ROW_SIZE.unpack_from(data, at)
        needs, at = [], at + _ROW_SIZE.size
        if needed or consumers:
            cursor.offset = at - 4
            needs = [path_of() for _ in range(needed)]
            # Its consumers, which can be stale.
            for _ in cursor.items():
                path_of()
            at = cursor.offset
        at += version > 1
        cursor.offset = at + (28 if _FLAGS.unpack_from(data, at)[0] & WIDE_BULK else 20)
        if version > 2 or size < 0 or cursor.offset > cursor.end:
            raise PackageError(Problem.NEWER if version > 2 else Problem.DAMAGED)
        yield hash, path, class_of(class_path), size, needs


def _budget(tag: Tag | None) -> float:
    megabytes = tag.data.unpack("<f" if tag.types[0] == "FloatProperty" else "<d")[0] if tag else DEFAULT_BUDGET_MB
    if not abs(megabytes) < 1e18:
        raise PackageError(Problem.DAMAGED)
    return megabytes


def _user_data(package: Package, name: str) -> Tag | None:
    for export in package.exports if package.may_name(name) else ():
        if export.class_name.startswith("Usd") and export.class_name.endswith("AssetUserData"):
            return package.properties(export)[0].get(name)
    return None


def original_hash(package: Package) -> str:
    """The hash that an asset was generated for. An imported asset has one too."""
    tag = _user_data(package, "OriginalHash")
    return tag.data.text() if tag else ""


def prim_paths(package: Package) -> list[str]:
    tag = _user_data(package, "PrimPaths")
    return [tag.data.text() for _ in tag.data.items(4)] if tag else []


def stage_actors(package: Package) -> list[SavedActor]:
    """An actor of a Blueprint class counts if it has a root layer of its own."""
    blueprints, actors = package.may_name("RootLayer"), []
    for export in package.exports if blueprints or package.may_name(STAGE_ACTOR) else ():
        if export.name.startswith("Default__"):
            continue
        if export.class_name == STAGE_ACTOR:
            actors.append(_actor(package, package.properties(export)[0]))
        elif blueprints and export.class_name.endswith("_C"):
            # In older files, a class that we do not know may write anything before its tags.
            with contextlib.suppress(UnreadableError, IndexError):
                tags, _ = package.properties(export)
                if "RootLayer" in tags and tags["RootLayer"].types[1:2] == ["FilePath"]:
                    actors.append(_actor(package, tags))
    return actors


def _actor(package: Package, tags: dict[str, Tag]) -> SavedActor:
    # Before 5.5, AssetCache is a deprecated property.
    cache = tags.get("UsdAssetCache" if package.versions.ue5 < 1013 else "AssetCache")
    owner = package.imported_from(cache.data.integer()) if cache else ""
    return SavedActor(_member(package, tags.get("RootLayer"), "FilePath"), owner, not OPTIONS.isdisjoint(tags))
