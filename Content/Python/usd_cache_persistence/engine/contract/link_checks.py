"""Checks of how a stage's entries are found, and of what a stage's load depends on besides its own layers."""

from pathlib import Path

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.engine import packages, runtime
from usd_cache_persistence.engine.cache import asset_graph, caches, stage_actors
from usd_cache_persistence.engine.contract.bench import BUDGETED, DIRECTORY, EITHER, MATERIAL, MESH, PIXEL, STAGE, Bench
from usd_cache_persistence.engine.contract.checks import check, expect
from usd_cache_persistence.formats.names import package_of

INSTANCED = """#usda 1.0
def Xform "Instance" (instanceable = true; references = @./stage.usda@</Root>) {}
"""
# The line of the standard stage that checks replace, to get another mesh.
POINTS = "point3f[] points = [(0, 0, 0), (100, 0, 0), (0, 100, 0)]"
SAMPLES = "point3f[] points.timeSamples = {0: [(0, 0, 0), (1, 0, 0), (0, 1, 0)], 9: [(0, 0, 0), (9, 0, 0), (0, 9, 0)]}"


def _hashes(bench: Bench, cache: unreal.Object, stage: Path, prim: str, **options: object) -> set[object]:
    """Open a stage on a new actor, save what it links to one prim, and return those assets' hashes."""
    with bench.probe(cache) as probe:
        assets = [asset for _, asset in probe.open(stage, {**stage_actors.default_options(), **options}, [prim])]
        if runtime.cache_class() == "directory":
            used = [each for asset in assets for each in asset_graph.used_by(asset) if _is_ours(each)]
            packages.save([*assets, *used])
        expect(assets, f"{prim} has no asset")
        return set(map(caches.wrap(cache).hash_of, assets))


def _is_ours(asset: unreal.Object) -> bool:
    return asset.get_path_name().startswith("/Game/UcpSelfTest")


@check("An instanced mesh is on its prim's component")
def instances_have_components(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    probe = bench.probe(cache)
    bench.stage()
    probe.open(bench.write("instanced.usda", INSTANCED), stage_actors.default_options(), [])
    shown = [asset for _, _, asset in probe.on_components(["/Instance", "/Instance/Mesh"])]
    meshes = [asset for asset in shown if isinstance(asset, unreal.StaticMesh)]
    expect(any(map(caches.wrap(cache).hash_of, meshes)), "no component has a cached mesh")


@check("A stage loads each entry that it finds in a directory cache, and no other")
def hits_are_loaded(bench: Bench) -> None:
    cache, hashes = bench.saved(DIRECTORY)
    assets = caches.wrap(cache)
    names = {package_of(assets.paths()[hash]) for hash in hashes.values()}
    packages.unload(names)
    probe = bench.probe(cache)
    probe.open(bench.write("empty.usda", '#usda 1.0\ndef Xform "Root" {}\n'), stage_actors.default_options(), [])
    expect(not names.intersection(packages.loaded_under(bench.folder)), "they are loaded without their stage")
    probe.open(bench.stage(), stage_actors.default_options(), [])
    expect(names.issubset(packages.loaded_under(bench.folder)), "an entry of the open stage is not loaded")


@check("A budgeted cache says whether an actor was a referencer of an entry")
def references_can_be_asked(bench: Bench) -> None:
    cache, probe, assets = bench.opened(BUDGETED)
    answers = [cache.remove_asset_reference(assets["mesh"], probe.actor) for _ in range(2)]
    expect(answers == [True, False], f"taking it away twice gave {answers}")


@check("A material's hash covers its texture's path, and not its bytes")
def materials_hash_paths(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    first = _hashes(bench, cache, bench.write("here/stage.usda", STAGE), MATERIAL)
    storage.write_bytes(bench.files / "here/pixel.png", PIXEL + b"\0")
    expect(_hashes(bench, cache, bench.files / "here/stage.usda", MATERIAL) <= first, "a repaint gave new entries")
    expect(
        _hashes(bench, cache, bench.write("there/stage.usda", STAGE), MATERIAL) - first,
        "the same stage in another folder gave no new entries",
    )


@check("An actor gets the stage that is already open on its root layer")
def stages_are_shared(bench: Bench) -> None:
    from pxr import Sdf, UsdUtils

    cache, _, _ = bench.opened(EITHER)
    bench.probe(cache).open(bench.stage(), stage_actors.default_options(), [])
    stages = UsdUtils.StageCache.Get().FindAllMatching(Sdf.Layer.Find(str(bench.stage())))
    expect(len(stages) == 1, f"the stage cache has {len(stages)} stages for two actors")


@check("The state layer beside a root layer is composed")
def state_layer_counts(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    stage = bench.write("state/stage.usda", STAGE)
    before = _hashes(bench, cache, stage, MESH)
    change = f'#usda 1.0\nover "Root" {{\nover "Mesh" {{\n{POINTS.replace("100", "7")}\n}}\n}}\n'
    bench.write("state/stage-UE-persistent-state.usda", change)
    expect(_hashes(bench, cache, stage, MESH) != before, "the mesh is the same with it")


@check("A mesh is converted at its actor's time")
def time_counts(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    stage = bench.write("timed.usda", STAGE.replace(POINTS, SAMPLES))
    expect(
        _hashes(bench, cache, stage, MESH) != _hashes(bench, cache, stage, MESH, time=9.0),
        "the mesh is the same at both times",
    )


@check("A cache that is saved after its actor is destroyed stays saved")
def last_save_lasts(bench: Bench) -> None:
    cache, _ = bench.saved(DIRECTORY)
    bench.close_stages()
    packages.save([cache])
    expect(package_of(cache.get_path_name()) not in packages.unsaved(), "it counts as changed")


@check("The editor reports that it is an editor, which tells it apart from Standalone Game")
def editor_is_known(bench: Bench) -> None:
    expect(unreal.is_editor(), "it says that it is a game, so the plugin would not start")


@check("An actor gets a stage that Python has put into the stage cache, with its session layer")
def selections_are_taken(bench: Bench) -> None:
    from usd_cache_persistence.stages import selections
    from usd_cache_persistence.stages.dependencies import read_stage

    variants = f'variantSet "size" = {{\n"small" {{\n{POINTS.replace("100", "1")}\n}}\n"large" {{\n{POINTS}\n}}\n}}'
    choice = '["MaterialBindingAPI"]; variants = {string size = "small"}; prepend variantSets = "size"'
    text = STAGE.replace(POINTS, variants).replace('["MaterialBindingAPI"]', choice)
    cache = bench.cache(EITHER)
    stage = bench.write("variants.usda", text)
    before = _hashes(bench, cache, stage, MESH)
    selection = selections.followed_by("", selections.Step("size", "large", [MESH]))
    with read_stage(runtime.project(), str(stage), load_payloads=True, sets=["size"], selection=selection):
        expect(_hashes(bench, cache, stage, MESH) != before, "the mesh is that of the stage's own selection")


@check("A copy of a directory cache serves the same assets, and makes new ones in its own folder")
def copies_reuse(bench: Bench) -> None:
    cache, hashes = bench.saved(DIRECTORY)
    caches.create(f"{bench.folder}/Copy/Cache", f"{bench.folder}/Copy", like=package_of(cache.get_path_name()))
    copy = unreal.load_asset(f"{bench.folder}/Copy/Cache")
    expect(caches.wrap(copy).paths() == caches.wrap(cache).paths(), "its entries differ")
    (new,) = _hashes(bench, copy, bench.write("other.usda", STAGE.replace("100", "5")), MESH)
    expect(new not in hashes.values() and "/Copy/" in caches.wrap(copy).paths()[str(new)], "its new mesh is elsewhere")
