"""What the USD plugin saves in packages: both caches, the data on a generated asset, and stage actors."""

from __future__ import annotations

import contextlib
import functools
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from usd_cache_persistence.formats.archive import GUID_SIZE, UnreadableError
from usd_cache_persistence.formats.object_versions import UE5
from usd_cache_persistence.formats.package import Export, Package, PackageCursor
from usd_cache_persistence.formats.summary import PackageError, Problem
from usd_cache_persistence.formats.tags import Tag, read_tags

# The classes of the two kinds of cache, and of a stage actor.
BUDGETED = "UsdAssetCache2"
DIRECTORY = "UsdAssetCache3"
STAGE_ACTOR = "UsdStageActor"
STAGE_MODULE = "/Script/USDStage"

DEFAULT_BUDGET_MB = 500.0
# The tags of a stage actor that change what it generates. Only those that differ from the default are saved.
OPTIONS = frozenset(
    [
        "InitialLoadSet",
        "InterpolationType",
        "GeometryCacheImport",
        "bUsePrimKindsForCollapsing",
        "KindsToCollapse",
        "bMergeIdenticalMaterialSlots",
        "bShareAssetsForIdenticalPrims",
        "bReuseIdenticalAssets",
        "PurposesToLoad",
        "NaniteTriangleThreshold",
        "RenderContext",
        "MaterialPurpose",
        "RootMotionHandling",
        "FallbackCollisionType",
        "SubdivisionLevel",
        "MetadataOptions",
        "Time",
    ]
)

# An entry of a directory cache: the length of a short hash, the hash and its NUL, and the index of a soft path.
_HASH_AND_PATH = re.compile(r"(?s).\0\0\0([^\0]+)\0(....)")
_BYTES_AROUND_HASH = 9

# The pieces of a budgeted cache's entry that have a fixed size.
_PATH_VERSION_AND_HASH_LENGTH = struct.Struct("<Iii")
_CLASS_AND_NAME_LENGTH = struct.Struct("<Ii")
# Object flags, the size on disk, the size in memory, the count of dependencies, and the four bytes after that.
_SIZE_AND_COUNTS = struct.Struct("<4xq8xII")
_BULK_FLAGS = struct.Struct("<I")
_BULK_HEADER_SIZE = 20
# With this flag, the count and the size of an entry's bulk data take 64 bits each.
_WIDE_BULK_FLAG = 0x2000
_WIDE_BULK_HEADER_SIZE = 28
_NEWEST_ENTRY_VERSION = 2


class Stored(NamedTuple):
    """An entry inside a budgeted cache's package."""

    class_name: str
    bytes: int
    # The hashes of the entries that it depends on.
    needs: list[str]


class SavedCache(NamedTuple):
    """A cache of either kind, as its package has it."""

    # Object paths by hash. A budgeted cache has the most recently used first.
    paths: dict[str, str]
    # Of a directory cache; empty if it is the default.
    directory: str = ""
    # Of a budgeted cache: the persistent and the unreferenced budget in megabytes, and its entries by hash.
    budgets: tuple[float, float] | None = None
    stored: dict[str, Stored] = {}


class SavedActor(NamedTuple):
    """A stage actor, as its map or its own package has it."""

    root_layer: str
    # The package of its cache. Empty if it names none.
    cache: str
    # Whether any of its options differs from the default.
    has_options: bool


def _text_member(package: Package, struct_tag: Tag | None, name: str) -> str:
    """Return the string inside a struct such as a file path. Empty if it was not saved."""
    if struct_tag is None:
        return ""
    for member in read_tags(package.cursor(struct_tag.data), package.versions):
        if member.name == name:
            return package.cursor(member.data).text()
    return ""


def read_cache(package: Package) -> SavedCache | None:
    """Return the cache in a package. It is found by class, since a directory cache may be named UsdAssetCache2."""
    for export in package.exports:
        if export.class_name == BUDGETED:
            return _read_budgeted_cache(package, export)
        if export.class_name == DIRECTORY:
            return _read_directory_cache(package, export)
    return None


def _read_directory_cache(package: Package, export: Export) -> SavedCache:
    tags, _ = package.properties(export)
    # The reverse map, AssetPathToHashes, is not read: it keeps stale paths.
    entries = tags.get("HashToAssetPaths")
    paths = _read_paths_by_hash(package.cursor(entries.data)) if entries else {}
    return SavedCache(paths, _directory_in(package, tags))


def read_cache_directory(package: Package) -> str | None:
    """Return a directory cache's `SavedCache.directory` without reading its entries, or None for any other package."""
    export = package.first_export_of([DIRECTORY])
    if export is None:
        return None
    tags, _ = package.properties(export)
    return _directory_in(package, tags)


def _directory_in(package: Package, tags: dict[str, Tag]) -> str:
    return _text_member(package, tags.get("AssetDirectory"), "Path").rstrip("/")


def _read_paths_by_hash(cursor: PackageCursor) -> dict[str, str]:
    for _ in cursor.items():
        cursor.text()  # A key to remove from the class's default map, which is empty.
    entries = cursor.items(8)
    paths = _match_paths_by_hash(cursor, len(entries))
    if paths is None:
        paths = {cursor.text(): cursor.soft_path() for _ in entries}
    return paths


def _match_paths_by_hash(cursor: PackageCursor, count: int) -> dict[str, str] | None:
    """Read all the entries with one regular expression, for speed: there may be a hundred thousand.

    That needs the hashes to be plain letters and the paths to be in the table. Return None in the rare other case.
    """
    table = cursor.package.soft_paths
    if not table:
        return None
    pairs = _HASH_AND_PATH.findall(cursor.data[cursor.offset :].decode("latin-1"))
    bytes_matched = sum([len(hash) for hash, _ in pairs]) + _BYTES_AROUND_HASH * len(pairs)
    if len(pairs) != count or bytes_matched != cursor.remaining:
        return None
    indexes = struct.unpack(f"<{count}I", "".join([index for _, index in pairs]).encode("latin-1"))
    return {hash: table[index] for (hash, _), index in zip(pairs, indexes)}


def _read_budgeted_cache(package: Package, export: Export) -> SavedCache:
    # This class writes a version of its own before its tags.
    tags, cursor = package.properties(export, before=4)
    has_guid = cursor.boolean()
    if has_guid:
        cursor.skip(GUID_SIZE)
    entries = list(_read_budgeted_entries(cursor))
    paths = {hash: path for hash, path, _, _, _ in entries}
    hashes = {path: hash for hash, path, _, _, _ in entries}
    stored = {}
    for hash, _, class_name, size, needs in entries:
        if needs:
            needs = [hashes[path] for path in needs if path in hashes]
        stored[hash] = Stored(class_name, size, needs)
    persistent = _read_budget(tags.get("PersistentAssetStorageSizeMB"))
    unreferenced = _read_budget(tags.get("UnreferencedAssetStorageSizeMB"))
    return SavedCache(paths, "", (persistent, unreferenced), stored)


def _read_budgeted_entries(cursor: PackageCursor) -> Iterator[tuple[str, str, str, int, list[str]]]:
    """Yield each entry's hash, path, class name, size on disk, and the paths that it depends on.

    There may be a hundred thousand, so this loop stays tight: it keeps an offset of its own and unpacks several
    fields at a time. It uses the cursor only for what is unusual.
    """
    data = cursor.data
    table = cursor.package.soft_paths
    class_name_of = functools.cache(lambda class_path: class_path.rpartition(".")[2])
    for _ in cursor.items(60):
        # Usually both paths are indexes into the table, and the hash and the name have one byte a letter.
        path_index, version, hash_length = _PATH_VERSION_AND_HASH_LENGTH.unpack_from(data, cursor.offset)
        hash_start = cursor.offset + _PATH_VERSION_AND_HASH_LENGTH.size
        hash_end = hash_start + hash_length
        is_usual = False
        if table and hash_length > 0:
            class_index, name_length = _CLASS_AND_NAME_LENGTH.unpack_from(data, hash_end)
            is_usual = name_length >= 0
        if is_usual:
            path = table[path_index]
            hash = data[hash_start : hash_end - 1].decode("latin-1")
            class_path = table[class_index]
            offset = hash_end + _CLASS_AND_NAME_LENGTH.size + name_length
        else:
            path = cursor.soft_path()
            version = cursor.integer()
            hash = cursor.text()
            class_path = cursor.soft_path()
            cursor.text()  # The asset's name.
            offset = cursor.offset

        # With no dependencies, the count of consumers comes straight after their count.
        size, dependency_count, consumer_count = _SIZE_AND_COUNTS.unpack_from(data, offset)
        offset += _SIZE_AND_COUNTS.size
        dependencies = []
        if dependency_count or consumer_count:
            cursor.offset = offset - 4
            dependencies = _read_dependencies(cursor, dependency_count)
            offset = cursor.offset

        if version > 1:
            offset += 1  # The kind of storage.
        (bulk_flags,) = _BULK_FLAGS.unpack_from(data, offset)
        cursor.offset = offset + (_WIDE_BULK_HEADER_SIZE if bulk_flags & _WIDE_BULK_FLAG else _BULK_HEADER_SIZE)
        if version > _NEWEST_ENTRY_VERSION:
            raise PackageError(Problem.NEWER)
        if size < 0 or cursor.offset > cursor.end:
            raise PackageError(Problem.DAMAGED)
        yield hash, path, class_name_of(class_path), size, dependencies


def _read_dependencies(cursor: PackageCursor, count: int) -> list[str]:
    """Read an entry's dependencies, and step over its consumers, which can be stale."""
    dependencies = [cursor.soft_path() for _ in range(count)]
    for _ in cursor.items():
        cursor.soft_path()
    return dependencies


def _read_budget(tag: Tag | None) -> float:
    if tag is None:
        return DEFAULT_BUDGET_MB
    (megabytes,) = struct.unpack_from("<f" if tag.type.name == "FloatProperty" else "<d", tag.data)
    # Written this way round, it refuses a NaN too.
    if not abs(megabytes) < 1e18:
        raise PackageError(Problem.DAMAGED)
    return megabytes


def may_have_usd_objects(package: Package) -> bool:
    """Tell whether a package may hold a stage actor or the data of a generated asset. Most hold neither."""
    return any(map(_may_be_a_usd_class, package.export_classes()))


@functools.lru_cache(maxsize=4096)
def _may_be_a_usd_class(class_name: str) -> bool:
    return class_name == STAGE_ACTOR or _is_user_data(class_name) or _is_blueprint_class(class_name)


def _is_user_data(class_name: str) -> bool:
    return class_name.startswith("Usd") and class_name.endswith("AssetUserData")


def _user_data_tag(package: Package, name: str) -> Tag | None:
    """Return one property of the data that the USD plugin attaches to each asset that it makes."""
    classes = list(filter(_is_user_data, package.export_classes()))
    export = package.first_export_of(classes) if classes else None
    if export is None or not package.name_table.may_hold(name):
        return None
    tags, _ = package.properties(export)
    return tags.get(name)


def original_hash(package: Package) -> str:
    """Return the hash that an asset was generated for, or nothing. An imported asset has one too."""
    tag = _user_data_tag(package, "OriginalHash")
    return package.cursor(tag.data).text() if tag else ""


def prim_paths(package: Package) -> list[str]:
    """Return the prims that an asset was generated from."""
    tag = _user_data_tag(package, "PrimPaths")
    if tag is None:
        return []
    cursor = package.cursor(tag.data)
    return [cursor.text() for _ in cursor.items()]


def _is_blueprint_class(class_name: str) -> bool:
    return class_name.endswith("_C")


def stage_actors(package: Package) -> list[SavedActor]:
    """Return the stage actors in a package. An actor of a Blueprint class counts if it has a root layer of its own."""
    return [actor for _, actor in _named_stage_actors(package)]


def actors_naming(package: Package, cache: str) -> list[str]:
    """Return the names of the stage actors that name a cache."""
    return [name for name, actor in _named_stage_actors(package) if actor.cache.lower() == cache.lower()]


def _named_stage_actors(package: Package) -> list[tuple[str, SavedActor]]:
    classes = package.export_classes()
    look_at_blueprints = any(map(_is_blueprint_class, classes)) and package.name_table.may_hold("RootLayer")
    if STAGE_ACTOR not in classes and not look_at_blueprints:
        return []
    actors = []
    for export in package.exports:
        if export.name.startswith("Default__"):
            continue
        if export.class_name == STAGE_ACTOR:
            tags, _ = package.properties(export)
            actors.append((export.name, _saved_actor(package, tags)))
        elif look_at_blueprints and _is_blueprint_class(export.class_name):
            # In older files, a class that we do not know may write anything before its tags.
            with contextlib.suppress(UnreadableError, IndexError):
                tags, _ = package.properties(export)
                if "RootLayer" in tags and tags["RootLayer"].type.label == "FilePath":
                    actors.append((export.name, _saved_actor(package, tags)))
    return actors


def _saved_actor(package: Package, tags: dict[str, Tag]) -> SavedActor:
    # Before 5.5, AssetCache is a deprecated property.
    cache_tag = tags.get("AssetCache" if package.versions.ue5 >= UE5.ENGINE_5_5 else "UsdAssetCache")
    cache = package.imports.package_of(package.cursor(cache_tag.data).integer()) if cache_tag else ""
    root_layer = _text_member(package, tags.get("RootLayer"), "FilePath")
    return SavedActor(root_layer, cache, has_options=not OPTIONS.isdisjoint(tags))
