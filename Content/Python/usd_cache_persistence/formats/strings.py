"""The engine's strings, read so that they can be written back as they were."""

from __future__ import annotations

import struct
from collections.abc import Collection

from usd_cache_persistence.formats.archive import Cursor, UnreadableError

int32 = struct.Struct("<i").pack
_COUNT = struct.Struct("<i").unpack_from


class Odd(str):
    """A string that was not written as the engine writes one today."""

    raw: bytes


def read(cursor: Cursor) -> str:
    data, start = cursor.data, cursor.skip(4)
    (count,) = _COUNT(data, start)
    body = data[cursor.skip(count if count >= 0 else -2 * count) : cursor.offset]
    if count > 1 and not body[-1] and body.isascii():
        return body[:-1].decode()
    text = body.decode("latin-1") if count >= 0 else body.decode("utf-16-le", "surrogatepass")
    if count and text[-1] != "\0":
        raise UnreadableError(start, "a string does not end")
    if write(text[:-1]) == data[start : cursor.offset]:
        return text[:-1]
    odd = Odd(text[:-1])
    odd.raw = data[start : cursor.offset]
    return odd


def write(text: str) -> bytes:
    if type(text) is Odd:
        return text.raw
    if text.isascii():
        return int32(len(text) + 1) + text.encode() + b"\0" if text else b"\0\0\0\0"
    wide = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
    return int32(-len(wide) // 2) + wide


def counted(items: Collection[bytes]) -> bytes:
    return int32(len(items)) + b"".join(items)
