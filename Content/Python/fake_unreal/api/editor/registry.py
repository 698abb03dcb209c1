"""The asset registry, and the assets that are selected in the content browser."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fake_unreal.api.common.objects import Object, default_object_of
from fake_unreal.api.common.subsystems import require_slate
from fake_unreal.api.editor.asset_data import ARFilter, AssetData, asset_data, path_text, top_level_path
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.session import current
from fake_unreal.values import Array, Name, StructBase, TopLevelAssetPath, array_of


@dataclass
class AssetRegistryDependencyOptions(StructBase):
    """Which references a query follows. Only those between packages are modelled."""

    include_soft_package_references: bool = False
    include_hard_package_references: bool = False
    include_searchable_names: bool = False
    include_soft_management_references: bool = False
    include_hard_management_references: bool = False


def _assets_of(packages: Iterable[str], on_disk_only: bool = False) -> Array[AssetData]:
    return array_of(data for package in packages if (data := asset_data(package, on_disk_only)))


class AssetRegistry(Object):
    """Its answers are those of the last scan. References are those of saved packages, whatever memory holds."""

    _module = "AssetRegistry"

    def is_loading_assets(self) -> bool:
        return current().packages.registry.loading

    def is_search_all_assets(self) -> bool:
        return current().packages.registry.searched

    def search_all_assets(self, synchronous_search: bool) -> None:
        if synchronous_search:
            current().packages.registry.search_all()

    def wait_for_completion(self) -> None:
        """Finish a search that is under way. It starts none."""
        registry = current().packages.registry
        if registry.loading:
            registry.search_all()

    def scan_files_synchronous(self, file_paths: Iterable[str], force_rescan: bool = False) -> None:
        for file in file_paths:
            current().packages.registry.scan(Path(file))

    def scan_paths_synchronous(
        self, paths: Iterable[str], force_rescan: bool = False, ignore_deny_list_scan_filters: bool = False
    ) -> None:
        for path in paths:
            current().packages.registry.scan_folder(path, force_rescan)

    def get_assets_by_package_name(
        self, package_name: Name | str, include_only_on_disk_assets: bool = False, skip_ar_filtered_assets: bool = True
    ) -> Array[AssetData] | None:
        return _assets_of([str(package_name)], include_only_on_disk_assets)

    def get_assets_by_path(
        self, package_path: Name | str, recursive: bool = False, include_only_on_disk_assets: bool = False
    ) -> Array[AssetData] | None:
        session = current()
        folder = f"{str(package_path).lower().rstrip('/')}/"
        saved_or_in_memory = {**session.packages.registry.headers, **session.runtime.objects.packages}
        names = [name for name in saved_or_in_memory if name.startswith(folder)]
        if not recursive:
            names = [name for name in names if "/" not in name.removeprefix(folder)]
        return _assets_of(names, include_only_on_disk_assets)

    def get_assets_by_class(
        self, class_path_name: TopLevelAssetPath, search_sub_classes: bool = False
    ) -> Array[AssetData] | None:
        return self.get_assets(ARFilter(class_paths=[class_path_name], recursive_classes=search_sub_classes))

    def get_assets_by_paths(
        self, package_paths: Iterable[Name | str], recursive: bool = False, include_only_on_disk_assets: bool = False
    ) -> Array[AssetData] | None:
        in_folders = ARFilter(
            package_paths=package_paths,
            recursive_paths=recursive,
            include_only_on_disk_assets=include_only_on_disk_assets,
        )
        return self.get_assets(in_folders)

    def get_all_assets(self, include_only_on_disk_assets: bool = False) -> Array[AssetData] | None:
        assets: list[AssetData] = []
        for mount in current().packages.mounts.folders:
            assets += self.get_assets_by_path(f"/{mount}", True, include_only_on_disk_assets) or ()
        return array_of(assets)

    def get_assets(self, filter: ARFilter, skip_ar_filtered_assets: bool = True) -> Array[AssetData] | None:
        """An empty filter fails, and does not match everything."""
        if not filter._conditions():
            return None
        return self.run_assets_through_filter(self.get_all_assets(filter.include_only_on_disk_assets) or (), filter)

    def run_assets_through_filter(self, asset_data_list: Iterable[AssetData], filter: ARFilter) -> Array[AssetData]:
        conditions = filter._conditions()
        return array_of(data for data in asset_data_list if all(is_met(data) for is_met in conditions))

    def get_asset_by_object_path(self, object_path: Name | str, include_only_on_disk_assets: bool = False) -> AssetData:
        """It takes the whole path, and not a package's name."""
        data = asset_data(package_of(str(object_path)), include_only_on_disk_assets)
        return data if data and Name(data._path()) == object_path else AssetData()

    def has_assets(self, package_path: Name | str, recursive: bool = False) -> bool:
        return bool(self.get_assets_by_path(package_path, recursive))

    def get_sub_paths(self, base_path: str, recurse: bool) -> Array[str]:
        """A folder counts if it is on disk, or if an unsaved asset is in it."""
        folders: set[PurePosixPath] = set()
        for mount, content in current().packages.mounts.folders.items():
            folders.update(PurePosixPath("/", mount, *each.relative_to(content).parts) for each in content.glob("**/"))
        for data in self.get_all_assets() or ():
            folders.update(PurePosixPath(str(data.package_name)).parents)
        base = PurePosixPath(base_path)
        below = [folder for folder in folders if base in folder.parents]
        return array_of(sorted(str(folder) for folder in below if recurse or folder.parent == base))

    def get_derived_class_names(
        self, class_names: Iterable[TopLevelAssetPath], excluded_class_names: Iterable[TopLevelAssetPath]
    ) -> Array[TopLevelAssetPath]:
        """Return the classes themselves, and those of their subclasses that a saved asset has."""
        packages = current().packages
        bases = [path_text(name) for name in class_names]
        classes_in_use = sorted({header.class_path for header in packages.registry.headers.values()})
        classes = map(packages.real_classes.find, classes_in_use)
        derived = [klass.path for klass in classes if klass and klass.descends(*bases)]
        return array_of(map(top_level_path, dict.fromkeys([*bases, *derived])))

    def get_referencers(
        self, package_name: Name | str, reference_options: AssetRegistryDependencyOptions
    ) -> Array[Name] | None:
        referencers = current().packages.registry.referencers(
            str(package_name),
            hard=reference_options.include_hard_package_references,
            soft=reference_options.include_soft_package_references,
        )
        return None if referencers is None else array_of(map(Name, referencers))

    def get_dependencies(
        self, package_name: Name | str, dependency_options: AssetRegistryDependencyOptions
    ) -> Array[Name] | None:
        header = current().packages.registry.header(str(package_name))
        if header is None:
            return None
        dependencies = []
        if dependency_options.include_hard_package_references:
            dependencies += header.hard
        if dependency_options.include_soft_package_references:
            dependencies += header.soft
        return array_of(map(Name, dependencies))


class AssetRegistryHelpers(Object):
    _module = "AssetRegistry"

    @classmethod
    def get_asset_registry(cls) -> AssetRegistry:
        return default_object_of(AssetRegistry)

    @classmethod
    def get_asset(cls, asset_data: AssetData) -> Any:
        return asset_data.get_asset()

    @classmethod
    def create_asset_data(cls, asset: Object, allow_blueprint_class: bool = False) -> AssetData:
        return asset_data(asset._obj.package.name) or AssetData()


class EditorUtilityLibrary(Object):
    """A test selects assets with `Editor.select`."""

    _module = "Blutility"

    @classmethod
    def get_selected_asset_data(cls) -> Array[AssetData]:
        require_slate("The content browser")
        return _assets_of(current().slate.selected_assets)

    @classmethod
    def get_selected_assets(cls) -> Array[Object]:
        return array_of(data.get_asset() for data in cls.get_selected_asset_data())
