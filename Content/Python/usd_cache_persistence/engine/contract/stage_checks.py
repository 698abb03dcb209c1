"""Checks of the editor's Python, the asset registry, stage actors, and saved levels."""

import sys

import unreal

from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import asset_graph, caches, maps, stage_actors
from usd_cache_persistence.engine.contract.bench import EITHER, MESH, Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.formats.names import package_of


@check("Python is 3.9 or later", assumed=True)
def python_version(bench: Bench) -> None:
    expect(sys.version_info[:2] >= (3, 9), f"it is {sys.version.split()[0]}")


@check("The asset registry reports when its scan is complete")
def registry_completes(bench: Bench) -> None:
    registry.complete()
    expect(registry.get().is_search_all_assets(), "it says that it has not searched")


@check("A missing property can be told from one that exists")
def property_lookup(bench: Bench) -> None:
    classes = LiveClasses()
    component = "/Script/Engine.SceneComponent"
    expect(classes.has_property(component, "RelativeLocation"), "RelativeLocation was not found")
    expect(not classes.has_property(component, "NoSuchProperty"), "a made-up property was found")


@check("A stage is translated before set_root_layer returns, and its assets hang off its prims")
def stage_generates(bench: Bench) -> None:
    cache, _, assets = bench.opened(EITHER)
    expect(len(assets) == 3, f"it generated only {sorted(assets)}")
    expect(all(map(caches.wrap(cache).hash_of, assets.values())), "an asset is not in the cache that was set")


@check("A stage loads and saves in a commandlet", assumed=True)
def commandlet_saves(bench: Bench) -> None:
    only_if(runtime.is_commandlet(), "this is the full editor; `ucp selftest` runs a commandlet too")
    cache, hashes = bench.saved(EITHER)
    path = package_of(cache.get_path_name())
    packages.unload([path])
    expect(packages.file_of(path).exists(), "the cache has no file")
    loaded = caches.wrap(unreal.load_asset(path))
    expect(len(hashes) == 3 and all(map(loaded.get, hashes.values())), "entries are missing")


@check("A stage that fails to open has no level sequence, and one that opens has one")
def failed_open_has_no_sequence(bench: Bench) -> None:
    _, probe, _ = bench.opened(EITHER)
    expect(probe.actor.get_level_sequence() is not None, "an open stage has none, so every warm would fail")
    probe.actor.set_root_layer((bench.files / "missing.usda").as_posix())
    expect(probe.actor.get_level_sequence() is None, "a missing stage has one, so it would count as warmed")


@check("From 5.8, a stage that fails to open leaves the root layer empty")
def failed_open_resets(bench: Bench) -> None:
    only_if(version_numbers(runtime.version()) >= (5, 8), "before 5.8 the root layer keeps its value")
    actor = bench.probe(bench.cache(EITHER)).actor
    actor.set_root_layer((bench.files / "missing.usda").as_posix())
    expect(not stage_actors.root_layer(actor), "the root layer kept its value")


@check("An open stage names the prim of each asset that it uses, and a closed one does not")
def source_prims(bench: Bench) -> None:
    _, probe, assets = bench.opened(EITHER)
    expect(all(map(probe.actor.get_source_prim_path, assets.values())), "an asset has no prim")
    probe.close()
    expect(not probe.actor.get_source_prim_path(assets["mesh"]), "the closed stage still names one")


@check("A mesh lists its material, and a material its texture")
def dependencies_readable(bench: Bench) -> None:
    _, _, assets = bench.opened(EITHER)
    expect(assets["material"] in asset_graph.used_by(assets["mesh"]), "the mesh does not list the material")
    expect(assets["texture"] in asset_graph.used_by(assets["material"]), "the material does not list the texture")


@check("A new actor has the class's default options, and takes those that it is given")
def options_round_trip(bench: Bench) -> None:
    probe = bench.probe(bench.cache(EITHER))
    defaults = stage_actors.default_options()
    expect(stage_actors.options_of(probe.actor) == defaults, "a new actor differs from the class default")
    wanted = {**defaults, "nanite_triangle_threshold": 12345, "initial_load_set": "LOAD_NONE"}
    probe.open(bench.stage(), wanted, [MESH])
    expect(stage_actors.options_of(probe.actor) == wanted, "an option did not take")


@check("A transient stage actor leaves the level saved", assumed=True)
def level_stays_clean(bench: Bench) -> None:
    level = maps.open_levels()[:1]
    only_if(not set(level) & set(packages.unsaved()), "the open level has unsaved changes")
    bench.opened(EITHER)
    bench.close_stages()
    expect(not set(level) & set(packages.unsaved()), "the level now counts as changed")


def _saved_level(bench: Bench) -> tuple[str, str]:
    """Save a map with one stage actor, and return it with that actor's cache. This replaces the open level."""
    only_if(unreal.SystemLibrary.is_unattended(), "it would replace your open level; run `ucp selftest`")
    cache, _ = bench.saved(EITHER)
    bench.close_stages()
    owner = package_of(cache.get_path_name())
    levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
    only_if(levels.new_level(f"{owner}Map"), "no level could be created")
    try:
        actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
        actor: unreal.UsdStageActor = actors.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector())
        actor.set_editor_property("asset_cache" if runtime.cache_class() == "directory" else "usd_asset_cache", cache)
        actor.set_root_layer(bench.stage().as_posix())
        del actor
        levels.save_current_level()
    finally:
        unreal.EditorLoadingAndSavingUtils.new_blank_map(False)
    return f"{owner}Map", owner


@check("A saved level refers to its cache, but not to the generated assets", assumed=True)
def level_references(bench: Bench) -> None:
    level, cache = _saved_level(bench)
    used = [name for name in registry.References().of(level) if name.startswith(bench.folder)]
    expect(used == [cache], f"it refers to {used}")


@check("A map's stage actors can be read by loading it as an asset", assumed=True)
def map_readable(bench: Bench) -> None:
    level, cache = _saved_level(bench)
    expect([use.cache for use in maps.read(level).uses] == [cache], "its stage actor was not found")
