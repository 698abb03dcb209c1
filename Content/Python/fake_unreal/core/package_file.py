"""A package on disk. It is in the engine's layout, and its end has the headless engine's own record of the asset."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fake_unreal.core.layout import Layout, counted, int32, string

# Starts the record. Packages of the first release are nothing but that.
MAGIC = b"FAKE-UNREAL-PACKAGE "
# The record's offset, and a mark that no real package ends with.
_END = struct.Struct("<Q8s")
_MARK = b"HEADLESS"
USER_DATA = {"StaticMesh": "UsdMeshAssetUserData", "MaterialInstanceConstant": "UsdMaterialAssetUserData"}


@dataclass
class Header:
    package: str
    object_path: str
    class_path: str
    hard: list[str]
    soft: list[str]


class SavedActor(NamedTuple):
    """A stage actor. `options` are those that differ from the default, by their Python names."""

    name: str
    class_path: str
    root_layer: str
    cache: str
    options: dict[str, Any]


def _open_record(stream: BinaryIO) -> bool:
    if stream.read(len(MAGIC)) == MAGIC:
        return True
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - _END.size))
    offset, mark = _END.unpack(stream.read().rjust(_END.size))
    return mark == _MARK and offset < size and stream.seek(offset) == offset and stream.read(len(MAGIC)) == MAGIC


def read(file: Path, whole: bool = True) -> tuple[Header, dict[str, Any]] | None:
    """None for a missing file, and for a real package, which the headless engine never touches."""
    try:
        with file.open("rb") as stream:
            if _open_record(stream):
                return Header(**json.loads(stream.readline())), json.loads(stream.readline()) if whole else {}
    except OSError:
        pass
    return None


def read_header(file: Path) -> Header | None:
    return (read(file, whole=False) or [None])[0]


def write(
    stream: BinaryIO, engine: str, header: Header, body: dict[str, Any], actors: Sequence[SavedActor] = ()
) -> None:
    layout, kind, props = Layout(engine, header.package), header.class_path.rpartition(".")[2], body["props"]
    # An actor in a package of its own is listed by its whole path.
    name = header.object_path if ":" in header.object_path else header.object_path.rpartition(".")[2]
    bulk, outer = 0, 0
    if kind == "UsdAssetCache2":
        bulk = _budgeted(layout, header, props, body["state"])
    elif kind == "UsdAssetCache3":
        layout.export(header.class_path, name, tags=_directory(layout, props, body["state"]))
    elif kind == "World":
        outer = layout.export("/Script/Engine.Level", "PersistentLevel", layout.export(header.class_path, name))
    elif not actors:
        outer = layout.export(header.class_path, name.rpartition(".")[2])
    if props.get("#hash"):
        data = USER_DATA.get(kind, "UsdAssetUserData")
        layout.export(
            f"/Script/USDClasses.{data}",
            f"{data}_0",
            outer,
            layout.tag("OriginalHash", "StrProperty", string(props["#hash"])),
        )
    for actor in actors:
        layout.export(actor.class_path, actor.name, outer, _stage_actor(layout, engine, actor))
    stage_actors = {actor.name for actor in actors}
    for other in body["state"]["actors"] if kind == "World" else ():
        if other["name"] not in stage_actors:
            layout.export(other["class"], other["name"], outer)
    for variable in props.get("#variables", ()):
        layout.name(variable)
    for package in header.hard:
        layout.imported(package)
    tags = {"Materials": str(len(body["refs"]))} if kind == "StaticMesh" else {}
    tags.update({"ParentClass": f"/Script/CoreUObject.Class'{props['#parent']}'"} if "#parent" in props else {})
    start = stream.write(layout.finish(name, header.class_path, tags, header.soft))
    record = MAGIC + f"{json.dumps(vars(header))}\n{json.dumps(body)}\n".encode()
    # Bulk data is all zeros, as much as the assets would have.
    offset = stream.seek(max(start + bulk, props.get("#size", 0) - len(record) - _END.size))
    stream.write(record + _END.pack(offset, _MARK))


def _directory(layout: Layout, props: dict[str, Any], paths: dict[str, str]) -> bytes:
    folder = props.get("assetdirectory", {}).get("fields", {}).get("path")
    tags = layout.path_struct("AssetDirectory", "DirectoryPath", "Path", folder) if folder else b""
    pairs = [(string(hash), layout.soft_path(path)) for hash, path in paths.items()]
    if pairs:
        forward, back = (int32(0) + counted([b"".join(pair[::step]) for pair in pairs]) for step in (1, -1))
        tags += layout.tag("HashToAssetPaths", "MapProperty", forward, "StrProperty", "StructProperty")
        tags += layout.tag("AssetPathToHashes", "MapProperty", back, "StructProperty", "StrProperty")
    return tags


def _budgeted(layout: Layout, header: Header, props: dict[str, Any], rows: list[Any]) -> int:
    """Returns the size of the bulk data."""
    tags = b""
    for name in ("PersistentAssetStorageSizeMB", "UnreferencedAssetStorageSizeMB"):
        if (megabytes := props.get(name.lower(), 500.0)) != 500.0:
            tags += layout.tag(name, "DoubleProperty", struct.pack("<d", megabytes))
    paths = {hash: layout.soft_path(f"{header.object_path}:{name}") for hash, name, *_ in rows}
    consumers: dict[str, list[bytes]] = {hash: [] for hash in paths}
    for hash, *_, needs in rows:
        for need in needs:
            consumers[need].append(paths[hash])
    entries, offset = [], 0
    for hash, name, class_path, size, _, needs in rows:
        about = paths[hash] + int32(2) + string(hash) + layout.soft_path(class_path) + string(name)
        links = counted([paths[need] for need in needs]) + counted(consumers[hash])
        entries.append(
            about + struct.pack("<I2q", 1, size, size) + links + struct.pack("<BI2iq", 3, 1, size, size, offset)
        )
        offset += size
    name = header.object_path.rpartition(".")[2]
    layout.export(header.class_path, name, tags=tags, before=int32(1), after=counted(entries))
    return offset


def _stage_actor(layout: Layout, engine: str, actor: SavedActor) -> bytes:
    tags = layout.path_struct("RootLayer", "FilePath", "FilePath", actor.root_layer) if actor.root_layer else b""
    if actor.cache:
        name, number = ("UsdAssetCache", 2) if engine == "5.4" else ("AssetCache", 3)
        cache = layout.imported(actor.cache, f"/Script/USDClasses.UsdAssetCache{number}")
        tags += layout.tag(name, "ObjectProperty", int32(cache))
    for name, value in ((_camel(name), value) for name, value in actor.options.items()):
        if isinstance(value, bool):
            tags += layout.tag(f"b{name}", "BoolProperty", b"", flags=16 * value)
        elif isinstance(value, float):
            tags += layout.tag(name, "FloatProperty", struct.pack("<f", value))
        elif isinstance(value, int):
            tags += layout.tag(name, "IntProperty", int32(value))
        elif "member" in value:
            member = layout.name(f"E{value['type']}::{_camel(value['member'])}")
            tags += layout.tag(name, "EnumProperty", member, f"E{value['type']}", "ByteProperty")
        elif value["type"] == "Name":
            tags += layout.tag(name, "NameProperty", layout.name(value["fields"]["value"]))
        else:
            members = (
                layout.tag(f"b{_camel(n)}", "BoolProperty", b"", flags=16 * v) for n, v in value["fields"].items()
            )
            tags += layout.tag(name, "StructProperty", b"".join(members) + layout.name("None"), value["type"])
    return tags


def _camel(name: str) -> str:
    return name.title().replace("_", "")
