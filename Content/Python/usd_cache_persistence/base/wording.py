"""Small pieces of English that messages share."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

# Control characters, and those that turn the direction of writing or take no room. The joiners that some scripts
# need are not among them.
CONTROL = r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
_CONTROL = re.compile(CONTROL)


def printable(text: str) -> str:
    """Escape control characters. Names come from users and from files, and must not steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """As `printable`, for a message that may have several lines."""
    return "\n".join(map(printable, text.split("\n")))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Return the lines of a table, or none if it has no rows. A heading that starts with ">" aligns to the right."""
    body = [[printable(str(cell)) for cell in row] for row in rows]
    if not body:
        return []
    lines = [[heading.lstrip(">") for heading in headings], *body]
    column_formats = []
    for heading, column in zip(headings, zip(*lines)):
        alignment = ">" if heading.startswith(">") else "<"
        column_formats.append("{:" + alignment + str(max(map(len, column))) + "}")
    layout = "  ".join(column_formats)
    return [layout.format(*line).rstrip() for line in lines]


def count(number: int, singular: str, plural: str = "") -> str:
    """Return a number with its noun, as in "1 file" and "1,200 files"."""
    noun = singular if number == 1 else (plural or f"{singular}s")
    return f"{number:,} {noun}"


def entries(number: int) -> str:
    return count(number, "entry", "entries")


def some(names: Collection[str], most: int = 3) -> str:
    """List the first few names, and say how many more there are."""
    shown = ", ".join(islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str:
    """Return the choice that is spelt most like `word`, or nothing if none reaches the cutoff."""
    # Imported here, because only a mistake needs it and every command must start quickly.
    import difflib

    spellings = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:200].lower(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else ""
