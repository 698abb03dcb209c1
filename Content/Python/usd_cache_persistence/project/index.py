"""The file in which the content index is kept between commands.

It is arranged by folder, so that the rows of a folder that nobody asks about are never parsed:

    format 4, checksum 12345      of the next line
    {"/Game/Maps": [...], ...}    each folder's summary, and the size of its rows
    [...][...]...                 each folder's rows, as JSON, one straight after another

A folder's rows are stored column by column, which JSON reads and writes in half the time.
"""

from __future__ import annotations

import contextlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.formats.usd_exports import BUDGETED, DIRECTORY
from usd_cache_persistence.project import scan

FORMAT = storage.Format(4)

# A package's `scan.Row`, followed by its file's name and mark. `file_row` builds one.
FileRow = Sequence[Any]
FILE = scan.COLUMN_COUNT
MARK = slice(FILE + 1, None)
Rows = Sequence[FileRow]


def file_row(row: scan.Row, file: str, mark: Sequence[int | None]) -> FileRow:
    """`mark` is the file's size and its two times."""
    return (*row, file, *mark)


def untrusted_mark(size: int) -> Sequence[int | None]:
    """Return a mark without times. It equals no file's mark, so its file is read again by the next command."""
    return (size, None, None)


class Span(NamedTuple):
    """Where in the index file a folder's rows are."""

    file: Path
    offset: int
    size: int


class Folder(NamedTuple):
    """What the index knows of the packages directly in one content folder."""

    # Of the folder's listing. Empty if some file must be read again even though the listing is the same.
    signature: str
    # The folders that its packages refer to, in lower case, each between two line ends.
    referred_folders: str
    # The rows of its caches, of packages with stage actors, and of those that cannot be read.
    notable: Rows
    checksum: int
    # All of its rows as JSON, or where to read that.
    text: bytes | Span

    @classmethod
    def of(cls, signature: str, rows: Rows) -> Folder:
        lines = "".join([row[scan.REFERENCES] for row in rows])
        referred = set(scan.names_in(lines))
        folders = {package.rpartition("/")[0].lower() for package in referred}
        notable = list(filter(_is_notable, rows))
        text = json.dumps(list(zip(*rows)), separators=(",", ":")).encode()
        return cls(signature, "\n".join(["", *folders, ""]), notable, zlib.crc32(text), text)

    def refers_into(self, folder: str) -> bool:
        """Whether a package here refers to one directly in `folder`, which is in lower case."""
        return f"\n{folder}\n" in self.referred_folders

    def rows(self) -> Rows | None:
        """Parse the rows. Returns None if the index file is damaged here, or has been replaced since it was loaded."""
        text = self.read_text()
        if not text or zlib.crc32(text) != self.checksum:
            return None
        return list(zip(*json.loads(text)))

    def read_text(self) -> bytes:
        if isinstance(self.text, bytes):
            return self.text
        try:
            with open(self.text.file, "rb") as stream:
                stream.seek(self.text.offset)
                return stream.read(self.text.size)
        except OSError:
            return b""


def _is_notable(row: FileRow) -> bool:
    return bool(row[scan.ACTORS] or row[scan.CAUSE]) or row[scan.CLASS_NAME] in (BUDGETED, DIRECTORY)


def _first_line(table: bytes) -> bytes:
    return b"format %d, checksum %d\n" % (FORMAT.version, zlib.crc32(table))


def load(file: Path) -> dict[str, Folder]:
    """Read the table of folders. An index that is missing, damaged or of another format is empty."""
    try:
        with open(file, "rb") as stream:
            first_line = stream.readline(100)
            table = stream.readline()
    except OSError:
        return {}
    if first_line != _first_line(table):
        return {}
    folders = {}
    offset = len(first_line) + len(table)
    for name, (signature, referred_folders, notable, checksum, size) in json.loads(table).items():
        folders[name] = Folder(signature, referred_folders, notable, checksum, Span(file, offset, size))
        offset += size
    return folders


def save(file: Path, folders: dict[str, Folder]) -> dict[str, Folder]:
    """Write the index, and return the folders with their rows in memory, since the earlier file is gone.

    Failing to write it, as in a read-only project, costs only time.
    """
    texts = {name: folder.read_text() for name, folder in folders.items()}
    summaries = {
        name: [folder.signature, folder.referred_folders, folder.notable, folder.checksum, len(texts[name])]
        for name, folder in folders.items()
    }
    table = json.dumps(summaries).encode() + b"\n"
    with contextlib.suppress(OSError), storage.replacing(file, durable=False) as stream:
        stream.writelines([_first_line(table), table, *texts.values()])
    return {name: folder._replace(text=texts[name]) for name, folder in folders.items()}
