"""What a check, a lint or the doctor has to say."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
# One `+Ignore` line: a code, and a pattern for subjects. An empty pattern matches every subject.
Ignore = tuple[str, str]

CACHE_CODES = """
    no-match never-warmed stale gone lost-entries map-not-warm outdated missing-file dangling evicted-pin mismatched
    pins-over-budget over-budget damaged-record needs-upgrade no-cache other-cache sandbox ledger-not-moved
    unreadable-package unwarmed-map idle-pin moved-pin idle-removal absent-layer outside-layer unused-cache untracked
    shared-folder broken-reference
""".split()
WORLD_CODES = """
    setting plugin-off restart-needed damaged-snapshot unreadable-payload will-not-load missing-map missing-level
    missing-actor missing-class missing-property not-persisted redirected needs-editor
""".split()
CODES = (*CACHE_CODES, *WORLD_CODES)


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


def error(code: str, subject: object, message: str) -> Finding:
    return Finding("error", message, code=code, subject=str(subject))


def warning(code: str, subject: object, message: str) -> Finding:
    return Finding("warning", message, code=code, subject=str(subject))


def note(code: str, subject: object, message: str) -> Finding:
    return Finding("note", message, code=code, subject=str(subject))


def messages(*findings: Iterable[Finding]) -> list[str]:
    return [finding.message for each in findings for finding in each]


def is_ignored(finding: Finding, ignores: Iterable[Ignore]) -> bool:
    """Whether an `+Ignore` line names a finding."""
    subject = finding.subject.replace("\\", "/")
    return any(code == finding.code and _fits(pattern or "*", subject) for code, pattern in ignores)


def _fits(pattern: str, subject: str) -> bool:
    """`*` matches anything, slashes too, and `?` any one character. Brackets are letters."""
    return fnmatch.fnmatchcase(subject.lower(), pattern.lower().replace("[", "[[]"))
