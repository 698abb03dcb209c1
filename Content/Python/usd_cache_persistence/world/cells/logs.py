"""Finding the streaming generation logs that the engine has written for a map, when it played or cooked it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.formats.names import short_name, without_pie
from usd_cache_persistence.formats.streaming_log import StreamingLog, read_streaming_log
from usd_cache_persistence.project.paths import Project


@dataclass(frozen=True)
class LogFile:
    path: Path
    # When it was written, in seconds since 1970.
    written: float

    def read(self) -> StreamingLog:
        """Return its content. One that has gone meanwhile, or is locked, lists nothing."""
        try:
            # The engine writes one byte for each letter.
            with open(self.path, encoding="latin-1") as lines:
                return read_streaming_log(lines)
        except OSError:
            return StreamingLog()


def log_folder(project: Project) -> Path:
    return project.saved / "Logs" / "WorldPartition"


def logs_of(project: Project, map: str) -> list[LogFile]:
    """Return the logs that are named for a map, the newest first. A map in another folder may have the same name."""
    # The kind of run, the map, its plugin if it is in one, and except on a build machine a process and a time.
    pattern = re.compile(
        rf"StreamingGeneration-[^_]+_{re.escape(short_name(map))}(\.[^-]+)?(-[0-9a-f]{{8}}-.+)?\.log", re.IGNORECASE
    )
    files = [file for file in log_folder(project).glob("*.log") if pattern.fullmatch(without_pie(file.name))]
    logs = [LogFile(file, file.stat().st_mtime) for file in files]
    return sorted(logs, key=lambda log: log.written, reverse=True)
