"""The files that payloads come in: raw, the engine's `.bin`, and inside a save game."""

from collections.abc import Iterator

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import MANAGER_GUID, read_payload

MOST_VERSIONS, MOST_PLACES = 16, 64


def _integer(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little", signed=True) if offset >= 0 else -1


def as_engine_file(payload: bytes) -> bytes:
    return len(payload).to_bytes(4, "little") + payload


def is_payload(start: bytes, size: int) -> bool:
    """Whether a file of that size starts as the engine's own file does, or as a raw payload."""
    versions = _integer(start, 0)
    return versions == size - 4 or (0 <= versions <= MOST_VERSIONS and _integer(start, 4 + 20 * versions) == 1)


def _embedded(data: bytes) -> Iterator[bytes]:
    """A save game's own header lists the same GUID, so each place is tried as the start of a payload."""
    place = -1
    for _ in range(MOST_PLACES):
        place = data.find(MANAGER_GUID, place + 1)
        if place < 0:
            return
        for before in range(MOST_VERSIONS):
            start = place - 4 - 20 * before
            versions, length = _integer(data, start), _integer(data, start - 4)
            if before < versions <= MOST_VERSIONS and _integer(data, start + 4 + 20 * versions) == 1:
                payload = read_payload(data, start, embedded=True)
                if not payload.problem:
                    yield data[start : payload.end]
                elif 4 + 20 * versions < length <= len(data) - start:
                    yield data[start : start + length]


def extract(data: bytes, name: str, map_path: str) -> tuple[bytes, str]:
    """The payload in a file, and the kind of file: "engine", "raw" or "sav"."""
    if len(data) > 4 and _integer(data, 0) == len(data) - 4:
        return data[4:], "engine"
    if not read_payload(data).problem:
        return data, "raw"
    is_save = data.startswith(b"GVAS") or name.lower().endswith(".sav")
    # A raw payload, however damaged, starts with its short list of versions.
    if is_save or not 0 <= _integer(data, 0) <= MOST_VERSIONS:
        found = list(dict.fromkeys(_embedded(data)))
        if len(found) > 1:
            world = f".{short_name(map_path)}:".lower()
            found = [p for p in found if any(world in level.path.lower() for level in read_payload(p).levels)]
            if len(found) != 1:
                raise UsageError(f"{name} holds several payloads, {len(found)} of them for {map_path}. Export one raw.")
        if found:
            return found[0], "sav"
    if is_save:
        raise UsageError(f"{name} holds no payload that can be found. It must be uncompressed, and from 5.8 or later.")
    if not data:
        raise UsageError(f"{name} is empty.")
    return data, "raw"
