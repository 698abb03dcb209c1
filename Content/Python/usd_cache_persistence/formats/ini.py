"""Unreal's INI syntax, which is not what configparser reads: a key can repeat, and can have an operator in front.

`read_ini` forgives what people get wrong, as our policy file needs. `engine_ini` is as strict as the engine.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Union

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.text import TextFile, read_text

MAX_NESTING = 32
# The words for a boolean, in lower case.
TRUE = ("true", "yes", "on", "1")
FALSE = ("false", "no", "off", "0")
COMMENT_MARKS = (";", "#", "//")

Value = Union[str, "list[Value]", "dict[str, Value]"]

_OPERATORS = "+-.!"
_HEADER = re.compile(r"\[([^\]]*)\]\s*(?:[;#].*)?")
# A value is made of these: a quoted string, a mark, other text, or a quote that is not closed.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[(),=]|[^(),="]+|"')
_MARKS = ("(", ")", ",", "=")
# Also what an editor leaves that nobody sees: no-break and zero-width spaces, a DOS end-of-file mark.
_BLANK = " \t\r\n\v\f\u00a0\u200b\ufeff\x1a"


class Setting(NamedTuple):
    """One line such as `+Key=Value`."""

    line: int
    section: str
    # The mark before the key, or nothing.
    operator: str
    key: str
    raw: str

    @property
    def text(self) -> str:
        """The value without its quotes. Backslashes stay, since they are more often a path than an escape."""
        is_quoted = len(self.raw) > 1 and self.raw.startswith('"') and self.raw.endswith('"')
        return self.raw[1:-1] if is_quoted else self.raw


@dataclass
class IniFile:
    """A parsed file. It keeps its lines with their endings, so that one can be changed and the others kept."""

    source: TextFile
    lines: list[str]
    # The line and the name of each header.
    sections: list[tuple[int, str]] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    # Lines that are neither a header, a setting nor a comment, with their section.
    strays: list[tuple[int, str]] = field(default_factory=list)

    def select(self, section: str, key: str = "") -> list[Setting]:
        """Return the settings of a section, or of one key in it. Letter case does not matter."""
        settings = [setting for setting in self.settings if setting.section.lower() == section.lower()]
        if key:
            return [setting for setting in settings if setting.key.lower() == key.lower()]
        return settings

    def last(self, section: str, key: str) -> str:
        """Return the value of a key that takes only one, or nothing if it is not set."""
        settings = effective(self.select(section, key))
        return settings[-1].text if settings else ""


def split_lines(text: str) -> list[str]:
    """Return the lines with their endings. `str.splitlines` would also split at a form feed and the like."""
    return io.StringIO(text, newline="").readlines()


def split_operator(name: str, operators: str) -> tuple[str, str]:
    """Return the operator at the start of a key, or nothing, and the rest."""
    if name and name[0] in operators:
        return name[0], name[1:]
    return "", name


def read_ini(path: Path, content: bytes | None = None) -> IniFile:
    """Read a file, or `content` in its place. A missing file reads as an empty one."""
    source = read_text(path, content)
    ini = IniFile(source, split_lines(source.text))
    section = ""
    for number, whole_line in enumerate(ini.lines, start=1):
        line = whole_line.strip(_BLANK)
        if not line or line.startswith(COMMENT_MARKS):
            continue
        if header := _HEADER.fullmatch(line):
            section = " ".join(header[1].split())
            ini.sections.append((number, section))
        elif "=" in line:
            name, _, value = line.partition("=")
            operator, key = split_operator(name, _OPERATORS)
            ini.settings.append(Setting(number, section, operator, key.strip(_BLANK), value.strip(_BLANK)))
        else:
            ini.strays.append((number, section))
    return ini


def effective(settings: Iterable[Setting]) -> list[Setting]:
    """Return the lines of one key that are in effect once their operators have been applied.

    `+` adds a value unless it is there, `.` adds it anyway, `-` removes it, and `!` empties the list. A line with no
    operator replaces the whole list.
    """
    lines_by_value: dict[str, list[Setting]] = {}
    for setting in settings:
        value = setting.text.lower()
        if setting.operator == "!":
            lines_by_value = {}
        elif setting.operator == "":
            lines_by_value = {value: [setting]}
        elif setting.operator == "-":
            lines_by_value.pop(value, None)
        elif setting.operator == "." or value not in lines_by_value:
            lines_by_value.setdefault(value, []).append(setting)
    kept = [setting for lines in lines_by_value.values() for setting in lines]
    return sorted(kept, key=lambda setting: setting.line)


def parse_value(raw: str) -> Value:
    """Return a value as a string, an array as a list, or a struct as a dict.

    The message of its UsageError is a clause, for the caller to put after the name of the key.
    """
    parser = _ValueParser(raw)
    value = parser.value(depth=0)
    if parser.next_token():
        raise UsageError(f"{parser.next_token()[:40]!r} follows the end of the value")
    return value


class _ValueParser:
    def __init__(self, raw: str) -> None:
        stripped = (token.strip() for token in _TOKEN.findall(raw))
        self._tokens = [token for token in stripped if token]
        self._position = 0
        if '"' in self._tokens:
            raise UsageError("a quote is not closed")

    def next_token(self) -> str:
        """Return the next token without taking it, or nothing at the end."""
        return self._tokens[self._position] if self._position < len(self._tokens) else ""

    def _accept(self, mark: str) -> bool:
        """Take the next token if it is this mark."""
        if self.next_token() != mark:
            return False
        self._position += 1
        return True

    def value(self, depth: int) -> Value:
        if not self._accept("("):
            return self._string()
        if depth >= MAX_NESTING:
            raise UsageError(f"parentheses are nested more than {MAX_NESTING} deep")
        return self._array_or_struct(depth + 1)

    def _string(self) -> str:
        text = ""
        while (token := self.next_token()) and token not in _MARKS:
            self._position += 1
            if token.startswith('"'):
                token = re.sub(r"\\(.)", r"\1", token[1:-1])
            text += token
        return text

    def _array_or_struct(self, depth: int) -> Value:
        items: list[Value] = []
        members: dict[str, Value] = {}
        while not self._accept(")"):
            if not self.next_token():
                raise UsageError("a parenthesis is not closed")
            item = self.value(depth)
            if isinstance(item, str) and self._accept("="):
                members[item] = self.value(depth)
            elif item != "":
                items.append(item)
            if not self._accept(",") and self.next_token() not in (")", ""):
                raise UsageError("a comma is missing")
        if items and members:
            raise UsageError("a member has no name")
        return members or items
