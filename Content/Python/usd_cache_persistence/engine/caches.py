"""Finding, creating and wrapping a cache."""

from __future__ import annotations

from datetime import datetime
from functools import cached_property
from pathlib import Path

import unreal

from usd_cache_persistence.cache.ports import Options
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.engine import maps, packages, registry, runtime, source_control, stage_actors
from usd_cache_persistence.engine.assets import CacheAssets
from usd_cache_persistence.engine.budgeted_assets import BudgetedAssets
from usd_cache_persistence.engine.budgeted_backend import Budgeted
from usd_cache_persistence.engine.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.directory_backend import Directory
from usd_cache_persistence.errors import UcpError, UsageError


class LiveEditor:
    def __init__(self) -> None:
        self.version = runtime.version()
        self.working_copy = source_control.working_copy()

    @cached_property
    def _defaults(self) -> Options:
        return stage_actors.default_options()

    def default_options(self) -> Options:
        return self._defaults

    def unsaved_packages(self) -> list[str]:
        return packages.unsaved()

    def maps_using(self, cache: str) -> list[str]:
        return maps.using(cache)

    def map_files(self, package: str) -> list[Path]:
        return maps.files_of(package)


def wrap(cache: object) -> CacheAssets:
    if isinstance(cache, unreal.Object) and hasattr(cache, "get_all_tracked_assets"):
        return DirectoryAssets(cache)
    if isinstance(cache, unreal.Object) and hasattr(cache, "refresh_storage"):
        return BudgetedAssets(cache)
    if isinstance(cache, unreal.Object):
        raise UsageError(f"{cache.get_path_name()} is a {cache.get_class().get_name()}, not a USD asset cache.")
    raise UsageError(f"A cache is named by its path, or is an unreal.UsdAssetCache, not a {type(cache).__name__}.")


def find(package: str) -> CacheAssets | None:
    # Asked first, since loading what is not there makes the engine log a warning.
    if not packages.is_loaded(package) and not packages.file_of(package).exists():
        if maps.is_map(package):
            raise UsageError(f"{package} is a map, not a USD asset cache.")
        return None
    cache = unreal.load_asset(package)
    if cache is None and packages.file_of(package).exists():
        raise UcpError(f"The editor cannot load {packages.file_of(package)}. Sync it again, or restore it.")
    return wrap(cache) if cache is not None else None


def attach(workspace: Workspace, assets: CacheAssets | None) -> None:
    if isinstance(assets, BudgetedAssets):
        workspace.budgeted = Budgeted(assets)
    elif isinstance(assets, DirectoryAssets):
        workspace.directory = Directory(assets)


def workspace(policy: Policy, package: str, now: datetime) -> Workspace:
    runtime.require_usd()
    registry.complete()
    opened = Workspace(runtime.project(), LiveEditor(), policy, package, now)
    attach(opened, find(package))
    return opened


def create(workspace: Workspace) -> None:
    folder, _, name = workspace.path.rpartition("/")
    if not packages.folder_of(folder):
        raise UsageError(f"{workspace.path} is not in a content folder. Use a path under /Game.")
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    cache = tools.create_asset(name, folder, unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())
    if cache is None:
        raise UcpError(f"The editor could not create {workspace.path}. Its log has the cause.")
    attach(workspace, wrap(cache))
    workspace.save_cache()
