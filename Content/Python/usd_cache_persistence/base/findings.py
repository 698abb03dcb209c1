"""What a check, a lint or the doctor has to say."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from usd_cache_persistence.base.shell import command_line

Severity = Literal["error", "warning", "note"]
# One `+Ignore` line: a code, and a pattern for subjects. An empty pattern matches every subject.
Ignore = tuple[str, str]

CACHE_CODES = """
    no-match never-warmed stale gone lost-entries map-not-warm outdated missing-file dangling evicted-pin mismatched
    pins-over-budget over-budget damaged-record needs-upgrade no-cache other-cache sandbox ledger-not-moved
    unreadable-package unwarmed-map idle-pin moved-pin idle-removal absent-layer outside-layer unused-cache untracked
    shared-folder broken-reference warm-failed composition-error emptied-stage damaged-entry missing-cache
    half-upgraded upgraded-cache earlier-revision tuning-not-carried unchecked-uri
""".split()
WORLD_CODES = """
    setting plugin-off restart-needed damaged-snapshot unreadable-payload will-not-load missing-map missing-level
    missing-actor missing-class missing-property not-persisted redirected needs-editor missing-component missing-asset
    changed-type changed-class moved-actor unchecked unchecked-cells no-saves
""".split()
CODES = (*CACHE_CODES, *WORLD_CODES)


@dataclass(frozen=True)
class Remedy:
    """What clears a finding. With no commands, it takes something that only a person can do, as the message says."""

    # Each is the words that follow `ucp`. They are run in this order.
    commands: tuple[tuple[str, ...], ...] = ()
    # Whether they are safe to run unattended, and need nothing done first.
    automatic: bool = False

    def __str__(self) -> str:
        return ", then ".join(f"`{command_line(words)}`" for words in self.commands)

    def to_json(self) -> dict[str, object]:
        return {"commands": [list(words) for words in self.commands], "automatic": self.automatic}


_BY_HAND = Remedy()
# It copies the plugin into the project, and enables the engine plugins that it needs.
INSTALL = Remedy((("install",),))


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, or worth knowing."""

    severity: Severity
    message: str
    file: str = ""
    line: int = 0
    # A stable word, and the stage, asset, file or snapshot that it is about.
    code: str = ""
    subject: str = ""
    remedy: Remedy = _BY_HAND


def error(code: str, subject: object, message: str, remedy: Remedy = _BY_HAND) -> Finding:
    return Finding("error", message, code=code, subject=str(subject), remedy=remedy)


def warning(code: str, subject: object, message: str, remedy: Remedy = _BY_HAND) -> Finding:
    return Finding("warning", message, code=code, subject=str(subject), remedy=remedy)


def note(code: str, subject: object, message: str, remedy: Remedy = _BY_HAND) -> Finding:
    return Finding("note", message, code=code, subject=str(subject), remedy=remedy)


def messages(*findings: Iterable[Finding]) -> list[str]:
    return [finding.message for each in findings for finding in each]


def is_ignored(finding: Finding, ignores: Iterable[Ignore]) -> bool:
    """Whether an `+Ignore` line names a finding."""
    subject = finding.subject.replace("\\", "/")
    return any(code == finding.code and _fits(pattern or "*", subject) for code, pattern in ignores)


def _fits(pattern: str, subject: str) -> bool:
    """`*` matches anything, slashes too, and `?` any one character. Brackets are letters."""
    return fnmatch.fnmatchcase(subject.lower(), pattern.lower().replace("[", "[[]"))
