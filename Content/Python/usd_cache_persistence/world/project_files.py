"""What the project's packages say of its maps, placed actors and Blueprint classes. None is "cannot tell"."""

from __future__ import annotations

import functools
import os
import re
from typing import NamedTuple

from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content


class Asset(NamedTuple):
    class_name: str
    parent: str
    # In lower case: all the names in a Blueprint's package, or those of the actors in a map's.
    names: frozenset[str]
    references: frozenset[str]


_UNREAD = Asset("", "", frozenset(), frozenset())


def _asset(package: Package) -> Asset:
    listed = package.assets()
    main = next((asset for asset in listed if not asset.name.endswith("_C")), None)
    if main is None:
        return _UNREAD
    kind, names = main.class_path.rpartition(".")[2], package.names
    if kind == "World":
        levels = {number for number, export in enumerate(package.exports, 1) if export.name == "PersistentLevel"}
        names = [export.name for export in package.exports if export.outer in levels]
    references = package.hard_references().union(package.soft_references())
    others = frozenset(name for name in references if not name.startswith("/Script/"))
    return Asset(kind, bare(main.tags.get("ParentClass", "")), frozenset(map(str.lower, names)), others)


class ProjectFiles:
    """It reads only the packages that it is asked about."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._read = functools.cache(self._open)
        self.actors = functools.cache(self._actors)
        self.lineage = functools.cache(self._lineage)

    def _open(self, package: str) -> Asset | None:
        """None if it is the project's and has no file."""
        folder, _, name = package.rpartition("/")
        if package.lower().startswith("/script/") or not (place := self._content.place_of(folder)):
            return _UNREAD
        files = [file for file in (f"{place}/{name}.uasset", f"{place}/{name}.umap") if os.path.isfile(file)]
        files = files or [saved.file for saved in [self._content.get(package)] if saved]
        try:
            return read_package(files[0], _asset) if files else None
        except (PackageError, OSError):
            return _UNREAD

    def redirected(self, package: str) -> str:
        found = self._read(package)
        others = [name for name in found.references if name.lower() != package.lower()] if found else []
        return others[0] if found and found.class_name == "ObjectRedirector" and len(others) == 1 else ""

    def has_level(self, package: str) -> bool | None:
        """A level instance's package is made at run time."""
        found = _UNREAD if re.search(r"_LevelInstance_|^/(Temp|Memory)/", package) else self._read(package)
        return None if found is _UNREAD else bool(found and found.class_name == "World")

    def uses(self, map: str, level: str) -> bool:
        return level.lower() in {name.lower() for name in (self._read(map) or _UNREAD).references}

    def _actors(self, package: str) -> frozenset[str] | None:
        if not self.has_level(package):
            return None
        mount, _, rest = package[1:].partition("/")
        folder = f"/{mount}{EXTERNAL_ACTORS}{rest}"
        outside = self._content.under(folder) if os.path.isdir(self._content.place_of(folder)) else []
        if any(saved.problem for saved in outside):
            return None
        return (self._read(package) or _UNREAD).names | {short_name(saved.object).lower() for saved in outside}

    def exists(self, class_path: str) -> bool | None:
        found = self._read(package_of(class_path))
        return None if found is _UNREAD else bool(found and found.class_name != "ObjectRedirector")

    def _lineage(self, class_path: str) -> list[str]:
        """It and its parents, as far as the first that is not a Blueprint of the project."""
        found = [class_path]
        while (asset := self._read(package_of(found[-1]))) and asset.parent and asset.parent not in found:
            found.append(asset.parent)
        return found

    def descends(self, class_path: str, base: str) -> bool | None:
        lineage = self.lineage(class_path)
        if base.lower() in map(str.lower, lineage):
            return True
        # A native class never derives from a Blueprint, and of the engine's own only these are sure.
        sure = not base.lower().startswith("/script/") or lineage[-1] in _ROOTS
        return (
            False
            if sure and base not in _ROOTS and self.exists(lineage[-1]) is None and "/Script/" in lineage[-1]
            else None
        )

    def has_property(self, class_path: str, name: str) -> bool | None:
        """A native parent may have it too, so that only an engine can say that it is not there."""
        packages = (self._read(package_of(each)) for each in self.lineage(class_path))
        if any(found and name.lower() in found.names for found in packages):
            return True
        return False if self.exists(class_path) is False else None


_ROOTS = ("/Script/Engine.Actor", "/Script/CoreUObject.Object")
