"""The findings of `cache check`, and commands to copy, as the page gets them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.shell import Shell, quoted
from usd_cache_persistence.commands.cache.common.checking import CheckResult


def for_every_shell(words: Sequence[str]) -> dict[str, str]:
    """Return a command by the name of each shell, leaving out those in which it is the same as in POSIX.

    The page may be read on another machine than the one that wrote it, so its reader chooses the shell.
    """
    lines = {shell.name: " ".join(["ucp", *(quoted(word, shell) for word in words)]) for shell in Shell}
    posix = Shell.POSIX.name
    return {name: line for name, line in lines.items() if name == posix or line != lines[posix]}


def check_data(result: CheckResult, only_cache: str | None) -> dict[str, Any]:
    """`only_cache` is the one that `--cache` named, if any."""
    scope = ("--cache", only_cache) if only_cache else ()
    return {
        "findings": [_finding(finding) for finding in result.findings],
        "notes": list(result.notes),
        "caches": list(result.caches),
        "wholeProject": only_cache is None,
        "fix": for_every_shell(("cache", "fix", "--apply", *scope)),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "severity": finding.severity,
        "message": finding.message,
        "code": finding.code,
        "commands": [for_every_shell(words) for words in finding.remedy.commands],
        "automatic": finding.remedy.automatic,
    }
