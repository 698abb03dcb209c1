"""A snapshot as a JSON file that people can edit: what `world export --format json` writes."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path

from usd_cache_persistence.errors import NewerFormatError, UsageError
from usd_cache_persistence.formats import payload_json
from usd_cache_persistence.formats.json_input import expect_hex
from usd_cache_persistence.formats.names import split_path
from usd_cache_persistence.formats.payload import Payload, PreloadedClass, read_payload, write_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.snapshot_file import Header

# The first key of the file, whose value is the version of the format.
FORMAT_KEY = "world_state"
FORMAT_VERSION = 1


def starts_like_one(first_bytes: bytes) -> bool:
    """Whether a file starts with our key. An editor may have saved it as UTF-16."""
    return FORMAT_KEY.encode() in first_bytes[:200].replace(b"\0", b"")


def as_bytes(header: Header, data: bytes) -> bytes:
    """Return the file's content. A payload that cannot be parsed is written whole, as hex."""
    payload = read_payload(data)
    content = {
        FORMAT_KEY: FORMAT_VERSION,
        "snapshot": asdict(snapshot_file.with_checksum(header, data)),
        **({"hex": data.hex()} if payload.problem else payload_json.to_json(payload)),
    }
    return json.dumps(content, indent=1).encode() + b"\n"


def parse(content: bytes, file: Path) -> tuple[Header, bytes]:
    """Return the header and the payload in a file's content. An edited payload counts as imported."""
    try:
        header, payload = _parse(content, file)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}.") from None
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
    if isinstance(payload, bytes):
        return header, payload
    data = write_payload(payload)
    if hashlib.sha256(data).hexdigest() == header.sha256:
        return header, data
    data = write_payload(_with_spawned_classes(payload))
    if problem := read_payload(data).problem:
        raise UsageError(f'{file} would give a payload that is {problem}. Undo any edit to "bag" or "versions".')
    return replace(header, origin="json", session=""), data


def _parse(content: bytes, file: Path) -> tuple[Header, Payload | bytes]:
    members = json.loads(content)
    if type(members) is not dict or type(members.get(FORMAT_KEY)) is not int:
        raise UsageError("It is not a file that `ucp world export --format json` writes.")
    if members[FORMAT_KEY] > FORMAT_VERSION:
        raise NewerFormatError(f"{file} was written by a later release of the plugin. Upgrade it to read the file.")
    header = snapshot_file.header_from_json(members.get("snapshot"))
    if header is None:
        raise UsageError('Its "snapshot" is not valid. Leave that part as it was exported.')
    if "hex" in members:
        return header, expect_hex(members["hex"], '"hex"')
    return header, payload_json.from_json(members)


def _with_spawned_classes(payload: Payload) -> Payload:
    """List the class of each spawned actor, as an edit may have added one. The engine loads only those listed."""
    classes = list(payload.classes)
    for class_path in dict.fromkeys(actor.class_path for level in payload.levels for actor in level.spawned):
        package, name, _ = split_path(class_path)
        if PreloadedClass(package, name) not in classes:
            classes.append(PreloadedClass(package, name))
    return replace(payload, classes=classes)
