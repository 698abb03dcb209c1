import os
import time

import pytest

import usd_cache_persistence as ucp
from studio import CACHE, both_caches, budgeted, directory, reasons, tree
from usd_cache_persistence.base.locks import Lock


def test_the_old_mesh_is_superseded_removed_and_put_back(studio):
    old = studio.superseded()
    everything = studio.hashes()
    plan = studio.cache.plan_prune()
    assert [(row.hash, row.reason) for row in plan.remove] == [(old.hash, "superseded")]
    assert (plan.applied, studio.hashes()) == (False, everything)
    done = plan.apply()
    assert (done.applied, done.remove) == (True, plan.remove)
    assert done.trash_bytes > 0
    assert not studio.cache.plan_prune().apply().remove
    studio.editor.restart()
    assert studio.hashes() == everything - {old.hash}
    assert studio.cache.undo().ok
    assert studio.cache.assets.get(old.hash) is not None
    studio.editor.restart()
    assert studio.hashes() == everything
    assert reasons(studio.cache.plan_prune()) == ["superseded"]
    with pytest.raises(ucp.UcpError, match="nothing to undo"):
        studio.cache.undo()


@both_caches
def test_consumers_go_before_their_dependencies(studio):
    studio.superseded(look="other", revision=1)
    plan = studio.cache.plan_prune()
    classes = {entry.hash: entry.class_name for entry in studio.cache.list()}
    assert [classes[row.hash] for row in plan.apply().remove] == ["StaticMesh", "MaterialInstanceConstant", "Texture2D"]


@both_caches
def test_looking_loads_nothing_moves_nothing_and_writes_nothing(studio):
    studio.warm("b", "c")
    old = studio.superseded()
    studio.editor.restart()
    cache = studio.cache
    order, loads, files = cache.assets.hashes(), studio.editor.loads, tree(studio.root)
    for result in (
        cache.list(),
        cache.status(),
        cache.why(old.path),
        cache.check(),
        cache.budget(),
        cache.plan_prune("1kB"),
    ):
        assert "headless" in str(result)
        assert result.to_json()["headless"] == studio.editor.version
    assert (cache.assets.hashes(), studio.editor.loads, tree(studio.root)) == (order, loads, files)
    assert not studio.unreal.EditorLoadingAndSavingUtils.get_dirty_content_packages()


@both_caches
def test_why_names_stages_prims_and_the_keeper(studio):
    studio.warm("a", "b", look="wood")
    studio.policy("+Stages=USD/a.usda")
    why = studio.cache.why(studio.entry("a", "Material").hash[:8])
    assert [(maker.stage, maker.prims) for maker in why.makers] == [(f"USD/{n}.usda", ["/woodLook"]) for n in "ab"]
    assert (why.kept, why.reason, len(why.used_by)) == (True, "the policy names its stage", 2)
    with pytest.raises(ucp.UcpError, match=r"is not in /Game/UsdAssetCache\. Did you mean"):
        studio.cache.why("MI_woodLok")


@both_caches
def test_age_then_size_least_recently_used_first_and_shared_entries_last(studio, days_pass):
    for name, look in {"old": "old", "mid": "wood", "new": "wood"}.items():
        studio.warm(name, look=look)
        days_pass(20)
    cache, size = studio.cache, studio.cache.status().bytes
    assert {row.hash for row in cache.plan_prune(max_age="50d").remove} == studio.hashes("old")
    assert not cache.plan_prune(max_size=size).remove
    expired = sum(entry.bytes for entry in cache.list(stage="old.usda"))
    plan = cache.plan_prune(max_age="50d", max_size=size - expired - 1)
    assert reasons(plan) == ["expired"] * 3 + ["over budget"]
    assert plan.remove[-1].hash == studio.entry("mid").hash


@both_caches
def test_within_a_day_the_stage_warmed_first_goes_first(studio):
    for name in "bca":
        studio.warm(name)
    plan = studio.cache.plan_prune(max_size=studio.cache.status().bytes - 1)
    assert {row.hash for row in plan.remove} == studio.hashes("b")


@both_caches
def test_an_open_stage_keeps_its_entries_even_if_opened_after_the_plan(studio):
    studio.warm("a", "b")
    studio.open_stage("USD/a.usda")
    plan = studio.cache.plan_prune(max_size=0)
    assert {row.hash for row in plan.remove} == studio.hashes("b")
    studio.open_stage("USD/b.usda")
    done = plan.apply()
    assert (done.remove, len(studio.hashes())) == ([], 6)
    assert {row.reason for row in done.skipped} == {"used by the open stage USD/b.usda"}


@both_caches
def test_applying_never_removes_more_than_was_shown(studio):
    old = studio.superseded()
    plan = studio.cache.plan_prune()
    later = studio.superseded("b")
    assert [row.hash for row in plan.apply().remove] == [old.hash]
    assert later.hash in studio.hashes()


@directory
def test_an_outside_reference_keeps_the_asset_and_what_it_needs(studio):
    old = studio.superseded(look="other")
    studio.editor.create_asset("/Game/Props/Mine", uses=[old.path])
    assert not studio.cache.plan_prune().remove
    assert studio.cache.why(old.path).reason == "referenced by /Game/Props/Mine"
    studio.editor.restart_registry_scan()
    assert not studio.cache.plan_prune().remove
    studio.editor.restart(commandlet=True)
    assert not studio.cache.plan_prune().remove


@directory
def test_a_registry_that_never_finishes_stops_the_plan(studio, mocker):
    studio.superseded()
    studio.editor.restart_registry_scan()
    mocker.patch.object(studio.unreal.AssetRegistry, "wait_for_completion")
    with pytest.raises(ucp.RefusedError, match="still scanning"):
        studio.cache.plan_prune()


@budgeted
def test_someone_elses_referencer_keeps_an_entry(studio):
    old = studio.superseded(look="other")
    cache, holder = studio.unreal.load_asset(CACHE), studio.unreal.StaticMesh()
    cache.add_asset_reference(cache.get_cached_asset(old.hash), holder)
    assert not studio.cache.plan_prune().remove


@directory
def test_an_edited_asset_is_kept_until_asked_for_and_its_digest_is_never_replaced(studio):
    studio.warm("a")
    old = studio.entry("a")
    studio.editor.edit_asset(old.path)
    studio.cache.warm("USD/a.usda", force=True)
    studio.warm("a", revision=1)
    assert "Kept unless --also names them: 1 edited" in str(studio.cache.plan_prune())
    content = studio.file_of(old).read_bytes()
    assert reasons(studio.cache.plan_prune(also="edited").apply()) == ["superseded"]
    studio.cache.undo()
    assert studio.file_of(old).read_bytes() == content


@directory
def test_a_material_tuned_before_the_first_warm_and_then_superseded_is_kept(studio):
    studio.use_by_hand(studio.stage("a"))
    studio.editor.edit_asset("/Game/UsdAssets/MI_aLook")
    assert studio.warm("a").stages[0].created == 0
    studio.warm("a", tint=1, revision=1)
    studio.policy("+Stages=USD/a.usda", "MaxSize=1kB")
    assert not studio.cache.plan_prune().remove
    assert studio.cache.why("MI_aLook").reason.startswith("adopted")
    assert reasons(studio.cache.plan_prune(also=["adopted"])) == ["superseded"] * 2


@directory
def test_a_stray_file_that_the_rescan_adopts_is_not_taken_for_ours(studio):
    studio.use_by_hand(studio.stage("a"))
    (studio.editor.content / "UsdAssetCache.uasset").unlink()
    studio.editor.restart()
    assert studio.warm("a").stages[0].created == 0
    assert len(studio.cache.list(kind="adopted")) == 3


@both_caches
def test_unknown_entries_go_only_when_asked_and_when_the_policy_is_warm(studio):
    studio.use_by_hand(studio.stage("old"))
    studio.policy(f"+Stages={studio.stage('a')}")
    assert not studio.cache.plan_prune(max_size=0, max_age="0").remove
    with pytest.raises(ucp.RefusedError, match=r"USD/a\.usda was never warmed"):
        studio.cache.plan_prune(also="unknown")
    studio.cache.warm()
    assert not studio.cache.plan_prune(also="unknown", max_size="1GB").remove
    assert reasons(studio.cache.plan_prune(also="unknown").apply()) == ["unknown"] * 3
    assert len(studio.hashes()) == 3


@directory
def test_unknown_files_go_oldest_first_and_only_as_far_as_the_limits_ask(studio):
    for name in "ab":
        studio.use_by_hand(studio.stage(name))
    for file in studio.editor.content.glob("UsdAssets/*_b*"):
        os.utime(file, (time.time() - 86400 * 400,) * 2)
    assert {row.path.split(".")[1] for row in studio.cache.plan_prune(also="unknown", max_age="1y").remove} == {
        "SM_b",
        "MI_bLook",
        "T_b",
    }
    plan = studio.cache.plan_prune(also="unknown", max_size=studio.cache.status().bytes - 1)
    assert plan.remove[0].path.endswith("SM_b")
    assert all("_b" in row.path for row in plan.remove)


@both_caches
def test_a_stage_that_is_gone_leaves_orphans(studio):
    studio.superseded()
    (studio.root / "USD/a.usda").unlink()
    assert not studio.cache.plan_prune(max_size=0).remove
    assert reasons(studio.cache.plan_prune(also="orphaned")) == ["orphaned"] * 4


@both_caches
def test_a_texture_share_that_drops_out_supersedes_nothing(studio):
    studio.warm("a")
    (studio.root / "USD/tex").rename(studio.root / "offline")
    for _ in range(3):
        plan = studio.cache.plan_prune(max_size=0)
        assert not plan.remove
        assert "is now missing USD/tex/a.png" in str(plan)
        studio.cache.warm("USD/a.usda", force=True)
    (studio.root / "offline").rename(studio.root / "USD/tex")
    assert studio.cache.warm("USD/a.usda").stages[0].created == 0
    assert reasons(studio.cache.plan_prune()) == ["superseded"]


@both_caches
@pytest.mark.parametrize("change", ["revert", "break"])
def test_a_stage_that_changed_without_a_warm_supersedes_nothing(studio, change):
    studio.superseded()
    studio.stage("a") if change == "revert" else studio.write("USD/a.usda", "#usda 1.0\ndef {")
    plan = studio.cache.plan_prune(max_size=0)
    assert not plan.remove
    assert "has changed since its last warm" in str(plan)
    assert not studio.cache.check(strict=True).ok


@directory
def test_a_partly_synced_workspace_loses_no_pinned_or_hand_made_mapping(studio):
    studio.warm("pinned", "mine", "inside", "plain")
    studio.cache.pin("USD/pinned.usda")
    cache, plain = studio.unreal.load_asset(CACHE), studio.entry("plain")
    for stage, path in {"mine": "/Game/Art/Mine", "inside": "/Game/UsdAssets/Mine"}.items():
        cache.cache_asset(studio.entry(stage).hash, studio.unreal.SoftObjectPath(studio.editor.create_asset(path)))
    studio.save_all()
    for stage in ("pinned", "mine", "inside", "plain"):
        studio.file_of(studio.entry(stage)).unlink()
    (studio.root / "USD/pinned.usda").unlink()
    studio.editor.restart()
    assert [(row.hash, row.reason) for row in studio.cache.plan_prune().apply().remove] == [(plain.hash, "dangling")]
    studio.cache.undo()
    assert plain.hash in studio.hashes()


@both_caches
def test_a_lost_ledger_keeps_everything_and_a_damaged_record_stops_all_removal(studio):
    studio.warm("b")
    studio.superseded()
    (record,) = studio.root.glob("Saved/USDCachePersistence/ledger/*/b-*.json")
    for damage in ("<<<<<<< mine", "[]", '{"format": 1}', record.read_text().replace('"maps": []', '"maps": 3')):
        record.write_text(damage)
        plan = studio.cache.plan_prune(max_size=0)
        assert not plan.remove
        assert record.name in str(plan)
        assert not studio.cache.check().ok
    studio.warm("b")
    assert reasons(studio.cache.plan_prune()) == ["superseded"]
    record.write_text('{"format": 2}')
    with pytest.raises(ucp.NewerFormatError, match="Upgrade"):
        studio.cache.plan_prune()
    for file in record.parent.iterdir():
        file.unlink()
    assert not studio.cache.plan_prune(max_size=0).remove


@both_caches
@pytest.mark.parametrize("obstacle", ["unsaved level", "second editor", "play", "read-only"])
def test_applying_is_refused_and_changes_nothing(studio, obstacle):
    studio.superseded()
    plan, before = studio.cache.plan_prune(), tree(studio.editor.content)
    other = Lock(studio.root / "Saved/USDCachePersistence/editors/4242-00.lock", "it")
    message, cause, cure = {
        "unsaved level": (
            "which may use cached assets",
            lambda: studio.open_stage("", transient=False),
            studio.editor.restart,
        ),
        "second editor": (r"Another editor \(process 4242\)", other.try_acquire, other.release),
        "play": ("while a game is running", studio.editor.start_play, studio.editor.stop_play),
        "read-only": (
            "read-only",
            *(lambda m=m: (studio.editor.content / "UsdAssetCache.uasset").chmod(m) for m in (0o444, 0o644)),
        ),
    }[obstacle]
    cause()
    with pytest.raises(ucp.RefusedError, match=message):
        plan.apply()
    assert tree(studio.editor.content) == before
    cure()
    assert len(plan.apply().remove) == 1


@directory
def test_unsaved_edits_to_a_cached_asset_stop_a_prune(studio):
    old = studio.superseded()
    plan = studio.cache.plan_prune()
    studio.editor.edit_asset(old.path, save=False)
    assert not studio.cache.plan_prune().remove
    with pytest.raises(ucp.RefusedError, match="SM_a"):
        plan.apply()


@both_caches
def test_undo_after_another_warm_keeps_that_stage_or_is_refused(studio):
    old = studio.superseded()
    studio.cache.plan_prune().apply()
    studio.warm("b")
    if studio.is_budgeted:
        with pytest.raises(ucp.RefusedError, match="has changed since the prune"):
            studio.cache.undo()
    else:
        assert studio.cache.undo().ok
    studio.editor.restart()
    assert len(studio.hashes("b")) == 3
    assert (old.hash in studio.hashes()) != studio.is_budgeted


@directory
def test_undo_leaves_a_name_that_was_taken_since_and_all_that_needs_it(studio):
    studio.warm("a")
    studio.cache.plan_prune(max_size=0).apply()
    studio.editor.create_asset("/Game/UsdAssets/MI_aLook", "MaterialInstanceConstant")
    theirs = (studio.editor.content / "UsdAssets/MI_aLook.uasset").read_bytes()
    result = studio.cache.undo()
    assert not result.ok
    assert [entry.class_name for entry in studio.cache.list()] == ["Texture2D"]
    assert (studio.editor.content / "UsdAssets/MI_aLook.uasset").read_bytes() == theirs
    studio.unreal.get_editor_subsystem(studio.unreal.EditorAssetSubsystem).delete_asset("/Game/UsdAssets/MI_aLook")
    assert studio.cache.undo().ok
    assert len(studio.hashes()) == 3


@both_caches
def test_the_trash_expires(studio, days_pass):
    studio.superseded()
    studio.cache.plan_prune().apply()
    days_pass(6)
    assert studio.cache.plan_prune().apply().trash_bytes
    days_pass(2)
    assert not studio.cache.plan_prune().apply().trash_bytes


@both_caches
def test_a_large_prune_refreshes_and_saves_once_and_loads_a_batch_at_a_time(studio, monkeypatch):
    monkeypatch.setattr("usd_cache_persistence.engine.cache.directory_writer.BATCH", 6)
    studio.warm(*(f"s{number}" for number in range(12)))
    studio.editor.restart()
    plan, loaded = studio.cache.plan_prune(max_size=0), []
    studio.editor.before_each_call(lambda call: loaded.append(studio.editor.assets_in_memory))
    assert len(plan.apply().remove) == 36
    calls = studio.editor.calls
    assert (calls["EditorAssetSubsystem.save_loaded_assets"], calls["UsdAssetCache2.refresh_storage"]) == (
        1,
        studio.is_budgeted,
    )
    assert max(loaded) <= loaded[0] + 6


@directory
def test_a_cancelled_prune_can_be_undone(studio, monkeypatch):
    monkeypatch.setattr("usd_cache_persistence.engine.cache.directory_writer.BATCH", 3)
    studio.warm("a", "b")
    before, plan = tree(studio.editor.content / "UsdAssets"), studio.cache.plan_prune(max_size=0)
    studio.editor.cancel_after(2)
    with pytest.raises(ucp.CancelledError):
        plan.apply()
    studio.editor.cancel_after(6)
    done = plan.apply()
    assert (done.cancelled, len(done.remove), len(done.skipped)) == (True, 3, 3)
    studio.cache.undo()
    assert tree(studio.editor.content / "UsdAssets") == before


@both_caches
def test_status_advises_a_prune_only_if_it_would_remove_something(studio):
    old = studio.superseded()
    assert "Run `ucp cache prune`" in studio.cache.status().next_step
    studio.cache.pin(old.path)
    status = studio.cache.status()
    assert (status.shares["superseded"].entries, status.next_step) == (1, "")
    studio.policy("+PinnedStages=USD/a.usda", f"+PinnedAssets={old.path}", "MaxSize=1kB")
    assert "A prune cannot remove enough. Raise MaxSize" in studio.cache.status().next_step


@directory
def test_a_source_that_cannot_know_what_is_unsaved_plans_but_never_applies(studio, monkeypatch):
    studio.superseded()
    for question in ("in_use", "unsaved"):
        monkeypatch.setattr(f"usd_cache_persistence.engine.cache.sources.LiveSource.{question}", lambda self: None)
    plan, before = studio.cache.plan_prune(), tree(studio.editor.content)
    with pytest.raises(ucp.RefusedError, match="only an editor can tell"):
        plan.apply()
    assert (reasons(plan), tree(studio.editor.content)) == (["superseded"], before)


@directory
def test_a_kind_that_was_asked_for_and_is_too_young_is_not_said_to_need_asking(studio):
    studio.use_by_hand(studio.stage("a"))
    assert "Kept unless --also names them: 3 unknown." in str(studio.files.prune(max_age="1y"))
    plan = str(studio.files.prune(max_age="1y", also="unknown"))
    assert "Kept because the limits on age and size do not reach them: 3 unknown." in plan
    assert "unless --also" not in plan
