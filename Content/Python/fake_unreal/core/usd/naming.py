"""The names that the USD plugin gives to the assets that it generates (USDObjectUtils.cpp)."""

from __future__ import annotations

import re

from fake_unreal.core.formats.paths import object_name

# What the name of a generated asset starts with, by the name of its class.
_PREFIXES = {
    "StaticMesh": "SM_",
    "SkeletalMesh": "SK_",
    "Skeleton": "SKEL_",
    "PhysicsAsset": "PHYS_",
    "AnimSequence": "AS_",
    "Material": "M_",
    "MaterialInstanceConstant": "MI_",
    "Texture2D": "T_",
    "TextureCube": "T_",
}


def asset_name(class_path: str, desired_name: str) -> str:
    """Return a name with the prefix of its class, unless it has that, and with only characters that are allowed."""
    prefix = _PREFIXES.get(object_name(class_path), "")
    has_prefix = desired_name.upper().startswith(prefix)
    return re.sub(r"[^\w-]", "_", desired_name if has_prefix else prefix + desired_name)
