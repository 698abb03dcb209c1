"""Reading and changing the references that Python can reach in a loaded package."""

from __future__ import annotations

from collections.abc import Collection
from typing import Callable, Optional

import unreal

# Gives the asset that is to take another's place, or None to leave that one.
Substitute = Callable[[unreal.Object], Optional[unreal.Object]]
# How the name of a component begins that an actor's construction script has replaced.
_DISCARDED = "TRASH_"


def objects_in(packages: Collection[str], *classes: type[unreal.Object]) -> dict[str, list[unreal.Object]]:
    """Return each loaded package's objects of these classes. A Blueprint's component templates are among them."""
    found: dict[str, list[unreal.Object]] = {name.lower(): [] for name in packages}
    for klass in classes:
        objects: list[unreal.Object] = [*unreal.ObjectIterator(klass)]
        for each in objects:
            own = found.get(each.get_package().get_name().lower())
            if own is not None and unreal.SystemLibrary.is_valid(each) and not each.get_name().startswith(_DISCARDED):
                own.append(each)
    return {name: found[name.lower()] for name in packages}


def textures_of(material: unreal.Object) -> dict[str, unreal.Object]:
    """Return the textures that a material instance sets, by parameter."""
    if not isinstance(material, unreal.MaterialInstanceConstant):
        return {}
    values = material.get_editor_property("texture_parameter_values")
    return {str(value.parameter_info.name): value.parameter_value for value in values if value.parameter_value}


def materials_of(mesh: unreal.Object | None) -> list[unreal.Object | None]:
    """Return a mesh's own material for each of its slots."""
    return [slot.material_interface for slot in _slots_of(mesh)]


def slot_names_of(mesh: unreal.Object | None) -> list[str]:
    return [str(slot.material_slot_name) for slot in _slots_of(mesh)]


def _slots_of(mesh: unreal.Object | None) -> list[unreal.StaticMaterial]:
    if isinstance(mesh, unreal.StaticMesh):
        return list(mesh.get_editor_property("static_materials"))
    if isinstance(mesh, unreal.SkeletalMesh):
        return list(mesh.get_editor_property("materials"))
    return []


def substitute_property(holder: unreal.Object, name: str, substitute: Substitute) -> bool:
    """Replace the asset in one property, and tell whether it had to be."""
    old = holder.get_editor_property(name)
    new = substitute(old) if old else None
    if new is not None:
        holder.set_editor_property(name, new)
    return new is not None


def substitute_in_asset(holder: unreal.Object, substitute: Substitute) -> bool:
    """Replace assets in a material instance, a texture expression or a static mesh. Tells whether any had to be."""
    if isinstance(holder, unreal.MaterialInstanceConstant):
        return _substitute_in_instance(holder, substitute)
    if isinstance(holder, unreal.StaticMesh):
        new_materials = [substitute(old) if old else None for old in materials_of(holder)]
        for index, new in enumerate(new_materials):
            if isinstance(new, unreal.MaterialInterface):
                holder.set_material(index, new)
        return any(new_materials)
    return substitute_property(holder, "texture", substitute)


def _substitute_in_instance(instance: unreal.MaterialInstanceConstant, substitute: Substitute) -> bool:
    library = unreal.MaterialEditingLibrary
    changed = substitute_property(instance, "parent", substitute)
    for parameter, old in textures_of(instance).items():
        new = substitute(old)
        if isinstance(new, unreal.Texture):
            # It returns False even when it has worked.
            library.set_material_instance_texture_parameter_value(instance, parameter, new)
            changed = True
    if changed:
        library.update_material_instance(instance)
    return changed
