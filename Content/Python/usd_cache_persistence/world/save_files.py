"""Opening a save by its name or its file: a snapshot, its JSON, the engine's `.bin`, a raw payload or a `.sav`."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.formats import payload_files
from usd_cache_persistence.formats.payload import Payload, read_payload
from usd_cache_persistence.formats.properties import Property
from usd_cache_persistence.formats.savegame import ByteArray, SaveGame
from usd_cache_persistence.world import json_file, level_names, snapshot_file, travel_data
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, Store

# The formats of a file that holds one payload, as `world export --format` has them.
FORMATS = ("raw", "engine", "json", "snapshot")
SAVE_GAME = payload_files.FileKind.SAVE_GAME.value


@dataclass(frozen=True)
class Save:
    """One payload, wherever it came from. If its file has no header of ours, one is made up for it."""

    snapshot: Snapshot
    data: bytes
    payload: Payload
    # How it was found in a file that has no header of ours. Its map is then a guess, and may be empty.
    found: ByteArray | None = None

    @property
    def header(self) -> Header:
        return self.snapshot.header

    @property
    def place(self) -> str:
        """Where it is in a save game. Empty for any other file."""
        return self.found.place if self.found else ""


@dataclass(frozen=True)
class SaveFile:
    """A stored snapshot, or a file with all the payloads in it. Only a save game can have several, or none."""

    path: Path
    # One of FORMATS, or SAVE_GAME.
    format: str
    saves: list[Save]
    # Whether it is one of the project's snapshots, which go by their names.
    is_stored: bool = False
    # None unless it is a save game whose fields can be read.
    save_game: SaveGame | None = None

    @property
    def name(self) -> str:
        return self.saves[0].header.name if len(self.saves) == 1 else self.path.name

    @property
    def naming(self) -> list[str]:
        """The words that have `world migrate` make a copy of it, of the same kind."""
        if self.is_stored:
            return [self.name]
        return naming_of_file(self.path)

    def require_saves(self) -> list[Save]:
        """Return its saves, or raise an error that says why it has none."""
        if self.save_game and not self.saves:
            raise UsageError(payload_files.why_no_payload(self.save_game, str(self.path)))
        return self.saves

    def fields(self) -> list[Property]:
        """Return a save game's own fields, in which each payload is only a placeholder."""
        if self.save_game is None:
            return []
        return self.save_game.properties(save.found for save in self.saves if save.found and save.found.route)

    def with_payloads(self, payloads: Sequence[tuple[Save, bytes]]) -> bytes:
        """Return the bytes of a save game in which these of its saves have other payloads."""
        routes = {save.found.route if save.found else (): data for save, data in payloads}
        if self.save_game is None or () in routes:
            raise UsageError(
                f"{self.path} cannot be rewritten. That needs a save game of Unreal 5.4 or later that keeps its "
                "payload in an ordinary property."
            )
        return self.save_game.with_bytes(routes)


def naming_of_file(path: Path) -> list[str]:
    """Return the words that have `world migrate` copy a file into a folder beside it."""
    return [str(path), "--out", str(path.parent / "migrated")]


def in_format(format: str, header: Header, data: bytes) -> bytes:
    """Return the bytes of a file in one of FORMATS."""
    if format == "engine":
        return payload_files.as_engine_file(data)
    if format == "json":
        return json_file.as_bytes(header, data)
    if format == "snapshot":
        return snapshot_file.as_bytes(header, data)
    return data


def open_save(store: Store, name_or_file: str) -> SaveFile:
    """Return the snapshot of that name, or else that file."""
    try:
        snapshot, data = store.load(name_or_file)
    except UcpError:
        if _is_file(name_or_file) and not _is_a_snapshots_name(store, name_or_file):
            return open_file(Path(name_or_file).absolute())
        if _names_a_save_file(name_or_file) and not _is_a_snapshots_name(store, name_or_file):
            raise UcpError(f"There is no file {name_or_file}. Check the path.") from None
        raise
    return stored(snapshot, data)


def stored(snapshot: Snapshot, data: bytes) -> SaveFile:
    return SaveFile(snapshot.file, "snapshot", [Save(snapshot, data, read_payload(data))], is_stored=True)


def _is_file(name: str) -> bool:
    # A name may be any text, also one that the file system refuses to look up.
    with contextlib.suppress(OSError, ValueError):
        return Path(name).is_file()
    return False


def _names_a_save_file(name: str) -> bool:
    return name.lower().endswith((".sav", ".bin", ".json"))


def _is_a_snapshots_name(store: Store, name: str) -> bool:
    snapshots, _ = store.scan()
    return any(snapshot.name == name for snapshot in snapshots)


def open_file(file: Path) -> SaveFile:
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Check the path.")
    # The engine's own file has four bytes before its payload.
    snapshot_file.require_size(file.stat().st_size - 4, str(file))
    content = file.read_bytes()
    if content.startswith(snapshot_file.MAGIC):
        format = "snapshot"
        header, data = snapshot_file.read(file)
    elif file.suffix.lower() == ".json" or json_file.starts_like_one(content):
        format = "json"
        header, data = json_file.parse(content, file)
    else:
        return _file_without_header(content, file)
    save = Save(Snapshot(snapshot_file.with_checksum(header, data), file), data, read_payload(data))
    return SaveFile(file, format, [save])


def _file_without_header(content: bytes, file: Path) -> SaveFile:
    kind, payloads, save_game = payload_files.payloads_in(content, str(file))
    players = travel_data.players(save_game) if save_game else {}
    saves = []
    for found in payloads:
        payload = read_payload(found.data)
        map = level_names.guess_map(payload.level_paths, found.place)
        name = file.stem[:100] if len(payloads) == 1 else f"{file.name} {map or found.place}"
        player = players.get((level_names.map_in_place(found.place) or map).lower())
        header = Header(name, map, clock.now().isoformat(), origin=kind.value, player=player)
        saves.append(Save(Snapshot(snapshot_file.with_checksum(header, found.data), file), found.data, payload, found))
    return SaveFile(file, kind.value, saves, save_game=save_game)


def choose_save(file: SaveFile, map: str | None) -> tuple[Save, list[str]]:
    """Return the one of a file's saves that is for a map, and warnings about that choice.

    A file's only payload is taken to be of that map even if it seems not to be, since its own map is a guess.
    """
    saves = file.require_saves()
    matching = [save for save in saves if not map or is_of_map(save, map)]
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
        warnings.append(f"The levels in the file seem to be of {save.header.map}, and not of {map}. Check --map.")
    snapshot = Snapshot(replace(save.header, map=map), save.snapshot.file)
    return replace(save, snapshot=snapshot), warnings


def is_of_map(save: Save, map: str) -> bool:
    if save.header.map.lower() == map.lower():
        return True
    return save.found is not None and level_names.belongs_to_map(save.payload.level_paths, map, save.place)


def _ambiguous(saves: list[Save], map: str | None, matching: int) -> UsageError:
    choices = [f"{save.header.map or 'an unknown map'} at {save.place}" for save in saves]
    problem = f"{matching} of them for {map}" if map else "so choose one with --map"
    return UsageError(f"{saves[0].snapshot.file} holds {len(saves)} payloads, {problem}: {some(choices, 50)}.")


def misfiled(place: str, map: str) -> str:
    """Return a sentence if a save game files a payload of `map` under another map's name, and otherwise nothing."""
    filed_under = level_names.map_in_place(place)
    if filed_under.lower() in ("", map.lower()):
        return ""
    return (
        f"The save game keeps the state of {map} under the old name {filed_under}, at {place}. A migration does not "
        "change a save game's own fields, so the game's code must look for that state under the old name too."
    )
