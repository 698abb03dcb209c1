"""Files that survive a crash: written aside, flushed, then renamed."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from usd_cache_persistence.errors import DamagedError, NewerFormatError

CHUNK = 1 << 20
# On Windows a virus scanner or an indexer holds a new file for a moment.
RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)
# Given options, `json.dumps` would build an encoder for every line.
_compact = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def rename(source: Path, target: Path) -> None:
    """Move a file over another in one step, and see that the move has reached the disk."""
    _replace_patiently(source, target)
    if sys.platform != "win32":
        _flush_folder(target.parent)


def _replace_patiently(source: Path, target: Path) -> None:
    for pause in RENAME_PAUSES:
        try:
            os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    os.replace(source, target)


def _flush_folder(folder: Path) -> None:
    """A rename is only durable once its folder is. Some network file systems refuse this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def replacing(file: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. Unless it is `durable`, a power cut may leave it damaged."""
    if file.is_symlink():
        file = Path(os.path.realpath(file))
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb") as stream:
            yield stream
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        with contextlib.suppress(OSError):
            shutil.copymode(file, temporary)
        if durable:
            rename(temporary, file)
        else:
            os.replace(temporary, file)
    except OSError as error:
        # The message must name the user's file, and not the temporary one.
        raise OSError(error.errno, error.strerror or str(error), str(file)) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def write_bytes(file: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(file) as stream:
        stream.write(data)


def copy(source: Path, target: Path) -> str:
    """Copy a file, keeping its time, and return the digest of what was copied."""
    digest = hashlib.sha256()
    with open(source, "rb") as reader, replacing(target) as writer:
        while chunk := reader.read(CHUNK):
            digest.update(chunk)
            writer.write(chunk)
    status = source.stat()
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    return digest.hexdigest()


def digest_of(file: str | Path) -> str:
    """Return the SHA-256 of a file."""
    digest = hashlib.sha256()
    with open(file, "rb", buffering=0) as stream:
        while chunk := stream.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def remove_tree(folder: Path) -> None:
    """Remove a folder of ours as far as that is possible."""
    shutil.rmtree(folder, ignore_errors=True)


def _readable(value: Any, depth: int = 0) -> str:
    """Return sorted JSON with a line for each item of the top two levels. That diffs well, and is quick to write."""
    if depth > 1 or not value or not isinstance(value, (dict, list)):
        return _compact(value)
    if isinstance(value, dict):
        opening, closing = "{", "}"
        items = [f"{_compact(key)}: {_readable(value[key], depth + 1)}" for key in sorted(value)]
    else:
        opening, closing = "[", "]"
        items = [_readable(item, depth + 1) for item in value]
    indent = " " * depth
    lines = ",\n".join(f"{indent} {item}" for item in items)
    return f"{opening}\n{lines}\n{indent}{closing}"


class Format(NamedTuple):
    """One kind of stored file. Each kind has a version of its own, so that a change to one leaves the others."""

    version: int

    def require(self, found: int, file: str | Path) -> None:
        """Refuse a file that a later release wrote."""
        if found > self.version:
            raise NewerFormatError(
                f"{file} has format {found}, newer than {self.version}. Upgrade USDCachePersistence."
            )

    def write(self, file: Path, document: dict[str, Any], readable: bool = True) -> None:
        """Write a JSON object with this format's version. `readable` is for files that people diff and merge."""
        write_bytes(file, self.encode(document, readable))

    def encode(self, document: dict[str, Any], readable: bool = True) -> bytes:
        """Return what `write` would put into the file."""
        document = {"format": self.version, **document}
        text = _readable(document) if readable else json.dumps(document)
        return text.encode() + b"\n"

    def read(self, file: str | Path) -> dict[str, Any]:
        """Read a JSON object. Raises OSError, DamagedError or NewerFormatError."""
        with open(file, "rb", buffering=0) as stream:
            data = stream.read()
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise DamagedError(f"{file} is not valid JSON ({error}).") from None
        if not isinstance(document, dict) or not isinstance(document.get("format"), int):
            raise DamagedError(f"{file} has no format version.")
        self.require(document["format"], file)
        return document

    def read_table(self, file: Path, section: str) -> dict[str, Any]:
        """Read one table of a local file that can be rebuilt. If the file is missing or damaged, it is empty."""
        try:
            table = self.read(file).get(section)
        except (OSError, DamagedError):
            return {}
        return table if isinstance(table, dict) else {}


def file_name(label: str, identity: str) -> str:
    """Return a name that is safe on every file system, and differs whenever `identity` does."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", label).strip("_-")[:40] or "_"
    return f"{readable}-{hashlib.sha256(identity.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}"
