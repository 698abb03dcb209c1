"""Small pieces of English that messages share."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable
from itertools import islice


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def entries(number: int) -> str:
    return count(number, "entry", "entries")


def some(names: Collection[str], most: int = 3) -> str:
    shown = ", ".join(islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str:
    """The choice that is spelt most like `word`, or nothing if none reaches the cutoff."""
    spellings = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:200].lower(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else ""
