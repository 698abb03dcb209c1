"""Which folder a directory cache keeps its assets in. Two caches on one folder take each other's names and files."""

from __future__ import annotations

import itertools

from usd_cache_persistence.cache.files import directory_of
from usd_cache_persistence.cache.source import CacheClass, saved_cache
from usd_cache_persistence.cache.surroundings import caches_of
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.usd_exports import SavedCache
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.policy import Policy


def _beside(cache: str) -> str:
    return directory_of(cache, SavedCache({}))


def for_new_cache(path: str, policy: Policy, content: Content) -> str:
    """The default cache gets the engine's choice, and any other a folder that is neither in nor around another's."""
    if chosen := policy.for_cache(path).asset_directory:
        return chosen
    if path.lower() == policy.default_cache.lower():
        return _beside(path)
    taken = [_beside(policy.default_cache), *(policy.for_cache(cache).asset_directory for cache in policy.caches)]
    taken += [directory_of(each.package, saved_cache(each.file) or SavedCache({})) for each in caches_of(content)]
    others = [f"{folder.lower()}/" for folder in taken if folder.count("/") > 1]
    at_the_top = (f"/Game/{short_name(path)}_Assets{number or ''}" for number in itertools.count())
    return next(
        folder
        for folder in itertools.chain([f"{path}_Assets"], at_the_top)
        if not any(f"{folder.lower()}/".startswith(other) or other.startswith(f"{folder.lower()}/") for other in others)
    )


def of(workspace: Workspace) -> str:
    """Where it is, or will be. Empty for a budgeted cache."""
    source = workspace.source
    if source.exists or source.cache_class is CacheClass.BUDGETED:
        return source.directory
    return for_new_cache(workspace.path, workspace.policy_file, workspace.content)
