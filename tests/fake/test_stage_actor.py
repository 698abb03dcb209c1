"""What a stage actor does when a stage fails, when its cache changes, and to the assets that it reuses."""

import json

import pytest
from pxr import Sdf

from fake_unreal import standin
from studio import CACHE, both_caches, directory, latest
from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import read_package

MESH = "/Game/UsdAssets/SM_a"
LEVEL = "/Game/Set"


def unsaved(studio):
    saving = studio.unreal.EditorLoadingAndSavingUtils
    return {package.get_name() for package in (*saving.get_dirty_content_packages(), *saving.get_dirty_map_packages())}


def new_cache(studio, name):
    unreal = studio.unreal
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    return tools.create_asset(name, f"/Game/{name}", unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())


def errors(studio):
    return [line for line in studio.editor.log if "LogUsd: Error" in line]


@pytest.mark.parametrize(
    ("version", "shape"), [("5.5", "5.5"), ("5.5.4", "5.5"), ("5.7", "5.6"), ("5.3", "5.4"), ("6.0", "5.8")]
)
def test_an_engine_of_any_version_runs_the_nearest_shape(tmp_path, version, shape):
    engine = standin.create_engine(tmp_path, version)
    (editor,) = engine.glob("Engine/Binaries/*/UnrealEditor-Cmd*")
    assert shape.encode() in editor.read_bytes().rpartition(b"s.main(")[2][:20]
    assert json.loads((engine / "Engine/Build/Build.version").read_text())["MinorVersion"] == int(version[2])


def test_an_engine_needs_a_version_number(tmp_path):
    with pytest.raises(ValueError, match="'latest' is not a version"):
        standin.create_engine(tmp_path / "UE", "latest")
    assert not (tmp_path / "UE").exists()


def test_a_missing_stage_has_no_sequence_and_only_5_8_says_so(studio):
    actor = studio.open_stage(studio.stage("a"))
    assert isinstance(actor.get_level_sequence(), studio.unreal.LevelSequence)
    actor.set_root_layer("USD/missing.usda")
    assert actor.get_level_sequence() is None
    if studio.editor.version == "5.8":
        assert (actor.root_layer.file_path, len(errors(studio))) == ("", 1)
    else:
        assert (actor.root_layer.file_path, errors(studio)) == ("USD/missing.usda", [])


@directory
def test_a_layer_that_does_not_parse_is_logged(studio):
    studio.write("USD/bad.usda", "#usda 1.0\ndef {")
    assert studio.open_stage("USD/bad.usda").get_level_sequence() is None
    assert "bad.usda" in errors(studio)[0]


@latest
def test_a_stage_that_is_open_but_not_loaded_has_no_sequence(studio):
    actor = studio.open_stage(studio.stage("a"))
    actor.set_editor_property("stage_state", studio.unreal.UsdStageState.OPENED)
    assert actor.get_level_sequence() is None


def test_a_path_that_is_not_ascii_fails_up_to_5_5(studio):
    actor = studio.open_stage(studio.stage("a", file="größe"))
    assert (actor.get_level_sequence() is None) == (studio.editor.version in ("5.4", "5.5"))


@directory
def test_a_test_can_make_the_engine_alone_fail(studio):
    stage = studio.stage("a")
    studio.editor.fail_to_open(stage)
    studio.editor.restart()
    assert studio.open_stage(str(studio.root / stage)).get_level_sequence() is None
    studio.editor.fail_to_open(studio.root / stage, fails=False)
    assert studio.open_stage(stage).get_level_sequence()


def test_a_warm_fails_on_a_stage_that_the_engine_cannot_open(studio):
    stage = studio.stage("a")
    studio.editor.fail_to_open(stage)
    assert [each.outcome for each in studio.cache.warm(stage).stages] == ["failed"]


@both_caches
def test_only_an_identifier_with_the_prefix_reaches_usd_as_it_is(studio):
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString('#usda 1.0\ndef Mesh "Rock" {\npoint3f[] points = [(0, 0, 0)]\n}')
    assert studio.open_stage(layer.identifier).get_level_sequence() is None
    assert studio.open_stage(f"@identifier:{layer.identifier}").get_generated_assets("/Rock")
    assert studio.open_stage("@identifier:ayon://shot/set.usda").get_level_sequence() is None


@directory
def test_a_bare_uri_is_looked_for_inside_the_project(studio, mocker):
    opened = mocker.spy(Sdf.Layer, "FindOrOpen")
    actor = studio.open_stage("ayon://shot/set.usda")
    assert (actor.root_layer.file_path, actor.get_level_sequence()) == ("ayon://shot/set.usda", None)
    assert opened.call_args.args[0].startswith(str(studio.root))


@pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
def test_only_5_5_resets_the_collision_of_a_reused_mesh_and_leaves_it_unsaved(studio):
    stage = studio.stage("a")
    studio.use_by_hand(stage)
    studio.editor.tune_collision(MESH)
    studio.editor.restart()
    studio.open_stage(stage)
    if studio.editor.version == "5.5":
        assert (unsaved(studio), studio.editor.has_tuned_collision(MESH)) == ({CACHE, MESH}, False)
    else:
        assert (unsaved(studio), studio.editor.has_tuned_collision(MESH)) == ({CACHE}, True)
    studio.editor.restart()
    assert studio.editor.has_tuned_collision(MESH)


@latest
def test_a_load_adds_its_prim_to_a_shared_mesh_without_marking_it(studio):
    stage = studio.stage("a")
    studio.use_by_hand(stage)
    studio.write("USD/b.usda", (studio.root / stage).read_text().replace('Mesh "a"', 'Mesh "b"'))
    studio.open_stage("USD/b.usda")
    assert MESH not in unsaved(studio)
    file = studio.editor.content / "UsdAssets/SM_a.uasset"
    assert read_package(file, usd_exports.prim_paths) == ["/a"]
    studio.unreal.EditorAssetLibrary.save_asset(MESH, only_if_is_dirty=False)
    assert read_package(file, usd_exports.prim_paths) == ["/a", "/b"]


@directory
@pytest.mark.parametrize("way", ["setter", "quietly"])
def test_changing_the_cache_loads_nothing_and_only_the_setter_marks_the_old_one(studio, way):
    new_cache(studio, "Other").modify()
    studio.use_by_hand(studio.stage("a"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("Stage", "USD/a.usda", CACHE)])
    studio.editor.open_map(LEVEL)
    studio.save_all()
    actor, other = studio.editor.actor("Stage"), studio.unreal.load_asset("/Game/Other/Other")
    if way == "setter":
        actor.set_usd_asset_cache(other)
    else:
        actor.set_editor_property("asset_cache", other, studio.unreal.PropertyAccessChangeNotifyMode.NEVER)
    assert (actor.asset_cache, other.get_num_assets(), studio.editor.stages_opened) == (other, 0, 1)
    assert unsaved(studio) == ({CACHE} if way == "setter" else set())


@pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
def test_a_level_that_is_only_loaded_opens_no_stage_but_opening_it_can_lose_a_path(studio):
    studio.editor.create_map(LEVEL, [studio.stage_actor("Stage", "USD/missing.usda")])
    studio.editor.restart()
    studio.unreal.load_asset(LEVEL)
    actor = studio.unreal.find_object(None, f"{LEVEL}.Set:PersistentLevel.Stage")
    assert (studio.editor.stages_opened, actor.root_layer.file_path) == (0, "USD/missing.usda")
    studio.editor.restart()
    studio.unreal.EditorLoadingAndSavingUtils.load_map(LEVEL)
    kept = "" if studio.editor.version == "5.8" else "USD/missing.usda"
    assert (studio.editor.stages_opened, studio.editor.actor("Stage").root_layer.file_path) == (1, kept)


@directory
def test_an_option_setter_opens_the_stage_even_in_a_level_that_is_only_loaded(studio):
    studio.editor.create_map(LEVEL, [studio.stage_actor("Stage", studio.stage("a"))])
    studio.editor.restart()
    studio.unreal.load_asset(LEVEL)
    studio.unreal.find_object(None, f"{LEVEL}.Set:PersistentLevel.Stage").set_purposes_to_load(7)
    assert studio.editor.stages_opened == 1
    assert LEVEL not in unsaved(studio)


@directory
def test_closing_a_stage_rescans_and_so_adopts_what_was_just_untracked(studio):
    actor = studio.open_stage(studio.stage("a"))
    cache = actor.asset_cache
    hash = next(iter(cache.get_all_tracked_assets()))
    cache.stop_tracking_asset(hash)
    actor.set_root_layer("")
    assert hash in cache.get_all_tracked_assets()
