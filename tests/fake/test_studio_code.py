"""What ordinary pipeline scripts do, on the headless engine."""

import subprocess
import sys

import pytest

import usd_cache_persistence as ucp
from fake_unreal import Placed
from studio import both_caches, directory, latest

ROCK, WALL = "/Game/Art/Rock", "/Game/Art/Sub/Wall"


@pytest.fixture
def unreal(unreal_editor):
    unreal_editor.create_asset(ROCK)
    unreal_editor.create_asset(WALL, "MaterialInstanceConstant", uses=[ROCK])
    return unreal_editor.unreal


def test_listing_duplicating_metadata_and_folders(unreal, unreal_editor):
    assets = unreal.EditorAssetLibrary
    assert assets.list_assets("/Game/Art/") == [f"{ROCK}.Rock", f"{WALL}.Wall"]
    assert assets.list_assets("/Game/Art", False, True) == [f"{ROCK}.Rock", "/Game/Art/Sub/"]
    assert [assets.make_directory("/Game/New") for _ in range(2)] == [True, False]
    assert (assets.does_directory_exist("/Game/New"), assets.does_directory_have_assets("/Game/New")) == (True, False)
    assert (assets.find_package_referencers_for_asset(ROCK), assets.duplicate_asset(ROCK, WALL)) == ([WALL], None)
    for name in ("Kept", "Lost"):
        assets.set_metadata_tag(assets.duplicate_asset(f"StaticMesh'{ROCK}.Rock'", f"/Game/New/{name}"), "By", "me")
    assert assets.save_asset("/Game/New/Kept")
    unreal_editor.restart()
    kept = unreal.load_object(None, "/Game/New/Kept.Kept")
    assert (assets.get_metadata_tag(kept, "by"), assets.do_assets_exist([ROCK, "/Game/New/Lost"])) == ("me", False)
    assert (assets.load_asset("/Game/New/Lost"), "Error: LoadAsset failed" in unreal_editor.log[-1]) == (None, True)
    assert (assets.delete_directory("/Game/New"), assets.does_directory_exist("/Game/New")) == (True, False)
    unreal_editor.start_play()
    assert (assets.list_assets("/Game"), assets.rename_asset(ROCK, "/Game/Stone")) == ([], False)


@latest
@pytest.mark.parametrize("cause", ["", "a closed map", "source control"])
def test_a_rename_saves_the_referencers_and_leaves_a_redirector_only_where_the_engine_does(
    unreal, unreal_editor, cause
):
    assets = unreal.EditorAssetLibrary
    if cause == "a closed map":
        unreal_editor.define_class("/Script/Game.Prop", {"Mesh": None})
        unreal_editor.create_map("/Game/Set", [Placed("A", "/Script/Game.Prop", {"Mesh": unreal.load_asset(ROCK)})])
    elif cause:
        unreal_editor.use_perforce().submit(unreal_editor.content)
    assert (assets.rename_asset(ROCK, WALL), assets.rename_asset(ROCK, "/Game/Stone")) == (False, True)
    unreal_editor.restart()
    assert WALL in assets.find_package_referencers_for_asset("/Game/Stone")
    assert (assets.find_asset_data(ROCK).is_redirector(), assets.does_asset_exist(ROCK)) == (bool(cause),) * 2
    assert unreal.load_asset(ROCK) == (unreal.load_asset("/Game/Stone") if cause else None)
    assert not cause or assets.load_asset(ROCK).get_class().get_name() == "ObjectRedirector"


@latest
def test_migrate_follows_the_redirector_of_a_renamed_level(harbour):
    harbour.saved()
    harbour.unreal.EditorLoadingAndSavingUtils.new_blank_map(False)
    assert harbour.unreal.EditorAssetLibrary.rename_asset("/Game/Maps/Docks", "/Game/Maps/Quay")
    (step,) = ucp.open_snapshots(harbour.root).migrate("docks").changes
    assert step[1:] == ("/Game/Maps/Docks", "/Game/Maps/Quay", "a redirector")


@directory
def test_a_cached_asset_that_is_renamed_stays_in_its_cache(studio):
    studio.warm("a")
    assert studio.unreal.EditorAssetLibrary.rename_asset(studio.entry("a").path, "/Game/UsdAssets/SM_Hero")
    assert (studio.is_served("USD/a.usda"), studio.entry("a").path) == (True, "/Game/UsdAssets/SM_Hero.SM_Hero")


@latest
def test_registry_queries(unreal, unreal_editor):
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    unreal_editor.create_asset("/Game/Art/Unsaved", save=False)
    material = unreal.TopLevelAssetPath("/Script/Engine", "MaterialInterface")

    def names(**filter):
        return sorted(str(data.asset_name) for data in registry.get_assets(unreal.ARFilter(**filter)))

    assert names(package_paths=["/Game/Art"]) == names(class_names=["StaticMesh"]) == ["Rock", "Unsaved"]
    assert names(package_paths=["/Game"], recursive_paths=True, include_only_on_disk_assets=True) == ["Rock", "Wall"]
    assert (names(class_paths=[material]), names(class_paths=[material], recursive_classes=True)) == ([], ["Wall"])
    assert (names(package_names=[WALL], class_names=["StaticMesh"]), registry.get_assets(unreal.ARFilter())) == (
        [],
        None,
    )
    assert [registry.get_asset_by_object_path(path).is_valid() for path in (ROCK, f"{ROCK}.Rock")] == [False, True]
    assert registry.get_sub_paths("/Game", True) == ["/Game/Art", "/Game/Art/Sub"]


@both_caches
def test_importing_usd(studio):
    unreal, task = studio.unreal, studio.unreal.AssetImportTask()
    task.filename, task.destination_path = str(studio.root / studio.stage("crate")), "/Game/In"
    run = unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks
    run([task])
    assert (task.imported_object_paths, len(studio.editor.dialogs)) == ([], 1)
    task.set_editor_properties({"automated": True, "save": True, "options": unreal.UsdStageImportOptions()})
    run([task, task])
    made = ["Materials/MI_crateLook", "StaticMeshes/SM_crate", "Textures/T_crate"]
    assert sorted(path.split(".")[0] for path in task.imported_object_paths) == [f"/Game/In/crate/{m}" for m in made]
    task.options.import_materials, task.destination_name = False, "bare"
    run([task])
    assert [asset.get_path_name() for asset in task.get_objects()] == ["/Game/In/bare/StaticMeshes/SM_crate.SM_crate"]
    studio.editor.restart()
    assert len(unreal.EditorAssetLibrary.list_assets("/Game")) == 4


def test_building_and_saving_a_level(unreal, unreal_editor):
    levels, at = unreal.EditorLevelLibrary, unreal.Vector(1, 2, 3)
    rocks = [levels.spawn_actor_from_object(unreal.load_asset(ROCK), at, unreal.Rotator(0, 0, 90)) for _ in range(2)]
    assert [rock.get_actor_label() for rock in rocks] == ["Rock", "Rock2"]
    rocks[1].set_actor_label("Big")
    rocks[1].set_actor_transform(unreal.Transform(at + at, unreal.Rotator(0, 0, 45), at * 3), False, False)
    rocks[1].tags.append("hero")
    assert unreal.EditorLoadingAndSavingUtils.save_map(levels.get_editor_world(), "/Game/Set")
    rocks[0].set_actor_location(unreal.Vector(), False, False)
    assert unreal.EditorLoadingAndSavingUtils.get_dirty_map_packages() == []
    unreal_editor.restart()
    assert (levels.new_level("/Game/Set"), levels.new_level("/Game/Empty"), levels.get_all_level_actors()) == (0, 1, [])
    assert levels.load_level("/Game/Set")
    small, big = levels.get_all_level_actors()
    assert (small.get_actor_location(), small.get_actor_rotation().yaw, big.get_actor_rotation().yaw) == (at, 90, 45)
    assert (big.get_actor_label(), big.get_actor_scale3d().z, big.actor_has_tag("Hero")) == ("Big", 9, True)
    assert big.static_mesh_component.static_mesh == unreal.load_asset(ROCK)


@both_caches
def test_transactions_undo_what_was_modified_and_a_warm_clears_them(studio):
    unreal, levels = studio.unreal, studio.unreal.EditorLevelLibrary

    def after(word):
        unreal.SystemLibrary.execute_console_command(None, f"TRANSACTION {word}")
        return [(actor.get_actor_label(), actor.get_actor_location().x) for actor in levels.get_all_level_actors()]

    actor = levels.spawn_actor_from_class(unreal.Actor, unreal.Vector())
    with unreal.ScopedEditorTransaction("Tidy"):
        actor.set_actor_location(unreal.Vector(1, 0, 0), False, False)
        actor.set_actor_label("Old")
        actor.set_actor_location(unreal.Vector(2, 0, 0), False, False)
        levels.destroy_actor(actor)
        levels.spawn_actor_from_class(unreal.Pawn, unreal.Vector())
    assert (after("UNDO"), after("REDO"), after("UNDO")) == ([("Actor", 1)], [("Pawn", 0)], [("Actor", 1)])
    with unreal.ScopedEditorTransaction("Cancelled") as transaction:
        actor.set_actor_label("Stays")
        transaction.cancel()
    assert after("UNDO") == [("Stays", 1)]
    if not studio.is_budgeted:
        with unreal.ScopedEditorTransaction("Before a warm"):
            actor.set_actor_label("For good")
        studio.warm("a")
        assert after("UNDO") == [("For good", 1)]


@both_caches
def test_blueprint_visible_properties_are_attributes(studio):
    studio.warm("a")
    actor = studio.open_stage("USD/a.usda")
    assert (actor.root_layer.file_path, hasattr(actor, "asset_cache")) == ("USD/a.usda", not studio.is_budgeted)
    with pytest.raises(Exception, match="read-only"):
        actor.root_layer = studio.unreal.FilePath("USD/b.usda")
    assert not hasattr(actor, "time")


@both_caches
def test_a_name_that_only_the_engine_has_says_so(studio):
    unreal = studio.unreal
    actor = unreal.EditorLevelLibrary.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector())
    lacking = {"DataTable": unreal, "consolidate_assets": unreal.EditorAssetLibrary, "get_actor_bounds": actor}
    for name, owner in {**lacking, "normal": unreal.Vector()}.items():
        with pytest.raises(AttributeError, match=rf"The engine has \w+\.{name}, but fake_unreal does not"):
            getattr(owner, name)
    later = [(unreal.LevelEditorSubsystem, "editor_request_begin_play")] * studio.is_budgeted
    for owner, name in [(unreal, "DataTabel"), (actor, "get_bounds"), *later]:
        with pytest.raises(AttributeError, match=f"has no attribute '{name}'"):
            getattr(owner, name)


TOOL = """
import unreal
from unreal import EditorAssetLibrary

ASSETS = unreal.get_editor_subsystem(unreal.EditorAssetSubsystem)

@unreal.uclass()
class Options(unreal.Object):
    folder = unreal.uproperty(str)

def count():
    (options := Options()).folder = "/Game"
    return len(ASSETS.list_assets(options.folder)), len(EditorAssetLibrary.list_assets("/Game"))
"""
TEST = """
import tool

def test_count(unreal_editor):
    unreal_editor.create_asset("/Game/Rock")
    assert tool.count() == (1, 1)
"""


@pytest.mark.parametrize("conftest", ["", "import unreal"])
def test_a_tool_that_imports_unreal_at_its_top_collects(project, conftest, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    for name, text in (("tool", TOOL), ("test_tool", TEST), ("conftest", conftest)):
        project.write(f"{name}.py", text)
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project.root, capture_output=True, text=True)
    assert "4 passed" in run.stdout, run.stdout + run.stderr
