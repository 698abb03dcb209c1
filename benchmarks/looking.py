"""Looking at a project of 100,000 packages from its files, with no editor."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

import projects
import usd_cache_persistence as ucp
from measuring import Row, best_in_turn, peak_memory, ratio
from usd_cache_persistence.base import collector
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project

PACKAGES = 100_000


def walk(folder: str | Path) -> None:
    """List every folder and `stat` every file, which is the least that can show that nothing has changed."""
    with os.scandir(folder) as items:
        for item in items:
            if item.is_dir():
                walk(item.path)
            else:
                item.stat()


def large_project(root: Path) -> Iterator[Row]:
    """One cache of 10,000 entries."""
    projects.write_large_project(root, PACKAGES, entries=10_000)
    yield from _first_scan(root)
    cache = ucp.open_cache(project=root)
    assert cache.status().entries == 10_000
    assert len(cache.plan_prune().remove) == 1000
    assert cache.check().ok
    looks = {"status": cache.status, "check": cache.check, "plan": cache.plan_prune}
    baseline, *times = best_in_turn(functools.partial(walk, root / "Content"), *looks.values())
    for name, ours in zip(looks, times):
        yield ratio(f"{name} from files, 10,000 entries", ours, baseline, 2)
    yield peak_memory(*looks.values())


def _first_scan(root: Path) -> Iterator[Row]:
    project = Project.at(root / "Game.uproject")
    packages = [str(file) for file in root.glob("Content/**/*.uasset")]
    cores = os.cpu_count() or 1

    def read_headers() -> None:
        for file in packages:
            with open(file, "rb", buffering=0) as stream:
                stream.read(projects.HEADER_BYTES)

    @collector.paused()
    def scan(cores: int) -> None:
        content = Content(project, cores=cores)
        content.index_file.unlink(missing_ok=True)
        assert len(content.notable) == 1

    baseline, on_one, on_all = best_in_turn(read_headers, lambda: scan(1), lambda: scan(cores), rounds=3)
    yield ratio("first scan of 100,000 packages, one core", on_one, baseline, 8)
    yield ratio(f"  on all {cores} cores", on_all, baseline)


def three_caches(root: Path) -> Iterator[Row]:
    """About as many entries in all as `large_project` has, so the same target holds."""
    caches = (projects.CACHE, "/Game/Shots/ShotCache", "/Game/Props/PropCache")
    projects.write_large_project(root, PACKAGES, entries=3300, caches=caches)
    check = ucp.open_cache(project=root).check
    result = check()
    assert result.ok
    assert sorted(result.caches) == sorted(caches)
    check_of_one = ucp.open_cache(caches[1], project=root).check
    baseline, of_all, of_one = best_in_turn(functools.partial(walk, root / "Content"), check, check_of_one)
    yield ratio("check of three caches, 3,300 entries each", of_all, baseline, 2)
    yield ratio("  against a check of one of them", of_all, of_one, 1.5)
