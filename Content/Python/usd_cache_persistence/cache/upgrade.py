"""Carrying a budgeted cache's stages, pins and policy over to a directory cache."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.pins import ASSETS, pin_lines
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.formats.ini import read_ini
from usd_cache_persistence.formats.names import AssetPatterns, bare, package_of, short_name
from usd_cache_persistence.formats.usd_exports import DIRECTORY
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import PROJECT_SETTINGS, Policy, former_default_cache, items_of


def successor(old: Survey) -> str:
    """The directory cache that the engine has made the default in its place, or else a name beside the old one."""
    workspace, default = old.workspace, old.workspace.policy_file.default_cache
    made = [default] * (former_default_cache(workspace.project).lower() == workspace.path.lower())
    names = (f"{workspace.path}_Directory{number or ''}" for number in itertools.count())
    return next(
        name
        for name in itertools.chain(made, names)
        if (saved.class_name == DIRECTORY if (saved := workspace.content.get(name)) else name != default)
    )


def served(old: Survey) -> list[Record]:
    """The records of stages that are here and have not expired."""
    age, now = old.workspace.policy.max_age, old.workspace.now
    live = (s for s in old.standings if not (s.replaced or s.is_gone or s.record.selection))
    return [
        s.record
        for s in live
        if s.wanted or age is None or (old.last_used(s.record) or now.date()) >= (now - age).date()
    ]


def carried_pins(old: Inventory, new: Inventory | None) -> dict[str, list[str]]:
    """Each pin of the old cache's assets, with the new assets of the same stages, prims and classes.

    Before there is a new cache, a pin that the ledger can follow has itself.
    """

    def places(inventory: Inventory, hash: str) -> set[tuple[str, str, str]]:
        details = ((r.stage, r.entries[hash]) for r in inventory.producers.get(hash, ()) if hash in r.entries)
        return {(stage, prim, each.get("class", "")) for stage, each in details for prim in each.get("prims", ())}

    there: dict[tuple[str, str, str], list[str]] = {}
    for hash, path in new.paths.items() if new else ():
        for place in places(new, hash) if new else ():
            there.setdefault(place, []).append(package_of(path))
    carried = {}
    for pin in old.workspace.policy.pinned_assets:
        fits = AssetPatterns([pin]).match
        if pinned := [hash for hash, path in old.paths.items() if fits(path)]:
            found = [[p for place in places(old, h) for p in (there.get(place, ()) if new else [pin])] for h in pinned]
            carried[pin] = sorted({path for paths in found for path in paths}) if all(found) else []
    return carried


def new_policy(policy: Policy, old: str, new: str, pins: dict[str, list[str]], becomes_default: bool) -> bytes:
    """The old cache's sections become the new one's, and each pin that could be carried names its new assets."""
    lines, newline = list(policy.ini.lines), policy.ini.source.newline
    for number, section in policy.ini.sections:
        if section in policy.sections_of(old) and (section.lower() != "cache" or not becomes_default):
            lines[number - 1] = re.sub(r"\[.*?\]", lambda _: f"[Cache {new}]", lines[number - 1], count=1)
    for line in pin_lines(policy, old, ASSETS):
        named = items_of(ASSETS, line.raw)
        if any(pins.get(bare(pin)) for pin in named):
            paths = (path for pin in named for path in pins.get(bare(pin)) or [pin])
            lines[line.line - 1] = "".join(f"+{ASSETS}={path}{newline}" for path in paths)
    return policy.ini.source.encode("".join(lines))


def new_settings(project: Project, cache: str) -> tuple[Path, bytes]:
    """The file that names the default cache from 5.5, with this one in it."""
    ini = read_ini(project.config_file("DefaultUSDCore.ini"))
    lines, newline = list(ini.lines), ini.source.newline
    setting = f"DefaultAssetCache={cache}.{short_name(cache)}{newline}"
    if found := ini.select(PROJECT_SETTINGS, "DefaultAssetCache"):
        lines[found[-1].line - 1] = setting
    else:
        lines.append(f"{newline * bool(lines)}[{PROJECT_SETTINGS}]{newline}{setting}")
    return ini.source.path, ini.source.encode("".join(lines))
