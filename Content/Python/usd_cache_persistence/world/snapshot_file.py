"""One snapshot on disk: a header that can be read alone, and then the compressed payload.

In order: MAGIC, the format's version, the length of the header, the header as JSON, the SHA-256 of all that, the
payload as a zlib stream, and the CRC-32 of that stream.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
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
# zlib's quickest level.
COMPRESSION = 1
# The keys of a header's `player`, each with three numbers.
PLAYER_KEYS = ("location", "rotation", "view")

_START = struct.Struct("<8sII")
_SHA256_SIZE = 32
_CRC = struct.Struct("<I")


@dataclass(frozen=True)
class Header:
    """What we know about a payload, which itself says nothing of where it is from."""

    name: str
    map: str
    # In ISO 8601.
    created: str
    # Empty for an imported payload, whose engine is not known.
    engine: str = ""
    # "saved", "autosave", "safety" (before a resume or a move), or the kind of file that it was imported from.
    origin: str = "saved"
    # The play session that made it, and that session's PIE instance.
    session: str = ""
    instance: int | None = None
    # Where the player was, by PLAYER_KEYS. The payload lacks that.
    player: dict[str, list[float]] | None = None
    # Of the payload, before compression.
    bytes: int = 0
    sha256: str = ""
    # Counts automatic snapshots in the order of writing, which no clock can upset. 0 if it is not known.
    sequence: int = 0
    # Levels and objects that matched nothing when this session was resumed, which the engine may save again.
    unmatched: tuple[str, ...] = ()

    @property
    def foreign(self) -> bool:
        """Whether its payload was imported or edited, and so is not known to be what an engine wrote."""
        return self.origin != "saved" and not self.automatic

    @property
    def automatic(self) -> bool:
        """Whether it was saved without anyone asking, so that retention may remove it."""
        return self.origin in ("autosave", "safety")


def with_checksum(header: Header, payload: bytes) -> Header:
    """Return the header with the size and the checksum of this payload."""
    return replace(header, bytes=len(payload), sha256=hashlib.sha256(payload).hexdigest())


def with_name(header: Header, name: str) -> Header:
    """Return the header for a copy under a name that someone chose, which retention must then leave alone."""
    return replace(header, name=name, origin="saved" if header.automatic else header.origin)


def require_size(size: int, what: str) -> None:
    if size > MAX_PAYLOAD:
        raise UsageError(f"{what} is larger than {MAX_PAYLOAD // 10**9} GB, the limit for a payload.")


def write(file: Path, header: Header, payload: bytes) -> Header:
    """Write a snapshot, whole or not at all. Return its header as it was written."""
    with storage.replacing(file) as stream:
        return _write(stream, header, payload)


def as_bytes(header: Header, payload: bytes) -> bytes:
    stream = io.BytesIO()
    _write(stream, header, payload)
    return stream.getvalue()


def _write(stream: BinaryIO, header: Header, payload: bytes) -> Header:
    require_size(len(payload), f"The payload of {header.name}")
    header = with_checksum(header, payload)
    header_json = json.dumps(asdict(header)).encode()
    if len(header_json) > MAX_HEADER:
        raise UsageError(f"The header of {header.name[:120]} would be larger than {MAX_HEADER:,} bytes.")
    start = _START.pack(MAGIC, FORMAT.version, len(header_json)) + header_json
    stream.write(start + hashlib.sha256(start).digest())
    # A zlib stream has bits that change nothing, so the stored bytes get a check of their own.
    crc = 0
    for piece in _compressed(payload):
        crc = zlib.crc32(piece, crc)
        stream.write(piece)
    stream.write(_CRC.pack(crc))
    return header


def _compressed(payload: bytes) -> Iterator[bytes]:
    """Compress a piece at a time, so that a large payload is not in memory twice."""
    compressor = zlib.compressobj(COMPRESSION)
    view = memoryview(payload)
    for offset in range(0, len(payload), storage.CHUNK):
        yield compressor.compress(view[offset : offset + storage.CHUNK])
    yield compressor.flush()


def _damaged(file: Path, problem: str) -> DamagedError:
    return DamagedError(
        f"{file} is damaged: {problem}. Restore it from a backup, or remove it with `ucp world forget`."
    )


def header_from_json(members: Any) -> Header | None:
    """Return the header that JSON describes, or None if a member is missing or of the wrong kind."""
    try:
        # Release 0.1 wrote neither of these.
        members = {"sequence": 0, **members, "unmatched": tuple(members.get("unmatched", ()))}
        header = Header(**{name: members[name] for name in _HEADER_FIELDS})
        datetime.fromisoformat(header.created).astimezone()
        is_valid = _has_valid_types(header) and _is_valid_player(header.player)
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError):
        return None
    return header if is_valid else None


_HEADER_FIELDS = [field.name for field in fields(Header)]


def _has_valid_types(header: Header) -> bool:
    texts = (header.name, header.map, header.engine, header.origin, header.session, header.sha256, *header.unmatched)
    return (
        all(type(text) is str for text in texts)
        and (header.instance is None or type(header.instance) is int)
        and type(header.sequence) is int
        and type(header.bytes) is int
        and 0 <= header.bytes <= MAX_PAYLOAD
    )


def _is_valid_player(player: Any) -> bool:
    if player is None:
        return True
    triples = [player[key] for key in PLAYER_KEYS]
    return all(len(triple) == 3 and set(map(type, triple)) <= {int, float} for triple in triples)


def read_header(file: Path) -> Header:
    """Read only a snapshot's header, whatever the size of its payload."""
    with open(file, "rb") as stream:
        return _read_header(stream, file)


def read(file: Path) -> tuple[Header, bytes]:
    """Read a snapshot and verify its checksums. Raises DamagedError or NewerFormatError."""
    with open(file, "rb") as stream:
        header = _read_header(stream, file)
        payload = _read_payload(stream, header.bytes, file)
    if len(payload) != header.bytes or hashlib.sha256(payload).hexdigest() != header.sha256:
        raise _damaged(file, "its payload fails its checksum")
    return header, payload


def _read_header(stream: BinaryIO, file: Path) -> Header:
    start = stream.read(_START.size)
    if len(start) < _START.size:
        raise _damaged(file, "it does not start like a snapshot")
    magic, version, length = _START.unpack(start)
    if magic != MAGIC or length > MAX_HEADER:
        raise _damaged(file, "it does not start like a snapshot")
    header_json = stream.read(length)
    if stream.read(_SHA256_SIZE) != hashlib.sha256(start + header_json).digest():
        raise _damaged(file, "its header fails its checksum")
    FORMAT.require(version, file)
    try:
        header = header_from_json(json.loads(header_json))
    except (ValueError, RecursionError):
        header = None
    if header is None:
        raise _damaged(file, "its header is not valid")
    return header


def _read_payload(stream: BinaryIO, size: int, file: Path) -> bytes:
    """Decompress the rest of the file. It stops once it has more than `size` bytes, so no file can exhaust memory."""
    decompressor = zlib.decompressobj()
    payload = io.BytesIO()
    crc = 0
    for piece in _stored_pieces(stream):
        crc = zlib.crc32(piece, crc)
        while piece:
            most = min(storage.CHUNK, size - payload.tell() + 1)
            try:
                payload.write(decompressor.decompress(piece, most))
            except zlib.error:
                raise _damaged(file, "its payload does not decompress") from None
            if payload.tell() > size:
                raise _damaged(file, "its payload is larger than its header says")
            piece = b"" if decompressor.eof else decompressor.unconsumed_tail
    if not decompressor.eof or decompressor.unused_data or stream.read() != _CRC.pack(crc):
        raise _damaged(file, "its payload fails its checksum")
    return payload.getvalue()


def _stored_pieces(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the rest of the file in pieces, up to the CRC at its end."""
    left = os.fstat(stream.fileno()).st_size - stream.tell() - _CRC.size
    while left > 0 and (piece := stream.read(min(left, storage.CHUNK))):
        left -= len(piece)
        yield piece
