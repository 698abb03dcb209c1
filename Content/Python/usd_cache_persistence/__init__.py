"""See, warm and prune Unreal's USD asset cache; save, read and resume streamed world state."""

from __future__ import annotations

import sys

from usd_cache_persistence.errors import (
    CancelledError,
    DamagedError,
    EngineError,
    NewerFormatError,
    RefusedError,
    UcpError,
    UnsupportedError,
    UsageError,
)

__version__ = "0.1.0"
__all__ = [
    "Budgets",
    "Cache",
    "CancelledError",
    "DamagedError",
    "EngineError",
    "NewerFormatError",
    "RefusedError",
    "Snapshots",
    "UcpError",
    "UnsupportedError",
    "UsageError",
    "World",
    "open_cache",
    "open_snapshots",
    "open_world",
]

# The editor imports this package at every start, so the rest is imported on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.cache.ports import Budgets
    from usd_cache_persistence.commands.cache import Cache
    from usd_cache_persistence.commands.snapshots import Snapshots, open_snapshots
    from usd_cache_persistence.commands.world import World
    from usd_cache_persistence.editor.console import open_cache, open_world

_HOMES = {
    "Budgets": "cache.ports",
    "Cache": "commands.cache",
    "Snapshots": "commands.snapshots",
    "World": "commands.world",
    "open_cache": "editor.console",
    "open_snapshots": "commands.snapshots",
    "open_world": "editor.console",
}
_IN_THE_EDITOR = ("Cache", "World", "open_cache", "open_world")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # An editor has always imported it. Trying to would find the unreal-stub package, which does not parse.
    if name in _IN_THE_EDITOR and "unreal" not in sys.modules:
        raise EngineError(f"{name} needs the Unreal Editor. Outside it, call fake_unreal.install(), or use `ucp`.")
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)


def __dir__() -> list[str]:
    return __all__
