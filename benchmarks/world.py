"""Storing, listing and rewriting snapshots of a world's state."""

from __future__ import annotations

import hashlib
import os
import random
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import projects
import usd_cache_persistence as ucp
from fake_unreal.core.formats.binary import string
from fake_unreal.core.persistence import records, tag_writer
from fake_unreal.core.persistence.payload import Writer
from fake_unreal.values import SoftObjectPath, Vector
from measuring import Row, best_in_turn, peak, ratio
from usd_cache_persistence.base import collector
from usd_cache_persistence.formats.payload import read_payload, write_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.snapshot_file import Header

WORLD = "/Game/Maps/Bay"
CRATE = "/Game/BP_Crate.BP_Crate_C"
ACTORS_PER_CELL = 100


def _header(name: str) -> Header:
    return Header(name, "/Game/Map", "2026-01-01T00:00:00+00:00")


def snapshots(root: Path) -> Iterator[Row]:
    dice = random.Random(1)
    yield from _save_and_load(root, dice)
    large = _listing(root / "large", dice.randbytes(1_000_000))
    small = _listing(root / "small", dice.randbytes(1000))
    yield ratio("list 1,000 snapshots of 1 MB", *best_in_turn(large, small, rounds=15), 1.5)


def _save_and_load(root: Path, dice: random.Random) -> Iterator[Row]:
    path = b"/Game/Maps/Harbour.Harbour:PersistentLevel.Actor_%d\0"
    payload = b"".join(path % number + dice.randbytes(24) for number in range(700_000))[:50_000_000]
    projects.write(root / "P.uproject", "{}")
    store = ucp.open_snapshots(root).store

    def bare() -> None:
        hashlib.sha256(payload)
        with open(root / "bare", "wb") as stream:
            stream.write(zlib.compress(payload, snapshot_file.COMPRESSION))
            stream.flush()
            os.fsync(stream.fileno())
        hashlib.sha256(zlib.decompress((root / "bare").read_bytes()))
        (root / "bare").unlink()

    def ours() -> None:
        store.save(_header("big"), payload)
        _, loaded = store.load("big")
        assert len(loaded) == len(payload)
        store.file_of("big").unlink()

    yield ratio("save and load a 50 MB payload", *best_in_turn(ours, bare, rounds=5), 1.3)
    memory = 1 + peak(ours) / len(payload)
    yield Row("  peak memory, the payload included", f"{memory:.2f} times the payload", "at most 3 times", memory <= 3)


def _listing(root: Path, payload: bytes) -> Callable[[], object]:
    """Store a thousand snapshots, and return the function that lists them."""
    projects.write(root / "P.uproject", "{}")
    opened = ucp.open_snapshots(root)
    for number in range(1000):
        opened.store.save(_header(f"s{number}"), payload)
    return opened.list


def cooked_payload(actors: int) -> bytes:
    """Return a packaged game's payload. Each actor has a private number and vector, and a public flag and reference."""
    levels = {}
    for cell in range(actors // ACTORS_PER_CELL):
        path = f"{WORLD}/_Generated_/Cell{cell}.Bay:PersistentLevel"
        level = records.LevelRecords()
        for number in range(ACTORS_PER_CELL):
            name = f"{path}.Crate_{number}"
            private = {"Weight": cell + number / 100, "At": Vector(float(cell), float(number), 0.0)}
            public = {"IsOpen": True, "Next": SoftObjectPath(f"{path}.Crate_{number + 1}")}
            level.private[name] = crate_record(private, control_byte=b"\0")
            level.public[name] = crate_record(public)
        levels[path] = level
    return Writer(1).payload(levels)


def crate_record(values: dict[str, object], control_byte: bytes = b"") -> records.Record:
    """Return a crate's record. Only a private one starts with a control byte."""
    tags = b"".join(tag_writer.tag(name, value, None, False) for name, value in values.items())
    return records.Record(CRATE, list(values), control_byte + tags + string("None"))


@collector.paused()
def _read(data: bytes) -> object:
    return [record.properties for level in read_payload(data).levels for record in level.records()]


@collector.paused()
def _retarget(data: bytes) -> bytes:
    return write_payload(rewrite(read_payload(data), WORLD, 0).payload)


def payloads(root: Path) -> Iterator[Row]:
    """Reading is parsing a payload and decoding its values. Retargeting is parsing, rewriting and writing it."""
    small = cooked_payload(10_000)
    large = cooked_payload(100_000)
    assert _retarget(small).count(b"UEDPIE_0") > 30_000
    works = (lambda: _read(small), lambda: _retarget(small), lambda: _retarget(large))
    reading, of_small, of_large = best_in_turn(*works, rounds=3)
    yield ratio("retarget 10,000 actors", of_small, reading, 3)
    time = of_large / of_small
    memory = peak(lambda: _retarget(large)) / peak(lambda: _retarget(small))
    measured = f"{time:.1f} times as long, {memory:.1f} times the memory"
    yield Row("  100,000 against 10,000", measured, "about 10", max(time, memory) <= 12.5)
