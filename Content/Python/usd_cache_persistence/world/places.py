"""How a level's package is named in each way of running: a PIE instance, `-game` or cooked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Union

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import pie_instance, without_pie

GAME, COOKED = "game", "cooked"
# One of those two, or a PIE instance.
Way = Union[str, int]
LEVEL = ":PersistentLevel"
_TOP = re.compile(r"([^.:]*)\.?([^.:]*)(.*)", re.DOTALL)


def split(path: str) -> tuple[str, str, str]:
    """Its package, its asset, and the rest."""
    found = _TOP.match(path)
    assert found
    return found[1], found[2], found[3]


def cell_of(package: str, world: str, map: str) -> str:
    """The World Partition cell that a package is, if it is one of this map's. A cell's world has the map's name."""
    name = short_name(map)
    if world.lower() != name.lower():
        return ""
    forms = rf"/Memory/UEDPIE_\d+_(?:{re.escape(name)}_)?|{re.escape(map)}/(?:_Generated_/)?"
    found = re.fullmatch(rf"(?:{forms})([^/]+)", package, re.IGNORECASE)
    return found[1] if found and (package[1:7] == "Memory" or found[1].lower() != name.lower()) else ""


def plain(package: str, world: str, map: str) -> str:
    """As `-game` names it."""
    return f"{map}/{cell}" if (cell := cell_of(package, world, map)) else without_pie(package)


def named(package: str, world: str, map: str, way: Way) -> str:
    """From its plain name."""
    cell, (folder, _, name) = cell_of(package, world, map), package.rpartition("/")
    if isinstance(way, int):
        return f"/Memory/UEDPIE_{way}_{short_name(map)}_{cell}" if cell else f"{folder}/UEDPIE_{way}_{name}"
    return f"{map}/_Generated_/{cell}" if cell and way == COOKED else package


def way_of(levels: Iterable[str], map: str) -> Way | None:
    """None if the keys do not tell."""
    ways: list[Way] = []
    for package, world, _ in (split(level) for level in levels):
        if (instance := pie_instance(package)) is not None:
            return instance
        if cell_of(package, world, map):
            return COOKED if "/_generated_/" in package.lower() else GAME
        ways.append(COOKED)
    return ways[0] if ways else None


def fits(levels: Iterable[str], place: str, map: str) -> bool:
    """Whether a payload is this map's, by its levels or by its place in a save game."""
    names = {word.lower() for word in re.split(r"[][().,]", without_pie(place))}
    if any(name.startswith("/") for name in names):
        return map.lower() in names
    worlds = (split(level) for level in levels)
    own = (
        plain(package, world, map).lower() == map.lower() or cell_of(package, world, map)
        for package, world, _ in worlds
    )
    return short_name(map).lower() in names or any(own)


def map_of(levels: Iterable[str], place: str) -> str:
    """The likeliest, or empty."""
    words, tops = re.split(r"[][().,]", without_pie(place)), [split(without_pie(level))[:2] for level in levels]
    named_after = [re.match(rf"(.*/{re.escape(world)})(/|$)", package) for package, world in tops]
    found = [each[1] for each in named_after if each and each[2]] + [each[1] for each in named_after if each]
    likely = [word for word in words if word.startswith("/")] + [path for path in found if short_name(path) in words]
    return next(iter(likely + found), "")
