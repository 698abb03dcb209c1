"""One snapshot on disk: a header that can be read alone, then the compressed payload."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import os
import struct
import zlib
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from usd_cache_persistence.base import storage
from usd_cache_persistence.errors import DamagedError, UsageError

FORMAT = storage.Format(1)
MAGIC = b"UCPSNAP\n"
SUFFIX = ".ucpsnap"
MAX_PAYLOAD = 1_000_000_000
MAX_HEADER = 65_536
COMPRESSION = 1
_START = struct.Struct("<8sII")


@dataclass(frozen=True)
class Header:
    name: str
    map: str
    created: str
    # Empty for an imported payload, whose engine is not known.
    engine: str = ""
    # "saved", "autosave", "safety" (before a resume or a move), or the kind of file that it was imported from.
    origin: str = "saved"
    # The play session that made it, and that session's PIE instance.
    session: str = ""
    instance: int | None = None
    # "location", "rotation" and "view", which the payload lacks.
    player: dict[str, list[float]] | None = None
    bytes: int = 0
    sha256: str = ""
    # Counts automatic snapshots in the order of writing, which no clock can upset. 0 if it is not known.
    sequence: int = 0
    # Levels and objects that matched nothing when this session was resumed, which the engine may save again.
    unmatched: tuple[str, ...] = ()

    @property
    def foreign(self) -> bool:
        return self.origin != "saved" and not self.automatic

    @property
    def automatic(self) -> bool:
        return self.origin in ("autosave", "safety")


def require_size(size: int, what: str) -> None:
    if size > MAX_PAYLOAD:
        raise UsageError(f"{what} is larger than {MAX_PAYLOAD // 10**9} GB, the limit for a payload.")


def write(file: Path, header: Header, payload: bytes) -> Header:
    with storage.replacing(file) as stream:
        return _write(stream, header, payload)


def as_bytes(header: Header, payload: bytes) -> bytes:
    _write(stream := io.BytesIO(), header, payload)
    return stream.getvalue()


def _write(stream: BinaryIO, header: Header, payload: bytes) -> Header:
    require_size(len(payload), f"The payload of {header.name}")
    header = replace(header, bytes=len(payload), sha256=hashlib.sha256(payload).hexdigest())
    text = json.dumps(asdict(header)).encode()
    if len(text) > MAX_HEADER:
        raise UsageError(f"The header of {header.name[:120]} would be larger than {MAX_HEADER:,} bytes.")
    start = _START.pack(MAGIC, FORMAT.version, len(text)) + text
    deflate, crc, view = zlib.compressobj(COMPRESSION), 0, memoryview(payload)
    stream.write(start + hashlib.sha256(start).digest())
    for offset in range(0, len(payload) + 1, storage.CHUNK):
        piece = deflate.compress(view[offset : offset + storage.CHUNK])
        if offset + storage.CHUNK > len(payload):
            piece += deflate.flush()
        # A deflate stream has bits that change nothing, so the stored bytes get a check of their own.
        crc = zlib.crc32(piece, crc)
        stream.write(piece)
    stream.write(crc.to_bytes(4, "little"))
    return header


def _damaged(file: Path, problem: str) -> DamagedError:
    return DamagedError(f"{file} is damaged: {problem}. Restore it from a backup, or `world forget` it.")


def _is_sound(header: Header) -> bool:
    texts = (header.name, header.map, header.engine, header.origin, header.session, header.sha256, *header.unmatched)
    triples = [header.player[name] for name in ("location", "rotation", "view")] if header.player is not None else []
    return (
        all(type(text) is str for text in texts)
        and type(header.instance) in (int, type(None))
        and all(len(triple) == 3 and {*map(type, triple)} <= {int, float} for triple in triples)
        and type(header.bytes) is type(header.sequence) is int
        and 0 <= header.bytes <= MAX_PAYLOAD
        and bool(datetime.fromisoformat(header.created).astimezone())
    )


def header_of(fields: Any) -> Header | None:
    with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError, AttributeError):
        fields = {"sequence": 0, **fields, "unmatched": tuple(fields.get("unmatched", ()))}
        if _is_sound(header := Header(**{name: fields[name] for name in Header.__dataclass_fields__})):
            return header
    return None


def _header(stream: BinaryIO, file: Path) -> Header:
    start = stream.read(_START.size)
    magic, version, length = _START.unpack(start) if len(start) == _START.size else (b"", 0, 0)
    if magic != MAGIC or length > MAX_HEADER:
        raise _damaged(file, "it does not start like a snapshot")
    text = stream.read(length)
    if stream.read(32) != hashlib.sha256(start + text).digest():
        raise _damaged(file, "its header fails its checksum")
    FORMAT.require(version, file)
    with contextlib.suppress(ValueError, RecursionError):
        if header := header_of(json.loads(text)):
            return header
    raise _damaged(file, "its header is not valid")


def read_header(file: Path) -> Header:
    with open(file, "rb") as stream:
        return _header(stream, file)


def read(file: Path) -> tuple[Header, bytes]:
    with open(file, "rb") as stream:
        header = _header(stream, file)
        left = os.fstat(stream.fileno()).st_size - stream.tell() - 4
        inflate, crc, payload = zlib.decompressobj(), 0, io.BytesIO()
        while left > 0 and (piece := stream.read(min(left, storage.CHUNK))):
            left, crc = left - len(piece), zlib.crc32(piece, crc)
            while piece:
                try:
                    payload.write(inflate.decompress(piece, min(storage.CHUNK, header.bytes - payload.tell() + 1)))
                except zlib.error:
                    raise _damaged(file, "its payload does not decompress") from None
                if payload.tell() > header.bytes:
                    raise _damaged(file, "its payload is larger than its header says")
                piece = b"" if inflate.eof else inflate.unconsumed_tail
        whole = inflate.eof and not inflate.unused_data and stream.read() == crc.to_bytes(4, "little")
    data = payload.getvalue()
    if not whole or len(data) != header.bytes or hashlib.sha256(data).hexdigest() != header.sha256:
        raise _damaged(file, "its payload fails its checksum")
    return header, data
