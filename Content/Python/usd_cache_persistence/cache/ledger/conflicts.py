"""Reading a record that a merge has left with Git's conflict markers in it."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from usd_cache_persistence.cache.ledger.record import Record

_OURS, _BASE, _THEIRS, _END = b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"


def split_conflicts(text: bytes) -> list[bytes]:
    """Return our version and their version of a text. Returns neither if it has no conflict markers."""
    ours: list[bytes] = []
    theirs: list[bytes] = []
    receivers_after = {_OURS: [ours], _BASE: [], _THEIRS: [theirs], _END: [ours, theirs]}
    receivers = [ours, theirs]
    has_markers = False
    for line in text.splitlines(keepends=True):
        marker = line[: len(_OURS)]
        if marker in receivers_after:
            receivers = receivers_after[marker]
            has_markers = True
        else:
            for side in receivers:
                side.append(line)
    return [b"".join(ours), b"".join(theirs)] if has_markers else []


def conflicting_records(file: Path) -> list[Record]:
    """Return those sides of a conflicted file that are sound records, ours first."""
    try:
        sides = split_conflicts(file.read_bytes())
    except OSError:
        return []
    records = []
    for side in sides:
        with contextlib.suppress(ValueError, RecursionError):
            records.append(Record.from_json(json.loads(side)))
    return records
