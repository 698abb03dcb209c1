"""Carrying a budgeted cache's stages, pins and policy over to a directory cache."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.prune.pin_edits import ASSETS, pin_lines
from usd_cache_persistence.cache.survey.history import History
from usd_cache_persistence.cache.survey.upgrades import served_records
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import WarmReport
from usd_cache_persistence.cache.warm.requests import Requests
from usd_cache_persistence.cache.warm.warmer import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.ini import read_ini
from usd_cache_persistence.formats.names import AssetPatterns, bare, package_of, short_name
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import PROJECT_SETTINGS, Policy, items_of

# Where an asset comes from: a stage, a prim and a class.
_Origin = tuple[str, str, str]


def warm_successor(transaction: Transaction, old: Survey, new: Workspace, progress: Progress) -> WarmReport:
    """Warm into the new cache all that the old one served. Maps are read again, since options differ by engine."""
    records = served_records(old)
    maps = {*old.workspace.policy.maps, *(actor.map for actor in old.levels.present_actors)}
    maps.update(name for record in records for name in record.maps)
    asked = Requests(new, only_this_cache=True, former_cache=old.workspace.path)
    asked.add_stages([*old.stages.named.stages, *(record.stage for record in records if not record.maps)])
    asked.add_maps(sorted(maps), progress)
    variant_sets = {record.stage: record.variants for record in records}
    requests = asked.of(new.path)
    for request in requests:
        request.variants = [*variant_sets.get(request.stage, ()), *old.workspace.policy.variants]
    report = Warmer(new, requests).run(transaction, asked.whole_maps, progress)
    report.outcomes = asked.failures + report.outcomes
    report.notes = asked.notes + report.notes
    return report


def _origins(history: History, hash: str) -> set[_Origin]:
    origins: set[_Origin] = set()
    for record in history.producers.get(hash, ()):
        if entry := record.entries.get(hash):
            origins.update((record.stage, prim, entry.class_name) for prim in entry.prims)
    return origins


def _pinned_entries(old: Survey) -> dict[str, list[str]]:
    """Return the hashes that each of the old cache's asset pins covers, leaving out the pins that cover none."""
    pinned = {}
    for pin in old.workspace.policy.pinned_assets:
        covers = AssetPatterns([pin]).match
        if hashes := [hash for hash, path in old.entries.paths.items() if covers(path)]:
            pinned[pin] = hashes
    return pinned


def pins_without_origin(old: Survey) -> list[str]:
    """Return the asset pins that cannot be carried, because the ledger does not know where an asset came from."""
    return [pin for pin, hashes in _pinned_entries(old).items() if not all(_origins(old.history, h) for h in hashes)]


def carried_pins(old: Survey, new: Survey) -> dict[str, list[str]]:
    """Return for each asset pin the new assets of the same stages, prims and classes, or none if any is lacking."""
    new_assets: dict[_Origin, list[str]] = {}
    for hash, path in new.entries.paths.items():
        for origin in _origins(new.history, hash):
            new_assets.setdefault(origin, []).append(package_of(path))
    carried = {}
    for pin, hashes in _pinned_entries(old).items():
        found = []
        for hash in hashes:
            found.append({path for origin in _origins(old.history, hash) for path in new_assets.get(origin, ())})
        carried[pin] = sorted(set().union(*found)) if all(found) else []
    return carried


def new_policy(policy: Policy, old: str, new: str, pins: Mapping[str, Sequence[str]], becomes_default: bool) -> bytes:
    """Return the policy file with the old cache's sections made over to the new one, and its pins carried.

    The old pins stay. They protect in every cache, and the old cache may hold hand edits that were not carried.
    """
    lines = list(policy.ini.lines)
    newline = policy.ini.source.newline
    for number, section in policy.ini.sections:
        follows_the_default = section.lower() == "cache" and becomes_default
        if section in policy.sections_of(old) and not follows_the_default:
            lines[number - 1] = re.sub(r"\[.*?\]", lambda _: f"[Cache {new}]", lines[number - 1], count=1)
    for line in pin_lines(policy, old, ASSETS):
        paths = [path for pin in items_of(ASSETS, line.raw) for path in pins.get(bare(pin), ())]
        if paths and line.operator != "-":
            kept = lines[line.line - 1].rstrip("\r\n")
            lines[line.line - 1] = "".join(text + newline for text in (kept, *(f"+{ASSETS}={path}" for path in paths)))
    return policy.ini.source.encode("".join(lines))


def settings_file(project: Project) -> Path:
    """Return the file that names the project's default cache, from Unreal 5.5 on."""
    return project.config_file("DefaultUSDCore.ini")


def new_settings(project: Project, cache: str) -> bytes:
    """Return the settings file with this cache as the project's default."""
    ini = read_ini(settings_file(project))
    lines = list(ini.lines)
    newline = ini.source.newline
    setting = f"DefaultAssetCache={cache}.{short_name(cache)}{newline}"
    if found := ini.select(PROJECT_SETTINGS, "DefaultAssetCache"):
        lines[found[-1].line - 1] = setting
    else:
        gap = newline if lines else ""
        lines.append(f"{gap}[{PROJECT_SETTINGS}]{newline}{setting}")
    return ini.source.encode("".join(lines))
