"""Warming stages that have not changed, and stages that are new."""

from __future__ import annotations

import functools
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Callable

from pxr import Usd, UsdUtils

import fake_unreal
import projects
import usd_cache_persistence as ucp
from measuring import Row, best, best_in_turn, ratio, seconds
from usd_cache_persistence.base import collector

# About 160 kB of text a stage.
MESH_POINTS = 7000
# The engine generates only the materials that are bound, so each further look is bound to a part of the mesh.
_SUBSET = """def GeomSubset "Part{number}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
uniform token familyName = "materialBind"
int[] indices = [{number}]
rel material:binding = </L{number}>
}}
"""
SHOTS = 20
PROPS = 3000
_PROP = """def Xform "P{number}" {{
double3 xformOp:translate = ({number}, 0, 0)
uniform token[] xformOpOrder = ["xformOp:translate"]
}}
"""
_SHOT = """#usda 1.0
def "Set" (references = @./Sets/set.usda@</Set>) {{}}
def Mesh "M{number}" {{
point3f[] points = [({number}, 0, 0)]
}}
"""


def write_stages(root: Path, stages: int, points: int = MESH_POINTS) -> None:
    """Write real USD. Besides the stages there are five times as many files: looks, each with four textures."""
    for look in range(stages):
        shaders = "".join(f'def Shader "T{n}" {{ asset inputs:file = @./{look}_{n}.png@\n}}\n' for n in range(4))
        projects.write(root / f"USD/Looks/{look}.usda", f'#usda 1.0\ndef Material "Look" {{\n{shaders}}}\n')
        for number in range(4):
            projects.write(root / f"USD/Looks/{look}_{number}.png", f"{look} {number}")
    for stage in range(stages):
        looks = [(stage + 37 * step) % stages for step in range(6)]
        uses = "".join(f'def "L{n}" (references = @./Looks/{look}.usda@</Look>) {{}}\n' for n, look in enumerate(looks))
        shape = [(stage, round(n * 0.137, 3), round(n * 1.71, 2)) for n in range(points)]
        subsets = "".join(_SUBSET.format(number=number) for number in range(1, len(looks)))
        mesh = f'def Mesh "M{stage}" {{\npoint3f[] points = {shape}\nrel material:binding = </L0>\n{subsets}}}\n'
        projects.write(root / f"USD/set{stage}.usda", f"#usda 1.0\n{mesh}{uses}")
    projects.write_policy(root)


def unchanged_stages(root: Path) -> Iterator[Row]:
    """A warm with nothing to do."""
    write_stages(root, 1000)
    editor = fake_unreal.install("5.8", root, sandbox=False)
    assert ucp.open_cache().warm().ok
    editor.restart()
    files = [str(file) for file in root.glob("USD/**/*.*")]

    # The plugin pauses the cycle collector while it reads, so the baselines do too.
    @collector.paused()
    def bare() -> object:
        return [os.stat(file) for file in files], projects.read_ledger(root)

    ours, baseline = best_in_turn(ucp.open_cache().warm, bare, editor=editor)
    yield ratio("warm 1,000 unchanged stages", ours, baseline, 2)
    yield Row("  stages opened", str(editor.stages_opened), "none", not editor.stages_opened)
    usd = _time_of_all_dependencies(root)
    yield Row("  against ComputeAllDependencies", f"{usd / ours:.1f} times faster")

    # Our time does not depend on how large the layers are. USD's does, so this is its best case.
    write_stages(root / "tiny", 1000, points=1)
    usd = _time_of_all_dependencies(root / "tiny")
    measured = f"{usd / ours:.1f} times faster; the baseline itself is {usd / baseline:.1f}"
    yield Row("  the same, on one-point meshes", measured)


def _time_of_all_dependencies(root: Path) -> float:
    stages = [str(stage) for stage in root.glob("USD/*.usda")]
    return best(lambda: [len(UsdUtils.ComputeAllDependencies(stage)) for stage in stages], rounds=2)


def new_stages(root: Path) -> Iterator[Row]:
    """A cold warm of stages that each have a mesh of their own, and share small looks."""
    ours, baseline, editor = _time_cold_warm(root, functools.partial(write_stages, stages=300), stages=300)
    yield ratio("warm 300 new stages", ours, baseline, 2)
    yield _with_many_pins(editor)


def shots_of_one_set(root: Path) -> Iterator[Row]:
    """A cold warm of small stages that all refer to one large layer."""
    ours, baseline, _ = _time_cold_warm(root, _write_shots, stages=SHOTS)
    yield ratio(f"warm {SHOTS} new stages that share a layer of {PROPS:,} prims", ours, baseline)


def _time_cold_warm(root: Path, write: Callable[[Path], None], stages: int) -> tuple[float, float, fake_unreal.Editor]:
    """Return our best time, the baseline's, and the last round's editor.

    Each round is a new project, whose files were written a moment ago.
    """
    ours = []
    baseline = []
    for number in range(3):
        project = root / str(number)
        write(project)
        editor = fake_unreal.install("5.8", project, sandbox=False)
        ours.append(seconds(ucp.open_cache().warm, editor))
        assert editor.stages_opened == stages
        baseline.append(seconds(functools.partial(_open_and_hash, project)))
    return min(ours), min(baseline), editor


def _write_shots(root: Path) -> None:
    props = "".join(_PROP.format(number=number) for number in range(PROPS))
    projects.write(root / "USD/Sets/set.usda", f'#usda 1.0\ndef Xform "Set" {{\n{props}}}\n')
    for number in range(SHOTS):
        projects.write(root / f"USD/shot{number}.usda", _SHOT.format(number=number))
    projects.write_policy(root)


def _open_and_hash(project: Path) -> None:
    for file in project.glob("USD/*.usda"):
        stage = Usd.Stage.Open(str(file))
        assert list(stage.Traverse())
    for file in project.glob("USD/**/*.*"):
        hashlib.sha256(file.read_bytes())


def _with_many_pins(editor: fake_unreal.Editor) -> Row:
    pins = [f"+PinnedAssets={entry.path}" for entry in ucp.open_cache().list()]
    projects.write_policy(editor.project, pins[0])
    with_one = best(ucp.open_cache().warm, editor)
    projects.write_policy(editor.project, *pins)
    with_all = best(ucp.open_cache().warm, editor)
    return Row(f"  again, with {len(pins):,} asset pins", f"{with_all / with_one:.2f} times one pin")
