"""The Python console's way in."""

from __future__ import annotations

from usd_cache_persistence.commands.cache import Cache
from usd_cache_persistence.commands.world import World
from usd_cache_persistence.editor import dialogs
from usd_cache_persistence.engine import caches


def open_cache(cache: object = None) -> Cache:
    """The project's default cache, or one given by path or as an `unreal.UsdAssetCache`."""
    opened = Cache(cache, dialogs.watch)
    if isinstance(cache, str):
        # An asset of another class is refused now and not at the first command.
        caches.find(opened.path)
    return opened


def open_world() -> World:
    return World()
