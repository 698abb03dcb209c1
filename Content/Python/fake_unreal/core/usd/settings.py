"""The USD plugin's project settings (UUsdProjectSettings)."""

from __future__ import annotations

import os
import re
import sys

from fake_unreal.core.base import ini
from fake_unreal.core.base.launch import Launch

_SECTION = "/Script/USDClasses.UsdProjectSettings"


def read_project_settings(launch: Launch) -> ini.Section:
    """Return the settings by lower-case key. In 5.5 they moved to the USDCore plugin, and so to its file."""
    file_name = "DefaultUSDImporter.ini" if launch.version == "5.4" else "DefaultUSDCore.ini"
    return ini.read_section(launch.config_file(file_name), _SECTION)


def set_resolver_search_path(launch: Launch) -> None:
    """Tell USD where to look for search paths, as the engine does once at its start (UnrealUSDWrapper.cpp)."""
    folders = []
    for entry in read_project_settings(launch).get("defaultresolversearchpath", []):
        if quoted := re.search(r'Path\s*=\s*"((?:\\.|[^"\\])*)"', entry, re.IGNORECASE):
            folders.append(re.sub(r'\\([\\"])', r"\1", quoted[1]))
    # Setting the path makes USD drop this variable, which the engine keeps.
    folders += filter(None, os.environ.get("PXR_AR_DEFAULT_SEARCH_PATH", "").split(os.pathsep))
    # The path outlives an editor, so an earlier one's must be cleared. USD is slow to import, and often not needed.
    if folders or "pxr.Ar" in sys.modules:
        from pxr import Ar

        Ar.DefaultResolver.SetDefaultSearchPath(folders)
