"""The editor's everyday calls on assets. All of them do nothing during play, and only the log says why one fails."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fake_unreal.api.assets import Blueprint, EditorSubsystem
from fake_unreal.api.editor import forwarding
from fake_unreal.api.objects import Class, Object, bare, wrap
from fake_unreal.api.registry import AssetData, AssetRegistryHelpers, asset_data
from fake_unreal.core.guard import current
from fake_unreal.core.transactions import METADATA
from fake_unreal.values import Array, Map, Name, array, mapping


def _package(path: str) -> str:
    return bare(path).split(".")[0].rstrip("/")


def _ready() -> bool:
    """These calls wait for a scan that is under way, but start none."""
    AssetRegistryHelpers.get_asset_registry().wait_for_completion()
    return not current().refuses_in_play()


def _failed(call: str, why: str, result: Any = False) -> Any:
    current().log.write("LogEditorAssetSubsystem", "Error", f"{call} failed: {why}")
    return result


def _is_asset(asset: Object | None) -> bool:
    return asset is not None and current().mounts.is_mounted(asset._obj.package.name) and not asset._obj.transient


def is_free(package: str) -> bool:
    packages = current().packages
    valid = re.fullmatch(r"/[^/]+(/[^\\/:*?\"<>|' ,.&!~@#]+)+", package)
    return (
        bool(valid)
        and current().mounts.is_mounted(package)
        and not packages.on_disk(package)
        and not packages.find_asset(package)
    )


def _folder(path: str) -> Path:
    return Path(current().mounts.on_disk_path(_package(path)))


def _inside(folder: str, recursive: bool = True) -> list[AssetData]:
    return list(AssetRegistryHelpers.get_asset_registry().get_assets_by_path(_package(folder), recursive) or ())


def _remove_if_empty(folder: Path) -> bool:
    if not any(files for _, _, files in os.walk(folder)):
        for place, _, _ in os.walk(folder, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(place)
    return not folder.exists()


class EditorAssetSubsystem(EditorSubsystem):
    def does_asset_exist(self, asset_path: str) -> bool:
        return _ready() and asset_data(_package(asset_path)) is not None

    def do_assets_exist(self, asset_paths: Iterable[str]) -> bool:
        return _ready() and all(map(self.does_asset_exist, asset_paths))

    def find_asset_data(self, asset_path: str) -> AssetData:
        if not _ready():
            return AssetData()
        missing = f"The AssetData '{asset_path}' could not be found in the Asset Registry."
        return asset_data(_package(asset_path)) or _failed("FindAssetData", missing, AssetData())

    def load_asset(self, asset_path: str) -> Any:
        """Of a redirector it gives the redirector."""
        if self.does_asset_exist(asset_path):
            return wrap(current().packages.load(bare(asset_path), follow=False))
        return _failed("LoadAsset", f"The AssetData '{asset_path}' could not be found in the Asset Registry.", None)

    def load_blueprint_class(self, asset_path: str) -> Class | None:
        if isinstance(asset := self.load_asset(asset_path), Blueprint):
            return asset.generated_class()
        return _failed("LoadBlueprintClass", "The asset is not a Blueprint.", None)

    def get_path_name_for_loaded_asset(self, loaded_asset: Object) -> str:
        return loaded_asset.get_path_name() if _ready() else ""

    def find_package_referencers_for_asset(self, asset_path: str, load_assets_to_confirm: bool = False) -> Array[str]:
        found = current().registry.referencers(_package(asset_path), True, True) if _ready() else None
        return array(found or ())

    def list_assets(self, directory_path: str, recursive: bool = True, include_folder: bool = False) -> Array[str]:
        if not _ready():
            return array([])
        one, registry = asset_data(_package(directory_path)), AssetRegistryHelpers.get_asset_registry()
        paths = [data._path() for data in ([one] if one else _inside(directory_path, recursive))]
        folders = registry.get_sub_paths(_package(directory_path), recursive) if include_folder and not one else ()
        return array(sorted([*paths, *(f"{folder}/" for folder in folders)], key=str.lower))

    def does_directory_exist(self, directory_path: str) -> bool:
        in_game = current().mounts.is_mounted(directory_path)
        return _ready() and in_game and (_folder(directory_path).is_dir() or bool(_inside(directory_path)))

    def does_directory_contain_assets(self, directory_path: str, recursive: bool = True) -> bool:
        return _ready() and bool(_inside(directory_path, recursive))

    def make_directory(self, directory_path: str) -> bool:
        """False if it is already there."""
        if not _ready() or not current().mounts.is_mounted(directory_path) or _folder(directory_path).exists():
            return False
        _folder(directory_path).mkdir(parents=True)
        return True

    def save_asset(self, asset_to_save: str, only_if_is_dirty: bool = True) -> bool:
        return self.save_loaded_asset(self.load_asset(asset_to_save), only_if_is_dirty)

    def save_loaded_asset(self, asset_to_save: Object | None, only_if_is_dirty: bool = True) -> bool:
        if asset_to_save is None or not _is_asset(asset_to_save):
            return _failed("SaveLoadedAsset", "Asset is not registered.")
        return self.save_loaded_assets([asset_to_save], only_if_is_dirty)

    def save_loaded_assets(self, assets_to_save: Iterable[Object], only_if_is_dirty: bool = True) -> bool:
        if not _ready():
            return False
        assets = [asset for asset in assets_to_save if asset._obj.package.dirty or not only_if_is_dirty]
        for path in (asset.get_path_name() for asset in assets if not _is_asset(asset)):
            current().log.write("LogEditorAssetSubsystem", "Warning", f"{path} is not registered, and is skipped.")
        return all([*(current().packages.save(asset._obj) for asset in assets if _is_asset(asset))])

    def save_directory(self, directory_path: str, only_if_is_dirty: bool = True, recursive: bool = True) -> bool:
        found = (data for data in _inside(directory_path, recursive) if data.is_asset_loaded() or not only_if_is_dirty)
        return self.save_loaded_assets([data.get_asset() for data in found], only_if_is_dirty)

    def duplicate_asset(self, source_asset_path: str, destination_asset_path: str) -> Any:
        return self.duplicate_loaded_asset(self.load_asset(source_asset_path), destination_asset_path)

    def duplicate_loaded_asset(self, source_asset: Object, destination_asset_path: str) -> Any:
        """The copy is not saved."""
        if not (_ready() and _is_asset(source_asset) and is_free(target := _package(destination_asset_path))):
            return _failed("DuplicateAsset", f"No such asset, or {destination_asset_path} is taken or invalid.", None)
        return wrap(current().packages.duplicate(source_asset._obj, target))

    def rename_asset(self, source_asset_path: str, destination_asset_path: str) -> bool:
        return self.rename_loaded_asset(self.load_asset(source_asset_path), destination_asset_path)

    def rename_loaded_asset(self, source_asset: Object, destination_asset_path: str) -> bool:
        if not (_ready() and _is_asset(source_asset) and is_free(target := _package(destination_asset_path))):
            return _failed("RenameAsset", f"No such asset, or {destination_asset_path} is taken or invalid.")
        return current().packages.rename(source_asset._obj, target) or _failed("RenameAsset", "It cannot be written.")

    def _moves(self, call: str, source: str, destination: str) -> dict[str, str] | None:
        names = [str(data.package_name) for data in _inside(source)]
        moves = {name: _package(destination) + name[len(_package(source)) :] for name in names}
        if not (
            _ready()
            and current().mounts.is_mounted(source)
            and _folder(source).is_dir()
            and all(map(is_free, moves.values()))
        ):
            return _failed(call, f"{source} is not on disk, or there is an asset at the destination.", None)
        self.make_directory(destination)
        return moves

    def duplicate_directory(self, source_directory_path: str, destination_directory_path: str) -> bool:
        moves = self._moves("DuplicateDirectory", source_directory_path, destination_directory_path)
        return moves is not None and all([*map(self.duplicate_asset, moves, moves.values())])

    def rename_directory(self, source_directory_path: str, destination_directory_path: str) -> bool:
        moves = self._moves("RenameDirectory", source_directory_path, destination_directory_path)
        if renamed := moves is not None and all([*map(self.rename_asset, moves, moves.values())]):
            _remove_if_empty(_folder(source_directory_path))
        return renamed

    def delete_asset(self, asset_path_to_delete: str) -> bool:
        return self.delete_loaded_asset(self.load_asset(asset_path_to_delete))

    def delete_loaded_asset(self, asset_to_delete: Object) -> bool:
        return self.delete_loaded_assets([asset_to_delete])

    def delete_loaded_assets(self, assets_to_delete: Iterable[Object]) -> bool:
        assets = list(assets_to_delete)
        if not _ready() or not all(map(_is_asset, assets)):
            return False
        current().packages.force_delete([asset._obj for asset in assets])
        return True

    def delete_directory(self, directory_path: str) -> bool:
        """False if the folder stays, though its assets are gone."""
        assets = [data.get_asset() for data in _inside(directory_path)]
        on_disk = current().mounts.is_mounted(directory_path) and _folder(directory_path).is_dir()
        return self.delete_loaded_assets(assets) and on_disk and _remove_if_empty(_folder(directory_path))

    def get_metadata_tag_values(self, object: Object) -> Map[Name, str]:
        tags = {} if current().refuses_in_play() else object._obj.props.get(METADATA, {})
        return mapping({Name(name): value for name, value in tags.items()})

    def get_metadata_tag(self, object: Object, tag: Name | str) -> str:
        return self.get_metadata_tag_values(object).get(Name(tag), "")

    def set_metadata_tag(self, object: Object, tag: Name | str, value: str) -> None:
        self.remove_metadata_tag(object, tag)
        if not current().worlds.game:
            object._obj.props[METADATA][str(tag)] = value

    def remove_metadata_tag(self, object: Object, tag: Name | str) -> None:
        if not current().refuses_in_play():
            object.modify()
            tags = object._obj.props.get(METADATA, {})
            object._obj.props[METADATA] = {name: value for name, value in tags.items() if Name(name) != tag}


_SAME = (name for name in vars(EditorAssetSubsystem) if name[0] != "_" and "contain" not in name)


@forwarding(EditorAssetSubsystem, " ".join([*_SAME, "does_directory_have_assets=does_directory_contain_assets"]))
class EditorAssetLibrary(Object):
    _module = "EditorScriptingUtilities"
