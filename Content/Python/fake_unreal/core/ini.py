"""The engine's reading of one section of a config file."""

from __future__ import annotations

import codecs
import re
from pathlib import Path


def read_section(file: Path, section: str) -> dict[str, list[str]]:
    """Values by lower-case key, after the `+`, `.`, `-` and `!` operators."""
    data = file.read_bytes() if file.is_file() else b""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    values: dict[str, list[str]] = {}
    inside = False
    text = re.sub(
        r'("[^"\n]*")|//.*', lambda found: found[1] or "", data.decode("utf-16" if wide else "utf-8-sig", "replace")
    )
    for line in map(str.rstrip, re.sub(r"\\\r?\n", " ", text).splitlines()):
        if line.startswith("[") and line.endswith("]"):
            inside = line.lower() == f"[{section}]".lower()
        elif inside and (match := re.fullmatch(r"\s*([-+.!^]?)(\w+)\s*=\s*(.*)", line)):
            operator, value = match[1], match[3].strip('"')
            items = values.setdefault(match[2].lower(), [])
            del items[0 if operator in ("!", "^") else -1 if operator == "" else len(items) :]
            if operator == "-" and value in items:
                items.remove(value)
            elif operator in ("", ".") or (operator == "+" and value not in items):
                items.append(value)
    return values


def is_true(text: str) -> bool:
    return text.lower() in ("true", "yes", "on", "1")


def member(struct: str, name: str) -> list[str]:
    """The value, or the values, of one member of a parenthesised struct."""
    match = re.search(rf"\b{name}\s*=\s*(\([^)]*\)|[^,)]*)", struct, re.IGNORECASE)
    return re.findall(r'[^\s(),"]+', match[1]) if match else []
