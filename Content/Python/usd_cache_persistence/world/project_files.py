"""What the project's packages tell about its maps, their placed actors, and its Blueprint classes.

This is what a save is checked against when there is no editor. An answer of None means that the files cannot tell.
"""

from __future__ import annotations

import functools
import os
import re
from dataclasses import dataclass

from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content

# The native classes whose parents we know: these derive from no other class that the settings could name.
_ROOT_CLASSES = ("/Script/Engine.Actor", "/Script/CoreUObject.Object")
# A package that the engine makes at run time, such as a level instance's.
_RUNTIME_PACKAGE = re.compile(r"_LevelInstance_|^/(Temp|Memory)/")


@dataclass(frozen=True)
class _Asset:
    """What we need of the main asset in a package."""

    class_name: str = ""
    # Of a Blueprint.
    parent_class: str = ""
    # In lower case: those of a map's actors, or all the names in any other package.
    names: frozenset[str] = frozenset()
    # The packages that it refers to, apart from native ones.
    references: frozenset[str] = frozenset()


# Stands for a package that is not the project's, or that cannot be read.
_UNKNOWN = _Asset()
# Stands for a package that would be the project's, and has no file.
_MISSING = _Asset()


def _is_native(path: str) -> bool:
    return path.lower().startswith("/script/")


def _read_asset(package: Package) -> _Asset:
    # A Blueprint's package lists its class too.
    main = next((asset for asset in package.assets() if not asset.name.endswith("_C")), None)
    if main is None:
        return _UNKNOWN
    class_name = main.class_path.rpartition(".")[2]
    names = _actor_names(package) if class_name == "World" else package.names
    references = package.hard_references().union(package.soft_references())
    return _Asset(
        class_name,
        parent_class=bare(main.tags.get("ParentClass", "")),
        names=frozenset(name.lower() for name in names),
        references=frozenset(reference for reference in references if not _is_native(reference)),
    )


def _actor_names(package: Package) -> list[str]:
    exports = package.exports
    levels = {number for number, export in enumerate(exports, start=1) if export.name == "PersistentLevel"}
    return [export.name for export in exports if export.outer in levels]


class ProjectFiles:
    """Reads only the packages that it is asked about, and each only once. So it lives for one command."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._asset = functools.cache(self._asset_uncached)
        self._ancestry = functools.cache(self._ancestry_uncached)
        self.actors = functools.cache(self._actors_uncached)

    def _asset_uncached(self, package: str) -> _Asset:
        folder, _, name = package.rpartition("/")
        folder_on_disk = "" if _is_native(package) else self._content.place_of(folder)
        if not folder_on_disk:
            return _UNKNOWN
        file = self._file_of(package, f"{folder_on_disk}/{name}")
        if not file:
            return _MISSING
        try:
            return read_package(file, _read_asset)
        except (PackageError, OSError):
            return _UNKNOWN

    def _file_of(self, package: str, without_suffix: str) -> str:
        for suffix in (".uasset", ".umap"):
            if os.path.isfile(without_suffix + suffix):
                return without_suffix + suffix
        # The index finds it in any letter case, but must first walk the whole project.
        saved = self._content.get(package)
        return saved.file if saved else ""

    def redirected(self, package: str) -> str:
        """Return the package that an asset redirector leads to. Empty if the package is not one."""
        asset = self._asset(package)
        if asset.class_name != "ObjectRedirector":
            return ""
        targets = [reference for reference in asset.references if reference.lower() != package.lower()]
        return targets[0] if len(targets) == 1 else ""

    def has_level(self, package: str) -> bool | None:
        if _RUNTIME_PACKAGE.search(package):
            return None
        asset = self._asset(package)
        return None if asset is _UNKNOWN else asset.class_name == "World"

    def uses(self, map: str, level: str) -> bool:
        """Whether a map refers to a level, as it does to its sublevels."""
        return any(reference.lower() == level.lower() for reference in self._asset(map).references)

    def _actors_uncached(self, package: str) -> frozenset[str] | None:
        """Return the names of a level's actors in lower case, with those that have packages of their own."""
        if not self.has_level(package):
            return None
        mount, _, below_mount = package[1:].partition("/")
        folder = f"/{mount}{EXTERNAL_ACTORS}{below_mount}"
        external = self._content.under(folder) if os.path.isdir(self._content.place_of(folder)) else []
        if any(saved.problem for saved in external):
            return None
        return self._asset(package).names | {short_name(saved.object).lower() for saved in external}

    def exists(self, class_path: str) -> bool | None:
        asset = self._asset(package_of(class_path))
        if asset is _UNKNOWN:
            return None
        return asset is not _MISSING and asset.class_name != "ObjectRedirector"

    def _ancestry_uncached(self, class_path: str) -> list[str]:
        """Return a class and its parents, as far as the first that is not a Blueprint of the project."""
        ancestry = [class_path]
        while True:
            parent = self._asset(package_of(ancestry[-1])).parent_class
            if not parent or parent in ancestry:
                return ancestry
            ancestry.append(parent)

    def descends(self, class_path: str, base: str) -> bool | None:
        """Whether a class is `base`, or derives from it."""
        ancestry = self._ancestry(class_path)
        if any(ancestor.lower() == base.lower() for ancestor in ancestry):
            return True
        oldest_known = ancestry[-1]
        if not _is_native(oldest_known) or base in _ROOT_CLASSES:
            return None
        # The rest of its ancestry is native. That rules out a Blueprint, and above a root class it rules out all.
        if not _is_native(base) or oldest_known in _ROOT_CLASSES:
            return False
        return None

    def has_property(self, class_path: str, name: str) -> bool | None:
        """Whether a class has a property. A native parent may have it, so only an editor can rule that out."""
        for ancestor in self._ancestry(class_path):
            if name.lower() in self._asset(package_of(ancestor)).names:
                return True
        return False if self.exists(class_path) is False else None
