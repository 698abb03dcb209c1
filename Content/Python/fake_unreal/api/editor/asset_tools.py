"""Creating, renaming and importing assets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fake_unreal.api.common.objects import Class, Object, class_of, default_object_of
from fake_unreal.api.common.subsystems import get_editor_subsystem
from fake_unreal.api.editor.asset_library import EditorAssetSubsystem, is_free
from fake_unreal.api.editor.assets import Factory
from fake_unreal.api.editor.importing import AssetImportTask, import_file
from fake_unreal.api.editor.saving import save_all
from fake_unreal.core.formats.paths import short_name
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.packages.unique_names import unique_package
from fake_unreal.core.session import current
from fake_unreal.values import Name, StructBase


@dataclass
class AssetRenameData(StructBase):
    """One asset for `AssetTools.rename_assets`, and where it goes."""

    asset: Object | None = None
    new_package_path: str = ""
    new_name: str = ""


def _package_in(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


class AssetTools(Object):
    """What the content browser does for a user. A new asset is not saved."""

    _module = "AssetTools"

    def create_asset(
        self,
        asset_name: str,
        package_path: str,
        asset_class: Class | type,
        factory: Factory | None,
        calling_context: Name | str = "None",
    ) -> Any:
        session = current()
        package = _package_in(package_path, asset_name)
        if not is_free(package):
            session.runtime.log.write("LogAssetTools", "Error", f"Cannot create an asset at {package}.")
            return None
        asset = session.packages.create(package, class_of(asset_class).path)
        asset.modify()
        return wrap(asset)

    def create_unique_asset_name(self, base_package_name: str, suffix: str) -> tuple[str, str]:
        """Return a free package and its short name. A number at the end counts up, and keeps its leading zeros."""
        package = unique_package(current().packages, base_package_name + suffix)
        return package, short_name(package)

    def duplicate_asset(self, asset_name: str, package_path: str, original_object: Object) -> Any:
        assets = get_editor_subsystem(EditorAssetSubsystem)
        return assets.duplicate_loaded_asset(original_object, _package_in(package_path, asset_name))

    def rename_assets(self, assets_and_names: Iterable[AssetRenameData]) -> bool:
        assets = get_editor_subsystem(EditorAssetSubsystem)
        all_renamed = True
        for move in assets_and_names:
            target = _package_in(move.new_package_path, move.new_name)
            if move.asset is None or not assets.rename_loaded_asset(move.asset, target):
                all_renamed = False
        return all_renamed

    def import_asset_tasks(self, import_tasks: Iterable[AssetImportTask]) -> None:
        for wrapper in import_tasks:
            task = wrapper._obj
            task.refs = import_file(task)
            task.props["importedobjectpaths"] = [asset.path for asset in task.refs]
            if task.props["save"]:
                save_all(task.refs)


class AssetToolsHelpers(Object):
    _module = "AssetTools"

    @classmethod
    def get_asset_tools(cls) -> AssetTools:
        return default_object_of(AssetTools)
