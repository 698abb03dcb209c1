"""All that a command can ask of a running editor. Commands are handed one, and never import the engine."""

import platform
from collections.abc import Iterator

import unreal

from usd_cache_persistence import __version__
from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.engine import registry, runtime, slow_task, source_control
from usd_cache_persistence.engine.cache import caches
from usd_cache_persistence.engine.cache.remover import LiveRemover
from usd_cache_persistence.engine.contract import suite
from usd_cache_persistence.engine.game import actors, classes, resuming, running, saving, settings
from usd_cache_persistence.errors import UcpError


class LiveEditor:
    """It holds nothing, so it stays good across play sessions."""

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

    require_persistence = staticmethod(running.require_enabled)
    classes = classes.LiveClasses
    running_settings = staticmethod(settings.running)
    tagged_struct = staticmethod(settings.tagged_struct)
    actors = actors.Actors
    restore = resuming.Restore
    save = staticmethod(saving.save)
    open_map = staticmethod(resuming.open_map)
    start = staticmethod(resuming.start)
    resume = staticmethod(resuming.resume)
    play = staticmethod(resuming.play)
    snapshots_in_use = staticmethod(resuming.in_use)

    def build(self) -> str:
        return unreal.SystemLibrary.get_engine_version()

    def examine(self) -> Iterator[Finding]:
        yield Finding(
            "note",
            f"Engine {runtime.version()}, Python {platform.python_version()}, plugin {__version__}.",
            code="engine",
            subject="engine",
        )
        try:
            runtime.require_usd()
            yield Finding(
                "note",
                f"USD Importer plugin: on, with the {runtime.cache_class()} cache.",
                code="plugin",
                subject="USDImporter",
            )
        except UcpError as error:
            yield Finding("error", str(error), code="plugin", subject="USDImporter")
        try:
            from pxr import Usd

            yield Finding("note", f"pxr: USD {'.'.join(map(str, Usd.GetVersion()))}.", code="pxr", subject="pxr")
        except ImportError:
            yield Finding(
                "error",
                "pxr cannot be imported. The USD Importer plugin provides it: enable that.",
                code="pxr",
                subject="pxr",
            )
        try:
            running.require_enabled()
            yield Finding(
                "note",
                "Level Streaming Persistence plugin: on, with its Python API.",
                code="plugin",
                subject="LevelStreamingPersistence",
            )
        except UcpError as error:
            yield Finding("warning", str(error), code="plugin", subject="LevelStreamingPersistence")
        provider = source_control.provider()
        if provider and not source_control.is_reachable():
            yield Finding(
                "error",
                f"Source control: {provider} does not answer. Log in, or reconnect.",
                code="source-control",
                subject=provider or "none",
            )
        elif provider:
            yield Finding("note", f"Source control: {provider}.", code="source-control", subject=provider or "none")
        else:
            remedy = "If the project uses it, connect the editor; before 5.8 a commandlet also needs --full-editor."
            yield Finding(
                "note",
                f"Source control: off, so a read-only file stops a command. {remedy}",
                code="source-control",
                subject=provider or "none",
            )
