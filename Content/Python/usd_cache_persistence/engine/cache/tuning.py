"""Setting the values that people tune, on a loaded material instance, texture or mesh."""

from __future__ import annotations

from typing import Any

import unreal

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats import asset_settings
from usd_cache_persistence.formats.asset_settings import Settings


def set_settings(asset: unreal.Object, settings: Settings) -> None:
    """Change an asset in memory. The setters' answers mean nothing, so read the saved file to see that it worked."""
    if isinstance(asset, unreal.MaterialInstanceConstant):
        for key, value in settings.items():
            _set_parameter(asset, key, value)
        # Before 5.8 the setters do not even mark the material as changed.
        unreal.MaterialEditingLibrary.update_material_instance(asset)
        return
    # The LOD group overwrites a mesh's lightmap resolution and a texture's compression, which can turn sRGB off.
    for key in sorted(settings, key=lambda key: (key != asset_settings.LOD_GROUP, key)):
        asset.set_editor_property(key, _property_value(asset.get_editor_property(key), settings[key]))


def _set_parameter(instance: unreal.MaterialInstanceConstant, key: str, value: Any) -> None:
    library = unreal.MaterialEditingLibrary
    kind, _, name = key.partition(":")
    if kind == asset_settings.SCALAR:
        library.set_material_instance_scalar_parameter_value(instance, name, float(value))
    elif kind == asset_settings.VECTOR:
        library.set_material_instance_vector_parameter_value(instance, name, unreal.LinearColor(*map(float, value)))
    elif kind == asset_settings.STATIC_SWITCH:
        library.set_material_instance_static_switch_parameter_value(instance, name, value)
    elif isinstance(texture := unreal.load_asset(value) if value else None, unreal.Texture):
        library.set_material_instance_texture_parameter_value(instance, name, texture)


def _property_value(current: Any, value: Any) -> Any:
    """Turn a value as a package has it into one of the type that the property holds."""
    if isinstance(current, unreal.EnumBase):
        return _member_of(type(current), value)
    if isinstance(current, unreal.MeshNaniteSettings):
        # What was read is a live reference, and changing that would not rebuild the mesh.
        changed = current.copy()
        changed.set_editor_property("enabled", value)
        return changed
    return value


def _member_of(enum: Any, saved_name: str) -> Any:
    """Python spells TC_VectorDisplacementmap as TC_VECTOR_DISPLACEMENTMAP."""
    wanted = saved_name.replace("_", "").upper()
    for member in enum:
        if str(member.name).replace("_", "") == wanted:
            return member
    raise UcpError(f"This version of the engine has no {saved_name} in {enum.__name__}.")
