"""Textures, materials and their instances. They have settings and references, but no pixels and no shaders."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from fake_unreal.api.common.objects import Class, Object, class_of, unwrap
from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.asset_settings import ParameterKind
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.packages.inner_objects import InnerObjects
from fake_unreal.core.session import current
from fake_unreal.values import Array, LinearColor, Name, array_of
from fake_unreal.values.assets import (
    MaterialParameterAssociation,
    StaticParameterSetRuntimeData,
    TextureCompressionSettings,
    TextureGroup,
)

_GLOBAL = MaterialParameterAssociation.GLOBAL_PARAMETER
# The shapes whose setters leave it to the script to call `update_material_instance`.
_SETTERS_DO_NOT_UPDATE = ("5.4", "5.5")


class AssetImportData(Object):
    """Says which file its outer was made from."""

    _module = "Engine"

    def get_first_filename(self) -> str:
        """A relative name is taken to be relative to the folder of the asset's file."""
        asset = self._obj.outer
        file = asset.props.get(hidden.SOURCE_FILE, "") if asset else ""
        if not file.startswith("."):
            return file
        folder = os.path.dirname(current().packages.mounts.on_disk_path(self._obj.package.name))
        return Path(os.path.normpath(os.path.join(folder, file))).as_posix()

    def extract_filenames(self) -> Array[str]:
        return array_of(filter(None, [self.get_first_filename()]))


class Texture(Object):
    """Some compression settings and groups overwrite `srgb`."""

    _module = "Engine"
    _properties = {
        "compression_settings": TextureCompressionSettings.TC_DEFAULT,
        "srgb": True,
        "lod_bias": 0,
        "lod_group": TextureGroup.TEXTUREGROUP_WORLD,
        "virtual_texture_streaming": False,
    }
    _read_only = ("asset_import_data",)
    _visible = ("virtual_texture_streaming",)
    _writable = ("compression_settings", "srgb", "lod_bias", "lod_group")

    def _get_assetimportdata(self) -> AssetImportData:
        import_data = self._obj.children.get("assetimportdata")
        if import_data is None:
            import_data = current().runtime.new(class_paths.IMPORT_DATA, self._obj, "AssetImportData")
            # It only shows what the texture knows, and the texture saves that.
            import_data.transient = True
        return wrap(import_data)

    def _edited(self, property_key: str) -> None:
        asset_settings.texture_edited(self._obj, property_key)


class Texture2D(Texture):
    """An image."""


class TextureCube(Texture):
    """The image of a sky."""


class MaterialInterface(Object):
    _module = "Engine"


class Material(MaterialInterface):
    """A base material. Its expressions are the objects inside it."""

    @classmethod
    def _make_state(cls, obj: Obj) -> InnerObjects:
        return InnerObjects(obj, current().packages)


class MaterialExpression(Object):
    _module = "Engine"


class MaterialExpressionTextureBase(MaterialExpression):
    _properties = {"texture": None}
    _writable = ("texture",)


class MaterialExpressionTextureSample(MaterialExpressionTextureBase):
    """A node that reads a texture."""


class MaterialInstance(MaterialInterface):
    """Its arrays have only what it overrides. No property lists its static switches."""

    _properties = {
        "parent": None,
        "scalar_parameter_values": [],
        "vector_parameter_values": [],
        "texture_parameter_values": [],
        "override_subsurface_profile": False,
    }
    _protected = {"static_parameters_runtime": StaticParameterSetRuntimeData()}
    _visible = ("parent", "scalar_parameter_values", "vector_parameter_values", "texture_parameter_values")


class MaterialInstanceConstant(MaterialInstance):
    """The kind of instance that is saved as an asset."""


def _get(instance: Object | None, kind: ParameterKind, name: Name | str, where: MaterialParameterAssociation) -> Any:
    if instance is None:
        return None
    return asset_settings.parameter(instance._obj, kind, asset_settings.parameter_info(name, where))


def _set(
    instance: Object | None, name: Name | str, value: Any, where: MaterialParameterAssociation, update: bool = True
) -> bool:
    """Set a parameter, and return False as the engine does."""
    if instance is not None:
        asset_settings.set_parameter(instance._obj, asset_settings.parameter_info(name, where), value)
        if update and current().launch.version not in _SETTERS_DO_NOT_UPDATE:
            instance._obj.modify()
    return False


def _names(material: Object | None, kind: ParameterKind) -> Array[Name]:
    return array_of([] if material is None else asset_settings.parameter_names(material._obj, kind))


class MaterialEditingLibrary(Object):
    """The getters include inherited values, and answer for an unknown name too. The setters take any name.

    A setter returns False even when it has worked. Up to 5.5 it does not mark the instance as unsaved.
    """

    _module = "MaterialEditor"

    @classmethod
    def get_material_instance_scalar_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> float:
        return asset_settings.single_precision(_get(instance, ParameterKind.SCALAR, parameter_name, association) or 0.0)

    @classmethod
    def get_material_instance_vector_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> LinearColor:
        return _get(instance, ParameterKind.VECTOR, parameter_name, association) or LinearColor(0.0, 0.0, 0.0, 1.0)

    @classmethod
    def get_material_instance_texture_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> Texture | None:
        return wrap(_get(instance, ParameterKind.TEXTURE, parameter_name, association))

    @classmethod
    def get_material_instance_static_switch_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> bool:
        return bool(_get(instance, ParameterKind.STATIC_SWITCH, parameter_name, association))

    @classmethod
    def set_material_instance_scalar_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        value: float,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> bool:
        return _set(instance, parameter_name, float(value), association)

    @classmethod
    def set_material_instance_vector_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        value: LinearColor,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> bool:
        return _set(instance, parameter_name, value, association)

    @classmethod
    def set_material_instance_texture_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        value: Texture | None,
        association: MaterialParameterAssociation = _GLOBAL,
    ) -> bool:
        """None does not take a texture away."""
        return _set(instance, parameter_name, unwrap(value), association)

    @classmethod
    def set_material_instance_static_switch_parameter_value(
        cls,
        instance: MaterialInstanceConstant,
        parameter_name: Name | str,
        value: bool,
        association: MaterialParameterAssociation = _GLOBAL,
        update_material_instance: bool = True,
    ) -> bool:
        """The last parameter came after 5.5."""
        if not update_material_instance and current().launch.version in _SETTERS_DO_NOT_UPDATE:
            raise TypeError("set_material_instance_static_switch_parameter_value() takes at most 4 arguments")
        return _set(instance, parameter_name, bool(value), association, update_material_instance)

    @classmethod
    def get_scalar_parameter_names(cls, material: MaterialInterface) -> Array[Name]:
        return _names(material, ParameterKind.SCALAR)

    @classmethod
    def get_vector_parameter_names(cls, material: MaterialInterface) -> Array[Name]:
        return _names(material, ParameterKind.VECTOR)

    @classmethod
    def get_static_switch_parameter_names(cls, material: MaterialInterface) -> Array[Name]:
        return _names(material, ParameterKind.STATIC_SWITCH)

    @classmethod
    def update_material_instance(cls, instance: MaterialInstanceConstant) -> None:
        if instance is not None:
            instance._obj.modify()

    @classmethod
    def set_material_instance_parent(cls, instance: MaterialInstanceConstant, new_parent: MaterialInterface) -> None:
        """This does not mark the instance as unsaved."""
        if instance is not None:
            instance._obj.props["parent"] = unwrap(new_parent)

    @classmethod
    def clear_all_material_instance_parameters(cls, instance: MaterialInstanceConstant) -> None:
        if instance is not None:
            asset_settings.clear_parameters(instance._obj)

    @classmethod
    def create_material_expression(
        cls, material: Material, expression_class: Class | type, node_pos_x: int = 0, node_pos_y: int = 0
    ) -> Any:
        material._obj.modify()
        return wrap(current().runtime.new(class_of(expression_class), material._obj))

    @classmethod
    def recompile_material(cls, material: Material) -> None:
        material._obj.modify()
