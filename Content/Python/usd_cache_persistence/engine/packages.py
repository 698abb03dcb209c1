"""Packages: their files, and saving and unloading them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine.runtime import full_path
from usd_cache_persistence.errors import UcpError


def folder_of(content_folder: str) -> str:
    """Return where a content folder is on disk, with forward slashes. Empty if nothing is mounted there."""
    if not content_folder.strip("/") or content_folder.lower().startswith(("/temp", "/script", "/memory")):
        return ""
    file = unreal.PackageTools.package_name_to_filename(f"{content_folder}/_", ".uasset")
    return full_path(file).parent.as_posix() if file else ""


def file_of(package: str, extension: str = ".uasset") -> Path:
    """Return the file that a package has, or would have."""
    folder, _, name = package.rpartition("/")
    return Path(folder_of(folder), name + extension)


def unsaved() -> list[str]:
    """Return the maps and other packages that have unsaved changes."""
    utils = unreal.EditorLoadingAndSavingUtils
    return [package.get_name() for package in (*utils.get_dirty_map_packages(), *utils.get_dirty_content_packages())]


def save(assets: Sequence[unreal.Object]) -> None:
    # Asked first, so that no engine call, and so no crash, comes between the save and the caller's digest of it.
    files = {name: file_of(name) for name in (asset.get_outermost().get_name() for asset in assets)}
    # A new asset is marked dirty by a deferred task, which a script may never reach.
    saved = not assets or unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).save_loaded_assets(assets, False)
    # The engine passes over an asset that the registry does not know, and still reports success.
    if failed := [name for name, file in files.items() if not saved or not file.exists()]:
        raise UcpError(
            f"The editor could not save {some(failed)}. Check free space and write access; its log has the cause."
        )


def reload(*names: str) -> str:
    """Discard what is in memory, and read the files again. Returns the engine's error, if there is one."""
    loaded = [package for package in map(unreal.find_package, names) if package]
    if not loaded:
        return ""
    discard_changes = unreal.ReloadPackagesInteractionMode.ASSUME_POSITIVE
    reloaded, error = unreal.EditorLoadingAndSavingUtils.reload_packages(loaded, discard_changes)
    if reloaded:
        return ""
    return str(error) or "no cause given"


def loaded_under(*folders: str) -> list[str]:
    """Return the packages in these content folders that are in memory."""
    loaded: list[unreal.Package] = [*unreal.ObjectIterator(unreal.Package)]
    names = (package.get_name() for package in loaded)
    inside = tuple(f"{folder.lower()}/" for folder in folders)
    return [name for name in names if name.lower().startswith(inside)]


def is_loaded(package: str) -> bool:
    return unreal.find_package(package) is not None


def unload(names: Iterable[str]) -> None:
    """Unload those of the packages that are in memory. The engine keeps any that is unsaved or in use."""
    if loaded := [package for package in map(unreal.find_package, names) if package]:
        unreal.EditorLoadingAndSavingUtils.unload_packages(loaded)
        # Our own wrappers have kept the emptied packages alive through that garbage collection.
        del loaded
        unreal.SystemLibrary.execute_console_command(None, "obj gc")


@contextlib.contextmanager
def borrowing() -> Iterator[None]:
    """When the block ends, discard what it has changed in saved packages, and unload what it has loaded."""
    loaded_before = set(_loaded_content())
    unsaved_before = set(unsaved())
    try:
        yield
    finally:
        reload(*[name for name in unsaved() if name not in unsaved_before and _has_a_file(name)])
        unload([name for name in _loaded_content() if name not in loaded_before])


def _loaded_content() -> list[str]:
    loaded: list[unreal.Package] = [*unreal.ObjectIterator(unreal.Package)]
    names = (package.get_name() for package in loaded)
    return [name for name in names if not name.lower().startswith(("/script/", "/engine/", "/temp/", "/memory/"))]


def _has_a_file(package: str) -> bool:
    is_mounted = bool(folder_of(package.rpartition("/")[0]))
    return is_mounted and any(file_of(package, extension).exists() for extension in (".uasset", ".umap"))
