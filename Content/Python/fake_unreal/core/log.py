"""The editor's log file. Lines reach the disk on a flush or a tick, not before."""

from __future__ import annotations

import codecs
import time
from pathlib import Path
from typing import Callable

LEVELS = ("fatal", "error", "warning", "display", "log", "verbose", "veryverbose")


class Log:
    def __init__(self, folder: Path, project_name: str) -> None:
        self.lines: list[str] = []
        self.errors: list[str] = []
        self.verbosity: dict[str, str] = {}
        self.echo: Callable[[str], None] | None = None
        self._flushed = 0
        self.file = folder / f"{project_name}.log"
        folder.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(codecs.BOM_UTF8)

    def shows(self, category: str, level: str) -> bool:
        return LEVELS.index(level.lower()) <= LEVELS.index(self.verbosity.get(category.lower(), "log"))

    def write(self, category: str, level: str, message: str) -> None:
        if not self.shows(category, level):
            return
        line = f"{category}: {'' if level == 'Log' else level + ': '}{message}"
        self.lines.append(line)
        if level in ("Error", "Fatal"):
            self.errors.append(line)
        if self.echo:
            self.echo(line)

    def flush(self) -> None:
        if self._flushed < len(self.lines):
            stamp = time.strftime("[%Y.%m.%d-%H.%M.%S:000][  0]")
            text = "".join(f"{stamp}{line}\r\n" for line in self.lines[self._flushed :])
            self._flushed = len(self.lines)
            with self.file.open("ab") as stream:
                stream.write(text.encode("utf-8", "replace"))
