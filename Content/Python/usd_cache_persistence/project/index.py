"""The file in which the content index is kept. It is by folder, so that an unchanged one is never parsed."""

from __future__ import annotations

import contextlib
import json
import zlib
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.formats.usd_exports import BUDGETED, DIRECTORY
from usd_cache_persistence.project.scan import Row

FORMAT = storage.Format(1)


class Folder(NamedTuple):
    # Of its files' names, sizes and times. Empty if that is not enough to trust it.
    signature: str
    # The folders that its packages refer to, in lower case, each between line ends.
    uses: str
    # The rows of its caches, of packages with stage actors, and of those that cannot be read.
    notable: dict[str, Row]
    checksum: int
    # Its rows as JSON, or where they are: the index file, an offset and a size.
    text: bytes | tuple[Path, int, int]

    @classmethod
    def of(cls, signature: str, rows: dict[str, Row]) -> Folder:
        """Each row starts with its file's size and times."""
        referred = set().union(*[row[3] for row in rows.values()])
        uses = "\n".join(["", *{name.rpartition("/")[0].lower() for name in referred}, ""])
        notable = {name: row for name, row in rows.items() if row[5] or row[6] or row[1] in (BUDGETED, DIRECTORY)}
        text = json.dumps(rows, separators=(",", ":")).encode()
        return cls(signature, uses, notable, zlib.crc32(text), text)

    def read(self) -> bytes:
        if isinstance(self.text, bytes):
            return self.text
        file, offset, size = self.text
        with contextlib.suppress(OSError), open(file, "rb") as stream:
            stream.seek(offset)
            return stream.read(size)
        return b""

    def rows(self) -> dict[str, Row] | None:
        """None if the file was damaged here, or has been replaced."""
        return json.loads(text) if (text := self.read()) and zlib.crc32(text) == self.checksum else None


def _first_line(table: bytes) -> bytes:
    return b"format %d, checksum %d\n" % (FORMAT.version, zlib.crc32(table))


def load(file: Path) -> dict[str, Folder]:
    """Missing, damaged or of another format, it is empty."""
    try:
        with open(file, "rb") as stream:
            first, table = stream.readline(100), stream.readline()
    except OSError:
        return {}
    folders, start = {}, len(first) + len(table)
    for name, (signature, uses, notable, checksum, size) in (
        json.loads(table).items() if first == _first_line(table) else ()
    ):
        folders[name] = Folder(signature, uses, notable, checksum, (file, start, size))
        start += size
    return folders


def save(file: Path, folders: dict[str, Folder]) -> dict[str, Folder]:
    """Returns them cut loose from the earlier file. Failing to save, as in a read-only project, costs only time."""
    texts = [folder.read() for folder in folders.values()]
    rows = {name: [*folder[:4], len(text)] for (name, folder), text in zip(folders.items(), texts)}
    table = json.dumps(rows).encode() + b"\n"
    with contextlib.suppress(OSError), storage.replacing(file, durable=False) as stream:
        stream.writelines([_first_line(table), table, *texts])
    return {name: folder._replace(text=text) for (name, folder), text in zip(folders.items(), texts)}
