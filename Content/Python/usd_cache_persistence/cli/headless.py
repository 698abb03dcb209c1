"""Running one command on the headless engine, in this process."""

from pathlib import Path
from typing import Any

import fake_unreal
from usd_cache_persistence.base.progress import Watcher
from usd_cache_persistence.commands.runner import Context, Outcome, Verb
from usd_cache_persistence.errors import EngineError


def run(file: Path, version: str, verb: Verb[Any], full_editor: bool, watch: Watcher) -> Outcome:
    """Start the headless engine on a project's sandbox, and tick it until the verb has ended."""
    editor = fake_unreal.install(version, file, commandlet=not full_editor, unattended=True)
    outcomes: list[Outcome] = []
    try:
        # It imports `unreal`, which is only now in place.
        from usd_cache_persistence.engine.editor import LiveEditor

        Context.inside(LiveEditor(), watch).serve(verb, outcomes.append)
        while not outcomes:
            editor.tick()
    except (fake_unreal.EngineCrash, fake_unreal.EnsureFailed) as crash:
        raise EngineError(f"The headless engine stopped where a real editor would crash: {crash}") from None
    finally:
        editor.close()
    return outcomes[0]
