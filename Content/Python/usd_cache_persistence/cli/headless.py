"""Running one command on the headless engine, in this process."""

from pathlib import Path
from typing import Any

import fake_unreal
from usd_cache_persistence.base.progress import Watcher
from usd_cache_persistence.commands.runner import Context, Outcome, Verb
from usd_cache_persistence.errors import EngineError

VERSIONS = fake_unreal.VERSIONS


def run(file: Path, version: str, verb: Verb[Any], full_editor: bool, watch: Watcher) -> Outcome:
    editor = fake_unreal.install(version, file, commandlet=not full_editor, unattended=True)
    ended: list[Outcome] = []
    try:
        # It imports `unreal`, which is only now in place.
        from usd_cache_persistence.engine.editor import LiveEditor

        Context.inside(LiveEditor(), watch).serve(verb, ended.append)
        while not ended:
            editor.tick()
    except (fake_unreal.EngineCrash, fake_unreal.EnsureFailed) as crash:
        raise EngineError(f"The headless engine stopped where a real editor would crash: {crash}") from None
    finally:
        editor.close()
    return ended[0]
