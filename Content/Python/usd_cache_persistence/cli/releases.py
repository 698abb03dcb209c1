"""The release of the plugin that an editor would load, which need not be the release of this `ucp`."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.commands.runner import Verb
from usd_cache_persistence.errors import EngineError
from usd_cache_persistence.formats.text import read_text
from usd_cache_persistence.formats.uproject import PLUGIN


def _release_in(folder: str | Path) -> str:
    """A plugin that is absent, or does not say, is taken to be of this release."""
    if not folder:
        return __version__
    named = re.search(r'"VersionName"\s*:\s*"([^"]*)"', read_text(Path(folder, f"{PLUGIN}.uplugin")).text)
    return named[1] if named else __version__


def newer_release(folder: str | Path) -> str:
    """Return the release of the plugin in a folder if it is newer than this one, and else nothing."""
    release = _release_in(folder)
    return release if version_numbers(release) > version_numbers(__version__) else ""


def older_release(folder: str | Path) -> str:
    """Return the release of the plugin in a folder if it is older than this one, and else nothing."""
    release = _release_in(folder)
    return release if version_numbers(release) < version_numbers(__version__) else ""


def older_plugin_note(release: str) -> str:
    return (
        f"The project has {PLUGIN} {release}, and this is {__version__}. Whatever runs in an editor, a prune "
        "included, follows the older release's rules. Run `ucp install` to upgrade the project."
    )


def require_known_flags(release: str, verb: Verb[Any], given: Collection[str]) -> None:
    """Refuse a flag that release 0.1 lacks, since it would fail with a traceback. Later ones refuse it themselves."""
    if version_numbers(release)[:2] == (0, 1) and (flags := verb.new_flags(given)):
        raise EngineError(f"The project's plugin is too old for `{verb.words} {' '.join(flags)}`. Run `ucp install`.")
