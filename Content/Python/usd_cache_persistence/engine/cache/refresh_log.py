"""A budgeted cache tells its sizes to nobody but the log, and only while it refreshes."""

from __future__ import annotations

import contextlib
import re
import uuid
from pathlib import Path

import unreal

from usd_cache_persistence.cache.source.writer import Measured
from usd_cache_persistence.engine import runtime

# The log's number for the storage whose entries are saved.
PERSISTENT = "3"
_LINE = re.compile(
    r"Asset '(?P<path>[^']*)' \(class (?P<class>[^,]*), hash '(?P<hash>.*)', size [\d.]+ MB on memory, "
    r"(?P<disk>[\d.]+) MB on disk\).* referencer count (?P<referencers>\d+),.* Target storage: (?P<storage>\d)"
)


def _log_sizes() -> dict[Path, int]:
    """A second editor, -log= and -abslog= all change the file's name, so every candidate is watched."""
    files = list(runtime.full_path(unreal.Paths.project_log_dir()).glob("*.*"))
    if chosen := runtime.switch("abslog"):
        files.append(Path(chosen))
    sizes = {}
    for file in files:
        with contextlib.suppress(OSError):
            sizes[file] = file.stat().st_size
    return sizes


def _written_since(file: Path, offset: int) -> str:
    try:
        with open(file, "rb") as stream:
            stream.seek(offset)
            return stream.read().decode("utf-8", "replace")
    except OSError:
        return ""


def refresh(cache: unreal.UsdAssetCache2) -> dict[str, Measured]:
    """Refresh a cache, and return what it logged about each entry. That is nothing if the log cannot be read."""
    unreal.log_flush()
    before = _log_sizes()
    marker = f"reading sizes {uuid.uuid4().hex}"
    runtime.say(marker)
    unreal.SystemLibrary.execute_console_command(None, "log LogUsd Verbose")
    try:
        cache.refresh_storage()
    finally:
        unreal.SystemLibrary.execute_console_command(None, "log LogUsd Log")
    unreal.log_flush()
    text = "".join(_written_since(file, offset).partition(marker)[2] for file, offset in before.items())
    owner = cache.get_path_name()
    measured = {}
    for line in _LINE.finditer(text):
        if line["path"].startswith(owner):
            size = round(float(line["disk"]) * 1_000_000)
            kind = line["class"].rpartition(".")[2]
            measured[line["hash"]] = Measured(size, kind, line["storage"] == PERSISTENT, int(line["referencers"]))
    return measured
