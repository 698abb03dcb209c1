"""The HTML report, of a large cache and of large snapshots."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path

import projects
import usd_cache_persistence as ucp
import world
from measuring import Row, best_in_turn, seconds
from usd_cache_persistence.world.snapshot_file import Header


def reports(root: Path) -> Iterator[Row]:
    yield _of_a_cache(root / "cache")
    yield _of_snapshots(root / "world")


def _of_a_cache(root: Path) -> Row:
    projects.write_cache(root, "5.8", 100_000, superseded=10)
    projects.write(root / "Game.uproject", "{}")
    cache = ucp.open_cache(project=root)
    megabytes = cache.report().file.stat().st_size / 1e6
    ours, status = best_in_turn(cache.report, cache.status, rounds=2)
    return Row("a report of 100,000 entries", f"{ours / status:.2f} times a status ({ours:.1f} s, {megabytes:.0f} MB)")


def _of_snapshots(root: Path) -> Row:
    projects.write(root / "P.uproject", "{}")
    store = ucp.open_snapshots(root).store
    for number in range(20):
        payload = world.cooked_payload(5000 + number)
        store.save(Header(f"s{number}", world.WORLD, f"2026-01-01T00:00:{number:02}+00:00"), payload)
    report = functools.partial(ucp.report, project=root)
    first = seconds(report)
    second = seconds(report)
    measured = f"{first / second:.0f} times faster ({second * 1000:.0f} ms / {first:.1f} s)"
    return Row(f"a second report of 20 snapshots of {len(payload) / 1e6:.0f} MB", measured)
