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


class Known(NamedTuple):
    """None is unknown."""

    version: str | None
    # Those of a new stage actor.
    options: dict[str, Any] | None
    # Whether an editor that was started now is sure to say the same.
    certain: bool


def stamp_of(files: Iterable[Path], *more: object) -> str:
    contents = [(str(file), file.read_bytes()) for file in files if file.is_file()]
    return hashlib.sha256(ascii([contents, more]).encode()).hexdigest()


def config_stamp(project: Project) -> str:
    """A stage actor's defaults come from every layer of the USDImporter settings."""
    files = (file for folder in (project.root, project.saved) for file in sorted(folder.glob("Config/**/*")))
    return stamp_of([project.file, *(file for file in files if file.name.lower().endswith("usdimporter.ini"))])


def _file(project: Project) -> Path:
    return project.store / "index" / "editor.json"


def remember(project: Project, engine: Installed, config: str, options: dict[str, Any]) -> None:
    """`config` is the stamp from before the editor started."""
    run = {"version": engine.version, "engine": engine.stamp, "config": config, "options": options}
    with contextlib.suppress(OSError):
        if run != FORMAT.read_table(_file(project), "run"):
            FORMAT.write(_file(project), {"run": run})


def recall(project: Project, engine: Installed | None) -> Known:
    run = FORMAT.read_table(_file(project), "run")
    version = engine.version if engine else project.version or run.get("version")
    options = run.get("options")
    if not isinstance(options, dict) or (run.get("version"), run.get("config")) != (version, config_stamp(project)):
        return Known(version, None, False)
    return Known(version, options, engine is not None and engine.stamp == run.get("engine"))
