"""Write a snapshot to a file, or into a copy of a game's own .sav file."""

from __future__ import annotations

import os
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import current_project, name_flag
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats import payload_files, savegame
from usd_cache_persistence.formats.payload import Payload, read_payload, write_payload
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world import json_file, level_names, snapshot_file
from usd_cache_persistence.world.level_names import Standalone, Way
from usd_cache_persistence.world.load_check import LoadCheck, Verdict
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.save_files import (
    FORMATS,
    SAVE_GAME,
    choose_save,
    in_format,
    is_of_map,
    misfiled,
    open_file,
)
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store

WAYS: dict[str, Way] = {"pie": 0, "game": Standalone.GAME, "cooked": Standalone.COOKED}
_FORMATS_BY_SUFFIX = {".bin": "engine", ".json": "json", snapshot_file.SUFFIX: "snapshot"}


class Request(Verb[Message]):
    name: str = name_flag()
    file: str = flag("FILE", "the file to write", os.path.abspath, type=os.path.abspath)
    format: str | None = flag(
        "--format",
        "the kind of file (default: engine for .bin, json for .json, snapshot for .ucpsnap, and otherwise raw)",
        choices=FORMATS,
    )
    overwrite: bool = switch("--overwrite", "replace FILE if it exists")
    way: str | None = flag(
        "--for", "name its levels as play in editor, -game or a packaged game does", choices=tuple(WAYS), new=True
    )
    into: str | None = flag(
        "--into",
        "write FILE as a copy of this save game, with the snapshot in place of its map's state",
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
        header = snapshot.header
        payload = read_payload(data)
        if self.into:
            format = SAVE_GAME
            verdict = LoadCheck(current_project(context)).judge(header, payload)
            content, notes = _into_save_game(Path(self.into), header, verdict, way)
        else:
            format = self.format or _default_format(target, header)
            notes = []
            if format in ("raw", "engine"):
                notes = _problems(LoadCheck(current_project(context)).judge(header, payload))
            if way is not None:
                data, carried_notes = _for_way(way, header.name, header.map, payload)
                notes += carried_notes
            content = in_format(format, header, data)
        self._require_not_an_input(target, store)
        self._write(target, content, format)
        text = f'Exported "{snapshot.name}" to {target} ({format}, {format_size(len(content))}).'
        facts = {"name": snapshot.name, "file": str(target), "format": format, "bytes": len(content)}
        return Message(text, facts, notes=notes)

    def _require_valid_flags(self) -> None:
        # A command line is checked by its parser, but a call from Python is not.
        if self.format not in (None, *FORMATS) or self.way not in (None, *WAYS):
            raise UsageError(f"The formats are {', '.join(FORMATS)}, and --for takes {', '.join(WAYS)}.")
        if self.into and self.format:
            raise UsageError("--into writes a save game, so it takes no --format. Leave one of them out.")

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
            raise RefusedError(f"{target} already exists. Choose another file, or replace it with --overwrite.")
        _require_same_kind(target, format)
        storage.write_bytes(target, content)


def _default_format(target: Path, header: Header) -> str:
    format = _FORMATS_BY_SUFFIX.get(target.suffix.lower(), "raw")
    # People call a raw payload .bin too, so one that came in raw goes out raw.
    return "raw" if format == "engine" and header.origin == "raw" else format


def _problems(verdict: Verdict) -> list[str]:
    """A bare payload is also a backup, so it is written as it is, with a word on what the engine would make of it."""
    if verdict.refusal:
        return [verdict.refusal.message]
    return [finding.message for finding in verdict.losses]


def _for_way(way: Way, name: str, map: str, payload: Payload) -> tuple[bytes, list[str]]:
    """Return a payload rewritten for a way of running, and notes on what could not be rewritten."""
    if payload.problem:
        raise RefusedError(f'"{name}" is {payload.problem}, so its paths cannot be rewritten.')
    rewritten = rewrite(payload, map, way)
    return write_payload(rewritten.payload), rewritten.carried_notes()


def _into_save_game(path: Path, header: Header, verdict: Verdict, way: Way | None) -> tuple[bytes, list[str]]:
    """Return a save game in which the payload that `resume` would load replaces the one for the same map, and notes."""
    # Only a save game of 5.4 or later can be written, and such a game misreads the older tags.
    if verdict.is_dangerous or verdict.has_old_tags:
        verdict.require_loadable()
    file = open_file(path)
    # The save game may be from before the map was redirected.
    has_new_name = any(is_of_map(save, verdict.map) for save in file.saves)
    map_in_file = verdict.map if has_new_name else header.map
    save, notes = choose_save(file, map_in_file)
    if way is None:
        way = level_names.way_of(save.payload.level_paths, map_in_file)
    if way is None:
        # Its payload has no level to tell by, and most save games come from a packaged game.
        way = Standalone.COOKED
    data, carried_notes = _for_way(way, header.name, verdict.map, verdict.payload)
    notes += _problems(verdict) + carried_notes
    if any(warning.code == "redirected" for warning in verdict.warnings):
        notes.append("The project's redirects were applied, so the copy fits today's build.")
    if sentence := misfiled(save.place, verdict.map):
        notes.append(sentence)
    return file.with_payloads([(save, data)]), notes


def _require_same_kind(target: Path, format: str) -> None:
    """Refuse to overwrite a file that is of another kind than the one to be written, even with --overwrite."""

    def is_payload(start: bytes) -> bool:
        return target.suffix.lower() != ".sav" and payload_files.is_payload_file(start, target.stat().st_size)

    if format == SAVE_GAME:
        require_replaceable(target, "a save game", lambda start: start.startswith(savegame.MAGIC))
    elif format == "snapshot":
        require_replaceable(target, "a snapshot", lambda start: start.startswith(snapshot_file.MAGIC))
    elif format == "json":
        require_replaceable(target, "a snapshot's JSON", json_file.starts_like_one)
    else:
        require_replaceable(target, "a payload", is_payload)
