"""Adding to the tables of a real package, and taking out of them what is no longer used.

Export data that the headless engine cannot decode is full of indexes into these tables. So a row never moves: new rows
go at the end, and a row that is no longer used is blanked.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Callable

from fake_unreal.core.formats import versions
from fake_unreal.core.formats.binary import int32, name_row, split_number, string
from fake_unreal.core.formats.paths import object_name, package_of
from fake_unreal.core.formats.real_package import NO_NAME, Import, RealPackage

_BLANK_IMPORT = Import(f"{NO_NAME}.{NO_NAME}", 0, NO_NAME, "")


class TableEditor:
    """Encodes names, soft paths and references for one package, and keeps its tables in step."""

    def __init__(self, package: RealPackage) -> None:
        self._package = package
        self._version = package.version
        self.new_names: list[str] = []
        self._name_indexes = {name: index for index, name in enumerate(package.names)}
        self._soft_paths = list(package.soft_paths)
        self._soft_path_indexes = {path: index for index, path in enumerate(package.soft_paths)}
        self._used_soft_paths: dict[str, None] = {}
        self._released_soft_paths: set[str] = set()
        self.imports = list(package.imports)
        self._released_imports: set[int] = set()
        self._missing_imports: set[int] = set()

    def name(self, text: str) -> bytes:
        """Encode an FName."""
        name, number = split_number(text)
        if name not in self._name_indexes:
            self._name_indexes[name] = len(self._package.names) + len(self.new_names)
            self.new_names.append(name)
        return int32(self._name_indexes[name], number)

    def encode_new_names(self) -> bytes:
        """Return the rows to add to the name table. Call it last, since encoding anything else may add a name."""
        encode = name_row if self._version >= versions.NAME_HASHES else string
        return b"".join(map(encode, self.new_names))

    # Soft references.

    def soft_path(self, path: str) -> bytes:
        """Encode a soft object path for an export's data."""
        self._used_soft_paths[path] = None
        if self._version < versions.SOFT_PATH_TABLE:
            return self._spelled_out(path)
        if path not in self._soft_path_indexes:
            self._soft_path_indexes[path] = len(self._soft_paths)
            self._soft_paths.append(path)
        return int32(self._soft_path_indexes[path])

    def release_soft_paths(self, paths: Iterable[str]) -> None:
        """Say that the data which held these paths is being replaced. They go, unless the new data holds them too."""
        self._released_soft_paths.update(paths)

    def _spelled_out(self, path: str) -> bytes:
        if self._version < versions.SOFT_PATHS_AS_NAMES:
            return string(path)
        asset_path, _, sub_path = path.partition(":")
        if self._version < versions.SOFT_PATH_SPLITS_ASSET_NAME:
            return self.name(asset_path or NO_NAME) + string(sub_path)
        package, _, asset = asset_path.partition(".")
        return self.name(package or NO_NAME) + self.name(asset or NO_NAME) + encode_sub_path(sub_path, self._version)

    def _dropped_soft_paths(self) -> set[str]:
        return self._released_soft_paths - self._used_soft_paths.keys()

    def soft_path_rows(self) -> list[bytes]:
        """Return the rows of the table of soft paths."""
        dropped = self._dropped_soft_paths()
        paths = list(self._soft_paths)
        while paths and paths[-1] in dropped:
            paths.pop()
        return [self._spelled_out("" if path in dropped else path) for path in paths]

    def soft_packages(self) -> list[str]:
        """Return the packages that are referred to softly now."""
        dropped = self._dropped_soft_paths()
        needed = {
            package_of(path).lower() for path in (*self._soft_paths, *self._used_soft_paths) if path not in dropped
        }
        unneeded = {package_of(path).lower() for path in dropped} - needed
        packages = {name.lower(): name for name in self._package.soft_packages if name.lower() not in unneeded}
        for package in map(package_of, self._used_soft_paths):
            if package:
                packages.setdefault(package.lower(), package)
        return list(packages.values())

    def encode_soft_package(self, package: str) -> bytes:
        """Return a row of the table of soft packages."""
        return self.name(package) if self._version >= versions.SOFT_PATHS_AS_NAMES else string(package)

    # Hard references.

    def reference(self, outers_first: Sequence[tuple[str, str]]) -> int:
        """Return the reference to an object, and import it if need be.

        The object is given as the path and the class of each of its outers, its package first, and then its own.
        """
        path = outers_first[-1][0].lower()
        for export in self._package.exports:
            if self._package.path_of(export.reference).lower() == path:
                return export.reference
        outer = 0
        for each_path, class_path in outers_first:
            outer = self._import(Import(class_path, outer, object_name(each_path), ""))
        return outer

    def _import(self, wanted: Import) -> int:
        for number, row in enumerate(self.imports, start=1):
            if row.outer == wanted.outer and row.name.lower() == wanted.name.lower():
                return -number
        self.imports.append(wanted)
        return -len(self.imports)

    def release_reference(self, reference: int) -> None:
        """Say that one use of a reference is gone."""
        if reference < 0:
            self._released_imports.add(reference)

    def release_missing(self, references: Iterable[int]) -> None:
        """Say that these imports could not be loaded. Data that still uses one will find a blank row, which is null."""
        self._missing_imports.update(references)
        self._released_imports.update(self._missing_imports)

    def drop_unused_imports(self, is_in_data: Callable[[int], bool]) -> None:
        """Blank each released import that no table and no export's data uses any more, and then its outers likewise."""
        for released in sorted(self._released_imports):
            reference = released
            while reference < 0 and not self._is_needed(reference, is_in_data):
                outer = self.imports[-reference - 1].outer
                self.imports[-reference - 1] = _BLANK_IMPORT
                reference = outer

    def _is_needed(self, reference: int, is_in_data: Callable[[int], bool]) -> bool:
        if any(row.outer == reference for row in self.imports):
            return True
        for row in self._package.exports:
            if reference in (row.class_reference, row.super_reference, row.template_reference, row.outer):
                return True
        # A package is imported only for the sake of the objects in it.
        is_package = not self.imports[-reference - 1].outer
        return not is_package and reference not in self._missing_imports and is_in_data(reference)

    def encode_import(self, row: Import) -> bytes:
        """Return a row of the import table."""
        class_package, _, class_name = row.class_path.partition(".")
        encoded = self.name(class_package) + self.name(class_name) + int32(row.outer) + self.name(row.name)
        if self._version >= versions.IMPORT_PACKAGE_NAME:
            encoded += self.name(row.external_package or NO_NAME)
        if self._version >= versions.OPTIONAL_RESOURCES:
            encoded += int32(False)
        return encoded


def encode_sub_path(sub_path: str, version: int) -> bytes:
    """Encode the part of a soft path that follows the colon. From 5.6 it is UTF-8, with no final NUL."""
    if version < versions.UTF8_SUB_PATHS:
        return string(sub_path)
    encoded = sub_path.encode()
    return int32(len(encoded)) + encoded
