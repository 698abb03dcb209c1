"""Checks of which assets a stage generates, and of what a load changes in those that it reuses."""

from __future__ import annotations

import unreal

from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.engine import packages, runtime
from usd_cache_persistence.engine.cache import asset_graph, caches, stage_actors
from usd_cache_persistence.engine.contract.bench import DIRECTORY, EITHER, MATERIAL, MESH, STAGE, Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.package import read_package

BINDING = "rel material:binding = </Root/Material>"
TWO_MESHES = """#usda 1.0
def Xform "Root" (kind = "{kind}") {{
    def Cube "Box" {{}}
    def Sphere "Ball" {{}}
}}
"""
MATERIALX_STAGE = """#usda 1.0
def Scope "Looks" (references = @./look.mtlx@</MaterialX>) {}
def Cube "Box" (prepend apiSchemas = ["MaterialBindingAPI"]) {
    rel material:binding = </Looks/Materials/Look>
}
"""
MATERIALX_DOCUMENT = """<?xml version="1.0"?>
<materialx version="1.38">
    <nodegraph name="Graph">
        <image name="Image" type="color3"><input name="file" type="filename" value="pixel.png"/></image>
        <output name="out" type="color3" nodename="Image"/>
    </nodegraph>
    <standard_surface name="Surface" type="surfaceshader">
        <input name="base_color" type="color3" nodegraph="Graph" output="out"/>
        <input name="specular_roughness" type="float" value="{roughness}"/>
    </standard_surface>
    <surfacematerial name="Look" type="material">
        <input name="surfaceshader" type="surfaceshader" nodename="Surface"/>
    </surfacematerial>
</materialx>
"""


def _open(bench: Bench, cache: unreal.Object, name: str, text: str, **options: object) -> unreal.UsdStageActor:
    """Write a stage, and return a new actor that has it open."""
    probe = bench.probe(cache)
    probe.open(bench.write(name, text), {**stage_actors.default_options(), **options}, [])
    return probe.actor


def _shown_material(actor: unreal.UsdStageActor, prim: str) -> unreal.Object | None:
    component = actor.get_generated_component(prim)
    materials = component.get_materials() if isinstance(component, unreal.MeshComponent) else ()
    return next(iter(materials), None)


def _is_up_to_5_5() -> bool:
    return version_numbers(runtime.version()) < (5, 6)


@check(
    "A prim of kind component is collapsed into one mesh, which its children also report, and a group is not collapsed"
)
def kinds_collapse(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    for kind, wanted in (("component", ["/Root", "/Root"]), ("group", ["/Root/Box", "/Root/Ball"])):
        actor = _open(bench, cache, f"{kind}.usda", TWO_MESHES.format(kind=kind))
        meshes = [mesh for prim in ("/Root/Box", "/Root/Ball") for mesh in actor.get_generated_assets(prim) if mesh]
        owners = [actor.get_source_prim_path(mesh) for mesh in meshes]
        expect(owners == wanted, f"the meshes of a {kind} belong to {owners}")


@check("A double-sided mesh shows a twin of its material, whose hash is the original's with _TwoSided")
def twins_extend_the_hash(bench: Bench) -> None:
    cache = bench.cache(EITHER)
    actor = _open(bench, cache, "two_sided.usda", STAGE.replace(BINDING, f"{BINDING}\nuniform bool doubleSided = true"))
    hash_of = caches.wrap(cache).hash_of
    twin = _shown_material(actor, MESH)
    twin_hash = str(hash_of(twin)) if twin else ""
    linked = [hash_of(asset) for asset in actor.get_generated_assets(MATERIAL) if asset]
    expect(twin_hash.endswith("_TwoSided"), f"the mesh shows the material with the hash {twin_hash!r}")
    expect({twin_hash, twin_hash.removesuffix("_TwoSided")} <= set(linked), f"the Material prim has {linked}")


@check("A mesh that is reused keeps its first material, and the component overrides it")
def reused_meshes_keep_materials(bench: Bench) -> None:
    cache, _, first = bench.opened(EITHER)
    actor = _open(bench, cache, "unbound.usda", STAGE.replace(BINDING, ""))
    expect(first["mesh"] in actor.get_generated_assets(MESH), "another material gave another mesh")
    expect(asset_graph.used_by(first["mesh"]) == [first["material"]], "the mesh's own material changed")
    expect(_shown_material(actor, MESH) not in (None, first["material"]), "the component has no override")


@check("Directory: 5.5 marks a mesh as unsaved when a load reuses it, and later engines do not", assumed=True)
def reuse_dirties_only_in_5_5(bench: Bench) -> None:
    cache, hashes = bench.saved(DIRECTORY)
    _open(bench, cache, "stage.usda", STAGE)
    is_unsaved = package_of(caches.wrap(cache).paths()[hashes["mesh"]]) in packages.unsaved()
    expect(is_unsaved == _is_up_to_5_5(), "it is unsaved" if is_unsaved else "it is still saved")


@check("Directory: a load adds its prim to a shared asset, so that a save changes the file with no edit")
def loads_add_prim_paths(bench: Bench) -> None:
    cache, hashes = bench.saved(DIRECTORY)
    _open(bench, cache, "renamed.usda", STAGE.replace("Root", "Renamed"))
    path = caches.wrap(cache).paths()[hashes["material"]]
    expect(package_of(path) not in packages.unsaved(), "the load marked the material as unsaved")
    packages.save([unreal.load_asset(path)])
    prims = read_package(packages.file_of(package_of(path)), usd_exports.prim_paths)
    expect(prims == [MATERIAL, "/Renamed/Material"], f"its file has the prims {prims}")


@check("A root layer whose path is not ASCII fails to open up to 5.5, and opens in later engines", assumed=True)
def ascii_paths_only_up_to_5_5(bench: Bench) -> None:
    actor = bench.probe(bench.cache(EITHER)).actor
    actor.set_root_layer(bench.write("gr\xf6\xdfe.usda", STAGE).as_posix())
    has_failed = actor.get_level_sequence() is None
    expect(has_failed == _is_up_to_5_5(), "it failed" if has_failed else "it opened")


@check("Directory: a new MaterialX material whose texture is tracked refers to a temporary copy", assumed=True)
def materialx_keeps_a_temporary_texture(bench: Bench) -> None:
    only_if(unreal.SystemLibrary.is_unattended(), "it would leave a texture in memory; run `ucp selftest`")
    cache = bench.cache(DIRECTORY)
    folders = []
    for roughness in (0.25, 0.75):
        bench.write(f"{roughness}/look.mtlx", MATERIALX_DOCUMENT.format(roughness=roughness))
        actor = _open(bench, cache, f"{roughness}/stage.usda", MATERIALX_STAGE, render_context="mtlx")
        material = _shown_material(actor, "/Box")
        used = asset_graph.used_by(material) if material else []
        folders += [each.get_path_name().split("/")[1:3] for each in used if isinstance(each, unreal.Texture)]
    only_if(folders, "the engine made no material instance with a texture from the document")
    expect(folders[-1] == ["Engine", "USDImporter"], f"its texture is under /{'/'.join(folders[-1])}")
