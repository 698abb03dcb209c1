"""An uncooked `.uasset` or `.umap`. Only its header is read at once, and an export when it is asked for."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any, BinaryIO, Callable, NamedTuple, TypeVar

from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.summary import PackageError, Problem, Table, read_start, read_summary
from usd_cache_persistence.formats.tags import Tag, read_tags, skip_control

T = TypeVar("T")
# Holds the whole header of most packages.
FIRST_BLOCK = 32768
ATTEMPTS = 3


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
    # Counts from 1 among the exports. 0 at the top of the package.
    outer: int = 0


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
        self._header, cursor.end = cursor.data, len(cursor.data)
        self.summary = read_summary(cursor, legacy, self.versions, header_size)
        self._pieces = self._split_names()
        # Each one's outer, name and, in later files, package.
        ue4, ue5 = self.versions
        self._imports = list(self._rows(self.summary.imports, "<16xiIi" + "Ii" * (ue4 >= 520) + "4x" * (ue5 >= 1003)))

    def _cursor(self, data: bytes, offset: int = 0) -> PackageCursor:
        cursor = PackageCursor(data, offset)
        cursor.package = self
        return cursor

    def _start(self, table: Table, size: int) -> int:
        if size and not 0 < table[1] < table[1] + size <= len(self._header):
            raise PackageError(Problem.DAMAGED)
        return table[1]

    def _table(self, table: Table, smallest: int) -> tuple[range, PackageCursor]:
        return range(table[0]), self._cursor(self._header, self._start(table, table[0] * smallest))

    def _rows(self, table: Table, layout: str) -> Iterator[tuple[Any, ...]]:
        size = table[0] * struct.calcsize(layout)
        return struct.iter_unpack(layout, self._header[self._start(table, size) : table[1] + size] if size else b"")

    def _split_names(self) -> list[bytes]:
        """Scanning a project is mostly this, so the table is cut at the three zeros of each length, and not walked.

        Piece n + 1 then starts with name n. Empty unless the cuts are sure to be the right ones: none is missed
        if every name is short and narrow, and then none is extra if their number is right.
        """
        summary = self.summary
        count, start = summary.names
        self._name_bytes = self._header[start : summary.soft_paths[1] if summary.soft_paths[0] else summary.imports[1]]
        pieces = self._name_bytes.split(b"\0\0\0")
        sure = len(pieces) == count + 1 and max(map(len, pieces)) < 256 and b"\xff\xff\xff" not in self._name_bytes
        return pieces if sure and len(pieces[0]) == 1 else []

    @cached_property
    def names(self) -> list[str]:
        if self._pieces:
            return [piece.partition(b"\0")[0].decode("latin-1") for piece in self._pieces[1:]]
        rows, cursor = self._table(self.summary.names, 4)
        hashes = 4 * (self.versions.ue4 >= 504)
        return [(cursor.text(), cursor.skip(hashes))[0] for _ in rows]

    def may_name(self, word: str) -> bool:
        """False only if the word is not among its names."""
        return word.encode() in self._name_bytes if self._pieces else word in self.names

    def name(self, index: int, number: int) -> str:
        name = self._pieces[index + 1].partition(b"\0")[0].decode("latin-1") if self._pieces else self.names[index]
        return f"{name}_{number - 1}" if number else name

    @cached_property
    def soft_paths(self) -> list[str]:
        rows, cursor = self._table(self.summary.soft_paths, 12)
        if self.versions.ue5 >= 1007 and 20 * len(rows) <= cursor.remaining:
            # A directory cache has one for each entry, and all are of one size.
            fixed = list(self._rows(self.summary.soft_paths, "<IiIii"))
            if not any(row[4] for row in fixed):
                paths = [f"{self.name(a, b)}.{self.name(c, d)}" for a, b, c, d, _ in fixed]
                return ["" if path == "None.None" else path.removesuffix(".None") for path in paths]
        return [cursor.whole_soft_path() for _ in rows]

    def hard_references(self) -> set[str]:
        name, rows = self.name, self._imports
        found = {name(row[1], row[2]) for row in rows if not row[0]}
        found.update([name(*package) for package in {row[3:] for row in rows} if package])
        return found - {"None"}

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
        layout = f"<i{4 + 4 * (ue4 >= 508)}xiIi4x{sizes}{rest + 20 * (ue4 >= 507)}x" + "qq" * (ue5 >= 1010)
        exports = []
        for kind, outer, index, number, size, offset, *tags in self._rows(self.summary.exports, layout):
            class_name = self.name(*self._imports[-kind - 1][1:3]) if kind < 0 else ""
            start, end = tags or (None, 0)
            exports.append(Export(class_name, self.name(index, number), offset, size, start, start != end, outer))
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
