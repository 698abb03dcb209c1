"""All that a command can ask of a running editor. Commands are handed one, and never import the engine."""

import platform
from collections.abc import Iterator
from typing import Callable

import unreal

from usd_cache_persistence import __version__
from usd_cache_persistence.base import findings
from usd_cache_persistence.base.findings import Finding, Remedy
from usd_cache_persistence.engine import packages, registry, runtime, slow_task, source_control
from usd_cache_persistence.engine.cache import caches
from usd_cache_persistence.engine.cache.editing import LiveEditing
from usd_cache_persistence.engine.cache.remover import LiveRemover
from usd_cache_persistence.engine.contract import suite
from usd_cache_persistence.engine.game import actors, classes, resuming, running, saving, settings, streaming_log
from usd_cache_persistence.engine.game.restore import Restore
from usd_cache_persistence.errors import UcpError


class LiveEditor:
    """A table of the adapters' functions. It holds no state, so it stays good across play sessions."""

    project = staticmethod(runtime.project)
    version = staticmethod(runtime.version)
    headless = staticmethod(runtime.headless)
    is_commandlet = staticmethod(runtime.is_commandlet)
    require_not_playing = staticmethod(runtime.require_not_playing)
    say = staticmethod(runtime.say)
    warn = staticmethod(runtime.warn)
    watch = staticmethod(slow_task.watch)
    working_copy = staticmethod(source_control.working_copy)
    contract = staticmethod(suite.steps)

    has_usd = staticmethod(runtime.has_usd)
    require_usd = staticmethod(runtime.require_usd)
    find_cache = staticmethod(caches.find)
    wrap_cache = staticmethod(caches.wrap)
    create_cache = staticmethod(caches.create)
    scan_files = staticmethod(registry.scan_files)
    sync_with_disk = staticmethod(caches.sync_with_disk)
    source = staticmethod(caches.source)
    writer = staticmethod(caches.writer)
    remover = LiveRemover
    editing = LiveEditing

    require_persistence = staticmethod(running.require_enabled)
    classes = classes.LiveClasses
    running_settings = staticmethod(settings.running)
    tagged_struct = staticmethod(settings.tagged_struct)
    unsaved_packages = staticmethod(packages.unsaved)
    write_streaming_log = staticmethod(streaming_log.write)
    actors = actors.Actors
    restore = Restore
    save = staticmethod(saving.save)
    open_map = staticmethod(resuming.open_map)
    start = staticmethod(resuming.start)
    resume = staticmethod(resuming.resume)
    play = staticmethod(resuming.play)
    snapshots_in_use = staticmethod(resuming.in_use)

    def build(self) -> str:
        """Return the engine's whole version, with its changelist and its branch."""
        return unreal.SystemLibrary.get_engine_version()

    def examine(self) -> Iterator[Finding]:
        """Yield what `doctor` says of this editor."""
        versions = f"Engine {runtime.version()}, Python {platform.python_version()}, plugin {__version__}."
        yield findings.note("engine", "engine", versions)
        # A project may have installed only the world half, which needs nothing of USD.
        problem = findings.warning if running.has_manager_api() and not runtime.has_usd() else findings.error
        yield _examine_usd_importer(problem)
        yield _examine_pxr(problem)
        yield _examine_persistence()
        yield _examine_source_control()


def _examine_usd_importer(problem: Callable[[str, str, str, Remedy], Finding]) -> Finding:
    try:
        runtime.require_usd()
    except UcpError as error:
        return problem("plugin", "USDImporter", str(error), findings.INSTALL)
    return findings.note("plugin", "USDImporter", f"USD Importer plugin: on, with the {runtime.cache_class()} cache.")


def _examine_pxr(problem: Callable[[str, str, str, Remedy], Finding]) -> Finding:
    try:
        from pxr import Usd
    except ImportError:
        message = f"pxr cannot be imported. The USD Importer plugin provides it, and {findings.INSTALL} enables that."
        return problem("pxr", "pxr", message, findings.INSTALL)
    return findings.note("pxr", "pxr", f"pxr: USD {'.'.join(map(str, Usd.GetVersion()))}.")


def _examine_persistence() -> Finding:
    plugin = "LevelStreamingPersistence"
    try:
        running.require_enabled()
    except UcpError as error:
        return findings.warning("plugin", plugin, str(error), findings.INSTALL)
    return findings.note("plugin", plugin, "Level Streaming Persistence plugin: on, with its Python API.")


def _examine_source_control() -> Finding:
    provider = source_control.provider()
    if not provider:
        message = (
            "Source control: off, so a read-only file stops a command. If the project uses source control, connect "
            "the editor to it. Before 5.8, `ucp` then also needs --full-editor."
        )
        return findings.note("source-control", "none", message)
    if not source_control.is_reachable():
        message = f"Source control: {provider} does not answer. Log in, or reconnect."
        return findings.error("source-control", provider, message)
    return findings.note("source-control", provider, f"Source control: {provider}.")
