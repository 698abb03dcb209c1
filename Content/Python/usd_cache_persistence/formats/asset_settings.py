"""The settings that people tune on a material instance, a texture or a static mesh, as its package has them."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from usd_cache_persistence.formats.package import Package
from usd_cache_persistence.formats.tags import IS_TRUE, Tag, read_tags

# Values by key. A material parameter's key is its kind and its name, as in "scalar:Roughness". Any other key is the
# property's name in the engine's Python API. A package leaves out what is at its default, and so does this.
Settings = dict[str, Any]

SCALAR = "scalar"
VECTOR = "vector"
TEXTURE = "texture"
STATIC_SWITCH = "static_switch"
NANITE = "nanite_settings"
LOD_GROUP = "lod_group"


class _Property(NamedTuple):
    tag: str
    default: Any


_TEXTURE_PROPERTIES = {
    "compression_settings": _Property("CompressionSettings", "TC_Default"),
    "srgb": _Property("SRGB", True),
    "lod_bias": _Property("LODBias", 0),
    LOD_GROUP: _Property("LODGroup", "TEXTUREGROUP_World"),
}
_MESH_PROPERTIES = {
    LOD_GROUP: _Property("LODGroup", "None"),
    "light_map_resolution": _Property("LightMapResolution", 4),
    NANITE: _Property("NaniteSettings", False),
}
_PROPERTIES = {"Texture2D": _TEXTURE_PROPERTIES, "TextureCube": _TEXTURE_PROPERTIES, "StaticMesh": _MESH_PROPERTIES}
_MATERIAL_INSTANCE = "MaterialInstanceConstant"
_PARAMETER_LISTS = {
    SCALAR: "ScalarParameterValues",
    VECTOR: "VectorParameterValues",
    TEXTURE: "TextureParameterValues",
}

_Tags = dict[str, Tag]


def has_settings(class_name: str) -> bool:
    """Tell whether assets of a class have any settings that are read here."""
    return class_name == _MATERIAL_INSTANCE or class_name in _PROPERTIES


def default_of(class_name: str, key: str) -> Any:
    """Return the value of a setting that a package leaves out. For a parameter that is None: it is not overridden."""
    known = _PROPERTIES.get(class_name, {}).get(key)
    return known.default if known else None


def name_of(key: str) -> str:
    """Return a setting's name without its kind."""
    return key.partition(":")[2] or key


def read_settings(package: Package) -> Settings:
    """Return the settings of a package's asset."""
    class_name, tags = _asset_tags(package)
    if class_name == _MATERIAL_INSTANCE:
        return dict(_parameters(package, tags))
    settings = {}
    for key, known in _PROPERTIES.get(class_name, {}).items():
        value = _property_value(package, tags[known.tag]) if known.tag in tags else known.default
        if value != known.default:
            settings[key] = value
    return settings


def streams_virtually(package: Package) -> bool:
    """Tell whether a package's texture was saved with virtual texture streaming on."""
    _, tags = _asset_tags(package)
    return _is_true(tags.get("VirtualTextureStreaming"))


def _asset_tags(package: Package) -> tuple[str, _Tags]:
    for export in package.exports:
        if not export.outer and has_settings(export.class_name):
            tags, _ = package.properties(export)
            return export.class_name, tags
    return "", {}


def _is_true(tag: Tag | None) -> bool:
    return tag is not None and bool(tag.flags & IS_TRUE)


def _property_value(package: Package, tag: Tag) -> Any:
    if tag.type.name == "BoolProperty":
        return _is_true(tag)
    if tag.type.name == "IntProperty":
        return package.cursor(tag.data).integer()
    if tag.type.name == "StructProperty":
        return _is_true(_members(package, tag).get("bEnabled"))
    # An enum is saved as a name, in some versions with its type before it.
    return package.cursor(tag.data).name().rpartition("::")[2]


def _members(package: Package, tag: Tag | None) -> _Tags:
    if tag is None:
        return {}
    return {member.name: member for member in read_tags(package.cursor(tag.data), package.versions)}


def _parameters(package: Package, tags: _Tags) -> Iterator[tuple[str, Any]]:
    for kind, list_name in _PARAMETER_LISTS.items():
        for name, item in _named_items(package, tags.get(list_name)):
            yield f"{kind}:{name}", _parameter_value(package, kind, item.get("ParameterValue"))
    static_parameters = _members(package, tags.get("StaticParametersRuntime"))
    for name, item in _named_items(package, static_parameters.get("StaticSwitchParameters")):
        if _is_true(item.get("bOverride")):
            yield f"{STATIC_SWITCH}:{name}", _is_true(item.get("Value"))


def _named_items(package: Package, array: Tag | None) -> Iterator[tuple[str, _Tags]]:
    """Yield a list's parameters by name. Those of material layers are left out, since a name does not tell them."""
    if not array:
        return
    for item in package.structs_in(array):
        info = _members(package, item.get("ParameterInfo"))
        is_global = "Association" not in info or _property_value(package, info["Association"]) == "GlobalParameter"
        if "Name" in info and is_global:
            yield package.cursor(info["Name"].data).name(), item


def _parameter_value(package: Package, kind: str, tag: Tag | None) -> Any:
    if kind == TEXTURE:
        return package.imports.package_of(package.cursor(tag.data).integer()) if tag else ""
    if kind == SCALAR:
        return _shortest(tag.data if tag else bytes(4))
    data = tag.data if tag else bytes(16)
    return [_shortest(data[start : start + 4]) for start in range(0, 16, 4)]


def _shortest(data: bytes) -> float | str:
    """Return a 32-bit float with as few digits as give the same bits back, so that 0.3 reads as 0.3."""
    (exact,) = struct.unpack("<f", data)
    if not math.isfinite(exact):
        # JSON has no infinity, and a NaN would never equal itself.
        return str(exact)
    short = float(f"{exact:.6g}")
    return short if struct.pack("<f", short) == data else float(f"{exact:.9g}")
