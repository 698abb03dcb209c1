"""The USD Cache menu. Each function gathers the selection, calls a command, and returns what is to be shown.

`selected` is true when the entry was chosen from a cache's right-click menu, and so is about that cache.
"""

from __future__ import annotations

import unreal

from usd_cache_persistence import api
from usd_cache_persistence.api import Cache
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.source.reader import StageUse
from usd_cache_persistence.commands import selftest as selftest_verb
from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.editor import dialogs
from usd_cache_persistence.engine import registry, runtime, slow_task
from usd_cache_persistence.engine.cache import maps, stage_actors
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.engine.game import running
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.project.policy import Policy

# How many of the selected assets `why` explains.
MOST_ASSETS = 10


def _selected_assets() -> list[str]:
    return [str(data.package_name) for data in unreal.EditorUtilityLibrary.get_selected_asset_data()]


def _selected_stages() -> list[StageUse]:
    return stage_actors.uses_of(unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors())


def _caches_of_open_level() -> list[str]:
    """Return the caches that the open level's stage actors name."""
    uses = stage_actors.uses_of(stage_actors.with_a_stage()) if runtime.has_usd() else []
    return sorted({use.cache for use in uses if use.cache})


def _cache(selected: bool) -> Cache:
    """Return the selected cache; or else the level's, if it has just one; or else the project's."""
    if selected and len(_selected_assets()) != 1:
        raise UsageError("Select one USD asset cache in the content browser.")
    candidates = _selected_assets() if selected else _caches_of_open_level()
    return Cache(candidates[0] if len(candidates) == 1 else None, slow_task.watch)


def _every_cache(selected: bool) -> Cache:
    """Return the selected cache, or else the handle whose commands cover all of the project's."""
    return _cache(selected=True) if selected else Cache(None, slow_task.watch)


def status(selected: bool = False) -> Result:
    return _cache(selected).status()


def entries(selected: bool = False) -> Result:
    return _cache(selected).list()


def stages(selected: bool = False) -> Result:
    return _cache(selected).stages()


def check(selected: bool = False) -> Result:
    return _every_cache(selected).check()


def budget(selected: bool = False) -> Result:
    return _cache(selected).budget()


def warm_policy(selected: bool = False) -> Result:
    return _cache(selected).warm()


def warm_level(selected: bool = False) -> Result:
    cache = _every_cache(selected)
    runtime.require_not_playing("Warming")
    return cache.warm(maps=maps.open_levels()[:1])


def pin_actors(selected: bool = False) -> str:
    runtime.require_usd()
    runtime.require_not_playing("Pinning the selection")
    uses = _selected_stages()
    if not uses:
        raise UsageError("Select one or more USD stage actors that have a stage, in the level.")
    results = []
    for use in uses:
        cache = _cache(selected=True) if selected else Cache(use.cache or None)
        results.append(str(cache.pin(use.stage)))
    return "\n".join(results)


def unpin(selected: bool = False) -> Result | str | None:
    """Ask which pin to remove. The selected stage actor's is suggested, or else the first."""
    cache = _cache(selected)
    policy = Policy(runtime.project()).for_cache(cache.path)
    pins = [*policy.pinned_stages, *policy.pinned_assets]
    if not pins:
        return f"Nothing is pinned in {cache.path}."
    chosen = [] if running.is_playing() else _selected_stages()
    names = (runtime.project().name_of(use.stage) for use in chosen)
    suggestion = next((name for name in names if name in pins), pins[0])
    pin = dialogs.ask(f"Unpin which of {some(pins, 5)}?", suggestion)
    return cache.unpin(pin) if pin else None


def why() -> str:
    runtime.require_usd()
    if not _selected_assets():
        raise UsageError("Select a cached asset in the content browser.")
    registry.complete()
    return "\n\n".join(map(_explain_asset, _selected_assets()[:MOST_ASSETS]))


def _explain_asset(package: str) -> str:
    """Ask the cache that refers to an asset, if there is one."""
    referencers = registry.References().to(package)
    owners = [name for name in referencers if registry.class_of(name).startswith("UsdAssetCache")]
    try:
        cache = Cache(owners[0]) if owners else _cache(selected=False)
        return str(cache.why(package))
    except UcpError as error:
        return str(error)


def prune(selected: bool = False) -> Result | None:
    plan = _cache(selected).prune()
    if not plan.remove:
        return plan
    if not dialogs.confirm(dialogs.CACHE, plan, "Remove these entries? They go to the trash first."):
        return None
    return plan.apply()


def update_level(selected: bool = False) -> Result | None:
    """Show what relinking would do to the open level and its sublevels, and ask before doing it."""
    runtime.require_not_playing("Updating a level")
    levels = [level for level in maps.open_levels() if maps.is_map(level)]
    if not levels:
        raise UsageError("This level has never been saved. Save it, and try again.")
    cache = _every_cache(selected)
    plan = cache.relink(levels)
    if not plan.has_work:
        return plan
    if not dialogs.confirm(
        dialogs.CACHE, plan, "Apply this? The level will be closed while it is changed, and then opened again."
    ):
        return None
    return cache.relink(levels, apply=True)


def fix(selected: bool = False) -> Result | None:
    cache = _every_cache(selected)
    plan = cache.fix()
    if not any(each.has_work for each in plan.caches):
        return plan
    if not dialogs.confirm(dialogs.CACHE, plan, "Apply this? What it removes or overwrites goes to the trash first."):
        return None
    return cache.fix(apply=True)


def undo(selected: bool = False) -> Result:
    return _every_cache(selected).undo()


def report(selected: bool = False) -> None:
    written = _cache(selected).report() if runtime.has_usd() else api.report()
    unreal.SystemLibrary.launch_url(written.file.as_uri())


def open_policy(selected: bool = False) -> None:
    file = runtime.project().policy_file
    if not file.exists():
        api.init()
    unreal.SystemLibrary.launch_url(file.as_uri())


def selftest() -> None:
    what = "The self-test works in a scratch folder, which it removes, and briefly plays the open level."
    if dialogs.confirm(dialogs.CACHE, what, "Run it now?"):
        pending = Context.inside(LiveEditor()).run(selftest_verb.Request())
        assert isinstance(pending, Pending)
        dialogs.show_when_done(dialogs.CACHE, pending.job, always=True)
