"""An undo puts nothing back over what has happened since, and says what it had to leave."""

import pytest

import usd_cache_persistence as ucp
from studio import budgeted, directory, tree
from transactions import transaction
from usd_cache_persistence.cache.changes.change import Change, ProjectFile


def skipped(result):
    return {row["path"].split(".")[0]: row["reason"] for row in result.to_json()["skipped"]}


def pruned_mesh(studio):
    old = studio.superseded()
    studio.cache.prune(apply=True)
    return old


@directory
def test_a_hash_that_has_been_mapped_to_another_asset_keeps_that_asset(studio):
    old = pruned_mesh(studio)
    mine = studio.editor.create_asset("/Game/Art/Mine")
    studio.map_by_hand(old.hash, mine)
    assert skipped(studio.cache.undo()) == {"/Game/UsdAssets/SM_a": f"its hash now maps to {mine}"}
    assert studio.cache.assets.paths()[old.hash] == mine


@directory
def test_an_entry_whose_name_another_entry_has_stays_away_even_if_that_file_is_not_synced(studio):
    old = pruned_mesh(studio)
    studio.warm("a", revision=2)
    assert studio.file_of(old).exists()
    studio.file_of(old).unlink()
    studio.editor.restart()
    assert skipped(studio.cache.undo()) == {"/Game/UsdAssets/SM_a": "another entry has taken its place"}
    assert not studio.file_of(old).exists()


@directory
def test_an_unsaved_asset_of_the_same_name_is_not_replaced(studio):
    old = pruned_mesh(studio)
    studio.editor.create_asset("/Game/UsdAssets/SM_a")
    studio.editor.edit_asset("/Game/UsdAssets/SM_a", save=False)
    studio.file_of(old).unlink()
    assert skipped(studio.cache.undo()) == {"/Game/UsdAssets/SM_a": "an unsaved asset has taken its place"}
    assert not studio.file_of(old).exists()


@directory
def test_what_needs_an_asset_that_stays_away_stays_away_too_and_the_cache_does_not_list_it(studio):
    studio.superseded(look="other", revision=1)
    assert len(studio.cache.prune(apply=True).remove) == 3
    left = studio.hashes()
    studio.editor.create_asset("/Game/UsdAssets/T_a")
    reasons = skipped(studio.cache.undo())
    assert reasons["/Game/UsdAssets/T_a"] == "another file has taken its place"
    assert reasons["/Game/UsdAssets/MI_aLook"].startswith("it needs /Game/UsdAssets/T_a")
    studio.editor.restart()
    assert studio.hashes() == left


@directory
def test_a_damaged_copy_of_the_cache_is_never_put_in_the_caches_place(studio):
    old = pruned_mesh(studio)
    (copy,) = studio.root.glob("Saved/USDCachePersistence/trash/*/*/cache.uasset")
    copy.write_bytes(copy.read_bytes() + b"?")
    damaged = copy.read_bytes()
    assert studio.cache.undo().ok
    assert old.hash in studio.hashes()
    assert (studio.editor.content / "UsdAssetCache.uasset").read_bytes() != damaged


@directory
def test_an_undo_lists_the_files_that_it_put_back_for_a_job_to_submit(studio):
    old = pruned_mesh(studio)
    assert studio.cache.undo().to_json()["changes"]["added"] == [str(studio.file_of(old))]


@directory
def test_undoing_a_rebuild_deletes_no_replacement_if_one_of_them_has_been_edited(studio):
    studio.warm("a")
    studio.repaint("a")
    studio.cache.warm("USD/a.usda")
    studio.editor.edit_asset(studio.entry("a", "Material").path)
    before = tree(studio.editor.content)
    assert not studio.cache.undo().ok
    assert tree(studio.editor.content) == before


@directory
def test_undoing_a_retirement_keeps_a_mapping_that_has_been_changed_since(studio):
    studio.warm("a")
    ucp.open_cache("/Game/Old").warm(studio.stage("b"))
    (moved,) = ucp.open_cache("/Game/Old").list(class_name="StaticMesh")
    studio.cache.retire("/Game/Old", apply=True)
    mine = studio.editor.create_asset("/Game/Art/Mine")
    studio.map_by_hand(moved.hash, mine)
    studio.cache.undo()
    assert studio.cache.assets.paths()[moved.hash] == mine


@directory
def test_a_package_stays_away_if_the_package_that_it_needs_has_to_stay_away(studio):
    studio.warm("a")
    base = studio.editor.create_asset("/Game/Art/Base")
    middle = studio.editor.create_asset("/Game/Art/Middle", uses=[base])
    studio.editor.create_asset("/Game/Art/Top", uses=[middle])
    files = {name: studio.editor.content / f"Art/{name}.uasset" for name in ("Base", "Middle", "Top")}
    deletions = [ProjectFile(files[name], f"/Game/Art/{name}") for name in ("Top", "Middle")]
    studio.editor.restart()
    with transaction() as (running, survey), running.step(survey(), Change(deletions=deletions)) as step:
        step.delete_files()
    files["Base"].unlink()
    studio.editor.restart()
    result = studio.cache.undo()
    assert skipped(result).keys() == {"/Game/Art/Middle", "/Game/Art/Top"}
    assert result.to_json()["restored"] == []
    assert not any(file.exists() for file in files.values())


@budgeted
def test_a_budgeted_cache_that_has_gained_unsaved_entries_is_not_put_back(studio):
    pruned_mesh(studio)
    studio.open_stage(studio.stage("b"))
    with pytest.raises(ucp.RefusedError, match="has changed since the prune"):
        studio.cache.undo()
