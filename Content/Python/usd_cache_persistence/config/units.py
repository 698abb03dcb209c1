"""Sizes and durations, as people write them."""

from __future__ import annotations

import re
from datetime import timedelta
from decimal import Decimal

from usd_cache_persistence.errors import UsageError

MB = 1_000_000
SIZES = {"b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgtp", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
DURATIONS = {
    name: seconds
    for names, seconds in (
        ("s sec second seconds", 1),
        ("m min minute minutes", 60),
        ("h hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 7 * 86400),
        ("y year years", 365 * 86400),
    )
    for name in names.split()
}


def _quantity(text: str, units: dict[str, int], what: str) -> Decimal:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})\s*([a-z]*)", text.strip().lower())
    if not match or (match[2] not in units and (match[2] or Decimal(match[1]))):
        raise UsageError(f"{text[:80]!r} is not {what}.")
    return Decimal(match[1]) * units.get(match[2], 0)


def parse_size(size: str | int) -> int:
    """Decimal like the engine's. A number is bytes; text needs its unit."""
    text = size if isinstance(size, str) else f"{size}B"
    return int(_quantity(text, SIZES, "a size. Write one like 500MB, 1.5 GB or 2GiB"))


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
