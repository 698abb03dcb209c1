"""The verbs that the terminal and the commandlet offer, in the order of their help."""

import importlib
from typing import Any

from usd_cache_persistence.commands.runner import Verb

_FILES = """
    cache.status cache.list cache.why cache.warm cache.pin cache.unpin cache.prune cache.undo cache.budget cache.check
    world.play world.list world.show world.diff world.verify world.forget world.import_ world.export world.lint
    world.save world.resume world.eject world.move report doctor selftest
"""
VERBS: list[type[Verb[Any]]] = [importlib.import_module(f"{__package__}.{name}").Request for name in _FILES.split()]
