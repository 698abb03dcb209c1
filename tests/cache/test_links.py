"""Entries that hang off no prim, and what else of a stage's state a warm must not get wrong."""

import json
import random
import shutil

import pytest
from pxr import Sdf, UsdUtils

import fake_unreal
import usd_cache_persistence as ucp
from stage_text import mesh
from studio import CACHE, Studio, both_caches, directory, outcomes, reasons, tree


def unsaved(studio):
    return [package.get_name() for package in studio.unreal.EditorLoadingAndSavingUtils.get_dirty_content_packages()]


def as_release_0_1_wrote(studio, change=lambda record: None):
    """It knew an entry without a prim only in the warm that created it."""
    for file in studio.root.glob("Saved/USDCachePersistence/ledger/*/*.json"):
        record = json.loads(file.read_text())
        for name in ("places", "outdated", "thorough", "seconds", "seal"):
            record.pop(name, None)
        for details in (*record["entries"].values(), *record["earlier"].values()):
            details["prims"] = [] if details.pop("way", "") else details["prims"]
            details.pop("place", ""), details.pop("images", "")
        change(record)
        file.write_text(json.dumps(record))


@directory
def test_a_replaced_versions_instanced_mesh_stays_while_a_record_of_release_0_1_may_use_it(studio):
    """This leaves out 5.4, where an instanced mesh belongs to a prim and release 0.1 therefore recorded it."""
    studio.policy("+LatestStages=USD/set_v*.usda")
    studio.warm("other")
    as_release_0_1_wrote(studio)
    studio.cache.warm(studio.instanced("set_v1"))
    studio.editor.restart()
    studio.cache.warm(studio.stage("set", file="set_v2"))
    assert reasons(studio.cache.prune()) == []
    studio.cache.warm("USD/other.usda", force=True)
    assert set(reasons(studio.cache.prune())) == {"superseded"}


def test_a_moved_instance_keeps_its_mesh_and_a_changed_one_does_not(studio):
    studio.cache.warm(studio.instanced("a"))
    studio.editor.restart()
    assert [(stage.created, stage.reused) for stage in studio.cache.warm(studio.instanced("a", x=5)).stages] == [(0, 2)]
    assert not studio.cache.plan_prune().remove
    studio.cache.warm(studio.instanced("a", points=2))
    assert reasons(studio.cache.plan_prune().apply()) == ["superseded"]
    assert studio.is_served("USD/a.usda")


@both_caches
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_no_prune_takes_what_is_used_however_many_links_are_hidden(studio, seed):
    dice, removed = random.Random(seed), 0
    for _ in range(6):
        studio.editor.hide_links(dice.choice((0.3, 0.7, 1.0)), dice.randrange(999))
        stages = [
            studio.stage(name, dice.randrange(3), dice.choice(("wood", "iron")), dice.randrange(2)) for name in "ab"
        ]
        stages += [studio.instanced(name, dice.randrange(9), 1) for name in "cd"]
        assert studio.cache.warm(stages).ok
        removed += len(studio.cache.plan_prune().apply().remove)
        assert all(map(studio.is_served, stages))
    assert removed


@directory
def test_an_unlinked_entry_that_the_user_has_loaded_is_not_superseded(studio):
    studio.editor.hide_links(1)
    studio.warm("a")
    assert all(map(studio.cache.assets.get, studio.hashes()))
    studio.warm("a", extra="# changed")
    assert (len(studio.hashes("a")), studio.cache.plan_prune().remove) == (3, [])


@directory
def test_what_release_0_1_took_for_superseded_is_kept_until_a_new_warm(studio):
    studio.cache.warm(studio.instanced("a"))
    as_release_0_1_wrote(studio, lambda record: record.update(earlier=record["entries"], entries={}))
    plan = studio.cache.plan_prune()
    assert (plan.remove, "`ucp cache warm --force USD/a.usda`" in str(plan)) == ([], True)
    studio.cache.warm("USD/a.usda", force=True)
    assert (len(studio.hashes("a")), "release 0.1" in str(studio.cache.plan_prune())) == (2, False)


@directory
def test_a_record_of_release_0_1_may_use_what_another_stage_left_behind(studio):
    studio.cache.warm(studio.instanced("a"), studio.instanced("b"))
    as_release_0_1_wrote(studio, lambda record: record["stage"] == "USD/b.usda" and record.update(entries={}))
    studio.cache.warm(studio.stage("a"))
    assert not studio.cache.plan_prune().apply().remove
    assert studio.is_served("USD/b.usda")


@both_caches
def test_two_places_that_share_a_ledger_keep_each_others_materials(studio, tmp_path):
    studio.policy("LedgerDirectory=Ledger", "+Stages=USD/a.usda")
    studio.warm("a")
    here, there = studio.root, tmp_path / "there"

    def travel(source, target):
        shutil.rmtree(target / "Content", ignore_errors=True)
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("Saved"), dirs_exist_ok=True)
        return Studio(fake_unreal.install(studio.editor.version, target, sandbox=False))

    other = travel(here, there)
    assert outcomes(other.warm("a", revision=1)) == {"a": "warmed"}
    assert len(other.cache.plan_prune().apply().remove) == 1
    back = travel(there, here)
    assert back.cache.warm().stages[0].created == 0
    assert not back.cache.plan_prune().apply().remove
    other = travel(here, there)
    assert (outcomes(other.cache.warm()), other.is_served("USD/a.usda")) == ({"a": "unchanged"}, True)
    other.editor.close()


@both_caches
@pytest.mark.parametrize("change", ["session", "muted", "nothing"])
def test_the_users_open_stage_is_never_recorded_as_the_stages_own_state(studio, change):
    studio.write("USD/more.usda", '#usda 1.0\ndef Sphere "More" {}\n')
    file = studio.write("USD/a.usda", '#usda 1.0\n(subLayers = [@./more.usda@])\ndef Cube "A" {}\n')
    studio.cache.warm(file)
    studio.open_stage("USD/a.usda")
    stage = UsdUtils.StageCache.Get().FindOneMatching(Sdf.Layer.Find(str(file)))
    if change == "session":
        Sdf.CreatePrimInLayer(stage.GetSessionLayer(), "/More").active = False
    elif change == "muted":
        stage.MuteLayer(stage.GetLayerStack()[-1].identifier)
    del stage
    (outcome,) = studio.cache.warm(file, force=True).stages
    assert ("is open in this editor with" in outcome.error) == (change != "nothing")
    assert len(studio.cache.list(kind="current", class_name="StaticMesh")) == 2


@directory
def test_the_state_layer_counts_when_it_arrives_changes_and_goes(studio):
    studio.warm("a")
    for points in ("(1, 1, 1)", "(2, 2, 2)"):
        text = f'#usda 1.0\nover "a" {{ point3f[] points = [{points}]; }}\n'
        file = studio.write("USD/a-UE-persistent-state.usda", text)
        assert [(stage.stage, stage.created) for stage in studio.cache.warm("USD/*.usda").stages] == [("USD/a.usda", 1)]
    file.unlink()
    assert outcomes(studio.cache.warm("USD/*.usda")) == {"a": "warmed"}


@both_caches
def test_a_stage_is_converted_at_its_actors_time_and_not_at_the_last_stages(studio):
    moving = '#usda 1.0\ndef Mesh "M" { point3f[] points.timeSamples = {0: [(0, 0, 0)], 9: [(9, 9, 9)]}; }\n'
    studio.write("USD/a.usda", "#usda 1.0\n(startTimeCode = 9)\n")
    studio.write("USD/b.usda", moving)
    studio.cache.warm("USD/*.usda")
    assert studio.is_served("USD/b.usda")
    studio.editor.create_map("/Game/Late", [studio.stage_actor("Late", "USD/b.usda", CACHE, time=9.0)])
    assert studio.cache.warm(maps="/Game/Late").stages[0].created == 1


def test_a_warm_leaves_nothing_unsaved_and_one_that_changed_nothing_writes_no_package(studio):
    studio.warm("a", "b")
    studio.editor.tick()
    assert unsaved(studio) == []
    before = tree(studio.editor.content)
    again = studio.cache.warm("USD/a.usda", force=True)
    assert (again.changed_files, tree(studio.editor.content)) == ([], before)


@directory
def test_a_texture_that_a_later_stage_switches_is_saved_and_is_not_taken_for_edited(studio):
    studio.write("USD/tex/tile.1001.png", "one")
    studio.warm("a")
    texture = studio.entry("a", "Texture2D")
    # A material that has a UDIM set switches its other textures.
    file = studio.root / studio.stage("b", texture="./tex/a.png")
    file.write_text(file.read_text().replace("float inputs:tint = 0", "asset inputs:tiles = @./tex/tile.<UDIM>.png@"))
    changed = studio.cache.warm(file).changed_files
    assert (studio.file_of(texture) in changed, unsaved(studio)) == (True, [])
    studio.editor.restart()
    assert studio.unreal.load_asset(texture.path).get_editor_property("virtual_texture_streaming")
    assert not len(studio.cache.list(kind="edited"))


@directory
def test_a_save_that_reports_success_and_writes_nothing_fails_the_stage(studio, monkeypatch):
    studio.warm("a")
    monkeypatch.setattr(studio.unreal.EditorAssetSubsystem, "save_loaded_assets", lambda *arguments: True)
    assert "could not save" in studio.cache.warm(studio.stage("b")).stages[0].error


@directory
def test_meshes_that_differ_in_letter_case_are_two_entries(studio):
    for number, name in enumerate(("Mesh", "mesh")):
        studio.cache.warm(studio.write(f"USD/{number}.usda", f"#usda 1.0\n{mesh(name, size=number + 1)}\n"))
        studio.editor.restart()
    assert (len(studio.cache.list(class_name="StaticMesh")), studio.cache.check().ok) == (2, True)


@directory
def test_each_new_cache_but_the_default_has_a_folder_of_its_own(studio):
    studio.policy("[Cache /Game/Chosen]", "AssetDirectory=/Game/Here")
    caches = ("/Game/Shots", "/Game/UsdAssets/Inner", "/Game/Shots_Assets/Deep/Shots", "/Game/Chosen", CACHE)
    for cache in caches:
        assert ucp.open_cache(cache).warm(studio.stage("a")).stages[0].created == 3
    folders = [ucp.open_cache(cache).assets.directory[len("/Game/") :] for cache in caches]
    assert folders == ["Shots_Assets", "Inner_Assets", "Shots_Assets1", "Here", "UsdAssets"]
