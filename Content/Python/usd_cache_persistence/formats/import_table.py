"""A package's table of imports. An import is an object of another package that this one refers to.

Within a package, a *reference* to an object is a number: n for the nth export, -n for the nth import, 0 for none.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.formats.archive import Fields
from usd_cache_persistence.formats.name_table import STORED_NAME, NameTable
from usd_cache_persistence.formats.object_versions import UE4, UE5, Versions
from usd_cache_persistence.formats.summary import Summary

# The columns that every version has. The outer is a reference to the object that holds the import.
_OUTER = 0
_NAME = 1


@functools.cache
def _row_layout(versions: Versions) -> struct.Struct:
    row = Fields()
    row.skip("class package", STORED_NAME.size)
    row.skip("class name", STORED_NAME.size)
    row.read("outer", "i")
    row.read("name", "Q")
    if versions.ue4 >= UE4.IMPORT_PACKAGE_NAME:
        row.read("package", "Q")
    if versions.ue5 >= UE5.IMPORT_OPTIONAL_FLAG:
        row.skip("is optional", 4)
    return row.compile()


class ImportTable:
    """Says which packages are imported from, and what a reference leads to. A bad reference raises IndexError."""

    def __init__(self, summary: Summary, name_table: NameTable) -> None:
        layout = _row_layout(summary.versions)
        self._rows: list[tuple[Any, ...]] = list(layout.iter_unpack(summary.bytes_of(summary.imports, layout.size)))
        self._has_package_column = summary.versions.ue4 >= UE4.IMPORT_PACKAGE_NAME
        self._name_table = name_table

    def stored_package_names(self) -> set[int]:
        """Return the stored names of the packages that are imported from. The name None may be among them.

        An import with no outer is a package. In later files, any import can also name the package that holds it.
        """
        if not self._has_package_column:
            return {name for outer, name in self._rows if not outer}
        packages = set()
        for outer, name, package in self._rows:
            packages.add(package)
            if not outer:
                packages.add(name)
        return packages

    def name_of(self, reference: int) -> str:
        """Return the name of an import."""
        return self._name_table.name(self._rows[-reference - 1][_NAME])

    def names_by_reference(self, references: Iterable[int]) -> dict[int, str]:
        """Return the name of each of these objects that is an import."""
        return {reference: self.name_of(reference) for reference in references if reference < 0}

    def package_of(self, reference: int) -> str:
        """Return the package of an object that is referred to. Empty for none, and for an object of this package."""
        # In a damaged file the outers may form a ring, so there is at most one step for each import.
        for _ in self._rows:
            if reference >= 0:
                break
            outer = self._rows[-reference - 1][_OUTER]
            if outer == 0:
                return self.name_of(reference)
            reference = outer
        return ""

    def path_of(self, reference: int) -> str:
        """Return the path of a class, a struct or an asset in another package. Empty for none, and for one in this."""
        package = self.package_of(reference)
        return f"{package}.{self.name_of(reference)}" if package else ""

    def objects_from(self, package: str) -> list[str]:
        """Return the names of the objects, at any depth, that are imported from another package."""
        references = [-number for number, row in enumerate(self._rows, start=1) if row[_OUTER]]
        return [self.name_of(each) for each in references if self.package_of(each).lower() == package.lower()]
