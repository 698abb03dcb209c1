"""A config file as the engine reads it. That is stricter than `ini`, which reads our own policy file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from usd_cache_persistence.formats.ini import IniFile, Setting, split_lines, split_operator
from usd_cache_persistence.formats.text import read_text

_OPERATORS = "+-.!^@*~"
# The operators that empty a list.
CLEARING = ("!", "^")

# A line is made of these: a quoted string, a comment, a brace, other text, or a single slash.
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"?|//.*|[{}]|[^"{}/]+|/')


def read_engine_ini(path: Path) -> IniFile:
    """Read a config file. A missing file reads as an empty one."""
    source = read_text(path)
    ini = IniFile(source, split_lines(source.text))
    section = ""
    for number, line in _logical_lines(ini.lines):
        name, equals, value = line.partition("=")
        # The engine does not take an indented header for one, nor a header that has text after it.
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
            ini.sections.append((number, section))
        elif equals and name.strip():
            operator, key = split_operator(name.strip(), _OPERATORS)
            ini.settings.append(Setting(number, section, operator, key.strip(), value.strip()))
        elif line.strip():
            ini.strays.append((number, section))
    return ini


def _logical_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each line without its comments, and its number. A line goes on after a backslash, and inside braces."""
    first_number = 0
    open_braces = 0
    parts: list[str] = []
    for number, line in enumerate(lines, start=1):
        if not parts:
            if line.lstrip().startswith((";", "#")):
                continue
            first_number = number
        text, open_braces = _without_comment_and_braces(line, open_braces)
        parts.append(text.removesuffix("\\"))
        goes_on = open_braces or text.endswith("\\")
        if not goes_on or number == len(lines):
            yield first_number, " ".join(parts).rstrip()
            parts = []


def _without_comment_and_braces(line: str, open_braces: int) -> tuple[str, int]:
    """Return what is left of a line, and how many braces are open after it."""
    kept = []
    for piece in _PIECE.findall(line.rstrip("\r\n")):
        if piece == "{":
            open_braces += 1
        elif piece == "}" and open_braces:
            open_braces -= 1
        elif not piece.startswith("//"):
            kept.append(piece)
    return "".join(kept), open_braces


def engine_values(settings: Iterable[Setting]) -> list[Setting]:
    """Return the lines of one key that are in effect once the engine has applied their operators.

    `+` adds a value unless it is there, `.` adds it anyway, and `-` removes one copy of it. A line with no operator
    replaces the last value only.
    """
    kept: dict[int, Setting] = {}
    # So that a list of thousands takes no search for each line.
    lines_by_value: dict[str, list[int]] = {}
    for setting in settings:
        operator = setting.operator
        if operator in CLEARING:
            kept.clear()
            lines_by_value.clear()
        elif operator == "" and kept:
            _, replaced = kept.popitem()
            lines_by_value[replaced.text].pop()
        copies = lines_by_value.setdefault(setting.text, [])
        if operator == "-" and copies:
            del kept[copies.pop()]
        elif operator in ("", ".") or (operator == "+" and not copies):
            kept[setting.line] = setting
            copies.append(setting.line)
    return list(kept.values())
