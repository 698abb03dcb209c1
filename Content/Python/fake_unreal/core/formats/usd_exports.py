"""What the USD plugin saves in packages: the maps of a directory cache, the entries of a budgeted one, user data."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Callable

from fake_unreal.core.formats import properties
from fake_unreal.core.formats.binary import ByteReader, UnreadablePackageError, counted, int32, int64, string
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.formats.properties import Tag, TypeName
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.formats.summary import Section

EncodeSoftPath = Callable[[str], bytes]
_STRING = TypeName("StrProperty")
_SOFT_PATH = properties.core_struct("SoftObjectPath")


# User data (USDAssetUserData.h).


@dataclass(frozen=True)
class UserData:
    """What a generated asset remembers of its source."""

    export: Export
    original_hash: str
    prim_paths: list[str]


def read_user_data(package: RealPackage, asset: Export) -> UserData | None:
    """Return an asset's UsdAssetUserData, of whichever subclass, if it has any."""
    for export in package.exports_inside(asset):
        class_name = object_name(package.class_path_of(export))
        if class_name.startswith("Usd") and class_name.endswith("AssetUserData"):
            tags = properties.read_export_tags(package, export, package.data_of(export)).tags
            original_hash = ByteReader(tags["OriginalHash"].value).string() if "OriginalHash" in tags else ""
            prims = ByteReader(tags["PrimPaths"].value if "PrimPaths" in tags else int32(0))
            return UserData(export, original_hash, [prims.string() for _ in prims.items()])
    return None


def write_original_hash(rewriter: Rewriter, user_data: UserData, original_hash: str) -> None:
    """Replace the hash in an asset's user data."""
    tag = rewriter.encode_tag("OriginalHash", _STRING, string(original_hash))
    rewriter.set_tag(user_data.export, "OriginalHash", tag)


def write_prim_paths(rewriter: Rewriter, user_data: UserData, prim_paths: list[str]) -> None:
    """Replace the prim paths in an asset's user data."""
    value = counted([string(prim) for prim in prim_paths])
    tag = rewriter.encode_tag("PrimPaths", TypeName("ArrayProperty", (_STRING,)), value)
    rewriter.set_tag(user_data.export, "PrimPaths", tag)


# The directory cache (USDAssetCache3.h).


@dataclass(frozen=True)
class HashMaps:
    """Both maps of a directory cache. They need not agree: the reverse one keeps paths that were replaced."""

    paths_by_hash: dict[str, str]
    hashes_by_path: dict[str, str]


def read_hash_maps(package: RealPackage, export: Export) -> HashMaps:
    """Read the maps of a UsdAssetCache3."""
    tags = properties.read_export_tags(package, export, package.data_of(export)).tags
    forward = _map_reader(package, tags.get("HashToAssetPaths"))
    reverse = _map_reader(package, tags.get("AssetPathToHashes"))
    return HashMaps(
        {forward.string(): forward.soft_path() for _ in forward.items()},
        {reverse.soft_path(): reverse.string() for _ in reverse.items()},
    )


def _map_reader(package: RealPackage, tag: Tag | None) -> PackageReader:
    """Return a reader at the count of a map's pairs. An empty map has no tag."""
    reader = PackageReader(package, tag.value if tag else int32(0, 0))
    if reader.int32():
        raise UnreadablePackageError("a cache removes keys from its default, which has none")
    return reader


def encode_map(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    """Return the value of a map property: no keys to remove from the default, and then the pairs."""
    return int32(0) + counted([key + value for key, value in pairs])


def write_hash_maps(rewriter: Rewriter, export: Export, maps: HashMaps) -> None:
    """Replace the maps of a UsdAssetCache3, unless they are as they were saved."""
    saved = read_hash_maps(rewriter.package, export)
    if maps == saved:
        return
    soft_path = rewriter.tables.soft_path
    rewriter.tables.release_soft_paths([*saved.paths_by_hash.values(), *saved.hashes_by_path])
    forward = [(string(hash), soft_path(path)) for hash, path in maps.paths_by_hash.items()]
    reverse = [(soft_path(path), string(hash)) for path, hash in maps.hashes_by_path.items()]
    _write_map(rewriter, export, "HashToAssetPaths", TypeName("MapProperty", (_STRING, _SOFT_PATH)), forward)
    _write_map(rewriter, export, "AssetPathToHashes", TypeName("MapProperty", (_SOFT_PATH, _STRING)), reverse)


def _write_map(
    rewriter: Rewriter, export: Export, name: str, type_name: TypeName, pairs: list[tuple[bytes, bytes]]
) -> None:
    tag = rewriter.encode_tag(name, type_name, encode_map(pairs), properties.HAS_NATIVE_LAYOUT) if pairs else b""
    rewriter.set_tag(export, name, tag)


# The budgeted cache (USDAssetCache2.cpp).

DEFAULT_BUDGET_MB = 500.0
_ENTRY_VERSION = 2
_PERSISTENT_STORAGE = 3
_BULK_AT_END_OF_FILE = 0x1
_BULK_WIDE_SIZES = 0x2000


@dataclass(frozen=True)
class BudgetedEntry:
    """An asset that is saved inside a budgeted cache's package."""

    path: str
    hash: str
    class_path: str
    name: str
    # The paths of the entries that it needs.
    dependencies: tuple[str, ...]
    disk_size: int
    memory_size: int
    # The size of the serialized asset, before and after any compression.
    bulk_count: int
    bulk_size: int
    object_flags: int = 1
    bulk_flags: int = _BULK_AT_END_OF_FILE
    # The serialized asset. It is empty for one that the headless engine generated, which is saved as zeros.
    bulk_data: bytes = b""

    @classmethod
    def generated(
        cls, path: str, hash: str, class_path: str, name: str, dependencies: tuple[str, ...], size: int
    ) -> BudgetedEntry:
        """Return the entry of an asset that the headless engine generated, which has one size for every purpose."""
        return cls(path, hash, class_path, name, dependencies, size, size, size, size)


def read_budgeted_entries(package: RealPackage, export: Export) -> list[BudgetedEntry]:
    """Read the entries of a UsdAssetCache2, the most recently used first."""
    data = package.data_of(export)
    reader = PackageReader(package, data, properties.read_export_tags(package, export, data).end)
    if reader.int32():
        reader.take(16)  # The object's GUID.
    return [_read_budgeted_entry(reader) for _ in reader.items()]


def _read_budgeted_entry(reader: PackageReader) -> BudgetedEntry:
    path = reader.soft_path()
    version = reader.int32()
    if version > _ENTRY_VERSION:
        raise UnreadablePackageError(f"a cached asset has the unknown version {version}")
    hash = reader.string()
    class_path = reader.soft_path()
    name = reader.string()
    object_flags, disk_size, memory_size = reader.unpack("<I2q")
    dependencies = tuple(reader.soft_path() for _ in reader.items())
    for _ in reader.items():
        reader.soft_path()  # Its consumers, which follow from the dependencies of the others.
    if version > 1:
        reader.byte()  # Its storage, which is always the persistent one.
    (bulk_flags,) = reader.unpack("<I")
    count, size, offset = reader.unpack("<3q" if bulk_flags & _BULK_WIDE_SIZES else "<2iq")
    package = reader.package
    bulk_data = package.reader_at(package.summary.offset(Section.BULK_DATA) + offset).take(size)
    return BudgetedEntry(
        path,
        hash,
        class_path,
        name,
        dependencies,
        disk_size,
        memory_size,
        count,
        size,
        object_flags,
        bulk_flags,
        bulk_data,
    )


def encode_budgeted_entries(entries: Sequence[BudgetedEntry], soft_path: EncodeSoftPath) -> bytes:
    """Return the entries as they follow a UsdAssetCache2's tags. Their bulk data must follow in the same order."""
    paths = {entry.path: soft_path(entry.path) for entry in entries}
    consumers: dict[str, list[bytes]] = {path: [] for path in paths}
    for entry in entries:
        for dependency in entry.dependencies:
            consumers[dependency].append(paths[entry.path])
    rows = []
    bulk_offset = 0
    for entry in entries:
        sizes = "<I2q" if entry.bulk_flags & _BULK_WIDE_SIZES else "<I2i"
        parts = (
            paths[entry.path],
            int32(_ENTRY_VERSION),
            string(entry.hash),
            soft_path(entry.class_path),
            string(entry.name),
            struct.pack("<I2q", entry.object_flags, entry.disk_size, entry.memory_size),
            counted([paths[dependency] for dependency in entry.dependencies]),
            counted(consumers[entry.path]),
            bytes([_PERSISTENT_STORAGE]),
            struct.pack(sizes, entry.bulk_flags, entry.bulk_count, entry.bulk_size),
            int64(bulk_offset),
        )
        rows.append(b"".join(parts))
        bulk_offset += entry.bulk_size
    return counted(rows)


def write_budgeted_entries(rewriter: Rewriter, export: Export, entries: list[BudgetedEntry]) -> None:
    """Replace the entries of a UsdAssetCache2 and their bulk data, unless they are as they were saved."""
    saved = read_budgeted_entries(rewriter.package, export)
    if entries == saved:
        return
    rewriter.tables.release_soft_paths(entry.path for entry in saved)
    has_guid = int32(False)
    rewriter.set_native_data(export, has_guid + encode_budgeted_entries(entries, rewriter.tables.soft_path))
    rewriter.set_bulk_data(b"".join(entry.bulk_data.ljust(entry.bulk_size, b"\0") for entry in entries))
