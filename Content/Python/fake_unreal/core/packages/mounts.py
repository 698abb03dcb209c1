"""Mount points: which folder on disk holds `/Game`, and which holds each plugin's content."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fake_unreal.core.base.plugins import Plugin

EXTENSIONS = (".uasset", ".umap")


class Mounts:
    """Turns package names into files and back."""

    def __init__(self, content: Path, plugins: Iterable[Plugin] = ()) -> None:
        self.folders = {"Game": content}
        for plugin in plugins:
            if plugin.is_mounted_at_start:
                self.folders.setdefault(plugin.name, plugin.content)
        self._by_lower_name = {name.lower(): str(folder) for name, folder in self.folders.items()}

    def on_disk_path(self, content_path: str) -> str:
        """Return where a content folder is, or a package without its extension. It is empty if it is not mounted."""
        if not content_path.startswith("/"):
            return ""
        root, _, below = content_path[1:].partition("/")
        folder = self._by_lower_name.get(root.lower())
        return f"{folder}/{below}" if folder else ""

    def is_mounted(self, content_path: str) -> bool:
        """Return whether a package or folder is under a mount point, and so can be saved."""
        return bool(self.on_disk_path(content_path))

    def package_of_file(self, file: Path) -> str:
        """Return the name of the package that a file holds. It is empty if the file is under no mount point."""
        for name, folder in self.folders.items():
            if file.is_relative_to(folder):
                return f"/{name}/{file.relative_to(folder).with_suffix('').as_posix()}"
        return ""

    def package_files(self, content_folder: str) -> list[Path]:
        """Return the package files in a content folder, at any depth. A folder that cannot be listed has none."""
        folder = self.on_disk_path(content_folder)
        return sorted(_walk_packages(folder)) if folder else []


def _walk_packages(folder: str) -> Iterator[Path]:
    visited = set()
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        # A link may lead back to a folder above it.
        real_parent = os.path.realpath(parent)
        if real_parent in visited:
            subfolders.clear()
            continue
        visited.add(real_parent)
        yield from (Path(parent, name) for name in files if name.lower().endswith(EXTENSIONS))
