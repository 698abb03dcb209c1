"""The files of packages: finding, reading, replacing and deleting them, with the registry kept in step."""

from __future__ import annotations

import os
from pathlib import Path
from typing import BinaryIO, Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.base.log import Log
from fake_unreal.core.base.perforce import Perforce, is_read_only
from fake_unreal.core.formats import own_package, real_package
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.own_package import Record
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.registry import Registry


class PackageFiles:
    """All that is done to the disk. As in the engine, a failure is a line in the log and never an exception."""

    def __init__(self, mounts: Mounts, registry: Registry, log: Log, has_source_control: bool) -> None:
        self._mounts = mounts
        self._registry = registry
        self._log = log
        self._has_source_control = has_source_control
        # The server that the user's settings name, if they name one.
        self.configured_perforce: Perforce | None = None

    @property
    def perforce(self) -> Perforce | None:
        """The source control provider, if one is connected."""
        return self.configured_perforce if self._has_source_control else None

    def _name_on_disk(self, package: str) -> str:
        """Package names ignore letter case, and the file system may not."""
        known = self._registry.header(package)
        return known.package if known else package

    def file(self, package: str, extension: str = "") -> Path:
        """Return a package's file. Without an `extension` it is the map if there is one, and else the asset."""
        stem = self._mounts.on_disk_path(self._name_on_disk(package))
        if not extension:
            extension = ".umap" if os.path.exists(f"{stem}.umap") else ".uasset"
        return Path(stem + extension)

    def exists(self, package: str) -> bool:
        """Return whether a package has a file."""
        return self._mounts.is_mounted(package) and self.file(package).exists()

    def is_real(self, package: str) -> bool:
        """Return whether a package has a file that the headless engine did not make."""
        return self.exists(package) and own_package.read_header(self.file(package)) is None

    def is_whole_map(self, package: str) -> bool:
        """Return whether a package's file is a map that can be loaded, without loading it."""
        if record := self.read_own(package):
            return record.header.class_path == class_paths.WORLD
        real = self.read_real(package)
        return real is not None and any(asset.class_path == class_paths.WORLD for asset in real.assets)

    def read_own(self, package: str) -> Record | None:
        """Return what an own package holds, or None if it has another kind of file, or none."""
        return own_package.read(self.file(package)) if self._mounts.is_mounted(package) else None

    def read_real(self, package: str) -> RealPackage | None:
        """Read a real package in order to load it. If it has a file that cannot be loaded, the log says why."""
        if not self.exists(package):
            return None
        try:
            return real_package.read_whole(self._name_on_disk(package), self.file(package))
        except (UnreadablePackageError, OSError) as error:
            self._log.write("LoadErrors", "Error", f"{package} cannot be loaded, because {error}.")
            return None

    def read_real_tables(self, package: str) -> RealPackage | None:
        """Return the tables of a real package, or None if it is not one that can be read."""
        try:
            return real_package.read_tables(package, self.file(package)) if self.is_real(package) else None
        except (UnreadablePackageError, OSError):
            return None

    def can_change(self, file: Path) -> bool:
        """Return whether a file could be replaced, after checking it out if need be."""
        if self.perforce:
            return file not in self.perforce.locks
        return not is_read_only(file)

    def is_in_source_control(self, file: Path) -> bool:
        """Return whether a file has been submitted."""
        return self.perforce is not None and file in self.perforce.depot

    def replace(self, file: Path, write: Callable[[BinaryIO], object]) -> bool:
        """Write a package's file. Like a script's save, this checks it out first, or afterwards marks it for add."""
        if self.perforce:
            self.perforce.open_for_save(file)
        if is_read_only(file):
            self._log.write("LogSavePackage", "Error", f"Cannot save '{file}': it is read-only.")
            return False
        temporary = file.with_name(f"{file.name}.{os.getpid()}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as stream:
                write(stream)
            os.replace(temporary, file)
        except OSError as error:
            self._log.write("LogSavePackage", "Error", f"Error saving '{file}': {error}")
            return False
        if self.perforce:
            self.perforce.add(file)
        self._registry.scan(file)
        return True

    def delete(self, package: str) -> None:
        """Delete a package's file. The registry forgets it even if the file stays, as a read-only one does."""
        file = self.file(package)
        self._registry.forget(package)
        try:
            if self.perforce:
                self.perforce.delete(file)
            elif not is_read_only(file):
                file.unlink(missing_ok=True)
        except OSError as error:
            self._log.write("LogFileManager", "Warning", f"Unable to delete '{file}': {error}")
