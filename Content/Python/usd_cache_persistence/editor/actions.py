"""What each menu entry does: gather the selection, call the command, show its result."""

from __future__ import annotations

import traceback
from typing import Any, Callable

import unreal

from usd_cache_persistence import api
from usd_cache_persistence.api import Cache, World
from usd_cache_persistence.commands import selftest as selftest_verb
from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, translated
from usd_cache_persistence.editor import dialogs, hooks
from usd_cache_persistence.engine import registry, runtime, slow_task
from usd_cache_persistence.engine.cache import maps, stage_actors
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.engine.game import running
from usd_cache_persistence.engine.ticks import Job
from usd_cache_persistence.errors import CancelledError, UcpError, UsageError
from usd_cache_persistence.world.store import NameTakenError

CACHE_TITLE, WORLD_TITLE = "USD Cache", "World State"
MOST_ASSETS = 10


def run(action: str, *arguments: Any) -> None:
    try:
        with translated():
            result = ACTIONS[action](*arguments)
    except Exception as error:
        result = _explained(error)
    if result is not None:
        dialogs.show(CACHE_TITLE if ACTIONS[action] in _CACHE else WORLD_TITLE, result)


def _explained(error: BaseException) -> str:
    if isinstance(error, UcpError):
        return str(error)
    runtime.warn("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    advice = "The Output Log has the details. Tools > USD Cache > Self-Test may say why."
    return f"Unexpected {type(error).__name__}: {error}\n{advice}"


def _selected_assets() -> list[str]:
    return [str(data.package_name) for data in unreal.EditorUtilityLibrary.get_selected_asset_data()]


def _level_uses() -> list[str]:
    """The caches that the open level's stage actors name."""
    uses = stage_actors.uses_of(stage_actors.with_a_stage()) if runtime.has_usd() else []
    return sorted({use.cache for use in uses if use.cache})


def _cache(selected: bool) -> Cache:
    """The selected cache; or else the level's, if it has just one; or else the project's."""
    if selected and len(_selected_assets()) != 1:
        raise UsageError("Select one USD asset cache in the content browser.")
    candidates = _selected_assets() if selected else _level_uses()
    return Cache(candidates[0] if len(candidates) == 1 else None, slow_task.watch)


def status(selected: bool = False) -> Result:
    return _cache(selected).status()


def warm_level(selected: bool = False) -> Result:
    cache = _cache(True) if selected else Cache(None, slow_task.watch)
    runtime.require_not_playing("Warming")
    return cache.warm(maps=maps.open_levels()[:1])


def pin_actors(selected: bool = False) -> str:
    runtime.require_usd()
    runtime.require_not_playing("Pinning the selection")
    uses = stage_actors.uses_of(unreal.get_editor_subsystem(unreal.EditorActorSubsystem).get_selected_level_actors())
    if not uses:
        raise UsageError("Select one or more USD stage actors that have a stage, in the level.")
    return "\n".join(str((_cache(True) if selected else Cache(use.cache or None)).pin(use.stage)) for use in uses)


def why() -> str:
    runtime.require_usd()
    if not _selected_assets():
        raise UsageError("Select a cached asset in the content browser.")
    registry.complete()
    answers = []
    for package in _selected_assets()[:MOST_ASSETS]:
        users = registry.References().to(package)
        owners = [name for name in users if registry.class_of(name).startswith("UsdAssetCache")]
        try:
            answers.append(str((Cache(owners[0]) if owners else _cache(False)).why(package)))
        except UcpError as error:
            answers.append(str(error))
    return "\n\n".join(answers)


def prune(selected: bool = False) -> Result | None:
    plan = _cache(selected).plan_prune()
    if not plan.remove:
        return plan
    return plan.apply() if dialogs.confirm(CACHE_TITLE, plan, "Remove these? They go to the trash first.") else None


def undo(selected: bool = False) -> Result:
    return _cache(selected).undo()


def report(selected: bool = False) -> None:
    file = (_cache(selected).report() if runtime.has_usd() else api.report()).file
    unreal.SystemLibrary.launch_url(file.as_uri())


def open_policy(selected: bool = False) -> None:
    file = runtime.project().policy_file
    if not file.exists():
        api.init()
    unreal.SystemLibrary.launch_url(file.as_uri())


def _report_when_done(title: str, job: Job[Result], always: bool) -> None:
    def done(job: Job[Result]) -> None:
        if job.error and not isinstance(job.error, CancelledError):
            dialogs.show(title, _explained(job.error))
        elif job.value and (always or job.value.notes):
            dialogs.show(title, job.value)

    job.when_done(done)


def selftest() -> None:
    what = "The self-test works in a scratch folder, which it removes, and briefly plays the open level."
    if dialogs.confirm(CACHE_TITLE, what, "Run it now?"):
        pending = Context.inside(LiveEditor()).run(selftest_verb.Request())
        assert isinstance(pending, Pending)
        _report_when_done(CACHE_TITLE, pending.job, always=True)


def save() -> Result | None:
    running.Game()
    name = dialogs.ask("Snapshot name (empty for the map and the time)", "")
    if name is None:
        return None
    try:
        result = World().save(name.strip() or None)
    except NameTakenError:
        if not dialogs.confirm(WORLD_TITLE, f'A snapshot "{name.strip()}" exists.', "Overwrite it?"):
            return None
        result = World().save(name, overwrite=True)
    hooks.refresh_snapshot_menu()
    return result


def resume(name: str) -> None:
    pending = World().resume(name, on_waiting=lambda text: dialogs.show(WORLD_TITLE, text))
    _report_when_done(WORLD_TITLE, pending.job, always=False)


def eject() -> Result:
    return World().eject()


def move_to_persistent() -> Result:
    return World().move()


def move_to_level() -> Result | None:
    running.Game()
    level = dialogs.ask("Level to move to", "")
    return None if level is None else World().move(level=level)


def snapshots() -> Result:
    return World().list()


def lint() -> Result:
    return World().lint()


_CACHE = (status, warm_level, pin_actors, why, prune, undo, report, open_policy, selftest)
_WORLD = (save, resume, eject, move_to_persistent, move_to_level, snapshots, lint)
# By the name that a menu entry gives.
ACTIONS: dict[str, Callable[..., object]] = {action.__name__: action for action in (*_CACHE, *_WORLD)}
