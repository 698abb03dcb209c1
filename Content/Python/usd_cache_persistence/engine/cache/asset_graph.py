"""What a loaded asset depends on. A budgeted cache knows, but does not tell Python."""

from __future__ import annotations

import unreal


def used_by(asset: unreal.Object) -> list[unreal.Object]:
    """Return the materials, textures and the like that a mesh or a material instance refers to directly."""
    read = asset.get_editor_property
    if isinstance(asset, unreal.StaticMesh):
        used = [slot.material_interface for slot in read("static_materials")]
    elif isinstance(asset, unreal.SkeletalMesh):
        used = [*(slot.material_interface for slot in read("materials")), read("skeleton"), read("physics_asset")]
    elif isinstance(asset, unreal.MaterialInstanceConstant):
        used = [*(value.parameter_value for value in read("texture_parameter_values")), read("parent")]
    else:
        used = []
    return [each for each in used if each is not None]


def can_persist(asset: unreal.Object) -> bool:
    """Tell whether a budgeted cache ever saves an asset of this class."""
    meshes = (unreal.StaticMesh, unreal.SkeletalMesh, unreal.Skeleton, unreal.PhysicsAsset)
    return isinstance(asset, (unreal.Texture2D, unreal.MaterialInterface, *meshes))
