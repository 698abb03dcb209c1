"""The editor's everyday calls on assets and folders (EditorAssetSubsystem.cpp)."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fake_unreal.api.common.objects import Class, Object
from fake_unreal.api.common.subsystems import EditorSubsystem, forwarding
from fake_unreal.api.editor.asset_data import AssetData, asset_data
from fake_unreal.api.editor.assets import Blueprint
from fake_unreal.api.editor.registry import AssetRegistryHelpers
from fake_unreal.api.editor.saving import save_all
from fake_unreal.core.base import hidden
from fake_unreal.core.formats.paths import package_of, without_class
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Array, Map, Name, array_of, map_of

# A mount point, and then names that have none of the characters which the engine forbids.
_VALID_PACKAGE = re.compile(r"/[^/]+(/[^\\/:*?\"<>|' ,.&!~@#]+)+")


def _content_path(path: str) -> str:
    """Return the package or the folder that a script names, in whichever way."""
    return package_of(without_class(path)).rstrip("/")


def _is_ready() -> bool:
    """Return whether a call may go ahead. Each waits for a scan that is under way, but starts none."""
    AssetRegistryHelpers.get_asset_registry().wait_for_completion()
    return not current().refuses_in_play()


def _log_failure(call: str, reason: str) -> None:
    current().runtime.log.write("LogEditorAssetSubsystem", "Error", f"{call} failed: {reason}")


def _log_not_found(call: str, asset_path: str) -> None:
    _log_failure(call, f"The AssetData '{asset_path}' could not be found in the Asset Registry.")


def _is_asset(asset: Object | None) -> bool:
    if asset is None or asset._obj.transient:
        return False
    return current().packages.mounts.is_mounted(asset._obj.package.name)


def is_free(package: str) -> bool:
    """Return whether a new asset could be given this package."""
    packages = current().packages
    is_valid = _VALID_PACKAGE.fullmatch(package) is not None and packages.mounts.is_mounted(package)
    return is_valid and not packages.is_taken(package)


def _can_copy_or_move(call: str, asset: Object, destination: str) -> bool:
    if _is_ready() and _is_asset(asset) and is_free(_content_path(destination)):
        return True
    _log_failure(call, f"No such asset, or {destination} is taken or invalid.")
    return False


def _folder_on_disk(path: str) -> Path | None:
    """Return where a content folder is or would be. It is None if it is under no mount point."""
    folder = current().packages.mounts.on_disk_path(_content_path(path))
    return Path(folder) if folder else None


def _existing_folder(path: str) -> Path | None:
    folder = _folder_on_disk(path)
    return folder if folder and folder.is_dir() else None


def _assets_in(folder: str, recursive: bool = True) -> list[AssetData]:
    return list(AssetRegistryHelpers.get_asset_registry().get_assets_by_path(_content_path(folder), recursive) or ())


def _remove_if_empty(folder: Path | None) -> bool:
    """Remove a folder that has no file at any depth, and return whether it was there and is now gone."""
    if folder is None:
        return False
    if not any(files for _, _, files in os.walk(folder)):
        for each, _, _ in os.walk(folder, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(each)
    return not folder.exists()


class EditorAssetSubsystem(EditorSubsystem):
    """All of these do nothing during play, so that every asset looks missing. Only the log says why a call fails."""

    # Finding and loading.

    def does_asset_exist(self, asset_path: str) -> bool:
        return _is_ready() and asset_data(_content_path(asset_path)) is not None

    def do_assets_exist(self, asset_paths: Iterable[str]) -> bool:
        return _is_ready() and all(map(self.does_asset_exist, asset_paths))

    def find_asset_data(self, asset_path: str) -> AssetData:
        if not _is_ready():
            return AssetData()
        if data := asset_data(_content_path(asset_path)):
            return data
        _log_not_found("FindAssetData", asset_path)
        return AssetData()

    def load_asset(self, asset_path: str) -> Any:
        """Of a redirector this gives the redirector."""
        if not self.does_asset_exist(asset_path):
            _log_not_found("LoadAsset", asset_path)
            return None
        return wrap(current().packages.load(without_class(asset_path), follow=False))

    def load_blueprint_class(self, asset_path: str) -> Class | None:
        asset = self.load_asset(asset_path)
        if not isinstance(asset, Blueprint):
            _log_failure("LoadBlueprintClass", "The asset is not a Blueprint.")
            return None
        return asset.generated_class()

    def get_path_name_for_loaded_asset(self, loaded_asset: Object) -> str:
        return loaded_asset.get_path_name() if _is_ready() else ""

    def find_package_referencers_for_asset(self, asset_path: str, load_assets_to_confirm: bool = False) -> Array[str]:
        if not _is_ready():
            return array_of([])
        return array_of(current().packages.registry.referencers(_content_path(asset_path), hard=True, soft=True) or ())

    def list_assets(self, directory_path: str, recursive: bool = True, include_folder: bool = False) -> Array[str]:
        """The path of an asset lists that asset. A folder is listed with a slash at its end."""
        if not _is_ready():
            return array_of([])
        if single_asset := asset_data(_content_path(directory_path)):
            return array_of([single_asset._path()])
        paths = [data._path() for data in _assets_in(directory_path, recursive)]
        if include_folder:
            folders = AssetRegistryHelpers.get_asset_registry().get_sub_paths(_content_path(directory_path), recursive)
            paths += [f"{folder}/" for folder in folders]
        return array_of(sorted(paths, key=str.lower))

    # Folders.

    def does_directory_exist(self, directory_path: str) -> bool:
        folder = _folder_on_disk(directory_path)
        return _is_ready() and folder is not None and (folder.is_dir() or bool(_assets_in(directory_path)))

    def does_directory_contain_assets(self, directory_path: str, recursive: bool = True) -> bool:
        return _is_ready() and bool(_assets_in(directory_path, recursive))

    def make_directory(self, directory_path: str) -> bool:
        """This fails if the folder is already there."""
        folder = _folder_on_disk(directory_path)
        if not _is_ready() or folder is None or folder.exists():
            return False
        folder.mkdir(parents=True)
        return True

    # Saving.

    def save_asset(self, asset_to_save: str, only_if_is_dirty: bool = True) -> bool:
        return self.save_loaded_asset(self.load_asset(asset_to_save), only_if_is_dirty)

    def save_loaded_asset(self, asset_to_save: Object | None, only_if_is_dirty: bool = True) -> bool:
        if asset_to_save is None or not _is_asset(asset_to_save):
            _log_failure("SaveLoadedAsset", "Asset is not registered.")
            return False
        return self.save_loaded_assets([asset_to_save], only_if_is_dirty)

    def save_loaded_assets(self, assets_to_save: Iterable[Object], only_if_is_dirty: bool = True) -> bool:
        """What is no asset is passed over with a warning, and the call still succeeds."""
        if not _is_ready():
            return False
        assets = []
        for asset in assets_to_save:
            if only_if_is_dirty and not asset._obj.package.dirty:
                continue
            if _is_asset(asset):
                assets.append(asset._obj)
            else:
                message = f"{asset.get_path_name()} is not registered, and is skipped."
                current().runtime.log.write("LogEditorAssetSubsystem", "Warning", message)
        return save_all(assets)

    def save_directory(self, directory_path: str, only_if_is_dirty: bool = True, recursive: bool = True) -> bool:
        found = _assets_in(directory_path, recursive)
        assets = [data.get_asset() for data in found if data.is_asset_loaded() or not only_if_is_dirty]
        return self.save_loaded_assets(filter(None, assets), only_if_is_dirty)

    # Duplicating and renaming.

    def duplicate_asset(self, source_asset_path: str, destination_asset_path: str) -> Any:
        return self.duplicate_loaded_asset(self.load_asset(source_asset_path), destination_asset_path)

    def duplicate_loaded_asset(self, source_asset: Object, destination_asset_path: str) -> Any:
        """The copy is not saved."""
        if not _can_copy_or_move("DuplicateAsset", source_asset, destination_asset_path):
            return None
        return wrap(current().packages.duplicate(source_asset._obj, _content_path(destination_asset_path)))

    def rename_asset(self, source_asset_path: str, destination_asset_path: str) -> bool:
        return self.rename_loaded_asset(self.load_asset(source_asset_path), destination_asset_path)

    def rename_loaded_asset(self, source_asset: Object, destination_asset_path: str) -> bool:
        """This saves the asset and what refers to it."""
        if not _can_copy_or_move("RenameAsset", source_asset, destination_asset_path):
            return False
        is_renamed = current().packages.rename(source_asset._obj, _content_path(destination_asset_path))
        if not is_renamed:
            _log_failure("RenameAsset", "It cannot be written.")
        return is_renamed

    def _prepare_destination(self, call: str, source: str, destination: str) -> dict[str, str] | None:
        """Make the destination folder, and return the new package of each asset. None means that the call fails."""
        packages = [str(data.package_name) for data in _assets_in(source)]
        source_length = len(_content_path(source))
        new_packages = {package: _content_path(destination) + package[source_length:] for package in packages}
        if not (_is_ready() and _existing_folder(source) and all(map(is_free, new_packages.values()))):
            _log_failure(call, f"{source} is not on disk, or there is an asset at the destination.")
            return None
        self.make_directory(destination)
        return new_packages

    def duplicate_directory(self, source_directory_path: str, destination_directory_path: str) -> bool:
        targets = self._prepare_destination("DuplicateDirectory", source_directory_path, destination_directory_path)
        if targets is None:
            return False
        copies = [self.duplicate_asset(package, target) for package, target in targets.items()]
        return all(copies)

    def rename_directory(self, source_directory_path: str, destination_directory_path: str) -> bool:
        targets = self._prepare_destination("RenameDirectory", source_directory_path, destination_directory_path)
        if targets is None:
            return False
        results = [self.rename_asset(package, target) for package, target in targets.items()]
        if not all(results):
            return False
        _remove_if_empty(_existing_folder(source_directory_path))
        return True

    # Deleting.

    def delete_asset(self, asset_path_to_delete: str) -> bool:
        return self.delete_loaded_asset(self.load_asset(asset_path_to_delete))

    def delete_loaded_asset(self, asset_to_delete: Object) -> bool:
        return self.delete_loaded_assets([asset_to_delete])

    def delete_loaded_assets(self, assets_to_delete: Iterable[Object]) -> bool:
        """This is a force delete: it does not ask whether anything refers to them."""
        assets = list(assets_to_delete)
        if not _is_ready() or not all(map(_is_asset, assets)):
            return False
        return current().packages.force_delete([asset._obj for asset in assets])

    def delete_directory(self, directory_path: str) -> bool:
        """This fails if the folder stays, although its assets are then gone."""
        assets = [data.get_asset() for data in _assets_in(directory_path)]
        return self.delete_loaded_assets(assets) and _remove_if_empty(_existing_folder(directory_path))

    # Metadata.

    def get_metadata_tag_values(self, object: Object) -> Map[Name, str]:
        tags = {} if current().refuses_in_play() else object._obj.props.get(hidden.METADATA, {})
        return map_of({Name(name): value for name, value in tags.items()})

    def get_metadata_tag(self, object: Object, tag: Name | str) -> str:
        return self.get_metadata_tag_values(object).get(Name(tag), "")

    def set_metadata_tag(self, object: Object, tag: Name | str, value: str) -> None:
        if not current().refuses_in_play():
            self.remove_metadata_tag(object, tag)
            object._obj.props[hidden.METADATA][str(tag)] = value

    def remove_metadata_tag(self, object: Object, tag: Name | str) -> None:
        if not current().refuses_in_play():
            object.modify()
            tags = object._obj.props.get(hidden.METADATA, {})
            object._obj.props[hidden.METADATA] = {name: value for name, value in tags.items() if Name(name) != tag}


_SAME_IN_THE_LIBRARY = [
    name for name in vars(EditorAssetSubsystem) if not name.startswith("_") and name != "does_directory_contain_assets"
]


@forwarding(EditorAssetSubsystem, *_SAME_IN_THE_LIBRARY, does_directory_have_assets="does_directory_contain_assets")
class EditorAssetLibrary(Object):
    """The older way to call `EditorAssetSubsystem`."""

    _module = "EditorScriptingUtilities"
