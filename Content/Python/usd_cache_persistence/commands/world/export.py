"""Write a snapshot to a file: its payload, all of it, JSON to edit, or a copy of a .sav."""

from __future__ import annotations

import os
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_flag
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats import payload_files, savegame
from usd_cache_persistence.formats.payload import read_payload, write_payload
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world import json_file, level_names, snapshot_file
from usd_cache_persistence.world.level_names import Standalone, Way
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.save_files import choose_save, saves_in
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store

FORMATS = ("raw", "engine", "json", "snapshot")
WAYS: dict[str, Way] = {"pie": 0, "game": Standalone.GAME, "cooked": Standalone.COOKED}
_FORMATS_BY_SUFFIX = {".bin": "engine", ".json": "json", snapshot_file.SUFFIX: "snapshot"}


class Request(Verb[Message]):
    name: str = name_flag()
    file: str = flag("FILE", "the file to write", os.path.abspath, type=os.path.abspath)
    format: str | None = flag(
        "--format", "default: engine for .bin, json, snapshot for .ucpsnap, else raw", choices=FORMATS
    )
    overwrite: bool = switch("--overwrite", "replace the file")
    way: str | None = flag("--for", "rewrite its paths for that way of running", choices=tuple(WAYS), new=True)
    into: str | None = flag(
        "--into",
        "FILE is a copy of this, with this map's payload",
        os.path.abspath,
        type=os.path.abspath,
        metavar="GAME.sav",
        new=True,
    )

    def run(self, context: Context) -> Message:
        self._require_valid_flags()
        store = Store(context.project)
        target = Path(self.file)
        snapshot, data = store.load(self.name)
        way = None if self.way is None else WAYS[self.way]
        if self.into:
            format = "sav"
            content, notes = _into_save_game(Path(self.into), snapshot.header, data, way)
        else:
            format = self.format or _default_format(target, snapshot.header)
            data, notes = _for_way(way, snapshot.header, data)
            content = _in_format(format, snapshot.header, data)
        self._require_not_an_input(target, store)
        self._write(target, content, format)
        text = f'Exported "{snapshot.name}" to {target} ({format}, {format_size(len(content))}).'
        facts = {"name": snapshot.name, "file": str(target), "format": format, "bytes": len(content)}
        return Message(text, facts, notes=notes)

    def _require_valid_flags(self) -> None:
        # A command line is checked by its parser, but a call from Python is not.
        if self.format not in (None, *FORMATS) or self.way not in (None, *WAYS):
            raise UsageError(f"The formats are {', '.join(FORMATS)}, and the ways of running are {', '.join(WAYS)}.")
        if self.into and self.format:
            raise UsageError("--into writes a save game, so it takes no --format.")

    def _require_not_an_input(self, target: Path, store: Store) -> None:
        if not target.exists():
            return
        if target.resolve().parent in [folder.resolve() for folder in (*store.folders, store.forgotten)]:
            raise RefusedError(
                f"{target} is one of the project's snapshots, so it was left alone. Choose another file."
            )
        if self.into and target.samefile(self.into):
            raise RefusedError(f"--into writes a copy, and leaves {self.into} as it is. Choose another file.")

    def _write(self, target: Path, content: bytes, format: str) -> None:
        if target.is_file() and target.stat().st_size == len(content) and target.read_bytes() == content:
            return
        if target.exists() and not self.overwrite:
            raise RefusedError(f"{target} exists. Choose another file, or ask to overwrite it.")
        _require_same_kind(target, format)
        storage.write_bytes(target, content)


def _default_format(target: Path, header: Header) -> str:
    format = _FORMATS_BY_SUFFIX.get(target.suffix.lower(), "raw")
    # People call a raw payload .bin too, so one that came in raw goes out raw.
    return "raw" if format == "engine" and header.origin == "raw" else format


def _in_format(format: str, header: Header, data: bytes) -> bytes:
    if format == "engine":
        return payload_files.as_engine_file(data)
    if format == "json":
        return json_file.as_bytes(header, data)
    if format == "snapshot":
        return snapshot_file.as_bytes(header, data)
    return data


def _for_way(way: Way | None, header: Header, data: bytes) -> tuple[bytes, list[str]]:
    """Return a payload rewritten for a way of running if one is given, and notes on what could not be rewritten."""
    if way is None:
        return data, []
    payload = read_payload(data)
    if payload.problem:
        raise RefusedError(f'"{header.name}" is {payload.problem}, so its paths cannot be rewritten.')
    rewritten = rewrite(payload, header.map, way)
    return write_payload(rewritten.payload), rewritten.carried_notes()


def _into_save_game(file: Path, header: Header, data: bytes, way: Way | None) -> tuple[bytes, list[str]]:
    """Return a save game with this payload in place of the one for the same map, and notes."""
    save, notes = choose_save(saves_in(file), header.map)
    if save.found is None or save.found.replace is None:
        raise UsageError(f"{file} is not a save game of 5.4 or later whose tags lead to the payload.")
    if way is None:
        way = level_names.way_of(read_payload(save.data).level_paths, header.map)
    if way is None:
        # Its payload has no level to tell by, and most save games come from a packaged game.
        way = Standalone.COOKED
    data, carried_notes = _for_way(way, header, data)
    return save.found.replace(data), notes + carried_notes


def _require_same_kind(target: Path, format: str) -> None:
    """Refuse to overwrite a file that is of another kind than the one to be written, even with --overwrite."""

    def is_payload(start: bytes) -> bool:
        return target.suffix.lower() != ".sav" and payload_files.is_payload_file(start, target.stat().st_size)

    if format == "sav":
        require_replaceable(target, "a save game", lambda start: start.startswith(savegame.MAGIC))
    elif format == "snapshot":
        require_replaceable(target, "a snapshot", lambda start: start.startswith(snapshot_file.MAGIC))
    elif format == "json":
        require_replaceable(target, "a snapshot's JSON", json_file.starts_like_one)
    else:
        require_replaceable(target, "a payload", is_payload)
