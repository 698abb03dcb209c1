"""The `.uproject` file: reading it, and enabling plugins without disturbing the rest."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.text import read_text

PLUGIN = "USDCachePersistence"

_START_OF_TOKEN = re.compile(r"[^\s,:]")
_FIRST_INDENT = re.compile(r'[\r\n]([ \t]+)"')
# The engine's JSON reader lets a comma stand before a closing bracket.
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')


def _as_strict_json(text: str) -> str:
    """Return the text with a space for each trailing comma, so that Python reads it and no position moves."""
    return _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or " ", text)


def _member(json_object: Any, name: str) -> Any:
    """Return a member by its name in any letter case, as the engine finds it. None if there is no such member."""
    if isinstance(json_object, dict):
        for key, value in json_object.items():
            if key.lower() == name.lower():
                return value
    return None


def _is_entry_of(entry: Any, plugin: str) -> bool:
    return str(_member(entry, "Name")).lower() == plugin.lower()


class UProject:
    """A project's descriptor. One that is not valid raises UsageError."""

    def __init__(self, file: Path) -> None:
        self.source = read_text(file)
        try:
            self._data = json.loads(_as_strict_json(self.source.text))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not valid JSON ({error}). Repair it, and try again.") from None
        self._plugins = _member(self._data, "Plugins") or []
        if not isinstance(self._data, dict) or not isinstance(self._plugins, list):
            raise UsageError(f"{file} is not a project descriptor. Repair it, and try again.")

    @property
    def association(self) -> str:
        """The engine that it belongs to: a version, the GUID of a source build, or nothing."""
        return str(_member(self._data, "EngineAssociation") or "").strip()

    @property
    def plugin_folders(self) -> list[str]:
        """The folders besides `Plugins` in which the engine looks for the project's plugins."""
        folders = _member(self._data, "AdditionalPluginDirectories")
        return list(map(str, folders)) if isinstance(folders, list) else []

    def _entry(self, plugin: str) -> Any:
        return next((entry for entry in self._plugins if _is_entry_of(entry, plugin)), None)

    def enables(self, plugin: str) -> bool | None:
        """Whether the file switches a plugin on. None if it does not mention the plugin."""
        entry = self._entry(plugin)
        if entry is None:
            return None
        return str(_member(entry, "Enabled")).lower() == "true"

    def is_editor_only(self, plugin: str) -> bool:
        """Whether the file limits a plugin to some kinds of build."""
        return _member(self._entry(plugin), "TargetAllowList") is not None

    def with_plugins(self, plugins: list[str]) -> bytes:
        """Return the file's content with these plugins on. Ours is for the editor alone, and stays out of a game."""
        editor = _TextEditor(self.source.text, self.source.newline)
        for plugin in plugins:
            editor.enable(plugin)
        if PLUGIN in plugins and not self.is_editor_only(PLUGIN):
            editor.set_member(PLUGIN, "TargetAllowList", '["Editor"]')
        return self.source.encode(editor.text)


class _Span(NamedTuple):
    """A JSON value, and where it is in the text."""

    value: Any
    start: int
    end: int


class _TextEditor:
    """Changes a descriptor's text in place, so that source control shows only the lines that had to change."""

    def __init__(self, text: str, newline: str) -> None:
        self.text = text
        self._newline = newline
        first_indent = _FIRST_INDENT.search(text)
        self._indent = first_indent[1] if first_indent else "\t"

    def enable(self, plugin: str) -> None:
        if self._entry(plugin):
            self.set_member(plugin, "Enabled", "true")
        else:
            entry = json.dumps({"Name": plugin, "Enabled": True}, indent=self._indent)
            self._append(self._plugin_list(), entry, depth=2)

    def set_member(self, plugin: str, key: str, value: str) -> None:
        """Set a member in the entry of a plugin that is listed. `value` is JSON text."""
        entry = self._entry(plugin)
        assert entry
        old_value = self._member(entry.start, key)
        if old_value:
            self._replace(old_value, value)
        else:
            self._append(entry.start, f'"{key}": {value}', depth=3)

    def _entry(self, plugin: str) -> _Span | None:
        entries = self._children(self._plugin_list())
        return next((entry for entry in entries if _is_entry_of(entry.value, plugin)), None)

    def _plugin_list(self) -> int:
        """Return where the list of plugins starts, and add an empty one first if there is none."""
        root = self.text.index("{")
        if self._member(root, "Plugins") is None:
            self._append(root, '"Plugins": []', depth=1)
        plugins = self._member(root, "Plugins")
        assert plugins
        if not isinstance(plugins.value, list):
            self._replace(plugins, "[]")
        return plugins.start

    def _children(self, bracket: int) -> Iterator[_Span]:
        """Yield the items of the array that opens at a position, or the keys and values of the object in turn."""
        text = _as_strict_json(self.text)
        position = bracket + 1
        while (token := _START_OF_TOKEN.search(text, position)) and token[0] not in "]}":
            value, position = json.JSONDecoder().raw_decode(text, token.start())
            yield _Span(value, token.start(), position)

    def _member(self, bracket: int, name: str) -> _Span | None:
        children = list(self._children(bracket))
        for key, value in zip(children[::2], children[1::2]):
            if key.value.lower() == name.lower():
                return value
        return None

    def _replace(self, span: _Span, text: str) -> None:
        self.text = self.text[: span.start] + text + self.text[span.end :]

    def _append(self, bracket: int, addition: str, depth: int) -> None:
        """Add an item or a member, indented `depth` times, to the array or the object that opens at a position."""
        lines = "".join(self._newline + self._indent * depth + line for line in addition.split("\n"))
        children = list(self._children(bracket))
        if children:
            end = children[-1].end
            self.text = self.text[:end] + "," + lines + self.text[end:]
        else:
            closing_indent = self._newline + self._indent * (depth - 1)
            self.text = self.text[: bracket + 1] + lines + closing_indent + self.text[bracket + 1 :].lstrip()
