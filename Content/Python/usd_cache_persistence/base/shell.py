"""Command lines as a user can paste them. A file's name must arrive whole, and must never be run."""

from __future__ import annotations

import enum
import os
import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w./:+=-]+")
# Between double quotes, PowerShell acts on the first two and on typographic quotes, and cmd on the last three.
_SPECIAL_ON_WINDOWS = re.compile('[$`\u201c-\u201e"%!]')
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")


class Shell(enum.Enum):
    POSIX = enum.auto()
    POWERSHELL = enum.auto()
    CMD = enum.auto()


def users_shell() -> Shell:
    """On Windows, Git Bash sets SHELL and cmd sets PROMPT. PowerShell sets nothing that the others lack."""
    if sys.platform != "win32" or "SHELL" in os.environ:
        return Shell.POSIX
    return Shell.CMD if "PROMPT" in os.environ else Shell.POWERSHELL


def quoted(word: str, shell: Shell | None = None) -> str:
    """Return one word as it has to be typed."""
    shell = shell or users_shell()
    if _PLAIN.fullmatch(word):
        return word
    if shell is Shell.POSIX:
        return shlex.quote(word)
    if not _SPECIAL_ON_WINDOWS.search(word):
        return f'"{word}"'
    if shell is Shell.POWERSHELL:
        return "'" + _POWERSHELL_QUOTES.sub(lambda quote: quote[0] * 2, word) + "'"
    # cmd expands a variable even between quotes, so each percent sign is escaped outside them.
    return '"' + word.replace('"', '""').replace("%", '"^%"') + '"'


def command_line(words: Iterable[str]) -> str:
    """Return a whole command, from `ucp` on."""
    return " ".join(["ucp", *map(quoted, words)])
