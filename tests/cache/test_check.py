"""A check passes only when all is well, and never fails when it is."""

import re
import shlex
import shutil

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from scene import bare_mesh
from studio import CACHE, Studio, budgeted, directory, outcomes, reasons
from usd_cache_persistence.cli import main as cli

OTHER = "/Game/Other"


def codes(result):
    return sorted((finding.severity, finding.code) for finding in result.findings)


@directory
def test_every_cache_is_checked_unless_one_is_named_and_status_agrees(studio):
    studio.policy("+Stages=USD/a.usda", f"[Cache {OTHER}]", "+Stages=USD/b.usda")
    studio.warm("a")
    ucp.open_cache(OTHER).warm(studio.stage("b"))
    assert studio.files.check().to_json()["caches"] == [CACHE, OTHER]
    assert studio.files.status().next_step == ""
    studio.stage("b", revision=1)
    (finding,) = studio.files.check().to_json()["findings"]
    assert finding["remedy"] == {"commands": [["cache", "warm", "USD/b.usda", "--cache", OTHER]], "automatic": True}
    assert studio.files.status().next_step == finding["message"]
    named = ucp.open_cache(CACHE, project=studio.root).check()
    assert (named.ok, named.caches) == (True, [CACHE])


@directory
def test_three_caches_take_one_walk(studio, mocker):
    for cache in (CACHE, OTHER, "/Game/Third"):
        ucp.open_cache(cache).warm(studio.stage("a"))
    walk = mocker.spy(ucp.project.content.Content, "_walk")
    assert len(studio.files.check().caches) == 3
    assert walk.call_count == 1


@directory
def test_a_layer_that_loses_a_prim_is_an_error_at_every_warm_and_costs_no_entry(studio):
    studio.policy("+Stages=USD/set.usda")
    studio.write("USD/set.usda", '#usda 1.0\ndef "Rock" (references = @./rock.usda@</Rock>) {}\n')
    studio.write("USD/rock.usda", "#usda 1.0\n" + bare_mesh("Rock", 1))
    studio.cache.warm()
    studio.write("USD/rock.usda", "#usda 1.0\n" + bare_mesh("Stone", 1))
    for _ in range(2):
        assert "Unresolved reference prim path @USD/rock.usda@</Rock>" in str(studio.cache.warm())
    assert codes(studio.files.check()) == [("error", "composition-error")]
    assert studio.files.prune(also="orphaned").remove == []


@directory
@pytest.mark.parametrize("keep", [0, 60, -3])
def test_an_entry_whose_file_is_empty_or_cut_short_is_an_error(studio, keep):
    studio.warm("a")
    file = studio.file_of(studio.entry("a"))
    file.write_bytes(file.read_bytes()[:keep])
    (finding,) = studio.files.check().findings
    assert (finding.severity, finding.code, finding.remedy.automatic) == ("error", "damaged-entry", keep == 0)


@directory
def test_generated_assets_without_their_cache_are_untracked(studio):
    studio.warm("a")
    studio.editor.create_asset("/Game/UsdAssets/Mine")
    studio.editor.close()
    (studio.editor.content / "UsdAssetCache.uasset").unlink()
    shutil.rmtree(studio.root / "Saved")
    assert studio.files.status().shares["untracked"].entries == 3
    assert ("warning", "untracked") in codes(studio.files.check())
    assert studio.files.prune(also="untracked").remove == []


@directory
def test_a_fresh_clone_with_a_shared_ledger_passes_until_its_map_changes(studio):
    studio.policy("LedgerDirectory=Ledger", "+Maps=/Game/Set")
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", studio.stage("a"))])
    studio.cache.warm()
    shutil.rmtree(studio.root / "Saved/USDCachePersistence")
    assert studio.files.check(strict=True).ok
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", studio.stage("b"))])
    assert ("error", "map-not-warm") in codes(studio.files.check())


@directory
@pytest.mark.parametrize("pattern", ["+PinnedStages=USD/a.usda", "+PinnedStages=**/a.usda", "+Stages=**/a.usda"])
def test_a_stage_that_has_moved_is_not_called_never_warmed(studio, pattern):
    studio.policy(pattern)
    studio.warm("a")
    (studio.root / "USD").rename(studio.root / "Art")
    told = str(studio.files.check())
    assert "moved" in told
    assert "never" not in told
    assert "protects nothing" not in told


@directory
def test_a_stage_whose_first_warm_failed_says_why(studio):
    studio.policy("+Stages=USD/*.usda")
    studio.stage("a")
    studio.write("USD/b.usda", "#usda 1.0\ndef {")
    studio.cache.warm()
    (finding,) = studio.files.check().findings
    assert (finding.code, finding.remedy.automatic) == ("warm-failed", False)
    assert "USD cannot read it" in finding.message
    studio.stage("b")
    assert codes(studio.files.check()) == [("error", "never-warmed")]


@budgeted
def test_an_upgrade_is_an_error_until_it_is_finished_and_then_a_note(studio):
    studio.policy("+Stages=USD/a.usda")
    studio.warm("a")
    studio.editor.restart(version="5.8")
    assert codes(studio.cache.check()) == [("error", "needs-upgrade")]
    studio.editor.fail_to_open("USD/a.usda")
    assert not studio.cache.upgrade(apply=True).ok
    assert ("error", "half-upgraded") in codes(studio.cache.check())
    studio.editor.fail_to_open("USD/a.usda", fails=False)
    assert studio.cache.upgrade(apply=True).ok
    assert codes(studio.cache.check()) == [("note", "upgraded-cache")]


@directory
@pytest.mark.parametrize("use", ["names the cache", "spawns a stage actor"])
def test_a_cache_that_a_blueprint_may_use_is_not_called_unused(studio, use):
    studio.use_by_hand(studio.stage("a"))
    assert codes(studio.files.check()) == [("warning", "unused-cache")]
    used = CACHE if use == "names the cache" else "/Script/USDStage.UsdStageActor"
    studio.editor.create_blueprint("/Game/BP_Loader", uses=[used])
    assert studio.files.check().findings == []
    assert "/Game/BP_Loader may open stages while the game runs" in str(studio.files.prune(also="unknown"))


@directory
def test_an_unused_cache_is_given_the_plan_and_its_real_figures(studio):
    studio.use_by_hand(studio.stage("a", size=200_000))
    studio.use_by_hand(studio.stage("b"))
    studio.editor.create_asset("/Game/Mine", uses=[studio.cache.list("T_a").entries[0].path])
    plan = studio.files.prune(also="unknown")
    (finding,) = studio.files.check().findings
    freed = re.search(r"\), (\S+ kB), leaving", str(plan))[1]
    assert f"would remove 5 entries, and free {freed} of 2" in finding.message
    assert "--apply" not in str(studio.files.status())


@directory
def test_a_plan_that_takes_every_entry_says_so_at_its_end(studio):
    studio.use_by_hand(studio.stage("a"))
    assert "That is every entry" in str(studio.cache.prune(also="unknown")).splitlines()[-3]
    studio.warm("b")
    assert "every entry" not in str(studio.cache.prune(also="unknown"))


@directory
@pytest.mark.parametrize("name", ["-a", "a b", "it's", "$(a)", "${HOME}", "[a]", "a#b"])
def test_a_printed_remedy_clears_its_finding_whatever_the_stage_is_called(studio, name, monkeypatch):
    monkeypatch.setenv("SHELL", "sh")
    studio.policy("+Stages=*.usda")
    studio.write(f"{name}.usda", "#usda 1.0\n" + bare_mesh("Rock", 1))
    studio.editor.close()

    def run(*words):
        return cli.execute([*words, "--project", str(studio.root), "--headless", "5.6"])

    program, *words = shlex.split(re.search(r"never warmed\. Run `(.+)`\.", run("cache", "check").text)[1])
    assert (program, run(*words).exit_code, run("cache", "check", "--strict").exit_code) == ("ucp", 0, 0)


@directory
def test_why_takes_a_file_and_shows_the_prim_of_an_unknown_entry(studio):
    studio.use_by_hand(studio.stage("a"))
    file = studio.editor.content / "UsdAssets/SM_a.uasset"
    for typed in (file, "Content\\UsdAssets\\sm_a.uasset", "./SM_a.uasset"):
        assert "made for /a, by a stage that no warm has seen" in str(studio.files.why(typed))
    with pytest.raises(ucp.UcpError, match="not the file of an entry"):
        studio.files.why("M_a.uasset")


def test_init_says_when_packages_are_git_lfs_pointers(project):
    project.write("Content/Maps/Bay.umap", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n")
    assert "Git LFS has not fetched 1 package (/Game/Maps/Bay)" in str(ucp.init(project=project.root))


@directory
@pytest.mark.parametrize(
    ("max_age", "other_warms", "expired"), [("MaxAge=30d", False, 1), ("MaxAge=30d", True, 0), ("", False, 0)]
)
def test_entries_made_in_another_folder_expire_when_it_has_not_warmed_for_max_age(
    studio, tmp_path, days_pass, max_age, other_warms, expired
):
    studio.policy("+Stages=USD/a.usda", "LedgerDirectory=Ledger", max_age)
    studio.warm("a")
    studio.editor.close()

    def warm_in(folder, like):
        shutil.copytree(like, folder, ignore=shutil.ignore_patterns("Saved"), dirs_exist_ok=True)
        there = Studio(fake_unreal.install("5.6", folder, sandbox=False))
        result = there.cache.warm()
        there.editor.close()
        return result

    here, other = studio.root, tmp_path / "other"
    assert warm_in(other, here).stages[0].created == 1
    for _ in range(2):
        days_pass(20)
        warm_in(here, other)
        if other_warms:
            warm_in(other, here)
        else:
            shutil.copytree(here / "Ledger", other / "Ledger", dirs_exist_ok=True)
    assert outcomes(warm_in(here, other)) == {"a": "unchanged"}
    assert reasons(studio.files.prune()) == ["expired"] * expired
    # Once the stage has changed, its record cannot be trusted, and so the other folder's entries stay too.
    stage = studio.stage("a", revision=1)
    assert reasons(studio.files.prune()) == []
    # And once it is gone they are orphans, which go only when that is asked for.
    (studio.root / stage).unlink()
    assert reasons(studio.files.prune()) == []
