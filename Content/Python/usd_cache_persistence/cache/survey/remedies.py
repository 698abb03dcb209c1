"""The commands that clear a finding about one cache."""

from __future__ import annotations

import re

from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.base.wording import CONTROL
from usd_cache_persistence.cache.workspace import Workspace

# What a command would take for a variable, or a terminal could not show. A wildcard stands in for each.
_UNTYPABLE = re.compile(rf"\$(?=\{{)|{CONTROL}")


def command(workspace: Workspace, verb: str, *arguments: str) -> tuple[str, ...]:
    """Return a command about this cache. It names the cache unless that is the project's default."""
    is_default = workspace.path.lower() == workspace.policy_file.default_cache.lower()
    return ("cache", verb, *arguments) if is_default else ("cache", verb, *arguments, "--cache", workspace.path)


def automatic(workspace: Workspace, verb: str, *arguments: str) -> Remedy:
    """Return a remedy that needs no decision, and that `cache fix` therefore carries out."""
    return Remedy((command(workspace, verb, *arguments),), automatic=True)


def by_decision(workspace: Workspace, verb: str, *arguments: str) -> Remedy:
    """Return a remedy that only a person may choose."""
    return Remedy((command(workspace, verb, *arguments),))


def stage_argument(stage: str) -> str:
    """Return a stage's name in a form that a command reads as that name, and not as a flag or a variable."""
    name = _UNTYPABLE.sub("?", stage)
    return f"./{name}" if name.startswith("-") or name != name.strip() else name
