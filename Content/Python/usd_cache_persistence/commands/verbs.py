"""The verbs that the terminal and the commandlet offer, in the order of their help."""

import importlib
from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.commands.runner import Verb, words_of
from usd_cache_persistence.errors import EngineError

_FILES = """
    cache.check cache.fix cache.status cache.undo cache.list cache.stages cache.why cache.warm cache.relink
    cache.prune cache.pin cache.unpin cache.forget cache.budget cache.retire cache.upgrade
    world.play world.list world.show world.diff world.verify world.forget world.import_ world.export world.lint
    world.check world.migrate
    world.save world.resume world.eject world.move init report doctor selftest
"""
MODULES = [f"{__package__}.{name}" for name in _FILES.split()]

# Only a farm's tasks ask for these. No command line offers them.
FOR_FARMS = [f"{__package__}.cache.{name}" for name in ("shard", "merge")]


def asked_for(words: str, modules: Sequence[str] = (*MODULES, *FOR_FARMS)) -> type[Verb[Any]]:
    """Return the verb that a request from another process names."""
    for module in modules:
        if words_of(module) == words:
            return importlib.import_module(module).Request
    raise EngineError(f"The project's plugin is too old for `{words}`. Run `ucp install`.")


def load(modules: Sequence[str], words: Sequence[str] = ()) -> list[type[Verb[Any]]]:
    """Import the verb that `words` start with, or else all of them. Importing all takes longer than most commands."""
    commands = {" ".join(words[:1]), " ".join(words[:2])}
    named = [module for module in modules if words_of(module) in commands]
    return [importlib.import_module(module).Request for module in named or modules]
