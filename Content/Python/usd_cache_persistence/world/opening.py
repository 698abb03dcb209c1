"""Saves by name or by file: a snapshot, its JSON, the engine's `.bin`, a raw payload or a `.sav`."""

from __future__ import annotations

import contextlib
import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import NewerFormatError, UcpError, UsageError
from usd_cache_persistence.formats import document_json, savegame
from usd_cache_persistence.formats.document import read_document, write_document
from usd_cache_persistence.formats.savegame import Found
from usd_cache_persistence.formats.value_json import from_hex
from usd_cache_persistence.world import places, snapshot_file
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, Store

JSON_KEY, JSON_FORMAT = "world_state", 1


class Save(NamedTuple):
    snapshot: Snapshot
    payload: bytes
    # Where in a save game it is.
    found: Found | None = None

    @property
    def label(self) -> str:
        return f"{self.snapshot.header.map or 'an unknown map'} at {self.found.place if self.found else 'the top'}"


def as_json(header: Header, payload: bytes) -> bytes:
    document = read_document(payload)
    content = {"hex": payload.hex()} if document.problem else document_json.to_json(document)
    about = asdict(replace(header, bytes=len(payload), sha256=hashlib.sha256(payload).hexdigest()))
    return json.dumps({JSON_KEY: JSON_FORMAT, "snapshot": about, **content}, indent=1).encode() + b"\n"


def _from_json(data: bytes, file: Path) -> tuple[Header, bytes]:
    try:
        found = json.loads(data)
        if type(found) is not dict or type(found.get(JSON_KEY)) is not int:
            raise UsageError("it is not what `world export --format json` writes.")
        if found[JSON_KEY] > JSON_FORMAT:
            raise NewerFormatError(f"{file} was written by a later release. Upgrade to read it.")
        header = snapshot_file.header_of(found.get("snapshot"))
        if header is None:
            raise UsageError('its "snapshot" is not as it was exported.')
        if "hex" in found:
            return header, from_hex(found["hex"], '"hex"')
        payload = write_document(document := document_json.from_json(found))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}.") from None
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
    if hashlib.sha256(payload).hexdigest() == header.sha256:
        return header, payload
    wanted = dict.fromkeys(
        (*places.split(spawn.class_path)[:2], b"") for level in document.levels for spawn in level.spawned
    )
    document.classes += [each for each in wanted if each not in document.classes]
    if problem := read_document(payload := write_document(document)).problem:
        raise UsageError(f"{file} would give a payload that is {problem}. Leave its bags and versions as they were.")
    return replace(header, origin="json", session=""), payload


def saves_in(file: Path) -> list[Save]:
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Check the path.")
    snapshot_file.require_size(file.stat().st_size - 4, str(file))
    data = file.read_bytes()
    if (
        data.startswith(snapshot_file.MAGIC)
        or file.suffix.lower() == ".json"
        or JSON_KEY.encode() in data[:200].replace(b"\0", b"")
    ):
        header, payload = snapshot_file.read(file) if data.startswith(snapshot_file.MAGIC) else _from_json(data, file)
        return [Save(Snapshot(_of(header, payload), file), payload)]
    (found, kind), saves = savegame.payloads_in(data, str(file)), []
    for each in found:
        map = places.map_of((level.path for level in read_document(each.payload).levels), each.place)
        name = file.stem[:100] if len(found) == 1 else f"{file.name} {each.place}"
        header = _of(Header(name, map, clock.now().isoformat(), origin=kind), each.payload)
        saves.append(Save(Snapshot(header, file), each.payload, each))
    return saves


def _of(header: Header, payload: bytes) -> Header:
    return replace(header, bytes=len(payload), sha256=hashlib.sha256(payload).hexdigest())


def open_saves(store: Store, name: str) -> list[Save]:
    """A snapshot of that name comes before a file."""
    try:
        return [Save(*store.load(name))]
    except UcpError:
        with contextlib.suppress(OSError, ValueError):
            if Path(name).is_file() and name not in [snapshot.name for snapshot in store.scan()[0]]:
                return saves_in(Path(name).absolute())
        raise


def pick(saves: list[Save], map: str | None) -> tuple[Save, list[str]]:
    """The one for a map, and a warning if that is the only one and does not seem to be."""
    file, fitting = saves[0].snapshot.file, [save for save in saves if not map or _fits(save, map)]
    if len(saves) > 1 and len(fitting) != 1:
        how = f"{len(fitting)} of them for {map}" if map else "so choose one with --map"
        raise UsageError(f"{file} holds {len(saves)} payloads, {how}: {some([save.label for save in saves], 50)}.")
    save = (fitting or saves)[0]
    if map and not save.found and not fitting:
        raise UsageError(f"{file} is a snapshot of {save.snapshot.header.map}, not of {map}. Correct --map.")
    doubt = [f"The payload seems to be of {save.snapshot.header.map}, and not of {map}."]
    named = Snapshot(replace(save.snapshot.header, map=map), file) if map and save.found else save.snapshot
    return save._replace(snapshot=named), doubt * (not fitting and bool(save.snapshot.header.map))


def _fits(save: Save, map: str) -> bool:
    if not save.found:
        return save.snapshot.header.map.lower() == map.lower()
    return places.fits((level.path for level in read_document(save.payload).levels), save.found.place, map)
