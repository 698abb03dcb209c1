"""Which engine this is, and what it is doing."""

from __future__ import annotations

import re
from pathlib import Path

import unreal

from usd_cache_persistence.errors import EngineError, RefusedError
from usd_cache_persistence.project.paths import Project


def full_path(path: str) -> Path:
    """The engine gives many paths relative to its own binaries."""
    return Path(unreal.Paths.convert_relative_path_to_full(path))


def project() -> Project:
    return Project(full_path(unreal.Paths.get_project_file_path()), full_path(unreal.Paths.project_saved_dir()))


def version() -> str:
    """Return the engine's major and minor version, as in "5.6"."""
    return ".".join(unreal.SystemLibrary.get_engine_version().split(".")[:2])


def headless() -> str:
    """Return the version if this is the headless engine, which names itself where a real one names its branch."""
    return version() if unreal.SystemLibrary.get_engine_version().endswith("+Headless") else ""


def switch(name: str) -> str:
    """Return the value of `-name=` on the editor's command line. Quotes may enclose the value or the whole switch."""
    pattern = rf'(?:^|\s)"?-{name}=(?:"(?P<quoted>[^"]*)"|(?P<bare>[^\s"]*))'
    found = re.search(pattern, unreal.SystemLibrary.get_command_line(), re.IGNORECASE)
    if not found:
        return ""
    return found["quoted"] or found["bare"] or ""


def is_commandlet() -> bool:
    return bool(switch("run"))


def game_world() -> unreal.World | None:
    """Return the world that is being played, if there is one."""
    # Not is_in_play_in_editor, which is unsafe in a commandlet.
    return unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_game_world()


def require_not_playing(work: str) -> None:
    if game_world() is not None:
        raise RefusedError(f"{work} is refused while a game is running. Stop playing, and try again.")


def has_usd() -> bool:
    """Whether the USD Importer plugin is on."""
    return hasattr(unreal, "UsdAssetCache") and hasattr(unreal, "UsdStageActor")


def cache_class() -> str:
    """Return "directory" or "budgeted", or nothing for the first cache class, which is unsupported.

    It goes by what the class can do, because its name and the engine's version both mislead.
    """
    if hasattr(unreal.UsdAssetCache, "get_all_tracked_assets"):
        return "directory"
    return "budgeted" if hasattr(unreal.UsdAssetCache, "refresh_storage") else ""


def require_usd() -> None:
    if not has_usd():
        raise EngineError("The USD Importer plugin is off. Enable it under Edit > Plugins, or run `ucp install`.")
    if not cache_class():
        raise EngineError(f"Unreal {version()} has the first USD asset cache, which is unsupported. Use 5.2 or later.")


def say(message: str) -> None:
    unreal.log(f"USDCachePersistence: {message}")


def warn(message: str) -> None:
    unreal.log_warning(f"USDCachePersistence: {message}")


def keep_script_alive(alive: bool) -> None:
    """Say whether an editor that was started with -ExecutePythonScript stays open after the script returns."""
    unreal.EditorPythonScripting.set_keep_python_script_alive(alive)
