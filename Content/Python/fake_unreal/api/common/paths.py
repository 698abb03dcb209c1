"""The project's folders."""

from __future__ import annotations

import os
from pathlib import Path

from fake_unreal.api.common.objects import Object
from fake_unreal.core.session import current

# The engine gives paths relative to its own binaries, and not to the working directory.
_BINARIES = "/Engine/Binaries/Host"


def _relative_file(path: Path) -> str:
    """Return a path as the engine gives it. One that starts with a drive stays absolute."""
    text = os.fspath(path).replace("\\", "/")
    return f"../../..{text}" if text.startswith("/") else text


def _relative_folder(path: Path) -> str:
    return f"{_relative_file(path)}/"


class Paths(Object):
    """A path from here must go through `convert_relative_path_to_full` before Python can open it."""

    _module = "Engine"

    @classmethod
    def get_project_file_path(cls) -> str:
        return _relative_file(current().launch.project_file)

    @classmethod
    def project_dir(cls) -> str:
        return _relative_folder(current().launch.root)

    @classmethod
    def project_content_dir(cls) -> str:
        return _relative_folder(current().launch.content)

    @classmethod
    def project_config_dir(cls) -> str:
        return _relative_folder(current().launch.root / "Config")

    @classmethod
    def project_plugins_dir(cls) -> str:
        return _relative_folder(current().launch.root / "Plugins")

    @classmethod
    def project_saved_dir(cls) -> str:
        return _relative_folder(current().launch.saved)

    @classmethod
    def project_log_dir(cls) -> str:
        return _relative_folder(current().runtime.log.file.parent)

    @classmethod
    def file_exists(cls, path: str) -> bool:
        return os.path.isfile(cls.convert_relative_path_to_full(path))

    @classmethod
    def convert_relative_path_to_full(cls, path: str, base_path: str = "") -> str:
        full = os.path.normpath(os.path.join(base_path or _BINARIES, path)).replace("\\", "/")
        return f"{full}/" if path.endswith("/") else full
