"""Content digests of files, with a local index so that an untouched file costs one stat."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.change_time import FINE_STEP_NS, changed_ns, clock_step_ns
from usd_cache_persistence.project.paths import is_stage_uri

FORMAT = storage.Format(1)
# These stand in for the digest of a file that has none.
MISSING = "missing"
UNREADABLE = "unreadable"
# Stands for the digest of a stage that is named by a URI, and is no file.
URI = "uri"
# Opening a file takes about as long as digesting this many bytes, so no file counts for less.
_COST_OF_OPENING = 100_000
# Windows says EINVAL for a name that no file can have, such as one with `<UDIM>` in it.
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, errno.EINVAL, errno.ENAMETOOLONG)


class Digests:
    """The digests of files, by names that are relative to `root` or absolute.

    The index holds `size:modified:changed:digest` for each file. The first three are called its stamp.
    """

    def __init__(self, root: Path, index_file: Path) -> None:
        self._root = os.path.join(root, "")
        self._index_file = index_file
        self._index_changed = False
        self._bytes_read = 0
        # The change time of each file that was too new for its stamp to be trusted.
        self._too_new: dict[str, int] = {}
        # The digest of each file that this object has looked at.
        self.known: dict[str, str] = {}
        # Sizes and times that the caller has just seen, which spare `of` a stat.
        self.marks: dict[str, tuple[int, int, int]] = {}

    @cached_property
    def _index(self) -> dict[str, Any]:
        return FORMAT.read_table(self._index_file, "files")

    def of(self, name: str) -> str:
        """Return a file's digest as it was when this object first looked at it."""
        if name not in self.known:
            return self.of_each([name])[0]
        return self.known[name]

    def of_each(self, names: Iterable[str]) -> list[str]:
        """Return `of` for each of many files, more quickly."""
        index = self._index
        known = self.known
        # A folder's listing on Windows lacks the change time.
        marks = {} if sys.platform == "win32" else self.marks
        digests = []
        for name in names:
            if name not in known:
                if mark := marks.get(name):
                    size, modified, changed = mark
                    stamp = f"{size}:{modified}:{changed}:"
                    noted = index.get(name)
                    if type(noted) is str and noted.startswith(stamp):
                        digests.append(noted[len(stamp) :])
                        continue
                self.look([name])
            digests.append(known[name])
        return digests

    def afresh(self, names: Iterable[str]) -> dict[str, str]:
        """Return the digests that these files have now."""
        names = list(names)
        self.look(names)
        return {name: self.known[name] for name in names}

    def look(self, names: Iterable[str]) -> None:
        """Bring `known` up to date for these files."""
        # This loop runs for every file of every stage in each check, so it makes no call that it can avoid.
        index = self._index
        known = self.known
        for name in names:
            is_absolute = name[:1] == "/" or name[1:3] in (":/", ":\\")
            path = name if is_absolute else self._root + name
            try:
                status = os.stat(path)
                # The change time catches a tool that restores the modification time.
                changed = changed_ns(path, status)
                stamp = f"{status.st_size}:{status.st_mtime_ns}:{changed}:"
                noted = index.get(name)
                if type(noted) is str and noted.startswith(stamp):
                    known[name] = noted[len(stamp) :]
                else:
                    known[name] = self._read(name, path, status.st_size, stamp, changed)
            except (OSError, ValueError) as error:
                known[name] = self._without_digest(name, error)

    def _without_digest(self, name: str, error: OSError | ValueError) -> str:
        if is_stage_uri(name):
            return URI
        if isinstance(error, OSError) and error.errno not in _NO_SUCH_FILE:
            return UNREADABLE
        if self._index.pop(name, None) is not None:
            self._index_changed = True
        return MISSING

    def _read(self, name: str, path: str, size: int, stamp: str, changed: int) -> str:
        """Digest a file. One that could still change without its stamp changing is not put in the index yet."""
        step = clock_step_ns(changed)
        is_settled = abs(time.time_ns() - changed) >= step
        digest = storage.digest_of(path)
        self._bytes_read += max(size, _COST_OF_OPENING)
        if is_settled:
            self._index[name] = stamp + digest
            self._index_changed = True
        elif step == FINE_STEP_NS:
            self._too_new[name] = changed
        return digest

    def save(self, after_bytes: int = 0) -> None:
        """Write the index, if at least so many bytes had to be read. Failing to write it costs only time."""
        if self._bytes_read < after_bytes:
            return
        if self._too_new:
            self._read_again_when_settled()
        if self._index_changed:
            with contextlib.suppress(OSError):
                FORMAT.write(self._index_file, {"files": self._index}, readable=False)
            self._index_changed = False

    def _read_again_when_settled(self) -> None:
        remaining_ns = max(self._too_new.values()) + FINE_STEP_NS - time.time_ns()
        if remaining_ns > 0:
            time.sleep(min(remaining_ns, FINE_STEP_NS) / 1e9)
        self.look(list(self._too_new))
        self._too_new.clear()
