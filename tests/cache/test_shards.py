"""What a farm's merge does with the files in a shard's folder."""

import pytest

import usd_cache_persistence as ucp
from sharding import run_farm_verb, warm_shard, warm_twin_shards
from studio import latest, outcomes, tree

pytestmark = latest


def files_in(studio, folder):
    return {name: content for name, (_, content) in tree(studio.editor.content / folder[len("/Game/") :]).items()}


def test_a_shards_duplicates_go_to_the_trash_and_an_undo_brings_them_back(studio):
    folder = warm_twin_shards(studio)
    before = files_in(studio, folder)
    assert "moved 3 duplicate or unfinished files to the trash" in run_farm_verb("merge").text
    assert files_in(studio, folder) == {}
    assert outcomes(studio.cache.warm("USD/twin*.usda")) == {"twin1": "unchanged", "twin2": "warmed"}
    assert studio.cache.undo().ok
    del before["ShardCache.uasset"]
    assert files_in(studio, folder) == before
    with pytest.raises(ucp.UcpError, match="nothing to undo"):
        studio.cache.undo()


@pytest.mark.parametrize("is_finished", [True, False])
@pytest.mark.parametrize("work", ["own material", "copy", "edit", "pin", "reference"])
def test_a_merge_leaves_peoples_work_in_a_shards_folder(studio, work, is_finished):
    folder = warm_twin_shards(studio)
    material = f"{folder}/MI_twin2Look"
    kept = {"MI_twin2Look.uasset", "T_twin2.uasset"}
    if work == "own material":
        kept = {"MI_Mine.uasset"}
        studio.editor.create_asset(f"{folder}/MI_Mine", "MaterialInstanceConstant")
    elif work == "copy":
        kept = {"MI_Copy.uasset", "T_twin2.uasset"}
        studio.unreal.AssetRegistryHelpers.get_asset_registry().search_all_assets(True)
        studio.unreal.EditorAssetLibrary.duplicate_asset(material, f"{folder}/MI_Copy")
        studio.save_all()
    elif work == "edit":
        studio.editor.edit_asset(material)
    elif work == "pin":
        studio.cache.pin(material)
    else:
        studio.editor.create_asset("/Game/Props/Mine", uses=[material])
    if not is_finished:
        next(studio.root.glob("Saved/USDCachePersistence/shards/*/Shard_job_2/finished")).unlink()
    before = files_in(studio, folder)
    studio.editor.restart()
    run_farm_verb("merge")
    assert files_in(studio, folder) == {name: before[name] for name in kept}


def test_a_generated_asset_that_someone_copied_into_a_finished_shards_folder_stays(studio):
    studio.warm("other")
    folder = warm_twin_shards(studio)
    studio.unreal.AssetRegistryHelpers.get_asset_registry().search_all_assets(True)
    studio.unreal.EditorAssetLibrary.duplicate_asset("/Game/UsdAssets/T_other", f"{folder}/T_Copy")
    studio.save_all()
    studio.editor.restart()
    run_farm_verb("merge")
    assert list(files_in(studio, folder)) == ["T_Copy.uasset"]


def test_a_shard_that_is_run_again_leaves_peoples_work_too(studio):
    folder = warm_shard(studio, 1, studio.stage("a"))
    studio.editor.create_asset(f"{folder}/MI_Mine", "MaterialInstanceConstant")
    next(studio.root.glob("Saved/USDCachePersistence/shards/*/Shard_job_1/finished")).unlink()
    warm_shard(studio, 1, "USD/a.usda")
    names = ["MI_Mine", "MI_aLook", "SM_a", "ShardCache", "T_a"]
    assert sorted(files_in(studio, folder)) == [f"{name}.uasset" for name in names]


def test_an_unreadable_package_keeps_the_duplicates_until_a_later_merge(studio):
    folder = warm_twin_shards(studio)
    broken = studio.write("Content/Broken.uasset", "?")
    assert "/Game/Broken is damaged" in run_farm_verb("merge").text
    assert (len(files_in(studio, folder)), len(studio.hashes())) == (3, 3)
    broken.unlink()
    assert "Took 0 entries from 0 shards, and moved 3 duplicate or unfinished files" in run_farm_verb("merge").text
