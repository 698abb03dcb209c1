"""What a check, a lint or the doctor has to say."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
# A code, and a pattern for subjects, which may be empty.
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
    """In a pattern, `*` matches anything, slashes too."""
    patterns = (re.escape(pattern or "*") for code, pattern in ignores if code == finding.code)
    subject = finding.subject.replace("\\", "/")
    return any(re.fullmatch(re.sub(r"(\\\*)+", ".*", each).replace(r"\?", "."), subject, re.I) for each in patterns)
