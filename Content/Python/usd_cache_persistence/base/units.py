"""Sizes and durations, as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError

MB = 1_000_000
_A_SIZE = "a size. Write one like 500MB, 1.5 GB or 2GiB"
_STEPS = {"": 1000, "b": 1000, "ib": 1024}
SIZES = {"b": 1} | {p + end: step**power for power, p in enumerate("kmgtp", start=1) for end, step in _STEPS.items()}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400, "year": 365 * 86400}
DURATIONS = {"sec": 1, "min": 60} | {form: n for unit, n in _SECONDS.items() for form in (unit[0], unit, f"{unit}s")}


def _quantity(text: str, units: dict[str, int], what: str) -> Decimal:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})\s*([a-z]*)", text.strip().lower())
    if not match or (match[2] not in units and (match[2] or Decimal(match[1]))):
        raise UsageError(f"{text[:80]!r} is not {what}.")
    return Decimal(match[1]) * units.get(match[2], 0)


def parse_size(size: str | int) -> int:
    """Decimal like the engine's. A number is bytes; text needs its unit."""
    text = size if isinstance(size, str) else f"{size}B"
    return int(_quantity(text, SIZES, _A_SIZE))


class Limit(NamedTuple):
    """A size that was given to a command, and what to tell whoever may have left its unit out."""

    bytes: int
    notes: Sequence[str] = ()


def parse_limit(size: str | int) -> Limit:
    text = str(size).strip()
    if not text[-1:].isdigit():
        return Limit(parse_size(text))
    number = int(_quantity(text, {"": 1}, _A_SIZE))
    return Limit(number, [f"{text} was read as {text} bytes. For megabytes, write {text}MB."] * (0 < number < MB))


def parse_duration(duration: str | timedelta) -> timedelta:
    if isinstance(duration, timedelta):
        return duration
    seconds = _quantity(duration, DURATIONS, "a duration. Write one like 45s, 2m, 12h, 30d or 4w")
    if seconds > 1000 * DURATIONS["y"]:
        raise UsageError(f"{duration!r} is longer than 1000 years. Leave the limit out instead.")
    return timedelta(seconds=float(seconds))


def format_size(size: int | None) -> str:
    if size is None:
        return "unknown"
    for unit, factor in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= factor * 0.9995:
            return f"{size / factor:.1f} {unit}"
    return f"{size} B"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 120:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
