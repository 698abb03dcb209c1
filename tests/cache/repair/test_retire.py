"""Emptying a cache into another, all or nothing."""

import shutil

import pytest

import usd_cache_persistence as ucp
from scene import LEVEL, bare_mesh
from studio import CACHE, budgeted, directory, latest, outcomes, tree
from usd_cache_persistence.engine.cache import maps

OLD, THIRD, GONE = "/Game/Old", "/Game/Third", "/Game/Gone"
SAME_FOLDER = "AssetDirectory=/Game/UsdAssets"


def state(studio):
    """Every file that is submitted, and the ledgers."""
    files = {name: content for name, (_, content) in tree(studio.root).items()}
    return {name: content for name, content in files.items() if not name.startswith("Saved") or "/ledger/" in name}


def caches_of_actors(studio):
    return {actor.cache for actor in studio.files.status().stage_actors}


def level(studio, name, stage, cache, **more):
    studio.editor.create_map(name, [studio.stage_actor("Set", stage, cache, **more)])


@pytest.fixture
def two_caches(studio):
    studio.policy("+Stages=USD/a.usda", f"[Cache {OLD}]", SAME_FOLDER, "MaxSize=1GB", "Stages=USD/b.usda ; props")
    studio.warm("a")
    ucp.open_cache(OLD).warm(studio.stage("b"))
    return studio


@directory
@pytest.mark.parametrize("external", [False, True])
def test_entries_actors_ledger_and_policy_move_and_one_undo_brings_all_back(two_caches, external):
    studio = two_caches
    level(studio, LEVEL, "USD/b.usda", OLD, external=external)
    studio.editor.restart()
    before = state(studio)
    plan = studio.files.retire(OLD)
    assert (plan.moved, plan.left, len(plan.repointed), state(studio)) == (3, {"the target has it": 3}, 1, before)
    opened = studio.editor.stages_opened
    result = studio.cache.retire(OLD, apply=True)
    assert studio.editor.stages_opened == opened
    assert [file.name for file in result.changed_files.deleted] == ["Old.uasset"]
    assert caches_of_actors(studio) == {CACHE}
    assert outcomes(studio.cache.warm()) == {"a": "unchanged", "b": "unchanged"}
    assert len(studio.cache.list(kind="current")) == len(studio.cache.list()) == 6
    assert studio.files.status().max_size is None
    assert ucp.open_cache(OLD).undo().ok
    assert state(studio) == before


@directory
def test_an_undo_does_not_count_local_ledger_records_among_the_files(two_caches):
    two_caches.cache.retire(OLD, apply=True)
    assert str(two_caches.cache.undo()).splitlines()[:3] == [
        "Put back 2 files: /Game/Old, Config/DefaultUSDCachePersistence.ini.",
        "Put back 2 records of this machine's ledger.",
        "3 files changed.",
    ]


@directory
def test_where_both_have_a_hash_the_sound_entry_wins_and_the_other_file_stays(studio):
    studio.warm("a", "b")
    ucp.open_cache(OLD).warm("USD/a.usda", "USD/b.usda")
    ours, lost = studio.entry("a"), studio.entry("b")
    studio.file_of(lost).unlink()
    studio.editor.restart()
    files = set(tree(studio.editor.content))
    result = studio.cache.retire(OLD, apply=True)
    paths = studio.cache.assets.paths()
    assert (result.moved, paths[ours.hash], paths[lost.hash]) == (1, ours.path, "/Game/Old_Assets/SM_b.SM_b")
    assert files - set(tree(studio.editor.content)) == {"Old.uasset"}


@directory
def test_a_cache_that_is_gone_is_only_repointed(two_caches):
    studio = two_caches
    level(studio, LEVEL, "USD/b.usda", OLD)
    (studio.editor.content / "Old.uasset").unlink()
    studio.editor.restart()
    assert studio.cache.retire(OLD, apply=True).moved == 0
    assert caches_of_actors(studio) == {CACHE}


@directory
@pytest.mark.parametrize("obstacle", ["blueprint", "missing import", "level blueprint", "lossy save", "open stage"])
def test_nothing_changes_while_anything_cannot_be_repointed(two_caches, obstacle):
    studio, editor = two_caches, two_caches.editor
    level(studio, "/Game/Maps/A", "USD/b.usda", OLD)
    level(studio, LEVEL, "USD/b.usda", OLD)
    if obstacle == "blueprint":
        editor.create_blueprint("/Game/BP_Loader", uses=[OLD])
    elif obstacle == "missing import":
        editor.place_mesh(LEVEL, editor.create_asset("/Game/SM_Unsynced"))
        (editor.content / "SM_Unsynced.uasset").unlink()
    elif obstacle == "level blueprint":
        editor.use_in_level_blueprint(LEVEL, OLD)
    editor.restart()
    if obstacle == "lossy save":
        editor.lose_root_layer_on_save(LEVEL)
    elif obstacle == "open stage":
        studio.open_stage("USD/b.usda", OLD)
        studio.save_all()
    before = state(studio)
    cause = {"blueprint": "BP_Loader", "missing import": "SM_Unsynced", "open stage": "in use"}.get(obstacle, LEVEL)
    with pytest.raises(ucp.RefusedError, match=cause):
        studio.cache.retire(OLD, apply=True)
    assert state(studio) == before
    assert studio.files.retire(OLD).ok == (obstacle not in ("blueprint", "missing import"))


@latest
def test_the_open_level_is_closed_meanwhile_and_keeps_a_missing_stages_path(two_caches):
    studio = two_caches
    level(studio, LEVEL, "USD/unsynced.usda", OLD)
    studio.editor.open_map(LEVEL)
    studio.cache.retire(OLD, apply=True)
    assert maps.open_levels() == [LEVEL]
    assert [tuple(actor) for actor in studio.files.status().stage_actors] == [(LEVEL, "USD/unsynced.usda", CACHE)]


@directory
def test_wrong_uses_are_named(two_caches):
    cases = [
        ((CACHE, OLD), "project's default"),
        ((OLD, OLD), "into itself"),
        ((OLD, "/Game/None"), "no cache /Game/None"),
        (("/Game/Olde",), "nothing refers to one"),
    ]
    for arguments, message in cases:
        with pytest.raises(ucp.UcpError, match=message):
            two_caches.files.retire(*arguments)


@budgeted
@pytest.mark.parametrize("uses_an_asset", [False, True])
def test_an_upgraded_cache_moves_no_entries_and_stays_while_a_level_uses_an_asset_inside_it(studio, uses_an_asset):
    studio.policy("+Stages=USD/a.usda")
    studio.warm("a")
    studio.cache.pin(studio.entry("a").path)
    level(studio, LEVEL, "USD/a.usda", CACHE)
    if uses_an_asset:
        studio.editor.place_mesh(LEVEL, studio.entry("a").path)
    studio.editor.restart(version="5.8")
    new = studio.cache.upgrade(apply=True).new_cache
    studio.editor.restart()
    if uses_an_asset:
        with pytest.raises(ucp.RefusedError, match=r"uses assets inside /Game/UsdAssetCache \(\w+\)"):
            studio.cache.retire(CACHE, apply=True)
        return
    assert studio.cache.retire(CACHE, apply=True).moved == 0
    assert caches_of_actors(studio) == {new}
    assert studio.cache.fix(apply=True).findings == []


def upgraded_with_a_level(studio):
    studio.policy("+Stages=USD/a.usda")
    studio.warm("a")
    level(studio, LEVEL, "USD/a.usda", CACHE)
    studio.editor.restart(version="5.8")
    assert studio.cache.upgrade(apply=True).ok
    studio.editor.restart()
    return state(studio)


@budgeted
def test_one_undo_brings_back_a_budgeted_cache_and_the_level_that_needs_it(studio):
    before = upgraded_with_a_level(studio)
    studio.cache.retire(CACHE, apply=True)
    assert (undone := studio.cache.undo()).ok, undone
    assert state(studio) == before


@budgeted
def test_a_retirement_that_fails_after_saving_a_level_brings_the_budgeted_cache_back_too(studio, mocker):
    before = upgraded_with_a_level(studio)
    mocker.patch("usd_cache_persistence.cache.repair.retire.moved_records", side_effect=OSError("The disk is full."))
    with pytest.raises(ucp.RefusedError, match="everything is as it was"):
        studio.cache.retire(CACHE, apply=True)
    assert state(studio) == before


@directory
def test_three_caches_on_one_folder_and_a_fourth_that_is_gone_become_one_that_passes(studio):
    def rock(name, shape):
        return studio.write(f"USD/{name}.usda", "#usda 1.0\n" + bare_mesh(name, shape)).as_posix()

    studio.policy(*(line for cache in (OLD, THIRD, GONE) for line in (f"[Cache {cache}]", SAME_FOLDER)))
    caches = [CACHE, OLD, THIRD, GONE]
    for number, cache in enumerate(caches * 2):
        ucp.open_cache(cache).warm(rock(f"Rock{number}", number))
    for number, cache in enumerate(caches):
        level(studio, f"/Game/Maps/M{number}", f"USD/Rock{number}.usda", cache)
    # People delete assets by hand, and the engine gives their names to others.
    for name in ("UsdAssets/SM_Rock4", "UsdAssets/SM_Rock5", "UsdAssets/SM_Rock6", "Gone"):
        (studio.editor.content / f"{name}.uasset").unlink()
    studio.editor.restart()
    ucp.open_cache(OLD).warm(rock("Rock4", 40))
    shutil.rmtree(studio.root / "Saved")
    studio.policy()
    studio.editor.restart()
    found = {finding.code for finding in studio.files.check().findings}
    assert found >= {"dangling", "mismatched", "missing-cache", "shared-folder"}
    before = state(studio)

    for cache in caches[1:]:
        assert studio.cache.retire(cache, apply=True).ok
    result = studio.cache.fix(apply=True)
    assert (result.ok, result.findings, result.check.caches) == (True, [], [CACHE])
    assert caches_of_actors(studio) == {CACHE}

    while list(studio.root.glob("Saved/*/trash/*/*/file-*Old.uasset")):
        assert studio.cache.undo().ok
    after = state(studio)
    assert {name for name in before if after[name] != before[name]} <= {"Content/UsdAssetCache.uasset"}
    assert {finding.code for finding in studio.files.check().findings} >= found - {"unwarmed-map"}
