"""The materials that the engine makes for a mesh's sake, and not from a Material prim (MeshTranslationImpl.cpp)."""

from __future__ import annotations

import hashlib
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.asset_settings import ParameterKind
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.usd import reference_materials
from fake_unreal.core.usd.recipe import MaterialRecipe, MeshRecipe, Slot, SlotKind

# The size in bytes of a material instance, before what its shaders add.
MATERIAL_SIZE = 6000
_TWO_SIDED = "_TwoSided"


def _sha1(text: str) -> str:
    return hashlib.sha1(text.encode()).hexdigest().upper()


def _instance(hash: str, name: str, parent: str = "", parameters: dict[str, Any] | None = None) -> MaterialRecipe:
    return MaterialRecipe(
        hash, class_paths.MATERIAL_INSTANCE, name, MATERIAL_SIZE, parent=parent, parameters=parameters or {}
    )


def display_color(version: str, slot: Slot) -> MaterialRecipe:
    """Return the material of a slot that has no binding. There are four, since the colours are in the mesh."""
    is_translucent = slot.kind is SlotKind.TRANSLUCENT_DISPLAY_COLOR
    name = "DisplayColor"
    if is_translucent:
        name += "_Translucent"
    if slot.is_two_sided:
        name += _TWO_SIDED
    parent = reference_materials.display_color(version, is_translucent, slot.is_two_sided)
    description = f"!DisplayColor_{is_translucent:d}_{slot.is_two_sided:d}"
    return _instance(description if version == "5.4" else _sha1(description + parent), name, parent)


def two_sided(version: str, original: Obj, original_hash: str) -> MaterialRecipe:
    """Return the twin that a double-sided mesh gets.

    A preview surface's twin copies every parameter when it is made, so later edits do not reach it. Any other twin is
    an instance of its original.
    """
    parent = reference_materials.two_sided_version(version, original.props.get("parent"))
    parameters = _every_parameter(original) if parent else {}
    return _instance(original_hash + _TWO_SIDED, original.name + _TWO_SIDED, parent, parameters)


def _every_parameter(material: Obj) -> dict[str, Any]:
    """Return the values of a material's parameters, inherited ones too, but not its static switches."""
    values = {}
    for kind in (ParameterKind.SCALAR, ParameterKind.VECTOR, ParameterKind.TEXTURE):
        overridden = [item.parameter_info.name for item in material.props[kind.value.key]]
        for name in (*overridden, *asset_settings.parameter_names(material, kind)):
            values[str(name)] = asset_settings.parameter(material, kind, str(name))
    return {name: value for name, value in values.items() if value is not None}


def for_uv_sets(original: Obj, original_hash: str, material: MaterialRecipe, mesh: MeshRecipe) -> MaterialRecipe:
    """Return an instance of a material for a mesh that has the material's primvars in other UV sets, or lacks them."""
    parameters = {}
    for channel, primvar in material.primvars.items():
        if primvar in mesh.uv_sets:
            parameters[f"{channel}UVIndex"] = float(mesh.uv_sets.index(primvar))
        else:
            parameters[f"Use{channel}Texture"] = 0.0
    return _instance(_sha1(f"{original_hash}{parameters}"), original.name, parameters=parameters)
