"""Levels, versioned publishes, old folders, source control and teams."""

import shutil

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from studio import CACHE, Studio, both_caches, directory, outcomes, reasons, tree

LEVEL, SHOTS = "/Game/Maps/Harbour", "/Game/Shots/ShotCache"


@both_caches
def test_each_actor_of_a_map_is_warmed_with_its_own_options_and_cache(studio):
    ucp.open_cache(SHOTS).warm(studio.stage("seed"))
    studio.editor.create_map("/Game/Maps/Sub", [studio.stage_actor("B", studio.stage("b"), SHOTS)])
    actors = [studio.stage_actor("A", studio.stage("a"), subdivision_level=2)]
    studio.editor.create_map(LEVEL, actors, streaming=["/Game/Maps/Sub"])
    studio.editor.restart(commandlet=True)
    result = studio.cache.warm(maps=LEVEL)
    assert [(s.stage, s.cache, s.created) for s in result.stages] == [
        ("USD/a.usda", CACHE, 3),
        ("USD/b.usda", SHOTS, 3),
    ]
    assert "which this warm leaves alone" in str(ucp.open_cache(SHOTS).warm(maps=LEVEL))
    studio.editor.restart(commandlet=False)
    before = studio.hashes()
    studio.editor.open_map(LEVEL)
    assert studio.hashes() == before
    assert "no such map" in str(studio.cache.warm(maps="/Game/Maps/Typo"))


@directory
def test_world_partition_actors_are_read_from_a_closed_map_and_counted_in_an_open_one(studio):
    studio.warm("seed")
    actors = [studio.stage_actor("A", studio.stage("a")), studio.stage_actor("B", studio.stage("b"), CACHE, True)]
    studio.editor.create_map(LEVEL, actors)
    assert f"never warmed: {LEVEL}" in str(studio.cache.plan_prune())
    assert outcomes(studio.cache.warm(maps=LEVEL)) == {"a": "warmed", "b": "warmed"}
    assert "never warmed" not in str(studio.cache.plan_prune())
    studio.editor.open_map(LEVEL)
    assert "World Partition keeps 1 stage actor" in str(studio.cache.warm(maps=LEVEL))
    assert studio.cache.why(studio.entry("b").path).makers[0].maps == [LEVEL]


@both_caches
def test_a_level_in_the_policy_that_nobody_opens_for_a_year_keeps_its_assets(studio, days_pass):
    studio.editor.create_map(
        LEVEL, [studio.stage_actor("A", studio.stage("a")), studio.stage_actor("B", studio.stage("b"))]
    )
    studio.policy(f"+Maps={LEVEL}", "MaxAge=30d", "MaxSize=1kB")
    studio.cache.warm()
    days_pass(365)
    assert not studio.cache.plan_prune(also="unknown").remove
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", "USD/a.usda")])
    with pytest.raises(ucp.RefusedError, match=f"{LEVEL} has not been fully warmed"):
        studio.cache.plan_prune(also="unknown")
    studio.cache.warm()
    assert {row.hash for row in studio.cache.plan_prune().remove} == studio.hashes("b")


@both_caches
def test_a_stage_opened_by_hand_counts_as_used(studio, days_pass):
    studio.policy("LedgerDirectory=Ledger")
    studio.warm("a", "b")
    days_pass(40)
    studio.start_plugin()
    studio.open_stage("USD/a.usda")
    opened = studio.editor.stages_opened
    studio.editor.tick(3, seconds=1)
    assert studio.editor.stages_opened == opened
    studio.editor.restart()
    assert {row.hash for row in studio.cache.plan_prune(max_age="30d").remove} == studio.hashes("b")
    assert any(file.name.startswith("a-") for file in studio.warm("c").changed_files)


@both_caches
def test_a_nightly_warm_and_prune_settles(studio, days_pass):
    studio.policy("+LatestStages=USD/harbour_v*.usda", "LedgerDirectory=Ledger", "MaxAge=30d")
    studio.stage("harbour", 9, file="harbour_v9")
    studio.cache.warm()
    studio.stage("harbour", 10, file="harbour_v10")
    assert not studio.cache.plan_prune().remove
    assert outcomes(studio.cache.warm()) == {"harbour_v10": "warmed"}
    assert reasons(studio.cache.plan_prune().apply()) == ["superseded"]
    before = tree(studio.root)
    days_pass(1)
    studio.editor.restart(commandlet=True)
    assert studio.cache.warm().changed_files == studio.cache.plan_prune().apply().changed_files == []
    assert tree(studio.root) == before
    assert studio.cache.check().ok
    days_pass(7)
    assert len(studio.cache.warm().changed_files) == 1


@directory
def test_status_splits_an_old_folder_and_says_the_next_step(studio):
    for name in ("adopted", "unknown"):
        studio.use_by_hand(studio.stage(name))
    assert "Name the stages" in studio.cache.status().next_step
    studio.warm("adopted", "edited")
    studio.superseded()
    studio.editor.edit_asset(studio.entry("edited").path)
    studio.editor.create_asset("/Game/UsdAssets/Stray")
    status = studio.cache.status()
    counts = {kind: share.entries for kind, share in status.shares.items() if share.entries}
    assert counts == {"current": 5, "superseded": 1, "adopted": 3, "edited": 1, "unknown": 3, "untracked": 1}
    on_disk = sum(file.stat().st_size for file in studio.editor.content.glob("UsdAssets/*"))
    assert sum(share.bytes for share in status.shares.values()) == on_disk
    assert "cache prune" in status.next_step
    assert "1 untracked file" in str(status)
    studio.policy("[Cache /Game/Second]", "AssetDirectory=/Game/UsdAssets")
    ucp.open_cache("/Game/Second").warm("USD/a.usda")
    assert "is also the folder of /Game/Second" in str(studio.cache.status())
    assert not studio.cache.plan_prune().remove


@both_caches
def test_a_copy_at_another_path_answers_why_and_makes_only_textured_materials_again(studio, tmp_path):
    studio.policy("LedgerDirectory=Pipeline/Ledger")
    first, second = ({f for f in studio.warm(name, look="wood").changed_files if f.suffix == ".json"} for name in "ab")
    assert len(first) == len(second) == 1
    assert first != second
    studio.warm("a", look="wood", revision=1)
    studio.cache.warm(studio.write("USD/plain.usda", '#usda 1.0\ndef Mesh "plain" {}\n'))
    elsewhere = shutil.copytree(
        studio.root, tmp_path / "other", ignore=shutil.ignore_patterns("Saved"), copy_function=shutil.copy
    )
    editor = fake_unreal.install(studio.editor.version, elsewhere, sandbox=False)
    other = Studio(editor)
    assert "another folder" in str(other.cache.check())
    warmed = other.cache.warm("USD/*.usda")
    assert [(s.outcome, s.created) for s in warmed.stages] == [("warmed", 1), ("warmed", 0), ("unchanged", 0)]
    assert set(outcomes(other.cache.warm("USD/*.usda")).values()) == {"unchanged"}
    assert other.cache.why(other.entry("b").path).makers[0].stage == "USD/b.usda"
    assert reasons(other.cache.plan_prune()) == ["superseded"]
    assert str(studio.root) not in "".join(file.read_text() for file in elsewhere.glob("Pipeline/Ledger/*/*"))
    editor.close()


def opened(perforce):
    return {file.name.split("-")[0]: action for file, action in perforce.opened.items() if file.suffix != ".made"}


@directory
def test_every_write_goes_through_source_control_and_undo_reverts_the_delete(studio):
    perforce = studio.editor.use_perforce()
    studio.policy("LedgerDirectory=Ledger")
    result = studio.warm("a")
    assert perforce.opened == dict.fromkeys(result.changed_files, "add")
    perforce.submit(studio.root / "Config")
    studio.warm("a", revision=1)
    studio.cache.pin("USD/a.usda")
    expected = {
        "UsdAssetCache.uasset": "edit",
        "a": "edit",
        "SM_a1.uasset": "add",
        "DefaultUSDCachePersistence.ini": "edit",
    }
    assert opened(perforce) == expected
    perforce.submit()
    studio.cache.plan_prune().apply()
    assert opened(perforce) == {"UsdAssetCache.uasset": "edit", "SM_a.uasset": "delete"}
    studio.cache.undo()
    assert opened(perforce) == {"UsdAssetCache.uasset": "edit"}
    assert (studio.editor.content / "UsdAssets/SM_a.uasset").exists()


@directory
def test_a_new_asset_under_the_name_of_one_marked_for_delete_is_not_lost_at_submit(studio):
    perforce = studio.editor.use_perforce()
    studio.superseded()
    perforce.submit()
    studio.cache.plan_prune().apply()
    studio.warm("a", revision=2)
    file = studio.editor.content / "UsdAssets/SM_a.uasset"
    assert perforce.opened[file] == "edit"
    assert file.read_bytes() != perforce.depot[file]


@both_caches
@pytest.mark.parametrize("obstacle", ["locked", "offline", "off"])
def test_a_file_that_cannot_be_had_stops_the_command_before_any_change(studio, obstacle):
    studio.superseded()
    perforce = studio.editor.use_perforce()
    perforce.submit(studio.editor.content)
    if obstacle == "off":
        studio.editor.use_perforce(False)
    perforce.locks[studio.editor.content / "UsdAssetCache.uasset"] = "a colleague"
    perforce.available = obstacle != "offline"
    stage = studio.stage("b")
    before = tree(studio.root)
    for command in (lambda: studio.cache.warm(stage), studio.cache.plan_prune().apply):
        message = {"locked": "a colleague", "offline": "does not answer", "off": "read-only"}[obstacle]
        with pytest.raises(ucp.RefusedError, match=message):
            command()
    assert (tree(studio.root), perforce.opened) == (before, {})
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "unchanged"}


@both_caches
def test_new_default_options_leave_no_record_that_a_warm_cannot_put_right(studio):
    studio.policy(f"+PinnedStages={studio.stage('a')}", f"+Stages={studio.stage('b')}")
    studio.cache.warm()
    studio.write("Config/DefaultUSDImporter.ini", "[/Script/USDStage.UsdStageActor]\nSubdivisionLevel=2\n")
    studio.editor.restart()
    for name in "ab":
        studio.stage(name, revision=1)
    studio.cache.warm()
    assert reasons(studio.cache.plan_prune(also="unknown").apply()) == ["superseded"] * 2
    assert studio.cache.check().findings == []


@directory
def test_moving_to_a_shared_ledger_says_to_take_the_local_one_along(studio):
    studio.superseded()
    studio.policy("LedgerDirectory=Ledger")
    assert "its ledger is only on this machine" in str(studio.cache.status())
    (studio.root / "Saved/USDCachePersistence/ledger").rename(studio.root / "Ledger")
    assert reasons(studio.cache.plan_prune()) == ["superseded"]
