"""The editor's log."""

from __future__ import annotations

import codecs
import time
from pathlib import Path
from typing import Callable

LEVELS = ("fatal", "error", "warning", "display", "log", "verbose", "veryverbose")


class Log:
    """The log in memory and its file. As in the engine, lines reach the disk on a flush or a tick, and not before."""

    def __init__(self, folder: Path, project_name: str) -> None:
        self.lines: list[str] = []
        self.errors: list[str] = []
        # The most detailed level that is shown, by lower-case category.
        self.verbosity: dict[str, str] = {}
        self.echo: Callable[[str], None] | None = None
        self._flushed_count = 0
        self.file = folder / f"{project_name}.log"
        folder.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(codecs.BOM_UTF8)

    def shows(self, category: str, level: str) -> bool:
        """Return whether a line of that level would be written."""
        most_detailed = self.verbosity.get(category.lower(), "log")
        return LEVELS.index(level.lower()) <= LEVELS.index(most_detailed)

    def write(self, category: str, level: str, message: str) -> None:
        """Add a line, unless its category is set to show less."""
        if not self.shows(category, level):
            return
        line = f"{category}: {message}" if level == "Log" else f"{category}: {level}: {message}"
        self.lines.append(line)
        if level in ("Error", "Fatal"):
            self.errors.append(line)
        if self.echo:
            self.echo(line)

    def flush(self) -> None:
        """Write the new lines to the file."""
        new_lines = self.lines[self._flushed_count :]
        if not new_lines:
            return
        self._flushed_count = len(self.lines)
        stamp = time.strftime("[%Y.%m.%d-%H.%M.%S:000][  0]")
        text = "".join(f"{stamp}{line}\r\n" for line in new_lines)
        with self.file.open("ab") as stream:
            stream.write(text.encode("utf-8", "replace"))
