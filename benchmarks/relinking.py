"""Relinking the actors of World Partition maps after a publish. The stages are real USD, and really warmed."""

from __future__ import annotations

import contextlib
import functools
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import fake_unreal
import projects
import usd_cache_persistence as ucp
from fake_unreal.core.formats.binary import int32
from looking import PACKAGES, walk
from measuring import Row, best_in_turn, ratio, seconds
from usd_cache_persistence.cache.levels.rewriting import MOST_PACKAGES

# Each prop is a mesh and a material of its own, so the first warm makes 10,000 entries.
STAGES = 100
PROPS_PER_STAGE = 50
# The actors place the 1,000 meshes of these first stages.
PUBLISHED_STAGES = 20
ACTORS = 10_000
ACTORS_PER_MAP = 1000

_PROP = """
def Mesh "Prop{name}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    point3f[] points = [(0, 0, 0), ({width}, 0, 0), (0, {number}, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    rel material:binding = </Look{name}>
}}
def Material "Look{name}" {{
    token outputs:surface.connect = </Look{name}/Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness = {roughness}
        float inputs:metallic = 0.{number:05}
        token outputs:surface
    }}
}}
"""
# What a publish changes.
CHANGES = {"replaced meshes": {"width": 2}, "changed materials": {"roughness": 0.75}}


def publish(root: Path, stages: int, width: int = 1, roughness: float = 0.5) -> None:
    """Write the first so many stages, and warm them in the editor that is running."""
    for stage in range(stages):
        numbers = range(stage * PROPS_PER_STAGE, (stage + 1) * PROPS_PER_STAGE)
        props = [_PROP.format(name=number, number=number, width=width, roughness=roughness) for number in numbers]
        projects.write(root / f"USD/set{stage}.usda", "#usda 1.0\n" + "".join(props))
    assert ucp.open_cache().warm().ok


def _start_editor(root: Path) -> fake_unreal.Editor:
    projects.write_project_file(root)
    projects.write_policy(root)
    return fake_unreal.install("5.8", root, sandbox=False)


def _meshes() -> list[str]:
    return sorted(entry.path for entry in ucp.open_cache().list() if entry.class_name == "StaticMesh")


def write_published_project(root: Path, change: str) -> None:
    """Write a project of 100,000 packages, whose actors all show what a publish has left behind."""
    with contextlib.closing(_start_editor(root)) as editor:
        publish(root, PUBLISHED_STAGES)
        meshes = _meshes()
        publish(root, STAGES)
        publish(root, PUBLISHED_STAGES, **CHANGES[change])
        maps = [f"/Game/Maps/Town{number}" for number in range(ACTORS // ACTORS_PER_MAP)]
        for map_path in maps:
            editor.create_map(map_path)
    _write_actors(root, maps, meshes)
    written = len(list(root.glob("Content/**/*.u*")))
    projects.write_other_content(root, PACKAGES - written)


def _write_actors(root: Path, maps: Sequence[str], meshes: Sequence[str]) -> None:
    """The engine spreads a map's actors over many small folders."""
    for number in range(ACTORS):
        map_path = maps[number // ACTORS_PER_MAP]
        folder = root / "Content/__ExternalActors__" / map_path.removeprefix("/Game/") / str(number % 100)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"A{number}.uasset").write_bytes(_actor_package(map_path, number, meshes[number % len(meshes)]))


def _actor_package(map_path: str, number: int, mesh: str) -> bytes:
    actor_class = "/Script/Engine.StaticMeshActor"
    layout = projects.layout_with_names(number)
    actor = layout.export(actor_class, f"Actor{number}")
    mesh_tag = layout.tag("StaticMesh", "ObjectProperty", int32(layout.imported(mesh)))
    layout.export("/Script/Engine.StaticMeshComponent", "StaticMeshComponent0", actor, mesh_tag)
    layout.imported(map_path)
    path = f"{map_path}.{map_path.rpartition('/')[2]}:PersistentLevel.Actor{number}"
    return layout.finish(path, actor_class, {}, ())


def plan(root: Path) -> Iterator[Row]:
    """From files. `status` finds the same 10,000 links, so the walk is given too."""
    for change in CHANGES:
        project = root / "project"
        write_published_project(project, change)
        cache = ucp.open_cache(project=project)
        # The first scan of the project has a row of its own.
        cache.plan_prune()
        first = seconds(cache.relink)
        result = cache.relink()
        assert len({row.package for row in result.relink}) == ACTORS
        assert not result.skipped
        ours, status, bare = best_in_turn(cache.relink, cache.status, functools.partial(walk, project / "Content"))
        yield ratio(f"plan a relink of 10,000 packages, {change}", ours, status, 2)
        yield ratio("  against the walk", ours, bare)
        yield ratio("  the first time, against the walk", first, bare)
        shutil.rmtree(project)


def apply(root: Path) -> Iterator[Row]:
    """Each of ten maps has 100 actors to relink, and as many whose meshes are still current."""
    editor = _start_editor(root)
    publish(root, stages=1)
    replaced = _meshes()
    publish(root, stages=2)
    current = sorted(set(_meshes()) - set(replaced))
    maps = [f"/Game/Maps/Town{number}" for number in range(10)]
    for map_path in maps:
        editor.create_map(map_path)
        # While it is open, it is not loaded again for each actor.
        editor.open_map(map_path)
        for mesh in [*replaced, *current] * 2:
            editor.place_mesh(map_path, mesh, external=True)
    publish(root, stages=1, width=2)
    editor.restart()

    ever_loaded: set[str] = set()
    at_once = [0]

    def note_what_is_loaded(call: str) -> None:
        if "save" in call or "unload" in call:
            packages = [package.get_name() for package in editor.unreal.ObjectIterator(editor.unreal.Package)]
            actors = [name for name in packages if "/__ExternalActors__/" in name]
            ever_loaded.update(actors)
            at_once.append(len(actors))

    editor.before_each_call(note_what_is_loaded)
    result = ucp.open_cache().relink(apply=True)
    changed = {row.package for row in result.relink}
    assert result.ok
    assert len(changed) == 1000
    measured = f"{len(ever_loaded):,} loaded, {len(ever_loaded - changed)} of them unchanged; {max(at_once)} at a time"
    is_met = ever_loaded == changed and max(at_once) <= MOST_PACKAGES
    yield Row("apply a relink to 1,000 of 2,000 actors", measured, "only those; bounded", is_met)
