"""The tables of a package that a real editor wrote."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fake_unreal.core.formats import versions
from fake_unreal.core.formats.binary import ByteReader, UnreadablePackageError
from fake_unreal.core.formats.paths import child_path, object_name, short_name
from fake_unreal.core.formats.summary import PACKAGE_TAG, Field, Section, Summary, read_field

# Enough for any summary, and for the whole header of most packages.
_FIRST_BLOCK = 65536
_DEEPEST_NESTING = 64
NO_NAME = "None"


@dataclass(frozen=True)
class Import:
    """An object of another package that this one refers to.

    `outer`, like every *reference* in a package, is 0 for nothing, n for export n - 1, and -n for import n - 1.
    """

    class_path: str
    outer: int
    name: str
    # The package that holds it, if that is not its outer's. World Partition keeps actors so.
    external_package: str


@dataclass(frozen=True)
class Export:
    """An object that is saved in this package."""

    reference: int
    class_reference: int
    # Of a class: its parent.
    super_reference: int
    template_reference: int
    outer: int
    name: str
    size: Field
    offset: Field
    # Where its tagged properties lie in its data. Files from before 5.4 do not say.
    tags_start: Field | None
    tags_end: Field | None


@dataclass(frozen=True)
class ListedAsset:
    """What a package tells the asset registry about one of its assets."""

    path: str
    class_path: str
    tags: dict[str, str]


class PackageReader(ByteReader):
    """A reader for bytes in which names and soft paths are indexes into a package's tables."""

    def __init__(self, package: RealPackage, data: bytes, position: int = 0) -> None:
        super().__init__(data, position)
        self.package = package

    def name(self) -> str:
        """Read an FName. A number at its end is stored apart, and is one too high."""
        index, number = self.unpack("<Ii")
        if index >= len(self.package.names):
            raise UnreadablePackageError(f"it has no name {index}")
        name = self.package.names[index]
        return f"{name}_{number - 1}" if number else name

    def soft_path(self) -> str:
        """Read a soft object path in an export's data. It is empty if it is null."""
        table = self.package.soft_paths
        if not table:
            return self.spelled_out_soft_path()
        index = self.int32()
        if not 0 <= index < len(table):
            raise UnreadablePackageError(f"it has no soft path {index}")
        return table[index]

    def spelled_out_soft_path(self) -> str:
        """Read a soft object path as the table of them holds it."""
        if self.package.version < versions.SOFT_PATHS_AS_NAMES:
            return self.string()
        names = [self.name()]
        if self.package.version >= versions.SOFT_PATH_SPLITS_ASSET_NAME:
            names.append(self.name())
        asset = ".".join(name for name in names if name != NO_NAME)
        sub_path = self.string("utf-8")
        return f"{asset}:{sub_path}" if sub_path else asset


class RealPackage:
    """A package's tables, read from `data`, which must hold at least its header.

    Like the engine's registry (PackageReader.cpp), this looks at nothing past the header. A file that was cut short
    after its header therefore has tables, although it cannot be loaded.
    """

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data
        self.summary = Summary(data)
        self.version = self.summary.version
        # Where each table that has been read ends.
        self.ends: dict[Section, int] = {}
        self.names = [self._read_name(reader) for reader in self._rows(Section.NAMES)]
        self.soft_paths = [reader.spelled_out_soft_path() for reader in self._rows(Section.SOFT_PATHS)]
        self.imports = [self._read_import(reader) for reader in self._rows(Section.IMPORTS)]
        rows = enumerate(self._rows(Section.EXPORTS), start=1)
        self.exports = [self._read_export(reader, reference) for reference, reader in rows]
        self.soft_packages = [self._read_soft_package(reader) for reader in self._rows(Section.SOFT_PACKAGES)]
        self.assets = self._read_listed_assets()

    def reader_at(self, position: int) -> PackageReader:
        """Return a reader of the file from that position on."""
        return PackageReader(self, self.data, position)

    def with_names(self, names: list[str]) -> RealPackage:
        """Return a copy with a longer name table, to read data that was written since the file was."""
        extended = copy.copy(self)
        extended.names = names
        return extended

    def _rows(self, section: Section) -> Iterator[PackageReader]:
        """Yield one reader as many times as the table has rows. The caller reads a row each time."""
        reader = self.reader_at(self.summary.offset(section))
        for _ in range(self.summary.count(section)):
            yield reader
        self.ends[section] = reader.position

    def _read_name(self, reader: ByteReader) -> str:
        name = reader.string()
        if self.version >= versions.NAME_HASHES:
            reader.take(4)
        return name

    def _read_import(self, reader: PackageReader) -> Import:
        class_path = f"{reader.name()}.{reader.name()}"
        outer = reader.int32()
        name = reader.name()
        package = reader.name() if self.version >= versions.IMPORT_PACKAGE_NAME else NO_NAME
        if self.version >= versions.OPTIONAL_RESOURCES:
            reader.int32()  # Whether it is optional.
        return Import(class_path, outer, name, "" if package == NO_NAME else package)

    def _read_export(self, reader: PackageReader, reference: int) -> Export:
        class_reference = reader.int32()
        super_reference = reader.int32()
        template = reader.int32() if self.version >= versions.EXPORT_TEMPLATE else 0
        outer = reader.int32()
        name = reader.name()
        reader.int32()  # The object's flags.
        width = 8 if self.version >= versions.WIDE_EXPORT_SIZES else 4
        size = read_field(reader, width)
        offset = read_field(reader, width)
        reader.take(_size_of_export_flags(self.version))
        tags_start = tags_end = None
        if self.version >= versions.EXPORT_TAG_OFFSETS:
            tags_start = read_field(reader, 8)
            tags_end = read_field(reader, 8)
        return Export(
            reference, class_reference, super_reference, template, outer, name, size, offset, tags_start, tags_end
        )

    def _read_soft_package(self, reader: PackageReader) -> str:
        if self.version >= versions.SOFT_PATHS_AS_NAMES:
            return reader.name()
        return reader.string().partition(".")[0]

    def _read_listed_assets(self) -> list[ListedAsset]:
        if not self.summary.offset(Section.REGISTRY):
            return []
        reader = self.reader_at(self.summary.offset(Section.REGISTRY))
        if self.version >= versions.REGISTRY_DEPENDENCY_FLAGS:
            reader.int64()  # Where the flags are.
        assets = []
        for _ in reader.items():
            name = reader.string()
            class_name = reader.string()
            tags = {reader.string(): reader.string() for _ in reader.items()}
            # An actor in a package of its own is listed by its whole path, which starts with its map's.
            path = name if name.startswith("/") else f"{self.name}.{name}"
            class_path = self._whole_class_path(class_name)
            # The engine passes over a row that makes no sense, and keeps the package.
            if "." in path and (path == name or "." not in name) and class_path.count(".") == 1:
                assets.append(ListedAsset(path, class_path, tags))
        return assets

    def _whole_class_path(self, class_name: str) -> str:
        """Before 5.1 an asset's class is listed by its bare name, and the engine finds the path among the exports."""
        if class_name.startswith("/"):
            return class_name
        paths = (self.class_path_of(export) for export in self.exports)
        return next((path for path in paths if object_name(path) == class_name), f"/Script/Engine.{class_name}")

    def row(self, reference: int) -> Import | Export:
        """Return the import or export that a reference stands for."""
        if 0 < reference <= len(self.exports):
            return self.exports[reference - 1]
        if 0 < -reference <= len(self.imports):
            return self.imports[-reference - 1]
        raise UnreadablePackageError(f"it has no object {reference}")

    def path_of(self, reference: int) -> str:
        """Return the path of the object that a reference stands for. It is empty for a null reference."""
        if not reference:
            return ""
        names = []
        outermost = reference
        while outer := self.row(outermost).outer:
            names.append(self.row(outermost).name)
            outermost = outer
            if len(names) > _DEEPEST_NESTING:
                raise UnreadablePackageError("an object is its own outer")
        # An import with no outer is a package. An export with no outer lies directly in this package.
        path = self.row(outermost).name
        if outermost > 0:
            path = f"{self.name}.{path}"
        for name in reversed(names):
            path = child_path(path, name)
        return path

    def class_path_of(self, export: Export) -> str:
        """Return the path of an export's class. An export with no class is itself a class."""
        return self.path_of(export.class_reference) or "/Script/CoreUObject.Class"

    def data_of(self, export: Export) -> bytes:
        """Return all the bytes of an export."""
        return ByteReader(self.data, export.offset.value).take(export.size.value)

    def exports_inside(self, outer: Export) -> list[Export]:
        """Return the exports whose outer is that export."""
        return self._exports_by_outer.get(outer.reference, [])

    @functools.cached_property
    def _exports_by_outer(self) -> dict[int, list[Export]]:
        by_outer: dict[int, list[Export]] = {}
        for export in self.exports:
            by_outer.setdefault(export.outer, []).append(export)
        return by_outer

    @property
    def main_asset(self) -> ListedAsset | None:
        """The asset that is named after the package, or else the first that it lists."""
        usual_path = f"{self.name}.{short_name(self.name)}".lower()
        named_alike = [asset for asset in self.assets if asset.path.lower() == usual_path]
        return next(iter(named_alike or self.assets), None)

    def hard_references(self) -> list[str]:
        """Return the packages that this one imports from, native `/Script` packages among them."""
        packages = {row.name for row in self.imports if not row.outer}
        packages.update(row.external_package for row in self.imports)
        return sorted(packages - {"", NO_NAME})


@functools.cache
def _size_of_export_flags(version: int) -> int:
    """Return the size of the fields of an export's row that lie between its offset and the offsets of its tags."""
    size = 16  # Three bools, and package flags.
    if version < versions.NO_EXPORT_GUID:
        size += 16
    bools_added_in = (
        versions.EXPORT_LOADED_FOR_EDITOR_GAME,
        versions.EXPORT_IS_ASSET,
        versions.OPTIONAL_RESOURCES,
        versions.EXPORT_IS_INHERITED,
    )
    size += sum(4 for added_in in bools_added_in if version >= added_in)
    if version >= versions.PRELOAD_DEPENDENCIES:
        size += 20
    return size


def read_tables(name: str, file: Path) -> RealPackage:
    """Read only the header of a package, as the asset registry does."""
    with file.open("rb") as stream:
        data = stream.read(_FIRST_BLOCK)
        header_size = min(Summary(data).offset(Section.EXPORT_DATA), os.fstat(stream.fileno()).st_size)
        if header_size > len(data):
            data += stream.read(header_size - len(data))
    return RealPackage(name, data)


def read_whole(name: str, file: Path) -> RealPackage:
    """Read a package in order to load it. The engine refuses one that lacks the tag at its end (LinkerLoad.cpp)."""
    package = RealPackage(name, file.read_bytes())
    if not package.data.endswith(PACKAGE_TAG):
        raise UnreadablePackageError("it does not end with the package tag")
    return package
