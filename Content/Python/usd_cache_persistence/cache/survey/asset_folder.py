"""Which folder does a directory cache keep its assets in, or will it once it is created?

Two caches on one folder take each other's names and adopt each other's files, so a new one gets a folder of its own.
"""

from __future__ import annotations

import itertools

from usd_cache_persistence.cache.source.reader import CacheClass, default_directory, directory_of, saved_cache
from usd_cache_persistence.cache.survey.project import caches_of
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.policy import Policy


def asset_folder(workspace: Workspace) -> str:
    """Return the cache's folder, whether or not the cache exists yet. A budgeted cache has none."""
    source = workspace.source
    if source.exists or source.cache_class is CacheClass.BUDGETED:
        return source.directory
    return folder_for_new_cache(workspace.path, workspace.policy_file, workspace.content)


def folder_for_new_cache(path: str, policy: Policy, content: Content) -> str:
    """The default cache gets the engine's choice. Any other gets a folder that is neither in nor around another's."""
    if chosen := policy.for_cache(path).asset_directory:
        return chosen
    if path.lower() == policy.default_cache.lower():
        return default_directory(path)
    taken = _folders_in_use(policy, content)
    at_the_top = (f"/Game/{short_name(path)}_Assets{number or ''}" for number in itertools.count())
    candidates = itertools.chain([f"{path}_Assets"], at_the_top)
    return next(folder for folder in candidates if not any(_overlap(folder, other) for other in taken))


def _folders_in_use(policy: Policy, content: Content) -> list[str]:
    folders = [default_directory(policy.default_cache)]
    folders += [policy.for_cache(cache).asset_directory for cache in policy.caches]
    for cache in caches_of(content):
        saved = saved_cache(cache.file)
        folders.append(directory_of(cache.package, saved) if saved else default_directory(cache.package))
    # Nothing could lie outside a cache that has all of /Game.
    return [folder for folder in folders if folder.count("/") > 1]


def _overlap(first: str, second: str) -> bool:
    first, second = f"{first.lower()}/", f"{second.lower()}/"
    return first.startswith(second) or second.startswith(first)
