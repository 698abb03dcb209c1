"""The asset registry."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Callable

from fake_unreal.api.objects import Class, Object, class_of, wrap
from fake_unreal.core.class_paths import REDIRECTOR
from fake_unreal.core.guard import current
from fake_unreal.core.package_file import Header
from fake_unreal.values import Array, Name, SoftObjectPath, StructBase, TopLevelAssetPath, array


@dataclass
class AssetRegistryDependencyOptions(StructBase):
    include_soft_package_references: bool = False
    include_hard_package_references: bool = False
    include_searchable_names: bool = False
    include_soft_management_references: bool = False
    include_hard_management_references: bool = False


@dataclass
class ARFilter(StructBase):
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

    def _tests(self) -> list[Callable[[AssetData], bool]]:
        """An asset must pass each. Within one, any value will do."""

        def in_folder(data: AssetData) -> bool:
            folder, wanted = f"{data.package_path}/".lower(), _folders(self.package_paths)
            return folder.startswith(wanted) if self.recursive_paths else folder in wanted

        def of_class(data: AssetData) -> bool:
            klass = current().packages.real_classes.find(_dotted(data.asset_class_path))
            paths = [each.path for each in klass.lineage()] if klass else [_dotted(data.asset_class_path)]
            for path in paths if self.recursive_classes else paths[:1]:
                if _among(path, self.recursive_class_paths_exclusion_set, self.recursive_classes_exclusion_set):
                    return False
                if _among(path, self.class_paths, self.class_names):
                    return True
            return False

        tests: list[tuple[object, Callable[[AssetData], bool]]] = [
            (self.package_names, lambda data: data.package_name in list(self.package_names)),
            (self.soft_object_paths, lambda data: data.to_soft_object_path() in list(self.soft_object_paths)),
            (self.package_paths, in_folder),
            (self.class_paths or self.class_names, of_class),
        ]
        return [test for given, test in tests if given]


def _dotted(path: TopLevelAssetPath) -> str:
    return f"{path.package_name}.{path.asset_name}"


def _among(class_path: str, paths: Iterable[TopLevelAssetPath], names: Iterable[Name | str]) -> bool:
    return class_path in map(_dotted, paths) or Name(class_path.split(".")[1]) in list(names)


def _folders(paths: Iterable[Name | str]) -> tuple[str, ...]:
    return tuple(str(path).lower().rstrip("/") + "/" for path in paths)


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

    def is_valid(self) -> bool:
        return self.package_name != "None"

    def is_redirector(self) -> bool:
        return _dotted(self.asset_class_path) == REDIRECTOR

    def is_asset_loaded(self) -> bool:
        return current().objects.find(self._path()) is not None

    def get_class(self) -> Class | None:
        return wrap(current().classes.load(_dotted(self.asset_class_path)))

    def get_full_name(self) -> str:
        return f"{_dotted(self.asset_class_path)} {self._path()}"

    def to_soft_object_path(self) -> SoftObjectPath:
        return SoftObjectPath(self._path() if self.is_valid() else "")

    def get_export_text_name(self) -> str:
        return f"{self.asset_class_path.package_name}.{self.asset_class_path.asset_name}'{self._path()}'"

    def get_asset(self) -> Any:
        packages, path = current().packages, self._path()
        if ":" in path and packages.is_real(str(self.package_name)):
            return wrap(packages.load_package(str(self.package_name)))
        if ":" in path and not packages.load(path) and (world := packages.load(path.split(":")[0])):
            return wrap(world.state.place(world.state.external[str(self.asset_name)]))
        return wrap(packages.load(path, follow=False))


def asset_data(package: str, on_disk_only: bool = False) -> AssetData | None:
    session = current()
    header = session.registry.headers.get(package.lower())
    if header is None:
        asset = None if on_disk_only else session.packages.find_asset(package)
        if asset is None or asset.transient:
            return None
        header = Header(asset.package.name, asset.path, asset.klass.path, [], [])
    if not header.object_path:
        return None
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
        return self.get_assets(ARFilter(class_paths=[class_path_name], recursive_classes=search_sub_classes))

    def get_assets_by_paths(
        self, package_paths: Iterable[Name | str], recursive: bool = False, include_only_on_disk_assets: bool = False
    ) -> Array[AssetData] | None:
        on_disk = include_only_on_disk_assets
        return self.get_assets(
            ARFilter(package_paths=package_paths, recursive_paths=recursive, include_only_on_disk_assets=on_disk)
        )

    def get_all_assets(self, include_only_on_disk_assets: bool = False) -> Array[AssetData] | None:
        folders = (
            self.get_assets_by_path(f"/{name}", True, include_only_on_disk_assets) for name in current().mounts.folders
        )
        return array(data for folder in folders for data in folder or ())

    def get_assets(self, filter: ARFilter, skip_ar_filtered_assets: bool = True) -> Array[AssetData] | None:
        """An empty filter fails."""
        everything = self.get_all_assets(filter.include_only_on_disk_assets) or ()
        return self.run_assets_through_filter(everything, filter) if filter._tests() else None

    def run_assets_through_filter(self, asset_data_list: Iterable[AssetData], filter: ARFilter) -> Array[AssetData]:
        tests = filter._tests()
        return array(data for data in asset_data_list if all(test(data) for test in tests))

    def get_asset_by_object_path(self, object_path: Name | str, include_only_on_disk_assets: bool = False) -> AssetData:
        """It takes the whole path, and not a package's name."""
        data = asset_data(str(object_path).split(".")[0], include_only_on_disk_assets)
        return data if data and Name(data._path()) == object_path else AssetData()

    def has_assets(self, package_path: Name | str, recursive: bool = False) -> bool:
        return bool(self.get_assets_by_path(package_path, recursive))

    def get_sub_paths(self, base_path: str, recurse: bool) -> Array[str]:
        base = PurePosixPath(base_path)
        known = [
            PurePosixPath("/", name, *each.relative_to(content).parts)
            for name, content in current().mounts.folders.items()
            for each in content.glob("**/")
        ]
        known += [up for data in self.get_all_assets() or () for up in PurePosixPath(str(data.package_name)).parents]
        return array(
            sorted({str(each) for each in known if (base in each.parents if recurse else each.parent == base)})
        )

    def get_derived_class_names(
        self, class_names: Iterable[TopLevelAssetPath], excluded_class_names: Iterable[TopLevelAssetPath]
    ) -> Array[TopLevelAssetPath]:
        classes, bases = (
            current().packages.real_classes,
            [f"{name.package_name}.{name.asset_name}" for name in class_names],
        )
        used = map(classes.find, sorted({header.class_path for header in current().registry.headers.values()}))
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

    @classmethod
    def get_asset(cls, asset_data: AssetData) -> Any:
        return asset_data.get_asset()

    @classmethod
    def create_asset_data(cls, asset: Object, allow_blueprint_class: bool = False) -> AssetData:
        return asset_data(asset._obj.package.name) or AssetData()
