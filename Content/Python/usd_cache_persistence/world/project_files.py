"""What the project's packages tell about its maps, their placed actors, its Blueprints and its other assets.

This is what a save is checked against when there is no editor. An answer of None means that the files cannot tell.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Callable, TypeVar

from usd_cache_persistence.formats import blueprints, maps
from usd_cache_persistence.formats.maps import StoredActor
from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.registry_data import main_among, read_assets
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content, Saved
from usd_cache_persistence.world import engine_classes
from usd_cache_persistence.world.engine_classes import is_native

T = TypeVar("T")

# A package that the engine makes at run time, such as a level instance's.
_RUNTIME_PACKAGE = re.compile(r"_LevelInstance_|^/(Temp|Memory)/")
# Beside its actors, a World Partition map keeps its data layers and folders in packages of their own.
_EXTERNAL_OBJECTS = "/__ExternalObjects__/"


@dataclass(frozen=True)
class _Asset:
    """What the header of a package says of its main asset."""

    file: str = ""
    name: str = ""
    # In old files, only the name of the class.
    class_path: str = ""
    # Of a Blueprint.
    parent_class: str = ""
    # The packages that it refers to, apart from native ones.
    references: frozenset[str] = frozenset()
    # Of a map.
    is_partitioned: bool = False

    def is_a(self, class_name: str) -> bool:
        return short_name(self.class_path) == class_name


# Stands for a package that is not the project's, or that cannot be read.
_UNKNOWN = _Asset()
# Stands for a package that would be the project's, and has no file.
_MISSING = _Asset()


@dataclass(frozen=True)
class _Blueprint:
    """What one Blueprint declares, by names in lower case."""

    variables: dict[str, ValueType | None] = field(default_factory=dict)
    # The class of each component.
    added_components: dict[str, str] = field(default_factory=dict)
    native_components: dict[str, str] = field(default_factory=dict)


def _read(file: str, reader: Callable[[Package], T]) -> T | None:
    try:
        return read_package(file, reader)
    except (PackageError, OSError):
        return None


def _read_asset(package: Package, file: str) -> _Asset:
    assets = read_assets(package.summary)
    if not assets or package.is_cut_short():
        return _UNKNOWN
    main = main_among(assets)
    references = package.references()
    return _Asset(
        file,
        main.name,
        main.class_path,
        parent_class=bare(main.tags.get("ParentClass", "")),
        references=frozenset(reference for reference in references if not is_native(reference)),
        is_partitioned="WorldPartition" in package.export_classes(),
    )


def _read_blueprint(package: Package, name: str) -> _Blueprint | None:
    for export in package.exports:
        if export.name == name and not export.outer:
            variables = blueprints.variables(package, export)
            return _Blueprint(variables, blueprints.added_components(package), blueprints.native_components(package))
    return None


class ProjectFiles:
    """Reads only the packages that it is asked about, and each only once. So it lives for one command.

    `unsaved` are the packages that an open editor has changed. Their files are out of date, and so tell nothing.
    """

    def __init__(self, content: Content, unsaved: Collection[str] = ()) -> None:
        self._content = content
        self._unsaved = {package.lower() for package in unsaved}
        self._asset = functools.cache(self._asset_uncached)
        self._ancestry = functools.cache(self._ancestry_uncached)
        self._blueprint = functools.cache(self._blueprint_uncached)
        self._actor_files = functools.cache(self._actor_files_uncached)
        self._actors_in = functools.cache(lambda file: _read(file, maps.stored_actors) or {})
        self.names_in = functools.cache(self._names_in_uncached)

    # Assets.

    def _asset_uncached(self, package: str) -> _Asset:
        folder, _, name = package.rpartition("/")
        folder_on_disk = "" if is_native(package) else self._content.place_of(folder)
        if not folder_on_disk or package.lower() in self._unsaved:
            return _UNKNOWN
        file = self._file_of(package, f"{folder_on_disk}/{name}")
        if not file:
            return _MISSING
        return _read(file, lambda opened: _read_asset(opened, file)) or _UNKNOWN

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
        if not asset.is_a("ObjectRedirector"):
            return ""
        targets = [reference for reference in asset.references if reference.lower() != package.lower()]
        return targets[0] if len(targets) == 1 else ""

    def spelling(self, package: str) -> str:
        """Return a package's name with its asset's name in the letter case that it has in the project."""
        folder, _, name = package.rpartition("/")
        own_name = self._asset(package).name
        return f"{folder}/{own_name}" if own_name.lower() == name.lower() else package

    def class_of(self, path: str) -> str | None:
        """Return the class of the asset at a path. Empty if there is no such asset."""
        package, _, name = path.partition(".")
        asset = self._asset(package)
        if asset is _UNKNOWN:
            return None
        if asset is _MISSING or asset.is_a("ObjectRedirector"):
            return ""
        if name.lower() in ("", asset.name.lower()):
            return asset.class_path
        if name.lower() == f"{asset.name}_C".lower() and not asset.is_a("World"):
            return "/Script/Engine.BlueprintGeneratedClass" if asset.parent_class else ""
        # Such as an object inside the asset, or the class of a level's own Blueprint.
        return None

    def _names_in_uncached(self, package: str) -> frozenset[str] | None:
        """Return all the names that a package uses, in lower case."""
        file = self._asset(package).file
        return _read(file, lambda opened: frozenset(map(str.lower, opened.names))) if file else None

    # Levels.

    def has_level(self, package: str) -> bool | None:
        if _RUNTIME_PACKAGE.search(package):
            return None
        asset = self._asset(package)
        return None if asset is _UNKNOWN else asset.is_a("World")

    def uses(self, map: str, level: str) -> bool:
        """Whether a map refers to a level, as it does to its sublevels."""
        return any(reference.lower() == level.lower() for reference in self._asset(map).references)

    def _external_packages(self, level: str, kind: str) -> list[Saved] | None:
        """Return a level's packages in the folder for one kind of external object, or None if one is unsaved."""
        mount, _, below_mount = level[1:].partition("/")
        folder = f"/{mount}{kind}{below_mount}"
        if any(package.startswith(f"{folder.lower()}/") for package in self._unsaved):
            return None
        packages = self._content.under(folder) if os.path.isdir(self._content.place_of(folder)) else []
        # The folder of a map that is itself in a folder named like this level is among them.
        return [saved for saved in packages if saved.map.lower() in ("", level.lower())]

    def _actor_files_uncached(self, level: str) -> dict[str, str] | None:
        """Return the file that stores each of a level's actors, by the actor's name in lower case."""
        if not self.has_level(level):
            return None
        file = self._asset(level).file
        names = _read(file, maps.actor_names)
        external = self._external_packages(level, EXTERNAL_ACTORS)
        if names is None or external is None or any(saved.problem for saved in external):
            return None
        files = {short_name(saved.object).lower(): saved.file for saved in external}
        return {**files, **dict.fromkeys(map(str.lower, names), file)}

    def has_actor(self, level: str, name: str) -> bool | None:
        files = self._actor_files(level)
        return None if files is None else name.lower() in files

    def actors_inside(self, map: str) -> list[str]:
        """Return the actors, in lower case, that are in a map's own package and not in packages of their own."""
        own_file = self._asset(map).file
        return [name for name, file in (self._actor_files(map) or {}).items() if file == own_file]

    def actor(self, level: str, name: str) -> StoredActor | None:
        """Return a placed actor's class and components, if it exists and they can be read."""
        file = (self._actor_files(level) or {}).get(name.lower())
        return self._actors_in(file).get(name.lower()) if file else None

    def is_partitioned(self, map: str) -> bool:
        """Whether a map is known to use World Partition."""
        return self._asset(map).is_partitioned

    def grids(self, map: str) -> list[str]:
        """Return the names of a map's World Partition grids, as far as they can be read."""
        if not self.has_level(map):
            return []
        return _read(self._asset(map).file, maps.grid_names) or []

    def last_change(self, map: str) -> float | None:
        """Return when the last of a map's packages was written, in seconds since 1970."""
        actors = self._external_packages(map, EXTERNAL_ACTORS)
        objects = self._external_packages(map, _EXTERNAL_OBJECTS)
        if not self.has_level(map) or actors is None or objects is None:
            return None
        files = [self._asset(map).file, *(saved.file for saved in (*actors, *objects) if os.path.exists(saved.file))]
        return max(os.path.getmtime(file) for file in files)

    # Classes.

    def exists(self, class_path: str) -> bool | None:
        if class_path in engine_classes.PARENTS:
            return True
        own_class = self.class_of(class_path)
        return None if own_class is None else own_class.endswith("GeneratedClass")

    def _ancestry_uncached(self, class_path: str) -> list[str]:
        """Return a class and its parents, as far as they are known."""
        ancestry = [class_path]
        while True:
            child = ancestry[-1]
            parent = engine_classes.PARENTS.get(child) or self._asset(package_of(child)).parent_class
            if not parent or parent in ancestry:
                return ancestry
            ancestry.append(parent)

    def descends(self, class_path: str, base: str) -> bool | None:
        """Whether a class is `base`, or derives from it."""
        ancestry = self._ancestry(class_path)
        if base == engine_classes.OBJECT or any(ancestor.lower() == base.lower() for ancestor in ancestry):
            return True
        oldest_known = ancestry[-1]
        if oldest_known == engine_classes.OBJECT:
            return False
        # A C++ class never derives from a Blueprint.
        return False if is_native(oldest_known) and not is_native(base) else None

    def _blueprint_uncached(self, class_path: str) -> _Blueprint | None:
        asset = self._asset(package_of(class_path))
        if not asset.parent_class or not self.exists(class_path):
            return None
        return _read(asset.file, lambda opened: _read_blueprint(opened, asset.name))

    def _blueprints_of(self, class_path: str) -> list[_Blueprint] | None:
        """Return what a class and each Blueprint among its parents declare, or None if one cannot be read."""
        found = [self._blueprint(ancestor) for ancestor in self._ancestry(class_path) if not is_native(ancestor)]
        readable = [blueprint for blueprint in found if blueprint]
        return readable if len(readable) == len(found) else None

    def is_variable(self, class_path: str, name: str) -> bool | None:
        """Whether a Blueprint has a variable, of its own or from another Blueprint. None for a C++ class."""
        declared = self._blueprints_of(class_path)
        return any(name.lower() in blueprint.variables for blueprint in declared) if declared else None

    def declaring_class(self, class_path: str, name: str) -> str:
        """Return the Blueprint among a class and its parents that has a variable, or else the class itself."""
        for ancestor in self._ancestry(class_path):
            blueprint = self._blueprint(ancestor)
            if blueprint and name.lower() in blueprint.variables:
                return ancestor
        return class_path

    def has_property(self, class_path: str, name: str) -> bool | None:
        """Whether a class has a property. A C++ parent may have it, so only an editor can rule that out."""
        if self.is_variable(class_path, name):
            return True
        return False if self.exists(class_path) is False else None

    def type_of(self, class_path: str, name: str) -> ValueType | None:
        for blueprint in self._blueprints_of(class_path) or ():
            if name.lower() in blueprint.variables:
                return blueprint.variables[name.lower()]
        return None

    def enum_values(self, enum_path: str) -> list[str] | None:
        """Return the values of an enum that was made in the editor, in lower case and without the enum's name."""
        names = self.names_in(package_of(enum_path))
        if names is None:
            return None
        prefix = f"{short_name(enum_path).lower()}::"
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix) and not name.endswith("_max")]

    def blueprint_component(self, class_path: str, name: str) -> str | None:
        """Return the class of a component that a Blueprint adds to its actors. Empty if it adds none of that name."""
        declared = self._blueprints_of(class_path)
        if declared is None:
            return None
        classes = [blueprint.added_components.get(name.lower()) for blueprint in declared]
        return next(filter(None, classes), "")

    def component(self, class_path: str, name: str) -> str | None:
        """Return the class of a component that every actor of a class has. Empty if it has none of that name."""
        if added := self.blueprint_component(class_path, name):
            return added
        declared = self._blueprints_of(class_path)
        if not declared:
            return None
        if native := declared[0].native_components.get(name.lower()):
            return native
        # Any other C++ parent may have gained the component since the Blueprint was saved.
        native_parent = next(filter(is_native, self._ancestry(class_path)), "")
        return "" if native_parent == engine_classes.ACTOR else None
