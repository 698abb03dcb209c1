"""Running one command on the headless engine, in this process."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import fake_unreal
from usd_cache_persistence.commands import outcome
from usd_cache_persistence.commands.outcome import Outcome
from usd_cache_persistence.commands.table import Command, Context
from usd_cache_persistence.errors import EngineError
from usd_cache_persistence.progress import Watcher
from usd_cache_persistence.project import Project

VERSIONS = fake_unreal.VERSIONS


def run(
    file: Path, version: str, command: Command, arguments: dict[str, Any], full_editor: bool, watch: Watcher
) -> Outcome:
    editor = fake_unreal.install(version, file, commandlet=not full_editor, unattended=True)
    ended: list[Outcome] = []
    try:
        outcome.run(command, Context(Project.at(file, version), True, watch, version), arguments, ended.append)
        while not ended:
            editor.tick()
    except (fake_unreal.EngineCrash, fake_unreal.EnsureFailed) as crash:
        raise EngineError(f"The headless engine stopped where a real editor would crash: {crash}") from None
    finally:
        editor.close()
    return ended[0]
