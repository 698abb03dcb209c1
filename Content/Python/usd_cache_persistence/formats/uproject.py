"""The `.uproject` file: reading it, and enabling plugins without disturbing the rest."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.text import read_text

PLUGIN = "USDCachePersistence"
_TOKEN = re.compile(r"[^\s,:]")
# The engine's JSON reader lets a comma stand before a closing bracket.
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')


def _strict(text: str) -> str:
    """The same text, of the same length, as Python's JSON reader takes it."""
    return _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", text)


def _member(struct: Any, name: str) -> Any:
    members = struct.items() if isinstance(struct, dict) else ()
    return next((value for key, value in members if key.lower() == name.lower()), None)


class UProject:
    def __init__(self, file: Path) -> None:
        self.source = read_text(file)
        try:
            self._data = json.loads(_strict(self.source.text))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not valid JSON ({error}). Repair it, and try again.") from None
        if not isinstance(self._data, dict) or not isinstance(_member(self._data, "Plugins") or [], list):
            raise UsageError(f"{file} is not a project descriptor. Repair it, and try again.")

    @property
    def association(self) -> str:
        return str(_member(self._data, "EngineAssociation") or "").strip()

    @property
    def plugin_folders(self) -> list[str]:
        folders = _member(self._data, "AdditionalPluginDirectories")
        return list(map(str, folders)) if isinstance(folders, list) else []

    def enables(self, plugin: str) -> bool | None:
        """None if the file does not mention the plugin."""
        for entry in _member(self._data, "Plugins") or ():
            if str(_member(entry, "Name")).lower() == plugin.lower():
                return str(_member(entry, "Enabled")).lower() == "true"
        return None

    def is_editor_only(self, plugin: str) -> bool:
        entries = (
            each
            for each in _member(self._data, "Plugins") or ()
            if str(_member(each, "Name")).lower() == plugin.lower()
        )
        return _member(next(entries, None), "TargetAllowList") is not None

    def with_plugins(self, plugins: list[str]) -> bytes:
        """Our own is enabled for the editor alone, which keeps it out of a packaged game."""
        text = self.source.text
        for plugin in plugins:
            text = _set(text, plugin, "Enabled", "true", self.source.newline)
        if PLUGIN in plugins and not self.is_editor_only(PLUGIN):
            text = _set(text, PLUGIN, "TargetAllowList", '["Editor"]', self.source.newline)
        return self.source.encode(text)


def _children(text: str, opening: int) -> Iterator[tuple[Any, int, int]]:
    """Each key and value, or each item, in the brackets at `opening`, with its span."""
    position = opening + 1
    while (start := _TOKEN.search(text, position)) and start[0] not in "]}":
        value, position = json.JSONDecoder().raw_decode(text, start.start())
        yield value, start.start(), position


def _span(text: str, opening: int, name: str) -> tuple[int, int] | None:
    parts = list(_children(text, opening))
    return next((value[1:] for key, value in zip(parts[::2], parts[1::2]) if key[0].lower() == name.lower()), None)


def _set(text: str, plugin: str, key: str, value: str, newline: str) -> str:
    strict = _strict(text)
    indented = re.search(r'[\r\n]([ \t]+)"', text)
    unit = indented[1] if indented else "\t"

    def append(opening: int, addition: str, depth: int) -> str:
        ends = [end for _, _, end in _children(strict, opening)]
        block = "".join(newline + unit * depth + line for line in addition.split("\n"))
        if ends:
            return text[: ends[-1]] + "," + block + text[ends[-1] :]
        return text[: opening + 1] + block + newline + unit * (depth - 1) + text[opening + 1 :].lstrip()

    root = strict.index("{")
    plugins = _span(strict, root, "Plugins")
    if plugins is None:
        return _set(append(root, '"Plugins": []', 1), plugin, key, value, newline)
    if strict[plugins[0]] != "[":
        return _set(text[: plugins[0]] + "[]" + text[plugins[1] :], plugin, key, value, newline)
    for entry, start, _ in _children(strict, plugins[0]):
        if str(_member(entry, "Name")).lower() == plugin.lower():
            flag = _span(strict, start, key)
            return text[: flag[0]] + value + text[flag[1] :] if flag else append(start, f'"{key}": {value}', 3)
    return append(plugins[0], json.dumps({"Name": plugin, "Enabled": True}, indent=unit), 2)
