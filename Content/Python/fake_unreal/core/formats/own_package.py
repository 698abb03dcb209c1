"""The file of a package that the headless engine made.

It starts in the engine's layout, so that the plugin's reader can be tested on it. The headless engine itself reads
only the *record* at its end: a line of JSON for the `Header`, and another for the body. The body has the asset's
"props", its "refs" and its "state". That of an actor's own package is the actor, as `World.describe` gives it.
"""

from __future__ import annotations

import json
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from fake_unreal.core.base import hidden
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.formats.own_exports import add_exports, registry_tags

# Starts the record. Packages of the first release are nothing but the record.
_RECORD_START = b"FAKE-UNREAL-PACKAGE "
# The last bytes of the file: the record's offset, and a mark that no real package ends with.
_FOOTER = struct.Struct("<Q8s")
_FOOTER_MARK = b"HEADLESS"


@dataclass(frozen=True)
class Header:
    """What the asset registry knows of a package, own or real. `hard` and `soft` are the packages that it refers to."""

    package: str
    object_path: str
    class_path: str
    hard: list[str]
    soft: list[str]


@dataclass(frozen=True)
class Record:
    """All that an own package holds."""

    header: Header
    body: dict[str, Any]


def _seek_record(stream: BinaryIO) -> bool:
    """Move to the record's first line, and return whether the file has a record."""
    if stream.read(len(_RECORD_START)) == _RECORD_START:
        return True
    size = stream.seek(0, os.SEEK_END)
    if size < _FOOTER.size:
        return False
    stream.seek(size - _FOOTER.size)
    offset, mark = _FOOTER.unpack(stream.read())
    if mark != _FOOTER_MARK or offset >= size:
        return False
    stream.seek(offset)
    return stream.read(len(_RECORD_START)) == _RECORD_START


def _read_lines(file: Path, count: int) -> list[Any]:
    try:
        with file.open("rb") as stream:
            if _seek_record(stream):
                return [json.loads(stream.readline()) for _ in range(count)]
    except OSError:
        pass
    return []


def read_header(file: Path) -> Header | None:
    """Return the header of an own package, or None for any other file and for one that cannot be opened."""
    lines = _read_lines(file, 1)
    return Header(**lines[0]) if lines else None


def read(file: Path) -> Record | None:
    """Return the record of an own package, or None for any other file and for one that cannot be opened."""
    lines = _read_lines(file, 2)
    return Record(Header(**lines[0]), lines[1]) if lines else None


def write(stream: BinaryIO, engine: str, header: Header, body: dict[str, Any], layout: Layout | None = None) -> None:
    """Write a package as that version of the engine would lay it out. `layout` has the exports made so far."""
    layout = layout or Layout(engine, header.package)
    bulk_size = add_exports(layout, header.object_path, header.class_path, body)
    for package in header.hard:
        layout.imported(package)
    # An actor in a package of its own is listed by its whole path.
    listed_name = header.object_path if ":" in header.object_path else header.object_path.rpartition(".")[2]
    tags = registry_tags(header.class_path, body)
    bulk_start = stream.write(layout.finish(listed_name, header.class_path, tags, header.soft))

    record = _RECORD_START + f"{json.dumps(vars(header))}\n{json.dumps(body)}\n".encode()
    # Seeking leaves zeros where the asset's data would be, so that the file has the size that the asset says.
    wanted_size = body["props"].get(hidden.SIZE, 0)
    record_offset = stream.seek(max(bulk_start + bulk_size, wanted_size - len(record) - _FOOTER.size))
    stream.write(record + _FOOTER.pack(record_offset, _FOOTER_MARK))
