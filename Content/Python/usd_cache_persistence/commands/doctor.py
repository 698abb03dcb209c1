"""`doctor`, inside the engine."""

from __future__ import annotations

import platform
from collections.abc import Iterator

from usd_cache_persistence import __version__
from usd_cache_persistence.commands.checkup import check_project
from usd_cache_persistence.commands.views.base import Findings
from usd_cache_persistence.engine import game, runtime, source_control
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.findings import Finding


def _engine() -> Iterator[Finding]:
    yield Finding("note", f"Engine {runtime.version()}, Python {platform.python_version()}, plugin {__version__}.")
    try:
        runtime.require_usd()
        yield Finding("note", f"USD Importer plugin: on, with the {runtime.cache_class()} cache.")
    except UcpError as error:
        yield Finding("error", str(error))
    try:
        from pxr import Usd

        yield Finding("note", f"pxr: USD {'.'.join(map(str, Usd.GetVersion()))}.")
    except ImportError:
        yield Finding("error", "pxr cannot be imported. The USD Importer plugin provides it: enable that.")
    try:
        game.require_enabled()
        yield Finding("note", "Level Streaming Persistence plugin: on, with its Python API.")
    except UcpError as error:
        yield Finding("warning", str(error))
    provider = source_control.provider()
    if provider and not source_control.is_reachable():
        yield Finding("error", f"Source control: {provider} does not answer. Log in, or reconnect.")
    elif provider:
        yield Finding("note", f"Source control: {provider}.")
    else:
        remedy = "If the project uses it, connect the editor; before 5.8 a commandlet also needs --full-editor."
        yield Finding("note", f"Source control: off, so a read-only file stops a command. {remedy}")


def examine() -> Findings:
    return Findings([*_engine(), *check_project(runtime.project())])
