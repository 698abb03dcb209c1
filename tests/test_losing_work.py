"""Slips of the hand, wrong clocks and stray files, each of which could cost somebody their work."""

import json
import os
import shutil
import stat
import subprocess
import sys

import pytest

import usd_cache_persistence as ucp
from studio import both_caches, directory, latest, outcomes, reasons, run_ucp
from usd_cache_persistence.cli import main as cli


def record_file(studio):
    (file,) = studio.root.glob("Saved/USDCachePersistence/ledger/*/*.json")
    return file


def elsewhere(studio, *words):
    """The same project, in another process."""
    script = (
        "import sys, fake_unreal, usd_cache_persistence as ucp; fake_unreal.install(*sys.argv[1:3], sandbox=False);"
        "assert ucp.open_cache().warm(sys.argv[3]).ok"
    )
    subprocess.run([sys.executable, "-c", script, studio.editor.version, studio.root, *words], check=True)


@both_caches
@pytest.mark.parametrize("touched", [False, True])
def test_a_cache_that_another_process_has_saved_is_read_again_under_the_lock(studio, touched):
    studio.superseded()
    plan = studio.cache.plan_prune()
    if touched:
        studio.open_stage(studio.stage("mine") if studio.is_budgeted else "USD/a.usda").destroy_actor()
    elsewhere(studio, studio.stage("theirs"))
    if touched and studio.is_budgeted:
        with pytest.raises(ucp.RefusedError, match="its file has been saved since"):
            plan.apply()
    else:
        assert reasons(plan.apply()) == ["superseded"]
    assert studio.is_served("USD/theirs.usda")


@directory
@pytest.mark.parametrize(
    "line",
    [
        "+PinnedStages=USD",
        "+PinnedStages=USD/",
        "+PinnedStages=USD/a.usda ;hero",
        "+PinnedStages=USD/a.usda;hero",
        "+PinnedStages=USD/a.usda // hero",
        "+PinnedStages=USD/b.usda, USD/a.usda",
        '+PinnedStages=("USD/b.usda","USD/a.usda")',
        "+PinnedAssets=/Game/UsdAssets",
        "+PinnedAssets=/Game/UsdAssets/SM_b,/Game/UsdAssets/SM_a ; hero",
        pytest.param("+PinnedStages=Linked/a.usda", marks=pytest.mark.skipif(os.name == "nt", reason="no links")),
    ],
)
def test_a_pin_protects_what_its_writer_meant(studio, line):
    studio.warm("a", "b")
    if "Linked" in line:
        (studio.root / "Linked").symlink_to(studio.root / "USD")
    studio.policy(line)
    studio.cache.plan_prune(max_size=0).apply()
    assert studio.is_served("USD/a.usda")


@directory
@pytest.mark.parametrize("line", ["+PinnedStages=USD/aa.usda", "+PinnedAssets=/Game/UsdAssets/SM_aa"])
def test_nothing_is_pruned_while_a_pin_matches_nothing(studio, line):
    studio.warm("a")
    studio.policy(line)
    with pytest.raises(ucp.RefusedError, match="matches no file"):
        studio.cache.plan_prune(max_size=0).apply()
    studio.policy(f"{line}*")
    assert len(studio.cache.plan_prune(max_size=0).apply().remove) == 3


def test_pin_never_writes_a_policy_that_cannot_be_read(project):
    pinned = run_ucp("cache", "pin", project.stage("a"), "--cache", "/Game/a[1]", cwd=project.root)
    assert (pinned.returncode, run_ucp("cache", "status", cwd=project.root).returncode) == (2, 0)


@directory
@pytest.mark.parametrize("wrong", [-4000, 4000])
def test_a_warm_under_a_wrong_clock_does_not_spoil_the_day_of_last_use(studio, days_pass, wrong):
    studio.warm("a")
    days_pass(wrong)
    studio.warm("a", revision=1)
    days_pass(-wrong)
    assert reasons(studio.cache.plan_prune(max_age="30d")) == ["superseded"]
    studio.cache.warm("USD/a.usda")
    days_pass(60)
    assert reasons(studio.cache.plan_prune(max_age="30d")) == ["expired"] * 3 + ["superseded"]


@directory
def test_emptying_the_trash_is_said_in_the_plan_and_the_result(studio, days_pass):
    studio.superseded()
    studio.cache.plan_prune().apply()
    (trash,) = studio.root.glob("Saved/USDCachePersistence/trash/*")
    studio.write(trash / "000002/0-SM_only_copy.uasset", "a bin without a journal")
    assert "for good" not in str(studio.cache.plan_prune().apply())
    assert len(list(trash.iterdir())) == 2
    days_pass(8)
    plan = studio.cache.plan_prune()
    assert "Applying also deletes 2 earlier prunes" in str(plan)
    assert ("Deleted 2 earlier prunes" in str(plan.apply()), list(trash.iterdir())) == (True, [])


@directory
def test_a_name_that_was_taken_again_does_not_block_the_undo_of_earlier_prunes(studio):
    first = studio.superseded("a")
    studio.cache.plan_prune().apply()
    studio.superseded("b")
    studio.cache.plan_prune().apply()
    studio.warm("b", revision=2)
    assert not studio.cache.undo().ok
    assert [row["hash"] for row in studio.cache.undo().to_json()["restored"]] == [first.hash]


@pytest.mark.parametrize("words", [["report", "--output"], ["farm", "--output"], ["install", "--zip"]])
def test_an_output_replaces_only_a_file_of_its_own_kind(project, words):
    def write(name):
        return cli.execute([*words, str(project.root / name), "--project", str(project.root)])

    for name in ("Game.uproject", project.stage("a")):
        before = (project.root / name).read_bytes()
        assert ("was left alone" in write(name).error, (project.root / name).read_bytes()) == (True, before)
    assert [write("out").exit_code, write("out").exit_code] == [0, 0]
    (project.root / "out").chmod(stat.S_IREAD)
    assert "read-only" in write("out").error


@latest
def test_an_export_does_not_destroy_its_own_snapshot(harbour):
    file = harbour.saved().snapshot.file
    with pytest.raises(ucp.RefusedError, match="left alone"):
        harbour.world.export("docks", file, overwrite=True)
    assert harbour.world.verify().ok


@directory
@pytest.mark.parametrize("change", [{"maps": [1]}, {"files": {"USD/a.usda": 1}}, {"entries": {"A": {"needs": [[]]}}}])
def test_a_record_of_the_wrong_shape_is_named_and_warmed_over(studio, change):
    studio.warm("a")
    file = record_file(studio)
    file.write_text(json.dumps({**json.loads(file.read_text()), **change}))
    assert f"{file} is not a ledger record" in str(studio.cache.check())
    assert (outcomes(studio.cache.warm("USD/a.usda")), studio.cache.check().ok) == ({"a": "warmed"}, True)


@directory
def test_a_conflicted_copy_of_a_record_is_named_and_does_not_count(studio):
    studio.warm("a")
    file = record_file(studio)
    copy = shutil.copy(file, file.with_name(f"{file.stem} (conflicted copy).json"))
    studio.warm("a", revision=1)
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "unchanged"}
    assert f"{copy} is a stray copy" in str(studio.cache.check())


def test_install_keeps_the_files_mode_stays_out_of_games_and_never_downgrades(project):
    file = project.root / "Game.uproject"
    file.chmod(0o664)
    mode, words = file.stat().st_mode, ["install", "--project", str(project.root)]
    assert "will be in packaged games too" in cli.execute(words).text
    ours = next(each for each in json.loads(file.read_text())["Plugins"] if each["Name"] == "USDCachePersistence")
    assert (ours["TargetAllowList"], file.stat().st_mode) == (["Editor"], mode)
    descriptor = next(project.root.glob("Plugins/*/*.uplugin"))
    assert "EditorScriptingUtilities" in [each["Name"] for each in json.loads(descriptor.read_text())["Plugins"]]
    descriptor.write_text(descriptor.read_text().replace(ucp.__version__, "99.0.0"))
    assert ("Upgrade `ucp`" in cli.execute(words).error, "99.0.0" in descriptor.read_text()) == (True, True)


def test_standalone_game_gets_no_start_up(studio):
    studio.editor.restart(command_line="-game")
    studio.start_plugin()
    studio.editor.tick(3, seconds=2)
    assert [line for line in studio.editor.log if "Error" in line] == []
    assert not studio.editor.calls["register_slate_post_tick_callback"]
