"""A config file as the engine reads it, which is stricter than our own policy file is read."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from usd_cache_persistence.formats.ini import IniFile, Setting
from usd_cache_persistence.formats.text import read_text

_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"?|//.*|[{}]|[^"{}/]+|/')


def _joined(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Without comments. A line goes on after a backslash, and inside braces."""
    first, depth, pieces = 0, 0, list[str]()
    for number, line in enumerate(lines, start=1):
        if not pieces and line.lstrip().startswith((";", "#")):
            continue
        first, own = first if pieces else number, []
        for piece in _PIECE.findall(line.rstrip("\r\n")):
            if piece == "{" or (piece == "}" and depth):
                depth += 1 if piece == "{" else -1
            elif not piece.startswith("//"):
                own.append(piece)
        text = "".join(own)
        pieces.append(text.removesuffix("\\"))
        if not (depth or text.endswith("\\")) or number == len(lines):
            yield first, " ".join(pieces).rstrip()
            pieces = []


def read_engine_ini(path: Path) -> IniFile:
    source = read_text(path)
    ini, section = IniFile(source, io.StringIO(source.text, newline="").readlines()), ""
    for number, line in _joined(ini.lines):
        name, equals, value = line.partition("=")
        if line[:1] + line[-1:] == "[]":
            ini.sections.append((number, section := line[1:-1]))
        elif equals and (name := name.strip()):
            operator = name[0] * (name[0] in "+-.!^@*~")
            ini.settings.append(Setting(number, section, operator, name[len(operator) :].strip(), value.strip()))
        elif line.strip():
            ini.strays.append((number, section))
    return ini


def engine_values(settings: Iterable[Setting]) -> list[Setting]:
    """What is left of one key's lines. A plain one replaces one value, and a `-` removes one copy."""
    kept: dict[int, Setting] = {}
    lines: dict[str, list[int]] = {}
    for setting in settings:
        operator = setting.operator
        if operator in ("!", "^"):
            kept, lines = {}, {}
        elif operator == "" and kept:
            lines[kept.popitem()[1].text].pop()
        same = lines.setdefault(setting.text, [])
        if operator == "-" and same:
            del kept[same.pop()]
        elif operator in ("", ".") or (operator == "+" and not same):
            kept[setting.line] = setting
            same.append(setting.line)
    return list(kept.values())
