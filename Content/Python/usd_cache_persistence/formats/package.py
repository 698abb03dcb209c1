"""An uncooked `.uasset` or `.umap`. Only its header is read at once, and an export when it is asked for."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any, BinaryIO, Callable, NamedTuple, TypeVar

from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.summary import PackageError, Problem, Table, read_start, read_summary
from usd_cache_persistence.formats.tags import Tag, read_tags, skip_control

T = TypeVar("T")
FIRST_BLOCK = 8192
ATTEMPTS = 3
# A name of one-byte letters: its length, the letters, their end, and two hashes.
_NAME = re.compile(r"(?s).[\0-\4]\0\0([^\0]*)\0....")


class Asset(NamedTuple):
    """What a package tells the asset registry."""

    name: str
    # A path, or in old files a bare name.
    class_path: str
    tags: dict[str, str]


class Thumbnail(NamedTuple):
    width: int
    # Negative for a JPEG; otherwise the image is a PNG.
    height: int
    image: bytes


class Export(NamedTuple):
    class_name: str
    name: str
    offset: int
    size: int
    # From its start to its tags, where the file says.
    tags_start: int | None
    has_tags: bool


def read_package(file: str | os.PathLike[str], reader: Callable[[Package], T]) -> T:
    """What `reader` makes of a package. One that changes meanwhile is read again. Raises PackageError or OSError."""
    for _ in range(ATTEMPTS):
        with open(file, "rb", buffering=0) as stream:
            before, problem = os.fstat(stream.fileno()), None
            try:
                found = reader(Package(stream, before.st_size))
            except PackageError as error:
                problem = error.problem
            except (UnreadableError, IndexError, KeyError, struct.error):
                problem = Problem.DAMAGED
            after = os.fstat(stream.fileno())
        if (before.st_size, before.st_mtime_ns) == (after.st_size, after.st_mtime_ns):
            if problem:
                raise PackageError(problem)
            return found
    raise PackageError(Problem.DAMAGED)


class PackageCursor(Cursor):
    """Reads names and soft paths through the package's tables."""

    package: Package

    def name(self) -> str:
        return self.package.name(*self.unpack("<Ii"))

    def soft_path(self) -> str:
        table = self.package.soft_paths
        return table[self.unpack("<I")[0]] if table else self.whole_soft_path()

    def whole_soft_path(self) -> str:
        ue4, ue5 = self.package.versions
        if ue4 < 514:
            return self.text()
        names = (self.name() for _ in range(2 if ue5 >= 1007 else 1))
        path, below = ".".join(name for name in names if name != "None"), self.text(ended=False)
        return f"{path}:{below}" if below else path


class Package:
    """Good only while its file is open: use `read_package`."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream, self._size = stream, size
        cursor = Cursor(stream.read(FIRST_BLOCK))
        legacy, self.versions, header_size = read_start(cursor)
        if not cursor.offset <= header_size <= size:
            raise PackageError(Problem.DAMAGED)
        if header_size > cursor.end:
            cursor.data += stream.read(header_size - cursor.end)
        self._header, cursor.end = cursor.data, min(header_size, len(cursor.data))
        self.summary = read_summary(cursor, legacy, self.versions, header_size)
        self.names = self._names()

    def _cursor(self, data: bytes, offset: int = 0) -> PackageCursor:
        cursor = PackageCursor(data, offset)
        cursor.package = self
        return cursor

    def _table(self, table: Table, smallest: int) -> tuple[range, PackageCursor]:
        count, offset = table
        if count and not 0 < offset < offset + count * smallest <= len(self._header):
            raise PackageError(Problem.DAMAGED)
        return range(count), self._cursor(self._header, offset)

    def _rows(self, table: Table, layout: str) -> Iterator[tuple[Any, ...]]:
        size = struct.calcsize(layout)
        rows, cursor = self._table(table, size)
        return struct.iter_unpack(layout, self._header[cursor.offset : cursor.offset + len(rows) * size])

    def _names(self) -> list[str]:
        summary = self.summary
        rows, cursor = self._table(summary.names, 4)
        # Scanning a project is mostly this. The pattern is trusted only if it accounts for every byte.
        end = summary.soft_paths[1] if summary.soft_paths[0] else summary.imports[1]
        names = _NAME.findall(self._header[cursor.offset : end].decode("latin-1"))
        if len(names) == len(rows) and len("".join(names)) + 9 * len(names) == end - cursor.offset:
            return names
        hashes = 4 * (self.versions.ue4 >= 504)
        return [(cursor.text(), cursor.skip(hashes))[0] for _ in rows]

    def name(self, index: int, number: int) -> str:
        return f"{self.names[index]}_{number - 1}" if number else self.names[index]

    @cached_property
    def soft_paths(self) -> list[str]:
        rows, cursor = self._table(self.summary.soft_paths, 12)
        return [cursor.whole_soft_path() for _ in rows]

    @cached_property
    def _imports(self) -> list[tuple[Any, ...]]:
        """Each one's outer, name and, in later files, package."""
        ue4, ue5 = self.versions
        return list(self._rows(self.summary.imports, "<16xiIi" + "Ii" * (ue4 >= 520) + "4x" * (ue5 >= 1003)))

    def hard_references(self) -> set[str]:
        rows = self._imports
        named = {row[3:] for row in rows} if self.versions.ue4 >= 520 else set()
        return {self.name(*name) for name in named.union([row[1:3] for row in rows if not row[0]])} - {"None"}

    def soft_references(self) -> list[str]:
        if self.versions.ue4 >= 514:
            return [self.name(*row) for row in self._rows(self.summary.soft_packages, "<Ii")]
        rows, cursor = self._table(self.summary.soft_packages, 4)
        return [cursor.text().partition(".")[0] for _ in rows]

    def imported_from(self, reference: int) -> str:
        """The package of an object that is referred to. Empty for none, and for one of this package."""
        for _ in self._imports if reference < 0 else ():
            reference, index, number = self._imports[-reference - 1][:3]
            if reference >= 0:
                return "" if reference else self.name(index, number)
        return ""

    def assets(self, tags: bool = True) -> list[Asset]:
        """Without `tags`, the last asset's are not read."""
        if not self.summary.registry:
            return []
        cursor = Cursor(self._header, self.summary.registry + 8 * (self.versions.ue4 >= 521))
        assets, rows = [], cursor.items(12)
        for row in rows:
            name, class_path = cursor.text(), cursor.text()
            pairs = cursor.items(8) if tags or row != rows[-1] else ()
            assets.append(Asset(name, class_path, {cursor.text(): cursor.text() for _ in pairs}))
        return assets

    def thumbnails(self) -> list[Thumbnail]:
        table, found, room = Cursor(self._header, self.summary.thumbnails), [], len(self._header)
        for _ in table.items(12) if self.summary.thumbnails else ():
            table.text(), table.text()
            cursor = Cursor(self._header, table.integer())
            width, height, size = cursor.unpack("<3i")
            if (room := room - size) < 0:
                raise PackageError(Problem.DAMAGED)
            found.append(Thumbnail(width, height, cursor.part(size).rest()))
        return found

    @cached_property
    def exports(self) -> list[Export]:
        ue4, ue5 = self.versions
        rest = 16 + 16 * (ue5 < 1005) + 4 * ((ue5 >= 1006) + (ue4 >= 365) + (ue4 >= 485) + (ue5 >= 1003))
        sizes = "qq" if ue4 >= 511 else "ii"
        layout = f"<i{8 + 4 * (ue4 >= 508)}xIi4x{sizes}{rest + 20 * (ue4 >= 507)}x" + "qq" * (ue5 >= 1010)
        exports = []
        for kind, index, number, size, offset, *tags in self._rows(self.summary.exports, layout):
            class_name = self.name(*self._imports[-kind - 1][1:3]) if kind < 0 else ""
            start, end = tags or (None, 0)
            exports.append(Export(class_name, self.name(index, number), offset, size, start, start != end))
        return exports

    def properties(self, export: Export, before: int = 0) -> tuple[dict[str, Tag], PackageCursor]:
        """An export's tags by name, and a cursor on what follows them. Its class writes `before` bytes first."""
        if not 0 <= export.offset <= export.offset + export.size <= self._size:
            raise PackageError(Problem.DAMAGED)
        self._stream.seek(export.offset)
        cursor = self._cursor(self._stream.read(export.size))
        cursor.skip(before if export.tags_start is None else export.tags_start)
        if not export.has_tags:
            return {}, cursor
        skip_control(cursor, self.versions)
        return {tag.name: tag for tag in read_tags(cursor, self.versions)}, cursor
