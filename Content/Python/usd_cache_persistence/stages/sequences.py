"""Numbered sets of files, UDIM tiles and clips, which can grow without any listed file changing.

A template names such a set: `wood.<UDIM>.png`, `wood.<UVTILE>.png` or `walk.###.usd`.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

TILE = re.compile(r"<UDIM>|<UVTILE>")
_TILE_NUMBERS = {"<UDIM>": "1[0-9]{3}", "<UVTILE>": "u[0-9]+_v[0-9]+"}
_FRAME_NUMBER = "-?[0-9]+"
# A # in the name of a folder is a letter.
_FRAME_MARK = re.compile(r"#+(?!.*/)")


def fits(template: str, name: str) -> bool:
    """Whether a file's name is one of those that a template stands for."""
    return _expression(template).fullmatch(name) is not None


def members(root: str | Path, template: str) -> list[str]:
    """Return the files that fit a template now. They are relative to `root` if the template is."""
    folder, slash, name = template.rpartition("/")
    try:
        names = os.listdir(os.path.join(root, folder + slash))
    except OSError:
        return []
    return sorted(folder + slash + found for found in filter(_expression(name).fullmatch, names))


def _expression(template: str) -> re.Pattern[str]:
    # In the name of a tile, a # is a letter.
    placeholder = TILE if TILE.search(template) else _FRAME_MARK
    expression = ""
    end = 0
    for match in placeholder.finditer(template):
        expression += re.escape(template[end : match.start()]) + _TILE_NUMBERS.get(match[0], _FRAME_NUMBER)
        end = match.end()
    return re.compile(expression + re.escape(template[end:]))
