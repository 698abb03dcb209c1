"""The headless engine has only names that the real one has, with the same parameters."""

import dataclasses
import enum
import importlib.metadata
import inspect
import os
import re
import sys
from pathlib import Path

import pytest

import engine_names
import fake_unreal
from fake_unreal import api, shapes
from studio import SHARED

# The stub was made with these plugins off. From Epic's Python API pages and the classes' headers.
UNSTUBBED = {
    "UsdAssetCache2": "add_asset_reference(asset, referencer) cache_asset(hash, asset, referencer=) "
    "can_remove_asset(hash) "
    "get_all_asset_hashes() get_all_cached_asset_paths() get_all_loaded_assets() get_cached_asset(hash) "
    "get_hash_for_asset(asset) get_num_assets() is_asset_owned_by_cache(asset_path) refresh_storage() "
    "remove_all_asset_references(referencer) remove_asset(hash) remove_asset_reference(asset, referencer=) reset() "
    "touch_asset(asset, referencer=)",
    "UsdAssetCache": "add_asset_referencer(asset, referencer) cache_asset(hash, asset_path, referencer=) "
    "delete_unreferenced_assets(show_confirmation=) delete_unreferenced_assets_with_confirmation() "
    "get_all_tracked_assets() get_cached_asset(hash) get_cached_asset_path(hash) get_hash_for_asset(asset_path) "
    "get_num_assets() get_or_create_cached_asset(hash, class_, desired_name, desired_flags, referencer=) "
    "is_asset_deletable(asset) is_asset_tracked_by_cache(asset_path) load_and_get_all_tracked_assets() "
    "remove_all_asset_referencers() remove_all_referencer_assets(referencer) remove_all_referencers_for_asset(asset) "
    "remove_asset_referencer(asset, referencer) rescan_asset_directory() set_asset_deletable(asset, is_deletable) "
    "stop_tracking_asset(hash)",
    "LevelStreamingPersistenceManager": "serialize_to(force_update=) initialize_from(payload) "
    "eject_placed_actor(actor) "
    "recreate_actor_in_level(actor, new_owning_level) recreate_actor_in_persistent_level(actor)",
    "UsdStageActor": "set_root_layer(root_file_path) set_asset_cache(new_cache) set_usd_asset_cache(new_cache) "
    "get_generated_assets(prim_path) get_generated_component(prim_path) get_source_prim_path(object) "
    "get_level_sequence() get_time() set_time(time) set_initial_load_set(new_load_set) "
    "set_purposes_to_load(new_purposes_to_load) set_render_context(new_render_context)",
    "UsdStageImportOptions": "",
    "UsdStageImportFactory": "",
    "UsdStageAssetImportFactory": "",
    "UsdAssetCacheFactory": "",
    "LevelStreamingPersistenceSettings": "",
}
UNSTUBBED_VALUES = {"UsdStageState", "UsdInitialLoadSet", "UsdInterpolationType", "UsdMetadataImportOptions"}
UNSTUBBED_VALUES |= {"LevelStreamingPersistentProperty"}
# Structs that have many more members in the engine.
FIRST_MEMBER_ONLY = {"MeshNaniteSettings"}
# The version of the unreal-stub package that was made from each earlier shape's engine.
EARLIER_STUBS = {"5.4": "0.1", "5.5": "0.2.0"}
# Optional parameters and members of structs that came with 5.6. Every shape has them.
FROM_5_6 = {
    "alignment=",
    "is_checked_out_in_other_branch=",
    "is_modified_in_other_branch=",
    "overlay_material_interface=",
    "update_material_instance=",
}
FACTS = SHARED / "engine-facts.md"


def parameters(text):
    """Names, with "=" after those that have a default."""
    while (simpler := re.sub(r'"[^"]*"|\[[^\[\]]*\]|\([^()]*\)', "", text)) != text:
        text = simpler
    names = [re.match(r"\s*(\**\w*)", part)[1] + "=" * ("=" in part) for part in text.split(",")]
    return [name for name in names if name not in ("", "self", "cls")]


def ours(function):
    found = inspect.signature(function).parameters.values()
    return [p.name + "=" * (p.default is not p.empty) for p in found if p.name not in ("self", "cls")]


def listed(text):
    return {name: parameters(inside) for name, inside in re.findall(r"(\w+)\(([^)]*)\)", text)}


def members(face):
    own = {**vars(face), **{each.name: each.member for each in shapes.VERSIONED_MEMBERS if each.owner is face}}
    return {name: getattr(member, "__func__", member) for name, member in own.items() if not name.startswith("_")}


@pytest.fixture(scope="module")
def stub():
    try:
        return engine_names.read_stub()
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("the unreal-stub package is not installed")


def test_the_list_of_the_engines_names_is_the_stubs(stub):
    assert engine_names.FILE.read_text() == engine_names.text(stub), "Run tests/support/engine_names.py."


@pytest.mark.parametrize("name", sorted(set(api.__all__) - UNSTUBBED.keys() - UNSTUBBED_VALUES))
def test_each_name_and_parameter_list_is_the_stubs(stub, name):
    thing = getattr(api, name)
    assert_matches(stub, name, thing, {} if inspect.isfunction(thing) else members(thing))


def assert_matches(stub, name, thing, its_members, later=frozenset()):
    """`later` are parameters that the stub may lack."""
    if inspect.isfunction(thing):
        assert ours(thing) == parameters(stub[""][1][name])
        return
    real = engine_names.inherited(stub, name)
    if issubclass(thing, enum.Enum):
        assert thing.__members__.keys() <= real.keys()
        return
    fields = {field.name for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
    assert its_members.keys() - fields - {"items"} <= real.keys()
    assert vars(thing).get("_properties", {}).keys() <= real.keys()
    access = {
        **dict.fromkeys(vars(thing).get("_visible", ()), "get"),
        **dict.fromkeys(vars(thing).get("_writable", ()), "set"),
    }
    assert access == {n: real[n] for n in access}
    functions = {n: member for n, member in its_members.items() if inspect.isfunction(member) and n in real}
    if "__init__" in vars(thing) and name != "StructBase":
        functions["__init__"] = thing.__init__
    if name in FIRST_MEMBER_ONLY:
        assert ours(functions.pop("__init__")) == parameters(real["__init__"])[:1]
    for n, function in functions.items():
        expected = parameters(real[n])
        assert [each for each in ours(function) if each in expected or each not in later] == expected, f"{name}.{n}"


@pytest.fixture
def earlier_stub(unreal_version):
    """`.ci/run` installs these side by side, in the folder that UNREAL_STUBS names."""
    if "UNREAL_STUBS" not in os.environ:
        pytest.skip("UNREAL_STUBS does not name a folder of earlier stubs")
    return engine_names.read_stub(Path(os.environ["UNREAL_STUBS"], EARLIER_STUBS[unreal_version]))


def present_members(face):
    return {name: member for name, member in members(face).items() if name in vars(face)}


@pytest.mark.parametrize("unreal_version", EARLIER_STUBS)
def test_an_earlier_shape_has_only_what_its_own_stub_has(unreal_editor, earlier_stub):
    for name, thing in vars(unreal_editor.unreal).items():
        if name in set(api.__all__) - UNSTUBBED.keys() - UNSTUBBED_VALUES:
            its_members = {} if inspect.isfunction(thing) else present_members(thing)
            assert_matches(earlier_stub, name, thing, its_members, FROM_5_6)
    for each in shapes.VERSIONED_MEMBERS:
        if (owner := each.owner.__name__) in earlier_stub:
            assert (each.name in engine_names.inherited(earlier_stub, owner)) == (each.name in vars(each.owner))


@pytest.mark.parametrize("unreal_version", ["5.5"])
@pytest.mark.parametrize("name", ["UsdAssetCache", "UsdAssetCache2"])
def test_a_cache_class_has_all_that_the_stub_of_5_5_has_and_no_more(unreal_editor, earlier_stub, name):
    cache = getattr(unreal_editor.unreal, name)
    assert_matches(earlier_stub, name, cache, members(cache))
    properties = {*cache._writable, *cache._read_only}
    assert members(cache).keys() | properties == earlier_stub[name][1].keys()
    assert all(cache().get_editor_property(each) is not None for each in properties)


@pytest.mark.parametrize("name", UNSTUBBED)
def test_the_classes_that_the_stub_lacks_are_as_documented(name):
    assert {n: ours(function) for n, function in members(getattr(api, name)).items()} == listed(UNSTUBBED[name])


@pytest.mark.skipif(not FACTS.exists(), reason="the engine notes are not at hand")
def test_that_list_agrees_with_the_engine_notes():
    lines = re.findall(r"^Methods: (.*)", FACTS.read_text(), re.MULTILINE)
    assert list(map(listed, lines)) == [listed(UNSTUBBED[name]) for name in list(UNSTUBBED)[:3]]


def test_each_shape_has_only_its_own_names(unreal_editor):
    unreal, version = unreal_editor.unreal, unreal_editor.version
    assert hasattr(unreal.UsdAssetCache, "refresh_storage") == (version == "5.4")
    assert hasattr(unreal.UsdStageActor, "set_asset_cache") == (version in ("5.4", "5.5"))
    assert hasattr(unreal.UsdStageActor, "set_usd_asset_cache") == (version != "5.4")
    assert hasattr(unreal, "collect_garbage") == (version in ("5.6", "5.8"))
    assert hasattr(unreal.SourceControl, "query_file_states") == (version in ("5.6", "5.8"))
    assert hasattr(unreal, "LevelStreamingPersistenceManager") == (version == "5.8")
    assert {name for name in vars(unreal) if not name.startswith("__")} <= set(api.__all__)


def test_it_refuses_inside_a_real_editor(monkeypatch):
    monkeypatch.setitem(sys.modules, "_unreal_core", object())
    with pytest.raises(RuntimeError, match="real Unreal Editor"):
        fake_unreal.install()
