"""A farm's job, sharing its stages out among shards, and reading a record that a merge has left in conflict."""

from __future__ import annotations

import functools
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import projects
from fake_unreal.standin import create_engine
from measuring import NEAR_LINEAR, Row, best_in_turn, ratio, seconds
from usd_cache_persistence.base import collector
from usd_cache_persistence.cache.farm.partition import Work, partition
from usd_cache_persistence.cache.ledger.conflicts import split_conflicts
from usd_cache_persistence.cli.main import execute

# Each asset that the stand-in editor translates takes a second.
_SLOW_TRANSLATION = """
import time
from fake_unreal.core.usd.recipe import Recipe
fill = Recipe.fill
Recipe.fill = lambda *arguments: (time.sleep(1), fill(*arguments))
"""


def job(root: Path) -> Iterator[Row]:
    """The three steps of a job, on 65 new stages with three assets of their own and one library that all share."""
    engine = create_engine(root / "Engine", "5.8")
    on_one = sum(_time_each_step(root / "1", engine, shards=1))
    steps = _time_each_step(root / "8", engine, shards=8)
    on_eight = sum(steps)
    measured = f"{on_one / on_eight:.1f} times faster ({on_eight:.0f} s / {on_one:.0f} s)"
    yield Row("a farm job on 8 shards", measured, "at least 5 times", on_one >= 5 * on_eight)
    yield Row("  its plan, warm and merge", ", ".join(f"{step:.1f} s" for step in steps))


def _write_project(root: Path) -> None:
    projects.write(root / "Game.uproject", "{}")
    projects.write(root / "USD/lib/looks.usda", '#usda 1.0\ndef Material "Look" {}\n')
    mesh = 'def Mesh "M{}" {{\npoint3f[] points = [({}, {}, 0)]\nrel material:binding = </Look>\n}}\n'
    for stage in range(65):
        meshes = "".join(mesh.format(number, stage, number) for number in range(3))
        projects.write(root / f"USD/set{stage}.usda", f"#usda 1.0\n(subLayers = [@./lib/looks.usda@])\n{meshes}")
    projects.write_policy(root)
    projects.write(root / "Content/Python/init_unreal.py", _SLOW_TRANSLATION)
    assert not execute(["install", "--project", str(root)]).exit_code


def _time_each_step(project: Path, engine: Path, shards: int) -> list[float]:
    _write_project(project)

    def run_together(step: str, numbers: list[int]) -> None:
        task = [sys.executable, "-m", "usd_cache_persistence.host.farm_task", step]
        arguments = [str(project), str(engine), projects.CACHE, str(project / "out")]
        processes = [
            subprocess.Popen([*task, str(number), *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            for number in numbers
        ]
        exit_codes = [process.wait() for process in processes]
        assert not any(exit_codes)

    steps = {"--plan": [shards], "--warm": list(range(1, shards + 1)), "--merge": [0]}
    return [seconds(functools.partial(run_together, step, numbers)) for step, numbers in steps.items()]


def _stages_in_a_chain(count: int) -> list[Work]:
    """Each shares a file with the next."""
    return [Work(1.0, [f"link{stage}", f"link{stage + 1}"]) for stage in range(count)]


def _stages_sharing_looks(count: int) -> list[Work]:
    """Each uses six of as many looks as there are stages, so most have to go first before the rest come apart."""
    dice = random.Random(1)
    return [Work(dice.uniform(1, 9), [f"look{look}" for look in dice.sample(range(count), 6)]) for _ in range(count)]


def sharing_out(root: Path) -> Iterator[Row]:
    """All stages are connected by the files that they share, which is the hardest case. There are 50 shards."""
    for shape, stages in {"in a chain": _stages_in_a_chain, "that share looks": _stages_sharing_looks}.items():
        works = [collector.paused()(functools.partial(partition, stages(count), 50)) for count in (10_000, 1000)]
        large, small = best_in_turn(*works, rounds=5)
        yield ratio(f"share out 10,000 stages {shape}, against 1,000", large, small, NEAR_LINEAR)


def _conflicts(count: int) -> bytes:
    line = b'  "%040d": {"class":"StaticMesh","path":"/Game/UsdAssets/SM_%s"},\n'
    conflict = b"<<<<<<< HEAD\n%s=======\n%s>>>>>>> theirs\n"
    return b"".join(conflict % (line % (number, b"Ours"), line % (number, b"Theirs")) for number in range(count))


def _conflicts_that_never_end(count: int) -> bytes:
    """A search for the end of each would read all the rest of the file."""
    return _conflicts(count).replace(b">>>>>>> theirs\n", b"")


def conflict_markers(root: Path) -> Iterator[Row]:
    """Splitting a record into our side and theirs."""
    for shape, text in {"conflicts": _conflicts, "conflicts that never end": _conflicts_that_never_end}.items():
        assert len(split_conflicts(text(10))) == 2
        large, small = best_in_turn(*(functools.partial(split_conflicts, text(count)) for count in (50_000, 5000)))
        yield ratio(f"split 50,000 {shape}, against 5,000", large, small, NEAR_LINEAR)
