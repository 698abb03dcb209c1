"""Write a snapshot to a file: its payload, all of it, JSON to edit, or a copy of a .sav."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_flag
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats import savegame
from usd_cache_persistence.formats.document import read_document, write_document
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world import opening, places, snapshot_file
from usd_cache_persistence.world.admission import carried_note
from usd_cache_persistence.world.rewriting import Rewriting
from usd_cache_persistence.world.store import Store

FORMATS = ("raw", "engine", "json", "snapshot")
WAYS: dict[str, places.Way] = {"pie": 0, "game": places.GAME, "cooked": places.COOKED}
_BY_SUFFIX = {".bin": "engine", ".json": "json", snapshot_file.SUFFIX: "snapshot"}


def _kind(format: str, file: Path) -> tuple[str, Callable[[bytes], object]]:
    """What a file must be to be replaced in that format."""
    kinds: dict[str, tuple[str, Callable[[bytes], object]]] = {
        "sav": ("a save game", lambda start: start.startswith(b"GVAS")),
        "snapshot": ("a snapshot", lambda start: start.startswith(snapshot_file.MAGIC)),
        "json": ("an export of ours", lambda start: opening.JSON_KEY.encode() in start[:200].replace(b"\0", b"")),
    }
    is_save = file.suffix.lower() == ".sav"
    return kinds.get(
        format, ("a payload", lambda start: not is_save and savegame.is_payload(start, file.stat().st_size))
    )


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
        if self.format not in (None, *FORMATS) or self.way not in (None, *WAYS):
            raise UsageError(f"The formats are {', '.join(FORMATS)}, and the ways of running {', '.join(WAYS)}.")
        if self.into and self.format:
            raise UsageError("--into writes a save game, so it takes no --format.")
        store, target, notes = Store(context.project), Path(self.file), list[str]()
        snapshot, payload = store.load(self.name)
        header, way, replace = snapshot.header, WAYS.get(self.way or ""), None
        if self.into:
            (_, old, found), notes = opening.pick(opening.saves_in(Path(self.into)), header.map)
            if not (replace := found and found.replace):
                raise UsageError(f"{self.into} is not a save game of 5.4 or later whose tags lead to the payload.")
            way = places.way_of((level.path for level in read_document(old).levels), header.map) if way is None else way
            way = places.COOKED if way is None else way
        if way is not None:
            source = read_document(payload)
            if source.problem:
                raise RefusedError(f'"{header.name}" is {source.problem}, so its paths cannot be rewritten.')
            rewriting = Rewriting(source, header.map, way)
            notes += [carried_note(rewriting)] * bool(rewriting.carried)
            payload = write_document(rewriting.document)
        usual = _BY_SUFFIX.get(target.suffix.lower(), "raw")
        format = "sav" if replace else self.format or ("raw" if (usual, header.origin) == ("engine", "raw") else usual)
        writers: dict[str, Callable[[bytes], bytes]] = {
            "engine": savegame.as_engine_file,
            "json": lambda data: opening.as_json(header, data),
            "snapshot": lambda data: snapshot_file.as_bytes(header, data),
        }
        data = (replace or writers.get(format, bytes))(payload)
        self._write(target, data, format, [*store.folders, store.forgotten])
        facts = {"name": snapshot.name, "file": str(target), "format": format, "bytes": len(data)}
        return Message(
            f'Exported "{snapshot.name}" to {target} ({format}, {format_size(len(data))}).', facts, notes=notes
        )

    def _write(self, target: Path, data: bytes, format: str, ours: list[Path]) -> None:
        if target.exists() and any(target.resolve().parent == folder.resolve() for folder in ours):
            raise RefusedError(
                f"{target} is one of the project's snapshots, so it was left alone. Choose another file."
            )
        if self.into and target.exists() and target.samefile(self.into):
            raise RefusedError(f"--into writes a copy, and leaves {self.into} as it is. Choose another file.")
        if not (target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data):
            if target.exists() and not self.overwrite:
                raise RefusedError(f"{target} exists. Choose another file, or ask to overwrite it.")
            require_replaceable(target, *_kind(format, target))
            storage.write_bytes(target, data)
