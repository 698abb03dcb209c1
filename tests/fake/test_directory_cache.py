"""The directory cache as a script meets it when it merges caches, or generates into a scratch one."""

import pytest

from studio import CACHE, directory
from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import read_package

pytestmark = directory
MESH = "/Game/UsdAssets/SM_a.SM_a"


@pytest.fixture
def cache(studio):
    """A saved cache with one mesh, material and texture, none of which is loaded."""
    studio.use_by_hand(studio.stage("a"))
    return studio.unreal.load_asset(CACHE)


def new_mesh(studio, cache, hash, name):
    return cache.get_or_create_cached_asset(hash, studio.unreal.StaticMesh, name, 0)[0].get_name()


def test_a_transient_cache_generates_transient_assets_and_leaves_the_project_alone(studio):
    unreal = studio.unreal
    scratch = unreal.new_object(unreal.UsdAssetCache)
    scratch.set_editor_property("asset_directory", unreal.DirectoryPath("/Game/Ignored"))
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    actor = actors.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector(), unreal.Rotator(), True)
    actor.set_usd_asset_cache(scratch)
    actor.set_root_layer(studio.stage("a"))
    actor.set_root_layer("")
    unreal.SystemLibrary.execute_console_command(None, "obj gc")
    studio.save_all()
    assets = scratch.load_and_get_all_tracked_assets().values()
    assert [asset.get_package().get_name() for asset in assets] == ["/Engine/Transient"] * 3
    assert not list(studio.editor.content.rglob("*.uasset"))


@pytest.mark.parametrize(("mode", "reverse"), [("DEFAULT", "second"), ("NEVER", "")])
def test_assigning_the_map_rebuilds_the_reverse_one_only_with_notification(studio, cache, mode, reverse):
    unreal = studio.unreal
    path = unreal.SoftObjectPath(studio.editor.create_asset("/Game/Mine"))
    studio.editor.restart()
    cache = unreal.load_asset(CACHE)
    loads = studio.editor.loads
    notification = unreal.PropertyAccessChangeNotifyMode[mode]
    cache.set_editor_property("hash_to_asset_paths", {"first": path, "second": path}, notification)
    assert (list(cache.get_all_tracked_assets()), studio.editor.loads) == (["first", "second"], loads)
    assert cache.get_hash_for_asset(path) == reverse
    assert cache.is_asset_tracked_by_cache(unreal.SoftObjectPath(MESH)) == (mode == "NEVER")


def test_a_stale_reverse_map_is_saved(studio, cache):
    unreal = studio.unreal
    cache.set_editor_property("hash_to_asset_paths", {}, unreal.PropertyAccessChangeNotifyMode.NEVER)
    unreal.EditorAssetLibrary.save_loaded_asset(cache, only_if_is_dirty=False)
    studio.editor.restart()
    cache = unreal.load_asset(CACHE)
    cache.rescan_asset_directory()
    assert (cache.get_num_assets(), cache.is_asset_tracked_by_cache(unreal.SoftObjectPath(MESH))) == (0, True)


def test_the_map_takes_only_soft_paths(cache):
    with pytest.raises(TypeError, match="hash_to_asset_paths"):
        cache.set_editor_property("hash_to_asset_paths", {"hash": MESH})


def test_caching_an_asset_loads_it_and_overwrites_its_original_hash(studio, cache):
    loads = studio.editor.loads
    cache.cache_asset("another", studio.unreal.SoftObjectPath(MESH))
    assert studio.editor.loads == loads + 3
    studio.unreal.EditorAssetLibrary.save_asset(MESH, only_if_is_dirty=False)
    assert read_package(studio.editor.content / "UsdAssets/SM_a.uasset", usd_exports.original_hash) == "another"


def test_a_new_name_avoids_saved_and_unsaved_assets_and_counts_on_from_its_own_number(studio, cache):
    wanted = ["a", "a", "Rock_09", "Rock_09", "sm_Tree", "left door.v2"]
    names = [new_mesh(studio, cache, f"hash {index}", name) for index, name in enumerate(wanted)]
    assert names == ["SM_a1", "SM_a2", "SM_Rock_09", "SM_Rock_10", "sm_Tree", "SM_left_door_v2"]


def test_a_file_that_the_registry_has_not_scanned_does_not_keep_its_name(studio, cache):
    studio.editor.restart(commandlet=True)
    assert new_mesh(studio, studio.unreal.load_asset(CACHE), "another", "a") == "SM_a"
