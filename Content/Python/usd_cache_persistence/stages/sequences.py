"""Numbered sets of files, UDIM tiles and clips, which can grow without any listed file changing."""

from __future__ import annotations

import os
import re
from pathlib import Path

TILE = re.compile(r"<UDIM>|<UVTILE>")
_MEANING = {"<UDIM>": "1[0-9]{3}", "<UVTILE>": "u[0-9]+_v[0-9]+"}


def fits(template: str, name: str) -> bool:
    return _expression(template).fullmatch(name) is not None


def _expression(template: str) -> re.Pattern[str]:
    """In the name of a tile, and in a folder's, a # is a letter."""
    parts = re.split(f"({TILE.pattern})" if TILE.search(template) else r"(#+)(?!.*/)", template)
    return re.compile("".join(_MEANING.get(p, "-?[0-9]+") if i % 2 else re.escape(p) for i, p in enumerate(parts)))


def members(root: str | Path, template: str) -> list[str]:
    """The files that fit a template now, named as the template is."""
    folder, slash, name = template.rpartition("/")
    try:
        names = os.listdir(os.path.join(root, folder + slash))
    except OSError:
        return []
    return sorted(folder + slash + found for found in filter(_expression(name).fullmatch, names))
