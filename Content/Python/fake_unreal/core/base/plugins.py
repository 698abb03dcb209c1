"""Finding a project's plugins, and deciding which are enabled (PluginManager.cpp)."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Plugin:
    """A `.uplugin` file, and what it says."""

    file: Path
    descriptor: dict[str, Any]

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def content(self) -> Path:
        return self.file.parent / "Content"

    @property
    def is_mounted_at_start(self) -> bool:
        """Whether the editor mounts its content, once it is enabled."""
        if not self.descriptor.get("CanContainContent"):
            return False
        if not self.descriptor.get("ExplicitlyLoaded"):
            return True
        # Of the plugins that wait to be loaded, the editor itself loads the game features that are more than installed.
        return self.descriptor.get("BuiltInInitialFeatureState", "Installed") != "Installed"


def read_descriptor(file: Path) -> dict[str, Any]:
    """Return what a `.uproject` or `.uplugin` file says. It is empty if the file is missing or is not JSON."""
    try:
        descriptor = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return descriptor if isinstance(descriptor, dict) else {}


def listed_plugins(descriptor: dict[str, Any]) -> dict[str, bool]:
    """Return whether each plugin that a project or another plugin names is switched on."""
    return {entry["Name"]: entry.get("Enabled", False) for entry in descriptor.get("Plugins", []) if "Name" in entry}


def enabled_plugins(project_file: Path, command_line: str = "") -> list[Plugin]:
    """Return the plugins outside the engine that an editor would enable for this project."""
    project = read_descriptor(project_file)
    found = _discover(_search_folders(project_file.parent, project, command_line))
    listed = {name.lower(): is_on for name, is_on in listed_plugins(project).items()}
    # Unlike one of the engine's, a plugin that the project does not name is on by default.
    pending = [
        name for name, plugin in found.items() if listed.get(name, plugin.descriptor.get("EnabledByDefault", True))
    ]
    enabled: dict[str, Plugin] = {}
    while pending:
        name = pending.pop(0)
        if name in found and name not in enabled:
            enabled[name] = found[name]
            pending += [needed.lower() for needed, is_on in listed_plugins(found[name].descriptor).items() if is_on]
    return list(enabled.values())


def _search_folders(root: Path, project: dict[str, Any], command_line: str) -> list[Path]:
    """Return the folders that are searched, in the order of FPluginManager::ReadAllPlugins."""
    folders = [*_extension_folders(root), root / "Mods"]
    folders += [root / folder for folder in project.get("AdditionalPluginDirectories", [])]
    for quoted, bare in re.findall(r'-PLUGIN=(?:"([^"]*)"|(\S+))', command_line, re.IGNORECASE):
        path = Path(quoted or bare)
        folders.append(path.parent if path.suffix == ".uplugin" else path)
    from_environment = os.environ.get("UE_ADDITIONAL_PLUGIN_PATHS", "").split(os.pathsep)
    return folders + [Path(folder) for folder in from_environment if folder]


def _extension_folders(base: Path) -> Iterator[Path]:
    """Yield `Plugins`, and its counterparts for each platform and each restricted folder (FPaths::GetExtensionDirs)."""
    yield base / "Plugins"
    for platform in _subfolders(base / "Platforms"):
        yield platform / "Plugins"
    for restricted in _subfolders(base / "Restricted"):
        yield from _extension_folders(restricted)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.is_dir()) if folder.is_dir() else []


def _discover(folders: list[Path]) -> dict[str, Plugin]:
    """Return the plugins by lower-case name. Of two with one name the higher version wins, and else the first."""
    found: dict[str, Plugin] = {}
    for folder in folders:
        for file in _descriptor_files(folder):
            plugin = Plugin(Path(os.path.abspath(file)), read_descriptor(file))
            # A platform's extension of a plugin adds modules to it, and is no plugin of its own.
            if not plugin.descriptor or plugin.descriptor.get("bIsPluginExtension"):
                continue
            rival = found.get(plugin.name.lower())
            if rival is None or plugin.descriptor.get("Version", 0) > rival.descriptor.get("Version", 0):
                found[plugin.name.lower()] = plugin
    return found


def _descriptor_files(folder: Path) -> Iterator[Path]:
    """The search goes no deeper than a folder that has a descriptor, and never into one named Content."""
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        descriptors = sorted(name for name in files if name.endswith(".uplugin"))
        if descriptors:
            yield Path(parent, descriptors[0])
            subfolders.clear()
        else:
            subfolders[:] = sorted(name for name in subfolders if name.lower() != "content")
