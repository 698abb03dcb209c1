"""Content digests of files, with a local index so that an untouched file costs one stat."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.change_time import changed_ns
from usd_cache_persistence.base.storage import COARSE_STEP_NS, FINE_STEP_NS

FORMAT = storage.Format(1)
MISSING, UNREADABLE = "missing", "unreadable"


class Digests:
    """Each file is looked at once in the life of this object. Names are relative to `root`, or absolute."""

    def __init__(self, root: Path, index_file: Path) -> None:
        self._root = os.path.join(root, "")
        self._file = index_file
        self._changed = False
        self._bytes_read = 0
        self._unsettled: dict[str, int] = {}
        self.known: dict[str, str] = {}
        # Sizes and times that the caller has just seen, which spare `of` a stat. Windows' lack the change time.
        self.marks: dict[str, tuple[int, int, int]] = {}

    @cached_property
    def _index(self) -> dict[str, Any]:
        return FORMAT.read_table(self._file, "files")

    def of(self, name: str) -> str:
        if name not in self.known:
            if name in self.marks and sys.platform != "win32":
                noted, mark = self._index.get(name), "{}:{}:{}:".format(*self.marks[name])
                if type(noted) is str and noted.startswith(mark):
                    return noted[len(mark) :]
            self.look([name])
        return self.known[name]

    def afresh(self, names: Iterable[str]) -> dict[str, str]:
        names = list(names)
        self.look(names)
        return {name: self.known[name] for name in names}

    def look(self, names: Iterable[str]) -> None:
        index, known, root, stat = self._index, self.known, self._root, os.stat
        for name in names:
            path = name if name[:1] == "/" or name[1:2] == ":" else root + name
            try:
                status = stat(path)
                # The change time catches a tool that restores the modification time.
                changed = changed_ns(path, status)
                mark = f"{status.st_size}:{status.st_mtime_ns}:{changed}:"
                noted = index.get(name)
                hit = type(noted) is str and noted.startswith(mark)
                known[name] = noted[len(mark) :] if hit else self._read(name, path, status, mark, changed)  # type: ignore[index]
            except (FileNotFoundError, NotADirectoryError, ValueError):
                known[name] = MISSING
                self._changed |= index.pop(name, None) is not None
            except OSError:
                known[name] = UNREADABLE

    def _read(self, name: str, path: str, status: os.stat_result, mark: str, changed: int) -> str:
        """A file that may yet change without its times doing so gets no shortcut until it has been read again."""
        settled = abs(time.time_ns() - changed) >= (FINE_STEP_NS if changed % 1_000_000_000 else COARSE_STEP_NS)
        digest = storage.digest_of(path)
        self._bytes_read += status.st_size
        if settled:
            self._index[name] = mark + digest
            self._changed = True
        elif changed % 1_000_000_000:
            self._unsettled[name] = changed
        return digest

    def save(self, after_bytes: int = 0) -> None:
        """Keep the shortcuts, if at least so many bytes had to be read. Failing to costs only time."""
        if self._unsettled and self._bytes_read >= after_bytes:
            # One wait for all of them.
            time.sleep(min(max(0, max(self._unsettled.values()) + FINE_STEP_NS - time.time_ns()), FINE_STEP_NS) / 1e9)
            self.look([*self._unsettled])
            self._unsettled.clear()
        if self._changed and self._bytes_read >= after_bytes:
            with contextlib.suppress(OSError):
                FORMAT.write(self._file, {"files": self._index}, readable=False)
            self._changed = False
