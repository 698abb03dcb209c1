"""Opening a save by its name or its file: a snapshot, its JSON, the engine's `.bin`, a raw payload or a `.sav`."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.formats.payload_files import FoundPayload, payloads_in
from usd_cache_persistence.world import json_file, level_names, snapshot_file
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, Store


@dataclass(frozen=True)
class Save:
    """One payload, wherever it came from. If its file has no header of ours, one is made up for it."""

    snapshot: Snapshot
    data: bytes
    # How it was found in a file that has no header of ours. Its map is then a guess, and may be empty.
    found: FoundPayload | None = None

    @property
    def header(self) -> Header:
        return self.snapshot.header


def open_saves(store: Store, name_or_file: str) -> list[Save]:
    """Return the snapshot of that name, or else the saves in that file."""
    try:
        snapshot, data = store.load(name_or_file)
    except UcpError:
        # A name may be any text, also one that the file system refuses to look up.
        with contextlib.suppress(OSError, ValueError):
            if Path(name_or_file).is_file() and not _is_a_snapshots_name(store, name_or_file):
                return saves_in(Path(name_or_file).absolute())
        raise
    return [Save(snapshot, data)]


def _is_a_snapshots_name(store: Store, name: str) -> bool:
    snapshots, _ = store.scan()
    return any(snapshot.name == name for snapshot in snapshots)


def saves_in(file: Path) -> list[Save]:
    """Return the saves in a file. Only a save game can hold more than one."""
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Check the path.")
    # The engine's own file has four bytes before its payload.
    snapshot_file.require_size(file.stat().st_size - 4, str(file))
    content = file.read_bytes()
    if content.startswith(snapshot_file.MAGIC):
        header, data = snapshot_file.read(file)
    elif file.suffix.lower() == ".json" or json_file.starts_like_one(content):
        header, data = json_file.parse(content, file)
    else:
        return _saves_without_headers(content, file)
    return [Save(Snapshot(snapshot_file.with_checksum(header, data), file), data)]


def _saves_without_headers(content: bytes, file: Path) -> list[Save]:
    payloads, kind = payloads_in(content, str(file))
    saves = []
    for found in payloads:
        map = level_names.guess_map(read_payload(found.data).level_paths, found.place)
        name = file.stem[:100] if len(payloads) == 1 else f"{file.name} {found.place}"
        header = Header(name, map, clock.now().isoformat(), origin=kind.value)
        saves.append(Save(Snapshot(snapshot_file.with_checksum(header, found.data), file), found.data, found))
    return saves


def choose_save(saves: list[Save], map: str | None) -> tuple[Save, list[str]]:
    """Return the one of a file's saves that is for a map, and warnings about that choice.

    A file's only payload is taken to be of that map even if it seems not to be, since its own map is a guess.
    """
    matching = [save for save in saves if not map or _is_of_map(save, map)]
    if len(saves) > 1 and len(matching) != 1:
        raise _ambiguous(saves, map, len(matching))
    save = matching[0] if matching else saves[0]
    if not map:
        return save, []
    if not save.found:
        if not matching:
            raise UsageError(f"{save.snapshot.file} is a snapshot of {save.header.map}, not of {map}. Correct --map.")
        return save, []
    warnings = []
    if not matching and save.header.map:
        warnings.append(f"The payload seems to be of {save.header.map}, and not of {map}.")
    snapshot = Snapshot(replace(save.header, map=map), save.snapshot.file)
    return replace(save, snapshot=snapshot), warnings


def _is_of_map(save: Save, map: str) -> bool:
    if not save.found:
        return save.header.map.lower() == map.lower()
    return level_names.belongs_to_map(read_payload(save.data).level_paths, map, save.found.place)


def _ambiguous(saves: list[Save], map: str | None, matching: int) -> UsageError:
    choices = [f"{save.header.map or 'an unknown map'} at {save.found.place}" for save in saves if save.found]
    problem = f"{matching} of them for {map}" if map else "so choose one with --map"
    return UsageError(f"{saves[0].snapshot.file} holds {len(saves)} payloads, {problem}: {some(choices, 50)}.")
