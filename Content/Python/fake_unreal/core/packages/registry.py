"""The asset registry: what the headers of saved packages said when they were last scanned."""

from __future__ import annotations

from pathlib import Path

from fake_unreal.core.base.log import Log
from fake_unreal.core.formats import real_package
from fake_unreal.core.formats.binary import NotAPackageError, UnreadablePackageError
from fake_unreal.core.formats.own_package import Header, read_header
from fake_unreal.core.packages.mounts import Mounts

# Nearly every package imports from these, so the engine records no dependency on them (AssetRegistry.cpp).
_UNRECORDED = ("/Script/CoreUObject", "/Script/Engine", "/Script/BlueprintGraph", "/Script/UnrealEd")


class Registry:
    """Knows one asset of each package, and the references between packages. It never looks at the disk unasked."""

    def __init__(self, mounts: Mounts, log: Log) -> None:
        self._mounts = mounts
        self._log = log
        # Both are keyed by the lower-case name of a package.
        self.headers: dict[str, Header] = {}
        self._referencers: dict[str, set[str]] = {}
        # Whether a search of all content was started, and whether it is still under way.
        self.searched = False
        self.loading = False

    def header(self, package: str) -> Header | None:
        """Return what is known of a package, however its name is cased."""
        return self.headers.get(package.lower())

    def search_all(self) -> None:
        """Scan every mount point, unless that has been done."""
        if self.loading or not self.searched:
            for name in self._mounts.folders:
                for file in self._mounts.package_files(f"/{name}"):
                    self.scan(file)
        self.searched = True
        self.loading = False

    def restart_search(self) -> None:
        """Go back to the start of the first search, when nothing is known yet."""
        self.headers.clear()
        self._referencers.clear()
        self.searched = True
        self.loading = True

    def scan_folder(self, folder: str, force: bool) -> None:
        """Scan a content folder. One that the first search has seen is looked at again only by force."""
        if self.searched and not force:
            return
        inside = f"{folder.lower()}/"
        for name in [name for name in self.headers if name.startswith(inside)]:
            self.forget(name)
        for file in self._mounts.package_files(folder):
            self.scan(file)

    def scan(self, file: Path) -> None:
        """Bring what is known of one file up to date. One that is gone or unreadable is forgotten."""
        package = self._mounts.package_of_file(file)
        if not package:
            return
        self.forget(package)
        if header := self._read(package, file):
            self.headers[package.lower()] = header
            for dependency in (*header.hard, *header.soft):
                self._referencers.setdefault(dependency.lower(), set()).add(package.lower())

    def _read(self, package: str, file: Path) -> Header | None:
        try:
            return _own_header(package, file) or _real_header(package, file)
        except UnreadablePackageError as error:
            level = "Error" if isinstance(error, NotAPackageError) else "Warning"
            self._log.write("LogAssetRegistry", level, f"The package {file} cannot be loaded, because {error}.")
        except OSError:
            pass  # The engine says nothing of a file that it cannot open.
        return None

    def forget(self, package: str) -> None:
        """Drop a package and its references. References to it stay."""
        if header := self.headers.pop(package.lower(), None):
            for dependency in (*header.hard, *header.soft):
                self._referencers[dependency.lower()].discard(package.lower())

    def referencers(self, package: str, hard: bool, soft: bool) -> list[str] | None:
        """Return the packages that refer to one in those ways, or None if the registry has never heard of it."""
        names = sorted(self._referencers.get(package.lower(), ()))
        if not names and package.lower() not in self.headers:
            return None
        headers = [self.headers[name] for name in names]
        if hard and soft:
            return [header.package for header in headers]
        return [header.package for header in headers if _refers_to(header, package, hard, soft)]


def _refers_to(header: Header, package: str, hard: bool, soft: bool) -> bool:
    if hard and package.lower() in map(str.lower, header.hard):
        return True
    return soft and package.lower() in map(str.lower, header.soft)


def _own_header(package: str, file: Path) -> Header | None:
    header = read_header(file)
    # A package is named by where its file is, and this one was copied or moved.
    if header and header.package.lower() != package.lower():
        return Header(package, f"{package}.{file.stem}", header.class_path, header.hard, header.soft)
    return header


def _real_header(package: str, file: Path) -> Header:
    """A package that lists no asset gets an empty object path. Its references count all the same."""
    tables = real_package.read_tables(package, file)
    asset = tables.main_asset
    hard = [name for name in tables.hard_references() if name not in _UNRECORDED]
    soft = [name for name in tables.soft_packages if name.lower() != package.lower() and name.startswith("/")]
    return Header(package, asset.path if asset else "", asset.class_path if asset else "", hard, soft)
