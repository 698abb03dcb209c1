"""Sizes and durations, as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError

MB = 1_000_000
MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 365 * DAY

_A_SIZE = "a size. Write one like 500MB, 1.5 GB or 2GiB"
_A_DURATION = "a duration. Write one like 45s, 2m, 12h, 30d or 4w"
_QUANTITY = re.compile(r"(?P<number>[0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})\s*(?P<unit>[a-z]*)")


def _size_units() -> dict[str, int]:
    units = {"b": 1}
    for power, prefix in enumerate("kmgtp", start=1):
        units[prefix] = units[f"{prefix}b"] = 1000**power
        units[f"{prefix}ib"] = 1024**power
    return units


def _duration_units() -> dict[str, int]:
    units = {"sec": 1, "min": MINUTE}
    lengths = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY, "year": YEAR}
    for name, seconds in lengths.items():
        units[name[0]] = units[name] = units[f"{name}s"] = seconds
    return units


SIZES = _size_units()
DURATIONS = _duration_units()


def _quantity(text: str, units: dict[str, int], what: str) -> Decimal:
    """Read a number and its unit. Zero needs no unit."""
    if match := _QUANTITY.fullmatch(text.strip().lower()):
        number = Decimal(match["number"])
        if match["unit"] in units:
            return number * units[match["unit"]]
        if not match["unit"] and number == 0:
            return number
    raise UsageError(f"{text[:80]!r} is not {what}.")


def parse_size(size: str | int) -> int:
    """Return a size in bytes. Text needs its unit. A megabyte is a million bytes, as it is for the engine."""
    text = size if isinstance(size, str) else f"{size}B"
    return int(_quantity(text, SIZES, _A_SIZE))


class Limit(NamedTuple):
    """A size that was given to a command, and what to tell whoever may have left its unit out."""

    bytes: int
    notes: Sequence[str] = ()


def parse_limit(size: str | int) -> Limit:
    """As `parse_size`, but text without a unit is bytes."""
    text = str(size).strip()
    if not text[-1:].isdigit():
        return Limit(parse_size(text))
    number = int(_quantity(text, {"": 1}, _A_SIZE))
    if 0 < number < MB:
        return Limit(number, [f"{text} was read as {text} bytes. For megabytes, write {text}MB."])
    return Limit(number, [])


def parse_duration(duration: str | timedelta) -> timedelta:
    """Read a duration such as `45s` or `30 days`."""
    if isinstance(duration, timedelta):
        return duration
    seconds = _quantity(duration, DURATIONS, _A_DURATION)
    if seconds > 1000 * YEAR:
        raise UsageError(f"{duration!r} is longer than 1000 years. Leave the limit out instead.")
    return timedelta(seconds=float(seconds))


def format_size(size: int | None) -> str:
    if size is None:
        return "unknown"
    for unit, factor in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        # A size that would round up to 1000.0 takes the next unit.
        if size >= factor * 0.9995:
            return f"{size / factor:.1f} {unit}"
    return f"{size} B"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 10:
        return f"{seconds:.2g} s"
    if seconds < 2 * MINUTE:
        return f"{seconds:.0f} s"
    if seconds < 2 * HOUR:
        return f"{seconds / MINUTE:.0f} min"
    return f"{seconds / HOUR:.1f} h"
