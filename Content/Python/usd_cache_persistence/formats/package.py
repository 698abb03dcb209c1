"""An uncooked `.uasset` or `.umap`: what it refers to, and its objects.

The first scan of a project opens every package, so only the header is read at once. The table of exports is parsed
when it is asked for, and an object's data is read from the file only then.
"""

from __future__ import annotations

import functools
import os
import struct
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Callable, NamedTuple, TypeVar

from usd_cache_persistence.formats.archive import GUID_SIZE, Cursor, Fields, UnreadableError
from usd_cache_persistence.formats.import_table import ImportTable
from usd_cache_persistence.formats.name_table import STORED_NAME, NameTable
from usd_cache_persistence.formats.object_versions import UE4, UE5, Versions
from usd_cache_persistence.formats.summary import MAGIC, PackageError, Problem, Summary
from usd_cache_persistence.formats.tags import Tag, read_tags, skip_object_control

T = TypeVar("T")

# The first read is this large, which holds the whole header of most packages.
FIRST_BLOCK = 32768
# How often a package is read that keeps changing meanwhile.
ATTEMPTS = 3
# Without O_BINARY, Windows would translate line ends.
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_HEADLESS_MARK = b"HEADLESS"

_INDEX = struct.Struct("<I")
# The names of a package and an asset, and the length of a sub-path.
_SOFT_PATH = struct.Struct("<QQi")


class Export(NamedTuple):
    """An object that is stored in the package."""

    # Empty if the class is itself in this package.
    class_name: str
    name: str
    # Where its data is in the file.
    offset: int
    size: int
    # From the start of its data to its tags. None in older files, which do not say.
    tags_start: int | None
    has_tags: bool
    # The export that holds it, counting from 1. 0 at the top of the package.
    outer: int
    # For `ImportTable.path_of`.
    class_reference: int


def read_package(file: str | os.PathLike[str], reader: Callable[[Package], T]) -> T:
    """Open a package, and return what `reader` makes of it. Raises PackageError or OSError.

    An editor may be saving the file at this moment, so one that changes while it is read is read again.
    """
    for _ in range(ATTEMPTS):
        problem = None
        # A bare descriptor, because making a file object costs half as much again as reading a header.
        descriptor = os.open(file, _READ_BYTES)
        try:
            before = os.fstat(descriptor)
            try:
                result = Package(descriptor, before.st_size).read_with(reader)
            except PackageError as error:
                problem = error.problem
            except (UnreadableError, IndexError, KeyError, struct.error):
                problem = Problem.DAMAGED
            after = os.fstat(descriptor)
        finally:
            os.close(descriptor)
        if before.st_size != after.st_size or before.st_mtime_ns != after.st_mtime_ns:
            continue
        if problem:
            raise PackageError(problem)
        return result
    raise PackageError(Problem.DAMAGED)


@functools.cache
def _export_row(versions: Versions) -> struct.Struct:
    row = Fields()
    row.read("class", "i")
    row.skip("parent struct", 4)
    if versions.ue4 >= UE4.EXPORT_TEMPLATE:
        row.skip("template", 4)
    row.read("outer", "i")
    row.read("name", "Q")
    row.skip("object flags", 4)
    row.read("size and offset", "qq" if versions.ue4 >= UE4.EXPORT_64_BIT_SIZES else "ii")
    row.skip("is forced, not for clients, not for servers", 12)
    if versions.ue5 < UE5.NO_EXPORT_PACKAGE_GUID:
        row.skip("package GUID", GUID_SIZE)
    if versions.ue5 >= UE5.EXPORT_INHERITED_FLAG:
        row.skip("is inherited", 4)
    row.skip("package flags", 4)
    if versions.ue4 >= UE4.EXPORT_EDITOR_GAME_FLAG:
        row.skip("is not always loaded for an editor game", 4)
    if versions.ue4 >= UE4.EXPORT_IS_ASSET_FLAG:
        row.skip("is an asset", 4)
    if versions.ue5 >= UE5.EXPORT_PUBLIC_HASH_FLAG:
        row.skip("has a public hash", 4)
    if versions.ue4 >= UE4.EXPORT_PRELOAD_DEPENDENCIES:
        row.skip("preload dependencies", 20)
    if versions.ue5 >= UE5.EXPORT_TAG_OFFSETS:
        row.read("start and end of the tags", "qq")
    return row.compile()


def _path_from(names: Iterable[str]) -> str:
    """Join the names of a package and an asset into a path. A part that is absent is stored as None."""
    return ".".join([name for name in names if name != "None"])


class Package:
    """An open package. It is good only while its file is open, so get one from `read_package`."""

    def __init__(self, descriptor: int, file_size: int) -> None:
        self._descriptor = descriptor
        self._file_size = file_size
        self.summary = Summary(os.read(descriptor, FIRST_BLOCK), file_size, self._read_more)
        self._header = self.summary.header
        self.versions = self.summary.versions
        self.name_table = self._read_name_table()
        self.imports = ImportTable(self.summary, self.name_table)
        self._export_classes: dict[int, str] | None = None

    def read_with(self, reader: Callable[[Package], T]) -> T:
        """Return what `reader` makes of the package. After that, any new read from its file raises OSError."""
        try:
            return reader(self)
        finally:
            # The system will give the same number to another file.
            self._descriptor = -1

    def _read_name_table(self) -> NameTable:
        count, start = self.summary.checked(self.summary.names, 4)
        # The soft paths follow the names, and have an offset even if there are none. Older files lack that table.
        _, soft_path_offset = self.summary.soft_paths
        _, import_offset = self.summary.imports
        next_table = soft_path_offset or import_offset
        return NameTable(self._header, count, start, next_table, self.versions)

    def _export_rows(self) -> Iterator[tuple[Any, ...]]:
        row = _export_row(self.versions)
        return row.iter_unpack(self.summary.bytes_of(self.summary.exports, row.size))

    def cursor(self, data: bytes, start: int = 0) -> PackageCursor:
        """Return a cursor on bytes of this package, such as a tag's data."""
        return PackageCursor(data, start, self)

    def is_cut_short(self) -> bool:
        """Whether the end of the file is missing, as after a sync that was interrupted. Its header may be whole."""
        if self._file_size < self.summary.bulk_data_offset:
            return True
        if self.summary.is_headless:
            # Its packages end with a mark of its own, if they have anything after their exports.
            has_more = self._file_size > self.summary.bulk_data_offset
            return has_more and not self._ends_with(_HEADLESS_MARK)
        # The engine ends a package with the four bytes that it starts with.
        return not self._ends_with(MAGIC)

    def _ends_with(self, mark: bytes) -> bool:
        return self._read_at(self._file_size - len(mark), len(mark)) == mark

    def _read_more(self, size: int) -> bytes:
        return os.read(self._descriptor, size)

    def _read_at(self, offset: int, size: int) -> bytes:
        if offset + size <= len(self._header):
            return self._header[offset : offset + size]
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        return os.read(self._descriptor, size)

    @property
    def names(self) -> list[str]:
        return self.name_table.all()

    @functools.cached_property
    def soft_paths(self) -> list[str]:
        """The table of soft object paths. Where there is one, an object stores such a path as an index into it."""
        count, offset = self.summary.checked(self.summary.soft_paths, 12)
        cursor = self.cursor(self._header, offset)
        # A cache has a path for each of its entries, so this does what `inline_soft_path` does with fewer calls.
        stored_names: list[int] = []
        sub_paths = {}
        for number in range(count):
            package, asset, sub_path_length = cursor.unpack(_SOFT_PATH)
            stored_names += (package, asset)
            if sub_path_length:
                cursor.offset -= 4
                sub_paths[number] = cursor.text(require_nul=False)
        names = self.name_table.many_names(stored_names)
        pairs = zip(names[::2], names[1::2])
        if "None" in names:
            paths = [_path_from(pair) for pair in pairs]
        else:
            paths = [f"{package}.{asset}" for package, asset in pairs]
        for number, sub_path in sub_paths.items():
            if sub_path:
                paths[number] += f":{sub_path}"
        return paths

    def references(self) -> set[str]:
        """Return the packages that this one refers to, by a hard or a soft reference."""
        if self.versions.ue4 < UE4.SOFT_PATHS_AS_NAMES:
            return self.hard_references().union(self.soft_references())
        stored = self.imports.stored_package_names()
        stored.update(self._soft_packages())
        return self._package_names(stored)

    def hard_references(self) -> set[str]:
        """Return the packages that are loaded along with this one."""
        return self._package_names(self.imports.stored_package_names())

    def soft_references(self) -> list[str]:
        """Return the packages that this one names without loading them. It can be among them itself."""
        if self.versions.ue4 >= UE4.SOFT_PATHS_AS_NAMES:
            return self.name_table.names(self._soft_packages())
        count, offset = self.summary.checked(self.summary.soft_packages, 4)
        cursor = Cursor(self._header, offset)
        return [cursor.text().partition(".")[0] for _ in range(count)]

    def _soft_packages(self) -> Iterable[int]:
        """Return the stored names in the table of soft references, in which each row is one 64-bit name."""
        return memoryview(self.summary.bytes_of(self.summary.soft_packages, STORED_NAME.size)).cast("Q")

    def _package_names(self, stored: Iterable[int]) -> set[str]:
        names = set(self.name_table.names(stored))
        names.discard("None")
        return names

    def export_classes(self) -> Collection[str]:
        """Return the names of the exports' classes. It is much quicker than `exports`."""
        return self._classes_by_reference().values()

    def _classes_by_reference(self) -> dict[int, str]:
        # Not a cached_property, whose lock would cost a scan as much as this work does.
        if self._export_classes is None:
            # Each row starts with its class, so one slice of the table's integers is that column.
            row_size = _export_row(self.versions).size
            integers = memoryview(self.summary.bytes_of(self.summary.exports, row_size)).cast("i")
            references = set(integers[:: row_size // integers.itemsize])
            self._export_classes = self.imports.names_by_reference(references)
        return self._export_classes

    @functools.cached_property
    def exports(self) -> list[Export]:
        return list(map(self._export, self._export_rows()))

    def first_export_of(self, class_names: Collection[str]) -> Export | None:
        """Return the first export that is of one of these classes. It is quicker than looking through `exports`."""
        classes = self._classes_by_reference()
        for row in self._export_rows():
            if classes.get(row[0]) in class_names:
                return self._export(row)
        return None

    def _export(self, row: tuple[int, ...]) -> Export:
        class_reference, outer, stored_name, size, offset, *tag_offsets = row
        class_name = self._classes_by_reference().get(class_reference, "")
        tags_start = None
        has_tags = True
        if tag_offsets:
            tags_start, tags_end = tag_offsets
            has_tags = tags_start != tags_end
        name = self.name_table.name(stored_name)
        return Export(class_name, name, offset, size, tags_start, has_tags, outer, class_reference)

    def properties(self, export: Export, before: int = 0) -> tuple[dict[str, Tag], PackageCursor]:
        """Read an export. Return its tags by name, and a cursor on the data that its class writes after them.

        `before` is how many bytes its class writes before the tags, which older files do not say.
        """
        if not 0 <= export.offset <= export.offset + export.size <= self._file_size:
            raise PackageError(Problem.DAMAGED)
        cursor = self.cursor(self._read_at(export.offset, export.size))
        cursor.skip(before if export.tags_start is None else export.tags_start)
        if not export.has_tags:
            return {}, cursor
        skip_object_control(cursor, self.versions)
        return {tag.name: tag for tag in read_tags(cursor, self.versions)}, cursor

    def structs_in(self, array: Tag) -> list[dict[str, Tag]]:
        """Return the tags of each struct in an array of structs."""
        cursor = self.cursor(array.data)
        items = cursor.items(8)
        if items and self.versions.ue5 < UE5.COMPLETE_TYPE_NAMES:
            # One more tag names the struct, and has all of the items for its value.
            cursor = self.cursor(next(read_tags(cursor, self.versions), array).data)
        return [{tag.name: tag for tag in read_tags(cursor, self.versions)} for _ in items]


class PackageCursor(Cursor):
    """A cursor that looks names and soft paths up in a package's tables."""

    __slots__ = ("package",)

    def __init__(self, data: bytes, start: int, package: Package) -> None:
        super().__init__(data, start)
        self.package = package

    def name(self) -> str:
        (stored,) = self.unpack(STORED_NAME)
        return self.package.name_table.name(stored)

    def struct_array(self) -> list[dict[str, Tag]]:
        """Read the data of a tag that is an array of structs, and return the tags of each struct by name."""
        versions = self.package.versions
        structs = self.items(8)
        cursor = self
        if versions.ue5 < UE5.COMPLETE_TYPE_NAMES:
            # One more tag encloses them all.
            cursor = self.package.cursor(next(read_tags(self, versions)).data)
        return [{tag.name: tag for tag in read_tags(cursor, versions)} for _ in structs]

    def soft_path(self) -> str:
        """Read a soft object path in an object's data."""
        table = self.package.soft_paths
        if not table:
            return self.inline_soft_path()
        (index,) = self.unpack(_INDEX)
        return table[index]

    def inline_soft_path(self) -> str:
        """Read a soft object path that is spelt out, as in the table itself and in packages that have none."""
        versions = self.package.versions
        if versions.ue4 < UE4.SOFT_PATHS_AS_NAMES:
            return self.text()
        names = [self.name()]
        if versions.ue5 >= UE5.SOFT_PATH_ASSET_NAME:
            names.append(self.name())
        path = _path_from(names)
        # Newer engines write the sub-path without its NUL.
        sub_path = self.text(require_nul=False)
        return f"{path}:{sub_path}" if sub_path else path
