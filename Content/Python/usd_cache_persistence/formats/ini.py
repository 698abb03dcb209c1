"""Unreal's INI syntax, which is not what configparser reads."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Union

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.text import TextFile, read_text

MAX_NESTING = 32
TRUE, FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
COMMENT_MARKS = (";", "#", "//")

Value = Union[str, "list[Value]", "dict[str, Value]"]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[(),=]|[^(),="]+|"')
# Also what an editor leaves that nobody sees: no-break and zero-width spaces, a DOS end-of-file mark.
_BLANK = " \t\r\n\v\f\u00a0\u200b\ufeff\x1a"


@dataclass(frozen=True)
class Setting:
    line: int
    section: str
    operator: str
    key: str
    raw: str

    @property
    def text(self) -> str:
        """The value without its quotes. Backslashes stay, since they are more often a path than an escape."""
        return self.raw[1:-1] if len(self.raw) > 1 and self.raw[0] == self.raw[-1] == '"' else self.raw


@dataclass
class IniFile:
    source: TextFile
    lines: list[str]
    sections: list[tuple[int, str]] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    # Lines that are neither a section, a setting nor a comment, with their section.
    strays: list[tuple[int, str]] = field(default_factory=list)

    def select(self, section: str, key: str = "") -> list[Setting]:
        return [s for s in self.settings if s.section.lower() == section.lower() and key.lower() in ("", s.key.lower())]

    def last(self, section: str, key: str) -> str:
        found = effective(self.select(section, key))
        return found[-1].text if found else ""


def read_ini(path: Path, content: bytes | None = None) -> IniFile:
    source = read_text(path, content)
    ini = IniFile(source, io.StringIO(source.text, newline="").readlines())
    section = ""
    for number, whole in enumerate(ini.lines, start=1):
        line = whole.strip(_BLANK)
        if not line or line.startswith(COMMENT_MARKS):
            continue
        if header := re.fullmatch(r"\[([^\]]*)\]\s*(?:[;#].*)?", line):
            section = " ".join(header[1].split())
            ini.sections.append((number, section))
        elif "=" in line:
            name, _, value = line.partition("=")
            operator = name[:1] if name.startswith(("+", "-", ".", "!")) else ""
            key = name[len(operator) :].strip(_BLANK)
            ini.settings.append(Setting(number, section, operator, key, value.strip(_BLANK)))
        else:
            ini.strays.append((number, section))
    return ini


def effective(settings: Iterable[Setting]) -> list[Setting]:
    """What is left of one key's lines once their operators have been applied."""
    kept: dict[str, list[Setting]] = {}
    for setting in settings:
        if setting.operator in ("", "!"):
            kept.clear()
        if setting.operator == "-":
            kept.pop(setting.text.lower(), None)
        elif setting.operator != "!":
            same = kept.setdefault(setting.text.lower(), [])
            if setting.operator == "." or not same:
                same.append(setting)
    return sorted((setting for same in kept.values() for setting in same), key=lambda setting: setting.line)


def parse_value(raw: str) -> Value:
    """A string, an array as a list, or a struct as a dict."""
    tokens = [token for token in map(str.strip, _TOKEN.findall(raw)) if token][::-1]
    if '"' in tokens:
        raise UsageError("a quote is not closed")
    value = _value(tokens, 0)
    if tokens:
        raise UsageError(f"{tokens[-1][:40]!r} follows the end of the value")
    return value


def _value(tokens: list[str], depth: int) -> Value:
    if not tokens or tokens[-1] != "(":
        words = []
        while tokens and tokens[-1] not in ("(", ")", ",", "="):
            word = tokens.pop()
            words.append(re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word)
        return "".join(words)
    if depth >= MAX_NESTING:
        raise UsageError(f"parentheses are nested more than {MAX_NESTING} deep")
    tokens.pop()
    items: list[Value] = []
    members: dict[str, Value] = {}
    while tokens and tokens[-1] != ")":
        item = _value(tokens, depth + 1)
        if tokens and tokens[-1] == "=" and isinstance(item, str):
            tokens.pop()
            members[item] = _value(tokens, depth + 1)
        elif item != "":
            items.append(item)
        if tokens and tokens[-1] != ")" and tokens.pop() != ",":
            raise UsageError("a comma is missing")
    if not tokens:
        raise UsageError("a parenthesis is not closed")
    tokens.pop()
    if items and members:
        raise UsageError("a member has no name")
    return members or items
