import importlib
import json
import re
import subprocess
import sys

import pytest

from harbour import BARREL, DOCKS
from studio import CACHE, REPOSITORY, both_caches, latest, tree
from usd_cache_persistence.project.editors import other_editors

LEVEL = "/Game/Maps/Set"


def click(studio, *labels, answers=(), **where):
    """What the dialogs said, and then what was opened in the report."""
    shown, opened = len(studio.editor.dialogs), len(studio.editor.urls)
    studio.editor.answer(*answers)
    studio.editor.click(*labels, **where)
    studio.editor.tick(12)
    text = "\n".join(dialog.message for dialog in studio.editor.dialogs[shown:])
    for url in (url for url in studio.editor.urls[opened:] if url.endswith(".html")):
        page = (studio.root / "Saved/USDCachePersistence" / url.rpartition("/")[2]).read_text("utf-8")
        text += "\n".join(["\nIN THE REPORT", *json.loads(re.search(r'json">(.*?)</script>', page)[1])["answer"]])
    assert "Unexpected" not in text, studio.editor.log[-5:]
    return text


@both_caches
def test_an_artist_warms_pins_asks_prunes_and_undoes_from_the_menu(studio):
    studio.editor.create_map(LEVEL, [studio.stage_actor("Set", studio.stage("set"))])
    studio.superseded()
    studio.start_plugin()
    studio.editor.open_map(LEVEL)
    assert "USD/set.usda  warmed" in click(studio, "USD Cache", "Warm This Level")
    assert "Warming USD/set.usda" in studio.editor.progress
    assert "Select one or more" in click(studio, "USD Cache", "Pin Selected Stage Actors")
    studio.editor.select(assets=[studio.entry("set").path], actors=studio.editor.actors())
    assert "Pinned USD/set.usda" in click(studio, "USD Cache", "Pin Selected Stage Actors")
    if not studio.is_budgeted:
        assert "keeps it (pinned)" in click(studio, "Why Is This Asset Here?", root="ContentBrowser.AssetContextMenu")
    assert "superseded" in click(studio, "USD Cache", "Status")
    everything = studio.hashes()
    assert "Would remove 1 entry" in click(studio, "USD Cache", "Prune...", answers=[False])
    assert studio.hashes() == everything
    assert "Removed 1 entry" in click(studio, "USD Cache", "Prune...", answers=[True])
    if studio.is_budgeted:
        assert "Close the stage" in click(studio, "USD Cache", "Undo Last Prune")
        studio.editor.restart()
        studio.start_plugin()
    assert "Put back 1 entry" in click(studio, "USD Cache", "Undo Last Prune")
    click(studio, "USD Cache", "Open Policy File")
    click(studio, "USD Cache", "Report")
    assert [url.rsplit(".", 1)[1] for url in studio.editor.urls] == ["ini", "html"]


@pytest.mark.parametrize("state", ["empty", "warm", "playing", "plugins off"])
def test_every_entry_answers_in_every_state(studio, state):
    if state == "plugins off":
        studio.editor.restart(plugins=())
    elif state != "empty":
        studio.superseded()
    studio.start_plugin()
    if state == "playing":
        studio.editor.start_play()
    studio.editor.select(assets=[CACHE])
    context = {"root": f"ContentBrowser.AssetContextMenu.UsdAssetCache{2 if studio.is_budgeted else 3}"}
    entries = [
        (menu, label, where)
        for menu, where in (("USD Cache", {}), ("World State", {}), ("USD Cache", context))
        for label in studio.editor.menu(menu, **where)
    ]
    assert len(entries) == 44
    for menu, label, where in entries:
        before = len(studio.editor.urls) + len(studio.editor.dialogs)
        text = click(studio, menu, label, **where)
        assert len(studio.editor.urls) + len(studio.editor.dialogs) > before, label
        if state == "plugins off" and label in ("Status", "Prune...", "Warm This Level") and not where:
            assert "Enable it under Edit > Plugins" in text
    assert not [line for line in studio.editor.log if "Error:" in line or "did not start" in line]


@latest
def test_the_world_menu_saves_lists_the_open_maps_snapshots_and_resumes(harbour):
    harbour.start_plugin()
    harbour.play_a_little()
    name = 'it\'s "a.py" \\ é'
    assert "Saved" in click(harbour, "World State", "Save...", answers=[name])
    assert "Saved" not in click(harbour, "World State", "Save...", answers=[name, False])
    assert "Saved" in click(harbour, "World State", "Save...", answers=[name, True])
    expected = harbour.state()
    harbour.editor.select(actors=[harbour.editor.actor("Barrel2")])
    assert "ejected" in click(harbour, "World State", "Eject Selected Actors")
    assert "moved" in click(harbour, "World State", "Move Selected Actors to Level...", answers=["Yard"])
    harbour.editor.select(actors=[harbour.editor.actor("Barrel3")])
    assert "moved" in click(harbour, "World State", "Move Selected Actors to Persistent Level")
    click(harbour, "World State", f"Resume {name}")
    assert harbour.state() == expected
    harbour.editor.stop_play()
    harbour.editor.open_map(DOCKS)
    harbour.editor.tick(seconds=2)
    assert not [label for label in harbour.editor.menu("World State") if label.startswith("Resume")]


@latest
def test_the_cache_menu_lists_checks_advises_and_unpins_and_long_results_open_in_the_report(studio, monkeypatch):
    studio.policy(f"+Stages={studio.stage('a')}")
    studio.start_plugin()
    assert "[never-warmed]" in click(studio, "USD Cache", "Check")
    assert "USD/a.usda  warmed" in click(studio, "USD Cache", "Warm All in the Policy")
    assert "USD/a.usda  warm" in click(studio, "USD Cache", "List Stages")
    assert "everything needs" in click(studio, "USD Cache", "Budget")
    assert "Nothing is pinned" in click(studio, "USD Cache", "Unpin...")
    studio.cache.pin("USD/a.usda")
    assert click(studio, "USD Cache", "List Entries").count("yes") == 3
    assert "Unpinned USD/a.usda" in click(studio, "USD Cache", "Unpin...", answers=[True])
    assert studio.editor.urls == []
    names = [f"s{number}" for number in range(30)]
    studio.warm(*names)
    studio.warm(*names, revision=1)
    listed = click(studio, "USD Cache", "List Entries")
    assert (listed.split()[:3], listed.count("StaticMesh")) == (["IN", "THE", "REPORT"], 61)
    assert click(studio, "USD Cache", "Prune...", answers=[False]).count("superseded") >= 30
    assert len(studio.editor.urls) == 1, "a plan of this length scrolls in its dialog"
    monkeypatch.setattr("usd_cache_persistence.editor.dialogs.MOST_LINES", 25)
    asked, whole = click(studio, "USD Cache", "Prune...", answers=[True]).split("IN THE REPORT")[:2]
    assert (len(asked.splitlines()) < 10, "Would remove 30 entries" in asked, "Removed 30" in whole) == (True,) * 3


@latest
def test_the_world_menu_exports_imports_compares_checks_migrates_and_forgets(harbour):
    harbour.start_plugin()
    harbour.saved()
    assert "Exported" in click(harbour, "World State", "Export...", answers=[True])
    assert "Exported" not in click(harbour, "World State", "Export...", answers=[True, False])
    file = {"file": '"Saved/docks.ucpsnap"'}
    assert "Imported" not in click(harbour, "World State", "Import...", answers=[file, False])
    assert 'Imported "b"' in click(harbour, "World State", "Import...", answers=[{**file, "snapshot": "b"}])
    assert "2 saves would load whole" in click(harbour, "World State", "Check Snapshots")
    rules = {"snapshot": "docks", "copy_name": "c", "drops": f"spawned:{BARREL}, {DOCKS}:Winch"}
    assert "Wrote" not in click(harbour, "World State", "Migrate Snapshot...", answers=[rules, False])
    assert 'Wrote "c"' in click(harbour, "World State", "Migrate Snapshot...", answers=[rules, True])
    assert "despawned BP_Barrel_C" in click(harbour, "World State", "Compare Snapshots...", answers=[True])
    click(harbour, "World State", "Forget Snapshot...", answers=["b", False])
    assert "Moved 1 snapshot" in click(harbour, "World State", "Forget Snapshot...", answers=["c", True])
    assert sorted(snapshot.name for snapshot in harbour.world.list()) == ["b", "docks"]


@latest
def test_a_stray_enter_confirms_nothing(harbour):
    harbour.saved()
    harbour.editor.stop_play()
    harbour.superseded()
    harbour.start_plugin()
    before = harbour.hashes()
    harbour.editor.press_enter()
    assert "Would remove 1 entry" in click(harbour, "USD Cache", "Prune...")
    harbour.editor.answer("docks")
    harbour.editor.press_enter()
    assert "Click OK" in click(harbour, "World State", "Forget Snapshot...")
    assert (harbour.hashes(), [snapshot.name for snapshot in harbour.world.list()]) == (before, ["docks"])


def test_a_form_is_as_tall_as_its_fields_and_no_taller_than_a_screen(studio):
    from usd_cache_persistence.editor import dialogs

    dialogs.form("One", first="")
    dialogs.form("Three", first="", second="", third="")
    dialogs.confirm("Long", "line\n" * 90, "Go on?")
    options = [dialog.options for dialog in studio.editor.dialogs]
    assert options[0].min_height < options[1].min_height < options[2].min_height == dialogs.MOST_FORM_HEIGHT
    assert {(each.min_width, each.show_object_name, each.allow_search) for each in options} == {(900, False, False)}


@pytest.fixture
def slow_frames(unreal_editor, monkeypatch):
    """Tick callbacks are told of at most 1/8 second, as in the engine."""
    register = unreal_editor.unreal.register_slate_post_tick_callback

    def register_capped(callback):
        return register(lambda seconds: callback(min(seconds, 1 / 8)))

    monkeypatch.setattr(unreal_editor.unreal, "register_slate_post_tick_callback", register_capped)


@latest
def test_a_time_out_goes_by_the_clock_at_two_frames_a_second_and_outlasts_one_stall(studio, slow_frames):
    from usd_cache_persistence.engine.ticks import Job, until

    job = Job(until(lambda: False, 5))
    studio.editor.tick(seconds=600)
    studio.editor.tick(7, seconds=0.5)
    assert not job.done
    studio.editor.tick(seconds=0.5)
    assert (job.done, job.value) == (True, False)


@latest
def test_an_autosave_goes_by_the_clock_at_two_frames_a_second(harbour, slow_frames):
    harbour.policy("[World]", "AutosaveInterval=20s")
    harbour.start_plugin()
    harbour.editor.start_play()

    def captures():
        return harbour.editor.calls["LevelStreamingPersistenceManager.serialize_to"]

    harbour.editor.tick(30, seconds=0.5)
    assert captures() == 0
    harbour.editor.tick(16, seconds=0.5)
    assert captures() == 1


@latest
def test_the_self_test_runs_from_the_menu(studio):
    studio.start_plugin()
    assert ", 0 differ," in click(studio, "USD Cache", "Self-Test...", answers=[True])


@latest
def test_starting_twice_or_reloading_leaves_one_menu_and_one_hook(studio):
    studio.start_plugin()
    labels = studio.editor.menu("USD Cache")
    for name in ("menus", "startup"):
        importlib.reload(sys.modules[f"usd_cache_persistence.editor.{name}"])
    studio.start_plugin()
    assert (studio.editor.menu(), studio.editor.menu("USD Cache")) == (["USD Cache", "World State"], labels)
    calls = studio.editor.calls
    assert calls["register_slate_post_tick_callback"] - calls["unregister_slate_post_tick_callback"] == 1


@latest
def test_start_up_imports_little_and_makes_the_editor_visible_to_other_processes(studio):
    script = (
        "import sys, fake_unreal; fake_unreal.install('5.8', sys.argv[1], sandbox=False); before = set(sys.modules)\n"
        "exec(open(sys.argv[2]).read()); print(*sorted(set(sys.modules) - before), flush=True); input()"
    )
    words = [sys.executable, "-c", script, studio.root, REPOSITORY / "Content/Python/init_unreal.py"]
    before = tree(studio.root)
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as editor:
        imported = {name.removeprefix("usd_cache_persistence") for name in editor.stdout.readline().split()}
        assert other_editors(str(studio.root / "Saved")) == [str(editor.pid)]
        editor.kill()
    assert imported - {"fcntl", "msvcrt"} == {
        "",
        ".errors",
        ".editor.validator",
        ".base",
        ".base.locks",
        ".project",
        ".project.editors",
        ".editor",
        ".editor.menus",
        ".editor.startup",
    }
    assert (other_editors(str(studio.root / "Saved")), tree(studio.root)) == ([], before)
