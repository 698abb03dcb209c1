"""Small pieces of English that messages share."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

# With those that turn the direction of writing or take no room, but not the joiners that some scripts need.
CONTROL = r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
_CONTROL = re.compile(CONTROL)


def printable(text: str) -> str:
    """Names come from users and from files, and must not steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A heading that starts with ">" is of a column of figures, aligned to the right."""
    cells = [[heading.lstrip(">") for heading in headings], *([printable(str(cell)) for cell in row] for row in rows)]
    if len(cells) == 1:
        return []
    widths = [max(map(len, column)) for column in zip(*cells)]
    layout = "  ".join(f"{{:{'>' if heading.startswith('>') else '<'}{w}}}" for heading, w in zip(headings, widths))
    return [layout.format(*row).rstrip() for row in cells]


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


def quoted(word: str) -> str:
    """As it can be typed into a command line."""
    return word if re.fullmatch(r"[\w./:+=@,-]+", word) else f'"{word}"'
