"""What only an editor can tell, kept from its last run for as long as nothing behind it changes."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.project.paths import Project

FORMAT = storage.Format(1)


class Installed(NamedTuple):
    """The engine that would be started."""

    version: str
    # Differs whenever its build, its settings or the way that it is started do.
    stamp: str
    # Its `Engine` folder.
    folder: str = ""


class Known(NamedTuple):
    """What can be said of the engine without starting it. None stands for what is unknown."""

    version: str | None
    # The options that a new stage actor gets.
    options: dict[str, Any] | None
    # Whether an editor that was started now is sure to say the same.
    certain: bool


def stamp_of(files: Iterable[Path], *more: object) -> str:
    """Return a digest that changes whenever one of these files or values does."""
    contents = [(str(file), file.read_bytes()) for file in files if file.is_file()]
    return hashlib.sha256(ascii([contents, more]).encode()).hexdigest()


def config_stamp(project: Project) -> str:
    """Return a stamp of the project's files from which a stage actor can get its default options."""
    files = [project.file]
    for folder in (project.root, project.saved):
        files += sorted(file for file in folder.glob("Config/**/*") if file.name.lower().endswith("usdimporter.ini"))
    return stamp_of(files)


def _file(project: Project) -> Path:
    return project.store / "index" / "editor.json"


def remember(project: Project, engine: Installed, config: str, options: dict[str, Any]) -> None:
    """Keep what an editor has just said. `config` is the `config_stamp` from before it started."""
    run = {"version": engine.version, "engine": engine.stamp, "config": config, "options": options}
    with contextlib.suppress(OSError):
        if run != FORMAT.read_table(_file(project), "run"):
            FORMAT.write(_file(project), {"run": run})


def recall(project: Project, engine: Installed | None) -> Known:
    """Return what the last editor said, as far as it still holds for `engine`."""
    run = FORMAT.read_table(_file(project), "run")
    version = engine.version if engine else (project.version or run.get("version"))
    options = run.get("options")
    if not isinstance(options, dict) or run.get("version") != version or run.get("config") != config_stamp(project):
        return Known(version, None, certain=False)
    return Known(version, options, certain=engine is not None and engine.stamp == run.get("engine"))
