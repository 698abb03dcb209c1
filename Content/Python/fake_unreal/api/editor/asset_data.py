"""What the asset registry says of one asset, and the filters that choose among such records."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Callable

from fake_unreal.api.common.objects import Class
from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.paths import folder_of, object_name
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Name, SoftObjectPath, StructBase, TopLevelAssetPath


def path_text(path: TopLevelAssetPath) -> str:
    """Return a class's path as a text, such as `/Script/Engine.StaticMesh`."""
    return f"{path.package_name}.{path.asset_name}"


def top_level_path(text: str) -> TopLevelAssetPath:
    """Return the struct for a class's path."""
    package, _, name = text.partition(".")
    return TopLevelAssetPath(package, name)


@dataclass
class AssetData(StructBase):
    """An asset, which need not be loaded. One that was made with no arguments is not valid."""

    package_name: Name = field(default_factory=Name)
    package_path: Name = field(default_factory=Name)
    asset_name: Name = field(default_factory=Name)
    asset_class_path: TopLevelAssetPath = field(default_factory=TopLevelAssetPath)

    def _path(self) -> str:
        """The path of an actor that has a package of its own starts with its map, and not with that package."""
        header = current().packages.registry.header(str(self.package_name))
        return header.object_path if header else f"{self.package_name}.{self.asset_name}"

    def is_valid(self) -> bool:
        return self.package_name != "None"

    def is_redirector(self) -> bool:
        return path_text(self.asset_class_path) == class_paths.REDIRECTOR

    def is_asset_loaded(self) -> bool:
        return current().runtime.objects.find(self._path()) is not None

    def get_class(self) -> Class | None:
        return wrap(current().runtime.classes.load(path_text(self.asset_class_path)))

    def get_full_name(self) -> str:
        return f"{path_text(self.asset_class_path)} {self._path()}"

    def to_soft_object_path(self) -> SoftObjectPath:
        return SoftObjectPath(self._path() if self.is_valid() else "")

    def get_export_text_name(self) -> str:
        return f"{path_text(self.asset_class_path)}'{self._path()}'"

    def get_asset(self) -> Any:
        """Load the asset. Of a redirector this gives the redirector, and an actor is loaded into its map."""
        path = self._path()
        packages = current().packages
        if ":" in path:
            return wrap(packages.load_package(str(self.package_name)))
        return wrap(packages.load(path, follow=False))


def asset_data(package: str, on_disk_only: bool = False) -> AssetData | None:
    """Return what the registry knows of a package's asset. It also knows of new assets that are only in memory."""
    packages = current().packages
    if header := packages.registry.header(package):
        return _asset_data(header.package, header.object_path, header.class_path) if header.object_path else None
    asset = None if on_disk_only else packages.find_asset(package)
    if asset is None or asset.transient:
        return None
    return _asset_data(asset.package.name, asset.path, asset.klass.path)


def _asset_data(package: str, path: str, class_path: str) -> AssetData:
    return AssetData(Name(package), Name(folder_of(package)), Name(object_name(path)), top_level_path(class_path))


@dataclass
class ARFilter(StructBase):
    """An asset must meet each kind of condition that is given. Within one kind, any of the values will do."""

    package_names: Iterable[Name | str] = ()
    package_paths: Iterable[Name | str] = ()
    soft_object_paths: Iterable[SoftObjectPath] = ()
    class_paths: Iterable[TopLevelAssetPath] = ()
    recursive_class_paths_exclusion_set: Iterable[TopLevelAssetPath] = ()
    class_names: Iterable[Name | str] = ()
    recursive_classes_exclusion_set: Iterable[Name | str] = ()
    recursive_paths: bool = False
    recursive_classes: bool = False
    include_only_on_disk_assets: bool = False

    def _conditions(self) -> list[Callable[[AssetData], bool]]:
        conditions: list[Callable[[AssetData], bool]] = []
        if self.package_names:
            conditions.append(lambda data: data.package_name in list(self.package_names))
        if self.soft_object_paths:
            conditions.append(lambda data: data.to_soft_object_path() in list(self.soft_object_paths))
        if self.package_paths:
            conditions.append(self._is_in_folder)
        if self.class_paths or self.class_names:
            conditions.append(self._is_of_class)
        return conditions

    def _is_in_folder(self, data: AssetData) -> bool:
        folder = f"{data.package_path}/".lower()
        wanted = tuple(f"{str(path).lower().rstrip('/')}/" for path in self.package_paths)
        return folder.startswith(wanted) if self.recursive_paths else folder in wanted

    def _is_of_class(self, data: AssetData) -> bool:
        """The nearest of the asset's classes that is either wanted or excluded decides."""
        lineage = [path_text(data.asset_class_path)]
        if self.recursive_classes and (klass := current().packages.real_classes.find(lineage[0])):
            lineage = [each.path for each in klass.lineage()]
        for path in lineage:
            if _is_among(path, self.recursive_class_paths_exclusion_set, self.recursive_classes_exclusion_set):
                return False
            if _is_among(path, self.class_paths, self.class_names):
                return True
        return False


def _is_among(class_path: str, paths: Iterable[TopLevelAssetPath], names: Iterable[Name | str]) -> bool:
    return class_path in map(path_text, paths) or Name(object_name(class_path)) in list(names)
