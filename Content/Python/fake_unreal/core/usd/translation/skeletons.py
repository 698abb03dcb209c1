"""The assets of a Skeleton prim (USDSkelSkeletonTranslator.cpp)."""

from __future__ import annotations

from typing import Any

from pxr import UsdSkel

from fake_unreal.core.base import class_paths
from fake_unreal.core.usd.plan import Options, PlannedSkeleton
from fake_unreal.core.usd.recipe import Recipe, SkeletalMeshRecipe
from fake_unreal.core.usd.translation import hashes, prims
from fake_unreal.core.usd.translation.meshes import Meshes

# The size in bytes of each of these assets, before its data.
_SIZE = 2000


def is_skinned(mesh: Any) -> bool:
    """Return whether a Mesh goes into a skeletal mesh, and so gets no static one."""
    return prims.has_api(mesh, "SkelBindingAPI") and bool(UsdSkel.Root.Find(mesh))


def skeleton(prim: Any, meshes: Meshes, options: Options) -> PlannedSkeleton | None:
    """Return the assets of a Skeleton, or None if it is not inside a SkelRoot."""
    root = UsdSkel.Root.Find(prim)
    if not root:
        return None
    cache = UsdSkel.Cache()
    cache.Populate(root, prims.WITH_INSTANCES)
    binding = cache.ComputeSkelBinding(root, UsdSkel.Skeleton(prim), prims.WITH_INSTANCES)
    pieces = [meshes.piece_of(target.GetPrim()) for target in binding.GetSkinningTargets()]
    skin = meshes.recipe(prim, [piece for piece in pieces if piece], is_collapsed=True)
    hash = hashes.of_prim(prim, options, [skin.hash.encode(), *_all_values(prim)])
    name = root.GetPrim().GetName()
    mesh = SkeletalMeshRecipe(hash, class_paths.SKELETAL_MESH, name, skin.size, {}, skin.slots, skin.uv_sets)
    animations = {}
    if animation := UsdSkel.BindingAPI(prim).GetInheritedAnimationSource():
        values = _all_values(animation)
        animation_hash = hashes.of_prim(animation, options, [hash.encode(), *values])
        size = _SIZE + sum(map(len, values))
        recipe = Recipe(animation_hash, "/Script/Engine.AnimSequence", animation.GetName(), size)
        animations[str(animation.GetPath())] = recipe
    return PlannedSkeleton(
        str(prim.GetPath()),
        mesh,
        Recipe(f"{hash}_Skeleton", "/Script/Engine.Skeleton", prim.GetName(), _SIZE),
        Recipe(f"{hash}_PhysicsAsset", "/Script/Engine.PhysicsAsset", name, _SIZE),
        animations,
    )


def _all_values(prim: Any) -> list[bytes]:
    """Return a prim's authored values, with every time sample."""
    parts = []
    for attribute in prim.GetAuthoredAttributes():
        values = [attribute.Get(), *map(attribute.Get, attribute.GetTimeSamples())]
        parts.append(attribute.GetName().encode() + b"".join(map(hashes.value_bytes, values)))
    return parts
