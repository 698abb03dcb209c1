"""Finding a project's plugins in every folder where the engine's plugin manager looks for them.

Each plugin's `Content` folder is mounted under the plugin's name, so this decides which packages the project has.
A plugin counts whether or not it is enabled, since it can be enabled tomorrow.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.text import read_text

DESCRIPTOR_SUFFIX = ".uplugin"
PATHS_VARIABLE = "UE_ADDITIONAL_PLUGIN_PATHS"
_VERSION = re.compile(r'"Version"\s*:\s*(\d{1,9})', re.IGNORECASE)


class Plugin(NamedTuple):
    name: str
    descriptor: str
    content: str

    @property
    def folder(self) -> str:
        return os.path.dirname(self.descriptor)

    def version(self) -> int:
        """Read the number by which the engine chooses between two plugins of one name."""
        try:
            found = _VERSION.search(read_text(Path(self.descriptor)).text)
        except (UsageError, OSError):
            return 0
        return int(found[1]) if found else 0


class PluginSearch:
    """The result of one search, which is made when this is created. `root` is a project's folder, or `Engine`."""

    def __init__(self, root: Path, additional_folders: Iterable[str] = ()) -> None:
        # The folders that could not be listed. Each may hide a plugin.
        self.unlisted: dict[str, OSError] = {}
        self._searched: set[str] = set()
        self._found: dict[str, list[Plugin]] = {}
        for folder in self._roots(str(root), additional_folders):
            self._search(folder)

    def by_name(self) -> list[list[Plugin]]:
        """Return the plugins of each name. The first is the one that the engine loads."""
        # The highest version wins, and among equals the first that was found.
        return [
            sorted(namesakes, key=Plugin.version, reverse=True) if len(namesakes) > 1 else namesakes
            for namesakes in self._found.values()
        ]

    def folder_of(self, name: str) -> str:
        """Return the folder of the plugin of that name which the engine loads. Empty if there is none."""
        for loaded, *_ in self.by_name():
            if loaded.name.lower() == name.lower():
                return loaded.folder
        return ""

    def _roots(self, root: str, additional_folders: Iterable[str]) -> Iterator[str]:
        """Yield the folders to search, in the engine's order. Game features lie below `Plugins`."""
        yield from self._extension_folders(root)
        yield from self._subfolders(root, named="mods")
        for folder in additional_folders:
            yield os.path.normpath(os.path.join(root, folder.replace("\\", "/")))

    def _extension_folders(self, base: str) -> Iterator[str]:
        """Yield `Plugins` and `Platforms/*/Plugins`, and the same again below each `Restricted/*`."""
        yield from self._subfolders(base, named="plugins")
        for platforms in self._subfolders(base, named="platforms"):
            for platform in self._subfolders(platforms):
                yield from self._subfolders(platform, named="plugins")
        for restricted in self._subfolders(base, named="restricted"):
            for folder in self._subfolders(restricted):
                if not leads_back(folder):
                    yield from self._extension_folders(folder)

    def _search(self, folder: str) -> None:
        """Look at any depth, but not below a folder that holds a plugin."""
        real_folder = os.path.realpath(folder)
        if real_folder in self._searched:
            return
        self._searched.add(real_folder)
        subfolders, files = self._list(folder)
        descriptors = [name for name in files if name.lower().endswith(DESCRIPTOR_SUFFIX)]
        content = next((name for name in subfolders if name.lower() == "content"), "Content")
        for descriptor in descriptors:
            name = descriptor[: -len(DESCRIPTOR_SUFFIX)]
            plugin = Plugin(name, os.path.join(folder, descriptor), os.path.join(folder, content))
            self._found.setdefault(name.lower(), []).append(plugin)
        if not descriptors:
            for name in subfolders:
                self._search(os.path.join(folder, name))

    def _subfolders(self, folder: str, named: str = "") -> list[str]:
        subfolders, _ = self._list(folder)
        return [os.path.join(folder, name) for name in subfolders if not named or name.lower() == named]

    def _list(self, folder: str) -> tuple[list[str], list[str]]:
        """Return the names of the folders and of the files in a folder, sorted."""
        try:
            with os.scandir(folder) as items:
                is_folder = {item.name: item.is_dir() for item in items}
        except (FileNotFoundError, NotADirectoryError):
            return [], []
        except OSError as error:
            self.unlisted[folder] = error
            return [], []
        names = sorted(is_folder)
        return [name for name in names if is_folder[name]], [name for name in names if not is_folder[name]]


def folders_in_environment() -> list[str]:
    """Return the folders that the editor searches besides those which a project names."""
    return [os.path.abspath(folder) for folder in os.environ.get(PATHS_VARIABLE, "").split(os.pathsep) if folder]


def leads_back(folder: str) -> bool:
    """Whether a folder is a link to one above it, so that a walk which followed it would never end."""
    target = os.path.realpath(folder)
    return any(os.path.realpath(parent) == target for parent in Path(folder).parents)
