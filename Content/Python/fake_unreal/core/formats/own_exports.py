"""The exports of an own package. This has those of caches and USD user data, and the tags of stage actors.

Values arrive here as JSON, as `values.to_stored` and each `State.store` make it.
"""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats import blueprint_exports
from fake_unreal.core.formats.binary import counted, int32, string
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.formats.properties import IS_TRUE, cpp_name
from fake_unreal.core.formats.usd_exports import DEFAULT_BUDGET_MB, BudgetedEntry, encode_budgeted_entries, encode_map

_USER_DATA_CLASSES = {
    class_paths.STATIC_MESH: "UsdMeshAssetUserData",
    class_paths.MATERIAL_INSTANCE: "UsdMaterialAssetUserData",
}


@dataclass(frozen=True)
class SavedActor:
    """A stage actor. `options` are those that differ from the default, by their Python names."""

    root_layer: str
    cache: str
    options: dict[str, Any]


def add_exports(layout: Layout, path: str, class_path: str, body: dict[str, Any]) -> int:
    """Complete the exports of the asset at `path`, and return the size of the bulk data that must follow them.

    The layout may already have the asset, as its first export, and what is inside it.
    """
    name = path.rpartition(".")[2]
    props = body["props"]
    bulk_size = 0
    outer = 1
    if class_path == class_paths.BUDGETED_CACHE:
        bulk_size = _add_budgeted_cache(layout, path, props, body["state"])
    elif class_path == class_paths.DIRECTORY_CACHE:
        layout.export(class_path, name, tags=_directory_cache_tags(layout, props, body["state"]))
    elif not layout.has_exports:
        layout.export(class_path, name, tags=blueprint_exports.variable_tags(layout, props.get(hidden.VARIABLES, ())))
    if hidden.COMPONENTS in props:
        blueprint_exports.add_components(layout, name, *map(dict, props[hidden.COMPONENTS]))
    if class_path == class_paths.WORLD and body["state"].get("partitioned"):
        blueprint_exports.add_world_partition(layout, body["state"]["cells"])
    if original_hash := props.get(hidden.ORIGINAL_HASH):
        _add_user_data(layout, class_path, outer, original_hash, props.get(hidden.PRIM_PATHS, []))
    for member in props.get(hidden.MEMBER_NAMES, ()):
        layout.name(member)
    return bulk_size


def registry_tags(class_path: str, body: dict[str, Any]) -> dict[str, str]:
    """Return the tags that an asset shows the asset registry."""
    props = body["props"]
    tags = {}
    if class_path == class_paths.STATIC_MESH:
        tags["Materials"] = str(len(props.get("staticmaterials", body["refs"])))
    if class_path == class_paths.MATERIAL_INSTANCE and (parent := props.get("parent")):
        tags["Parent"] = f"{parent['class']}'{parent['object']}'"
    if hidden.SOURCE_FILE in props:
        tags["AssetImportData"] = source_files_json(props[hidden.SOURCE_FILE])
    if hidden.PARENT_CLASS in props:
        tags["ParentClass"] = f"{class_paths.CLASS}'{props[hidden.PARENT_CLASS]}'"
    return tags


def source_files_json(file: str) -> str:
    """Return what an AssetImportData says of its file. That of a generated texture has no date and no digest."""
    row = {"RelativeFilename": file, "Timestamp": "-62135596800", "FileMD5": "", "DisplayLabelName": ""}
    return json.dumps([row], ensure_ascii=False)


def _add_user_data(layout: Layout, asset_class: str, asset: int, original_hash: str, prim_paths: list[str]) -> None:
    class_name = _USER_DATA_CLASSES.get(asset_class, "UsdAssetUserData")
    tags = b""
    if prim_paths:
        tags += layout.tag("PrimPaths", "ArrayProperty", counted([string(prim) for prim in prim_paths]), "StrProperty")
    tags += layout.tag("OriginalHash", "StrProperty", string(original_hash))
    layout.export(f"/Script/USDClasses.{class_name}", f"{class_name}_0", asset, tags)


def _directory_cache_tags(layout: Layout, props: dict[str, Any], paths: dict[str, str]) -> bytes:
    tags = b""
    if folder := props.get("assetdirectory", {}).get("fields", {}).get("path"):
        tags += layout.path_struct("AssetDirectory", "DirectoryPath", "Path", folder)
    if paths:
        forward = [(string(hash), layout.soft_path(path)) for hash, path in paths.items() if hash != hidden.REVERSE_MAP]
        reverse = [(path, hash) for hash, path in forward]
        tags += layout.tag("HashToAssetPaths", "MapProperty", encode_map(forward), "StrProperty", "StructProperty")
        tags += layout.tag("AssetPathToHashes", "MapProperty", encode_map(reverse), "StructProperty", "StrProperty")
    return tags


def _add_budgeted_cache(layout: Layout, cache_path: str, props: dict[str, Any], rows: list[Any]) -> int:
    """Add the cache's export, and return the size of its bulk data. `rows` are from `BudgetedCache.store`."""
    tags = b""
    for budget in ("PersistentAssetStorageSizeMB", "UnreferencedAssetStorageSizeMB"):
        megabytes = props.get(budget.lower(), DEFAULT_BUDGET_MB)
        if megabytes != DEFAULT_BUDGET_MB:
            tags += layout.tag(budget, "DoubleProperty", struct.pack("<d", megabytes))
    paths = {hash: f"{cache_path}:{name}" for hash, name, *_ in rows}
    entries = []
    for hash, name, class_path, size, _, needed_hashes in rows:
        dependencies = tuple(paths[needed] for needed in needed_hashes)
        entries.append(BudgetedEntry.generated(paths[hash], hash, class_path, name, dependencies, size))
    cache_version = int32(1)
    encoded_entries = encode_budgeted_entries(entries, layout.soft_path)
    name = cache_path.rpartition(".")[2]
    layout.export(class_paths.BUDGETED_CACHE, name, tags=tags, before=cache_version, after=encoded_entries)
    return sum(entry.bulk_size for entry in entries)


def stage_actor_tags(layout: Layout, actor: SavedActor) -> bytes:
    """Return the tags of what a stage actor has beyond any other actor."""
    engine = layout.engine
    tags = b""
    if actor.root_layer:
        tags += layout.path_struct("RootLayer", "FilePath", "FilePath", actor.root_layer)
    if actor.cache:
        name = "UsdAssetCache" if engine == "5.4" else "AssetCache"
        cache_class = class_paths.BUDGETED_CACHE if engine == "5.4" else class_paths.DIRECTORY_CACHE
        tags += layout.tag(name, "ObjectProperty", int32(layout.imported(actor.cache, cache_class)))
    for name, value in actor.options.items():
        tags += _option_tag(layout, cpp_name(name), value)
    return tags


def _option_tag(layout: Layout, name: str, value: Any) -> bytes:
    if isinstance(value, bool):
        return layout.tag(f"b{name}", "BoolProperty", b"", flags=IS_TRUE if value else 0)
    if isinstance(value, float):
        return layout.tag(name, "FloatProperty", struct.pack("<f", value))
    if isinstance(value, int):
        return layout.tag(name, "IntProperty", int32(value))
    if "member" in value:
        enum_name = f"E{value['type']}"
        member = layout.name(f"{enum_name}::{cpp_name(value['member'])}")
        return layout.tag(name, "EnumProperty", member, enum_name, "ByteProperty")
    if value["type"] == "Name":
        return layout.tag(name, "NameProperty", layout.name(value["fields"]["value"]))
    members = b"".join(_option_tag(layout, cpp_name(member), stored) for member, stored in value["fields"].items())
    return layout.tag(name, "StructProperty", members + layout.name("None"), value["type"])
