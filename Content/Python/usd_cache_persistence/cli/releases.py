"""The release of the plugin that a project holds, which need not be this one."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.commands.runner import Verb
from usd_cache_persistence.errors import EngineError
from usd_cache_persistence.formats.text import read_text
from usd_cache_persistence.formats.uproject import PLUGIN
from usd_cache_persistence.project.paths import Project


def _numbers(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def _release_in(folder: str | Path) -> str:
    named = re.search(r'"VersionName"\s*:\s*"([^"]*)"', read_text(Path(folder, f"{PLUGIN}.uplugin")).text)
    return named[1] if named else __version__


def newer_release(folder: Path) -> str:
    """Empty unless the plugin there is newer than this one."""
    release = _release_in(folder)
    return release if _numbers(release) > _numbers(__version__) else ""


def older_release(project: Project) -> str:
    """Empty unless the project has an older plugin than this one."""
    release = _release_in(project.plugins[PLUGIN]) if PLUGIN in project.plugins else __version__
    return release if _numbers(release) < _numbers(__version__) else ""


def lags(release: str) -> str:
    return (
        f"The project has {PLUGIN} {release}, and this is {__version__}. What runs in an editor goes by the older "
        "release's rules, a prune too. Run `ucp install`."
    )


def require_known(release: str, verb: Verb[Any], given: Collection[str]) -> None:
    """Release 0.1 fails with a traceback on a flag that it lacks. Later ones refuse it themselves."""
    if _numbers(release)[:2] == [0, 1] and (flags := verb.new_flags(given)):
        raise EngineError(f"The project's plugin is too old for `{verb.words} {' '.join(flags)}`. Run `ucp install`.")
