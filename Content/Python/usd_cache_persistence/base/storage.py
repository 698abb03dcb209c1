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


def rename(source: Path, target: Path) -> None:
    for pause in RENAME_PAUSES:
        try:
            os.replace(source, target)
            break
        except PermissionError:
            time.sleep(pause)
    else:
        os.replace(source, target)
    if sys.platform != "win32":
        # The rename is only durable once its folder is. Some network file systems refuse this.
        with contextlib.suppress(OSError):
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


@contextlib.contextmanager
def replacing(file: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file whole or not at all. Unless it is `durable`, a power cut may leave it damaged."""
    file = Path(os.path.realpath(file)) if file.is_symlink() else file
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
        (rename if durable else os.replace)(temporary, file)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(file)) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def write_bytes(file: Path, data: bytes) -> None:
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
    digest = hashlib.sha256()
    with open(file, "rb") as stream:
        while chunk := stream.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _readable(value: Any, depth: int = 0) -> str:
    """Sorted, with one line for each item of a table: good to diff, and quicker to read than full indenting."""
    if depth > 1 or not value or not isinstance(value, (dict, list)):
        return json.dumps(value, sort_keys=True, separators=(",", ":"))
    if isinstance(value, dict):
        ends, items = "{}", [f"{json.dumps(key)}: {_readable(value[key], depth + 1)}" for key in sorted(value)]
    else:
        ends, items = "[]", [_readable(item, depth + 1) for item in value]
    start = "\n" + " " * depth
    return ends[0] + ",".join(f"{start} {item}" for item in items) + start + ends[1]


class Format(NamedTuple):
    """One kind of stored file. Each kind has a version of its own, so that a change to one leaves the others."""

    version: int

    def require(self, found: int, file: str | Path) -> None:
        if found > self.version:
            raise NewerFormatError(
                f"{file} has format {found}, newer than {self.version}. Upgrade USDCachePersistence."
            )

    def write(self, file: Path, document: dict[str, Any], readable: bool = True) -> None:
        text = (_readable if readable else json.dumps)({"format": self.version, **document})
        write_bytes(file, text.encode() + b"\n")

    def read(self, file: str | Path) -> dict[str, Any]:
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
        """One table of a local file that can be rebuilt: missing or damaged, it reads as empty."""
        try:
            table = self.read(file).get(section)
        except (OSError, DamagedError):
            return {}
        return table if isinstance(table, dict) else {}


def file_name(label: str, identity: str) -> str:
    """A name that is safe on every file system, and differs whenever `identity` does."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", label).strip("_-")[:40] or "_"
    return f"{readable}-{hashlib.sha256(identity.encode('utf-8', 'surrogatepass')).hexdigest()[:12]}"
