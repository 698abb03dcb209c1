"""The asset registry."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fake_unreal.api.objects import Object, class_of, wrap
from fake_unreal.core.guard import current
from fake_unreal.core.package_file import Header
from fake_unreal.values import Array, Name, StructBase, TopLevelAssetPath, array


@dataclass
class AssetRegistryDependencyOptions(StructBase):
    include_soft_package_references: bool = False
    include_hard_package_references: bool = False
    include_searchable_names: bool = False
    include_soft_management_references: bool = False
    include_hard_management_references: bool = False


@dataclass
class AssetData(StructBase):
    package_name: Name = field(default_factory=Name)
    package_path: Name = field(default_factory=Name)
    asset_name: Name = field(default_factory=Name)
    asset_class_path: TopLevelAssetPath = field(default_factory=TopLevelAssetPath)

    def _header(self) -> Header | None:
        return current().registry.headers.get(str(self.package_name).lower())

    def _path(self) -> str:
        header = self._header()
        return header.object_path if header else f"{self.package_name}.{self.asset_name}"

    def get_export_text_name(self) -> str:
        return f"{self.asset_class_path.package_name}.{self.asset_class_path.asset_name}'{self._path()}'"

    def get_asset(self) -> Any:
        packages, path = current().packages, self._path()
        if ":" in path and not packages.load(path) and (world := packages.load(path.split(":")[0])):
            return wrap(world.state.place(world.state.external[str(self.asset_name)]))
        return wrap(packages.load(path))


def asset_data(package: str, on_disk_only: bool = False) -> AssetData | None:
    session = current()
    header = session.registry.headers.get(package.lower())
    if header is None:
        asset = None if on_disk_only else session.packages.find_asset(package)
        if asset is None or asset.transient:
            return None
        header = Header(asset.package.name, asset.path, asset.klass.path, [], [])
    folder, name = header.package.rsplit("/", 1)[0], header.object_path.rsplit(".", 1)[1]
    class_path = TopLevelAssetPath(*map(Name, header.class_path.split(".")))
    return AssetData(Name(header.package), Name(folder), Name(name), class_path)


def _found(packages: Iterable[str], on_disk_only: bool) -> Array[AssetData]:
    return array(data for package in packages if (data := asset_data(package, on_disk_only)))


class AssetRegistry(Object):
    _module = "AssetRegistry"

    def is_loading_assets(self) -> bool:
        return current().registry.loading

    def is_search_all_assets(self) -> bool:
        return current().registry.searched

    def search_all_assets(self, synchronous_search: bool) -> None:
        if synchronous_search:
            current().registry.search_all()

    def wait_for_completion(self) -> None:
        if current().registry.loading:
            current().registry.search_all()

    def scan_files_synchronous(self, file_paths: Iterable[str], force_rescan: bool = False) -> None:
        for file in file_paths:
            current().registry.scan(Path(file))

    def scan_paths_synchronous(
        self, paths: Iterable[str], force_rescan: bool = False, ignore_deny_list_scan_filters: bool = False
    ) -> None:
        for path in paths:
            current().registry.scan_folder(path, force_rescan)

    def get_assets_by_package_name(
        self, package_name: Name | str, include_only_on_disk_assets: bool = False, skip_ar_filtered_assets: bool = True
    ) -> Array[AssetData] | None:
        return _found([str(package_name)], include_only_on_disk_assets)

    def get_assets_by_path(
        self, package_path: Name | str, recursive: bool = False, include_only_on_disk_assets: bool = False
    ) -> Array[AssetData] | None:
        session, inside = current(), str(package_path).lower().rstrip("/") + "/"
        names = (name for name in {**session.registry.headers, **session.objects.packages} if name.startswith(inside))
        return _found(
            (name for name in names if recursive or "/" not in name[len(inside) :]), include_only_on_disk_assets
        )

    def get_assets_by_class(
        self, class_path_name: TopLevelAssetPath, search_sub_classes: bool = False
    ) -> Array[AssetData] | None:
        wanted = f"{class_path_name.package_name}.{class_path_name.asset_name}"
        return _found([name for name, h in current().registry.headers.items() if h.class_path == wanted], True)

    def get_derived_class_names(
        self, class_names: Iterable[TopLevelAssetPath], excluded_class_names: Iterable[TopLevelAssetPath]
    ) -> Array[TopLevelAssetPath]:
        classes, bases = current().classes, [f"{name.package_name}.{name.asset_name}" for name in class_names]
        used = map(classes.load, sorted({header.class_path for header in current().registry.headers.values()}))
        paths = dict.fromkeys([*bases, *(klass.path for klass in used if klass and klass.descends(*bases))])
        return array(TopLevelAssetPath(*map(Name, path.split("."))) for path in paths)

    def get_referencers(
        self, package_name: Name | str, reference_options: AssetRegistryDependencyOptions
    ) -> Array[Name] | None:
        hard, soft = (
            reference_options.include_hard_package_references,
            reference_options.include_soft_package_references,
        )
        found = current().registry.referencers(str(package_name), hard, soft)
        return None if found is None else array(map(Name, found))

    def get_dependencies(
        self, package_name: Name | str, dependency_options: AssetRegistryDependencyOptions
    ) -> Array[Name] | None:
        header = current().registry.headers.get(str(package_name).lower())
        if header is None:
            return None
        hard = header.hard if dependency_options.include_hard_package_references else []
        soft = header.soft if dependency_options.include_soft_package_references else []
        return array(map(Name, hard + soft))


class AssetRegistryHelpers(Object):
    _module = "AssetRegistry"

    @classmethod
    def get_asset_registry(cls) -> AssetRegistry:
        return wrap(current().default_object(class_of(AssetRegistry)))
