"""The engine's reading of one section of a config file (ConfigCacheIni.cpp)."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

# The values of each lower-case key. Any key may be an array, and a plain setting is its last value.
Section = dict[str, list[str]]

_QUOTED_OR_COMMENT = re.compile(r'("[^"\n]*")|//.*')
_CONTINUED_LINE = re.compile(r"\\\r?\n")
_SETTING = re.compile(r"\s*(?P<operator>[-+.!^]?)(?P<key>\w+)\s*=\s*(?P<value>.*)")


def read_section(file: Path, section: str) -> Section:
    """Return the settings of one section. A missing file has none."""
    values: Section = {}
    is_inside = False
    for line in _lines(file):
        if line.startswith("[") and line.endswith("]"):
            is_inside = line.lower() == f"[{section}]".lower()
        elif is_inside and (setting := _SETTING.fullmatch(line)):
            items = values.setdefault(setting["key"].lower(), [])
            _apply(setting["operator"], setting["value"].strip('"'), items)
    return values


def _lines(file: Path) -> list[str]:
    """Return the lines without their `//` comments, and joined where one ends in a backslash."""
    if not file.is_file():
        return []
    data = file.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    text = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", text)
    return [line.rstrip() for line in _CONTINUED_LINE.sub(" ", text).splitlines()]


def _apply(operator: str, value: str, items: list[str]) -> None:
    """`+` adds what is new, `.` adds in any case, `-` removes, and `!` and `^` clear. Without one, a line replaces."""
    if operator in ("!", "^"):
        items.clear()
    elif operator == "-":
        if value in items:
            items.remove(value)
    elif operator == "+":
        if value not in items:
            items.append(value)
    elif operator == "." or not items:
        items.append(value)
    else:
        items[-1] = value


def last_value(section: Section, key: str) -> str:
    """Return the value of a plain setting, or an empty text if it has none."""
    values = section.get(key)
    return values[-1] if values else ""


def is_true(text: str) -> bool:
    """Return whether the engine reads a text as true."""
    return text.lower() in ("true", "yes", "on", "1")


def member_values(struct: str, name: str) -> list[str]:
    """Return the values of one member of a struct such as `(Path="A",Filter=("B","C"))`."""
    match = re.search(rf"\b{name}\s*=\s*(\([^)]*\)|[^,)]*)", struct, re.IGNORECASE)
    return re.findall(r'[^\s(),"]+', match[1]) if match else []


def member_value(struct: str, name: str) -> str:
    """Return a member of a struct that is not an array. It is empty if the struct lacks it."""
    return "".join(member_values(struct, name))
