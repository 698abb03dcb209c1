"""MaterialX materials: the engine imports a whole document, and takes from it only what it does not track."""

import re

import pytest

from stage_text import Loaded, materialx_document, materialx_prims
from usd_cache_persistence.formats.package import read_package

pytestmark = pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
TEMPORARY_TEXTURE = r"/Engine/USDImporter/Transient/\d+/T_wood"


@pytest.fixture
def load(studio):
    studio.write("USD/wood.png", "wood")
    studio.write("USD/wood.mtlx", materialx_document())
    return lambda *lines, cache=None: Loaded(studio, materialx_prims(*lines), cache, render_context="mtlx")


def texture_package(stage, name):
    (texture,) = stage.parameters(name, "texture").values()
    return texture.get_package().get_name()


def test_every_material_of_a_document_is_cached_but_only_a_bound_one_is_linked(studio, load):
    studio.write("USD/wood.mtlx", materialx_document(names=("Wood", "Spare")))
    stage = load()
    assert stage.names() == ["MI_Spare", "MI_Wood", "SM_A", "T_wood"]
    assert re.fullmatch(r"[0-9A-F]{40}/Wood", stage.hash("MI_Wood"))
    assert (stage.linked("/Looks/Materials/Wood"), stage.source_prim("MI_Spare")) == (["MI_Wood", "T_wood"], "")
    assert stage.slots("SM_A") == [("0", "MI_Wood")]


def test_another_render_context_does_not_see_the_document(studio, load):
    assert Loaded(studio, materialx_prims()).names() == ["MI_DisplayColor", "SM_A"]


def test_the_hash_covers_the_document_and_what_it_includes_but_not_its_images(studio, load):
    studio.write("USD/inner.mtlx", materialx_document())
    studio.write("USD/wood.mtlx", '<materialx><xi:include href="inner.mtlx"/></materialx>')
    first = load().hash("MI_Wood")
    studio.write("USD/wood.png", "repainted")
    assert load().hash("MI_Wood") == first
    studio.write("USD/inner.mtlx", materialx_document(roughness=1))
    assert load().hash("MI_Wood") != first


def test_a_new_material_whose_texture_is_tracked_saves_a_reference_to_the_temporary_copy(studio, load):
    first = load()
    studio.write("USD/wood.mtlx", materialx_document(roughness=1))
    second = load(cache=first.cache)
    assert second.linked("/Looks/Materials/Wood") == ["MI_Wood1"]
    temporary = texture_package(second, "MI_Wood1")
    assert re.fullmatch(TEMPORARY_TEXTURE, temporary)
    assert temporary in read_package(second.saved("MI_Wood1"), lambda package: package.hard_references())
    path = second.asset("MI_Wood1").get_path_name()
    studio.editor.restart()
    assert [each.parameter_value for each in studio.unreal.load_asset(path).texture_parameter_values] == [None]


@pytest.mark.parametrize("is_untracked", [False, True])
def test_a_texture_whose_file_is_gone_counts_until_its_entry_is_removed_too(studio, load, is_untracked):
    first = load()
    hash = first.hash("T_wood")
    first.actor.set_root_layer("")
    studio.unreal.EditorAssetLibrary.delete_loaded_asset(first.asset("T_wood"))
    if is_untracked:
        first.cache.stop_tracking_asset(hash)
    studio.write("USD/wood.mtlx", materialx_document(roughness=1))
    package = texture_package(load(cache=first.cache), "MI_Wood1")
    assert package.startswith("/Game/") == is_untracked


def test_a_material_whose_entry_dangles_is_not_imported_again_and_a_blank_one_stands_in(studio, load):
    first = load()
    hash = first.hash("MI_Wood")
    first.actor.set_root_layer("")
    studio.unreal.EditorAssetLibrary.delete_loaded_asset(first.asset("MI_Wood"))
    second = load(cache=first.cache)
    assert second.hash("MI_Wood") != hash
    assert second.parameters("MI_Wood", "texture") == {}
    assert "Failed to find the MaterialX material" in studio.editor.log[-1]


def test_a_twin_is_an_instance_of_its_original(load):
    stage = load("uniform bool doubleSided = true")
    assert stage.asset("MI_Wood_TwoSided").parent == stage.asset("MI_Wood")
    assert stage.parameters("MI_Wood_TwoSided", "texture") == {}
