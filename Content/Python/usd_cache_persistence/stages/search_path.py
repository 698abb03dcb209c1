"""The folders in which USD's default resolver looks for a path that starts with neither `/`, `./` nor `../`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import engine_values, read_engine_ini
from usd_cache_persistence.formats.ini import parse_value
from usd_cache_persistence.project.paths import Project, is_before_5_5
from usd_cache_persistence.project.policy import PROJECT_SETTINGS
from usd_cache_persistence.stages.first_look import FirstLook

SETTING = "DefaultResolverSearchPath"


@dataclass(frozen=True)
class SearchPath:
    """Where the resolver looks, in order, once a path is not found beside the layer that names it."""

    stage_folder: str
    # The folders of the project's setting, and then those of PXR_AR_DEFAULT_SEARCH_PATH.
    library_folders: tuple[str, ...]
    # The config files that hold the setting, or would hold it.
    settings_files: tuple[str, ...]

    @classmethod
    def for_stage(cls, project: Project, stage_file: Path, first_look: FirstLook) -> SearchPath:
        """Read the search path as the engine does when it starts."""
        settings_files = _settings_files(project)
        configured: list[str] = []
        for file in settings_files:
            first_look.note_file(str(file))
            configured = configured or _configured_folders(file)
        from_environment = os.environ.get("PXR_AR_DEFAULT_SEARCH_PATH", "").split(os.pathsep)
        # The engine passes a relative folder on as it is, and USD anchors it at the working directory.
        folders = [os.path.abspath(folder) for folder in (*configured, *from_environment) if folder]
        return cls(str(stage_file.parent), tuple(folders), tuple(map(str, settings_files)))


def _settings_files(project: Project) -> list[Path]:
    """The USD project settings moved to another file in 5.5. A project on a source build names no version."""
    since_5_5 = project.config_file("DefaultUSDCore.ini")
    before_5_5 = project.config_file("DefaultUSDImporter.ini")
    if not project.version:
        return [since_5_5, before_5_5]
    return [before_5_5] if is_before_5_5(project.version) else [since_5_5]


def _configured_folders(file: Path) -> list[str]:
    lines = engine_values(read_engine_ini(file).select(PROJECT_SETTINGS, SETTING))
    return [folder for line in lines if (folder := _folder_in(line.raw))]


def _folder_in(value: str) -> str:
    """Return the folder of a value such as `(Path="D:/Library")`, or nothing if the value has another form."""
    try:
        struct = parse_value(value)
    except UsageError:
        return ""
    if isinstance(struct, dict):
        for name, folder in struct.items():
            if name.lower() == "path" and isinstance(folder, str):
                return folder
    return ""
