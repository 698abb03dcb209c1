"""Checks of the calls with which a relink rewrites a level, and carries a tuned setting."""

from __future__ import annotations

import unreal

from usd_cache_persistence.cache.levels.verification import Contents
from usd_cache_persistence.cache.source.editing import Repointing
from usd_cache_persistence.engine import packages
from usd_cache_persistence.engine.cache import caches, stage_actors
from usd_cache_persistence.engine.cache.editing import LiveEditing
from usd_cache_persistence.engine.cache.remover import LiveRemover
from usd_cache_persistence.engine.contract.bench import DIRECTORY, MESH, STAGE, Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.formats.asset_settings import read_settings
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.placed_meshes import placed_meshes


def _two_revisions(bench: Bench) -> tuple[str, str]:
    """Save two meshes of one prim, and return their object paths."""
    cache, hashes = bench.saved(DIRECTORY)
    probe = bench.probe(cache)
    file = bench.write("taller.usda", STAGE.replace("(0, 100, 0)", "(0, 200, 0)"))
    made = probe.open(file, stage_actors.default_options(), [MESH])
    mesh = next(asset for _, asset in made if isinstance(asset, unreal.StaticMesh))
    packages.save([mesh])
    bench.close_stages()
    packages.save([cache])
    return caches.wrap(cache).paths()[hashes["mesh"]], mesh.get_path_name()


def _save_level_with(level: str, mesh: str) -> None:
    levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
    only_if(levels.new_level(level), "no level could be created")
    try:
        actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
        actor: unreal.StaticMeshActor = actors.spawn_actor_from_class(unreal.StaticMeshActor, unreal.Vector())
        component: unreal.StaticMeshComponent = actor.get_editor_property("static_mesh_component")
        component.set_editor_property("static_mesh", unreal.load_asset(mesh))
        del actor, component
        levels.save_current_level()
    finally:
        unreal.EditorLoadingAndSavingUtils.new_blank_map(False)


@check("A level that is only loaded can be given another mesh, and saved without losing anything", assumed=True)
def levels_can_be_relinked(bench: Bench) -> None:
    only_if(unreal.SystemLibrary.is_unattended(), "it would replace your open level; run `ucp selftest`")
    old, new = _two_revisions(bench)
    level = f"{bench.folder}/Relinked"
    _save_level_with(level, old)
    file = packages.file_of(level, ".umap")
    before = Contents.of(file)
    repointing = Repointing({package_of(old).lower(): new}, (), read_package(file, placed_meshes))
    with LiveEditing().loaded([level]) as loaded:
        expect(loaded.repoint({level: repointing})[level].changed, "its mesh component was not found")
        LiveRemover().save_packages([level])
    meshes = [placed.mesh for placed in read_package(file, placed_meshes)]
    expect(package_of(new) in meshes and package_of(old) not in meshes, f"the saved level places {meshes}")
    expect(not before.exports - Contents.of(file).exports, "the save lost an export")
    expect(not packages.is_loaded(level), "it could not be unloaded again")


@check("A parameter that is set on a generated material can be read from its saved file", assumed=True)
def parameters_can_be_carried(bench: Bench) -> None:
    cache, hashes = bench.saved(DIRECTORY)
    bench.close_stages()
    path = caches.wrap(cache).paths()[hashes["material"]]
    package = package_of(path)
    file = packages.file_of(package)
    expected = {**read_package(file, read_settings), "scalar:Roughness": 0.125}
    with LiveEditing().loaded([package]) as loaded:
        loaded.set_settings(path, {"scalar:Roughness": 0.125})
        LiveRemover().save_packages([package])
    settings = read_package(file, read_settings)
    expect(settings == expected, f"the file has {settings}")
