import shutil
import subprocess
import sys
import tempfile
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal import Placed
from harbour import BARREL, DOCKS, GATE, MAP, WINCH, YARD, Harbour
from studio import REPOSITORY, latest, run_json
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.store import Store

pytestmark = latest


def reached_the_engine(harbour):
    return harbour.editor.calls["LevelStreamingPersistenceManager.initialize_from"] > 0


def test_a_new_process_resumes_the_same_world_with_the_player_in_place(harbour):
    harbour.play_a_little()
    harbour.editor.actor("Barrel2").set_editor_property("Fill", 3)
    assert harbour.world.eject("Barrel2").ok
    harbour.editor.stream_out(DOCKS)
    harbour.editor.stream_in(DOCKS)
    harbour.editor.stream_out(YARD)
    harbour.world.save("docks")
    script = (
        "import sys, fake_unreal, harbour\n"
        "h = object.__new__(harbour.Harbour)\n"
        "harbour.Studio.__init__(h, fake_unreal.install('5.8', sys.argv[1], sandbox=False))\n"
        "h.restart(); assert h.resume().ok; print(ascii(h.state()))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, harbour.root], cwd=REPOSITORY / "tests/support", text=True
    )
    assert output.strip() == ascii(harbour.state())


STEPS = st.tuples(
    st.sampled_from(["set", "destroy", "eject", "spawn", "out", "in", "move", "walk"]),
    st.sampled_from([MAP, DOCKS, YARD]),
    st.integers(0, 9),
)


def act(harbour, verb, level, number):
    editor = harbour.editor
    actors = [a for a in editor.actors(level) if a.get_class().get_path_name() in (GATE, WINCH, BARREL)]
    barrels = [a for a in actors if a.get_class().get_path_name() == BARREL]
    visible = any(
        level.endswith(each.get_outer().get_name()) for each in harbour.unreal.EditorLevelUtils.get_levels(harbour.game)
    )
    if verb == "set" and actors:
        actor = actors[number % len(actors)]
        values = {GATE: ("IsRaised", number % 2 == 0), WINCH: ("RopeLength", number / 4), BARREL: ("Fill", number)}
        actor.set_editor_property(*values[actor.get_class().get_path_name()])
    elif verb in ("destroy", "eject", "move") and barrels:
        {"destroy": lambda a: a.destroy_actor(), "eject": harbour.world.eject, "move": harbour.world.move}[verb](
            barrels[number % len(barrels)]
        )
    elif verb == "spawn" and visible:
        editor.spawn(BARREL, level, (number, 1, 2)).set_editor_property("Label", "é" * number)
    elif verb == "out" and visible and level != MAP:
        editor.stream_out(level)
    elif verb == "in" and level != MAP:
        editor.stream_in(level)
    elif verb == "walk":
        harbour.place_player(float(number), 10.0 * number)


@settings(max_examples=60)
@given(history=st.lists(STEPS, max_size=20))
@pytest.mark.slow
def test_any_history_resumes_as_the_same_world(unreal_version, history):
    folder = tempfile.mkdtemp()
    harbour = Harbour(fake_unreal.install(unreal_version, folder, sandbox=False))
    try:
        harbour.editor.start_play()
        for step in history:
            act(harbour, *step)
        harbour.world.save("docks")
        expected = harbour.state()
        harbour.restart()
        assert harbour.resume().ok
        assert harbour.state() == expected
    finally:
        harbour.editor.close()
        shutil.rmtree(folder)


def test_a_running_game_is_saved_and_restarted_without_duplicates(harbour):
    harbour.play_a_little()
    harbour.world.save("docks")
    expected = harbour.state()
    harbour.editor.actor("Barrel2").destroy_actor()
    later = harbour.state()
    assert "is saved as" in str(harbour.resume())
    assert (harbour.state(), harbour.editor.leaks) == (expected, [])
    harbour.resume(next(s.name for s in harbour.world.list() if s.name.startswith("before-resume")))
    assert harbour.state() == later


def test_without_a_viewport_the_resume_waits_for_the_next_play(harbour):
    harbour.saved()
    harbour.editor.configure_play(viewport=False)
    replaced, pending = harbour.world.resume("docks"), harbour.world.resume("docks")
    harbour.editor.tick(400)
    assert (replaced.done, pending.done) == (True, False)
    assert "when you next press Play" in str(pending)
    harbour.editor.start_play()
    assert pending.done
    assert harbour.editor.actor("Gate").get_editor_property("IsRaised")


def test_restore_works_once_and_never_in_the_session_that_saved(harbour):
    harbour.play_a_little()
    harbour.world.save("docks")
    with pytest.raises(ucp.RefusedError, match="comes from this play session"):
        harbour.world.restore("docks")
    harbour.editor.stop_play()
    harbour.editor.start_play()
    harbour.world.restore("docks")
    with pytest.raises(ucp.RefusedError, match="already restored"):
        harbour.world.restore("docks")


def test_actors_from_begin_play_are_warned_about(unreal_editor):
    harbour = Harbour(unreal_editor, begin_play=[fake_unreal.Placed("", BARREL)])
    harbour.saved()
    assert "already has 1 respawnable actor" in str(harbour.resume())


@pytest.mark.parametrize("beside", [Placed("Barrel", BARREL), Placed("Other", WINCH)])
def test_a_private_value_that_changes_after_a_resume_outlives_streaming(harbour, beside):
    harbour.editor.create_map(DOCKS, [Placed("Winch", WINCH), beside])
    harbour.restart()
    harbour.editor.start_play()
    if beside.class_path == WINCH:
        harbour.set("Other", "RopeLength", 2.0)
    harbour.world.save("docks")
    assert "no longer tracks" not in str(harbour.resume())
    harbour.set("Winch", "RopeLength", 7.5)
    harbour.editor.stream_out(DOCKS)
    harbour.editor.stream_in(DOCKS)
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 7.5


def test_overwriting_is_asked_for_and_the_old_snapshot_goes_to_the_trash(harbour):
    first = harbour.saved()
    harbour.editor.start_play()
    with pytest.raises(ucp.RefusedError, match='"docks" already exists'):
        harbour.world.save("docks")
    harbour.world.save("docks", overwrite=True)
    (old,) = harbour.world.store.forgotten.iterdir()
    assert harbour.world.import_file(old, MAP, "old").snapshot.header.sha256 == first.snapshot.header.sha256


def rewrite(harbour, payload=None, **changes):
    snapshot, stored = harbour.world.store.load("docks")
    snapshot_file.write(snapshot.file, snapshot_file.Header(**{**vars(snapshot.header), **changes}), payload or stored)


REFUSALS = {
    "but /Game/Maps/Docks is open": lambda h: h.editor.open_map(DOCKS),
    "is from engine 5.10": lambda h: rewrite(h, engine="5.10"),
    "fails its checksum": lambda h: (file := h.world.store.file_of("docks")).write_bytes(file.read_bytes()[:-1]),
    f"crash the engine, because {WINCH}:RopeLength": lambda h: h.editor.define_class(WINCH, {"Rope": 1.0}),
    f"crash the engine, because {WINCH} no": lambda h: h.editor.delete_class(WINCH),
    "would restore nothing": lambda h: (h.write("Config/DefaultEngine.ini", ""), h.restart()),
    "switched off by the console variable": lambda h: h.unreal.SystemLibrary.execute_console_command(
        None, "s.LevelStreamingPersistence.Enabled 0"
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_would_crash_or_restore_nothing_never_reaches_the_engine(harbour, message):
    harbour.saved()
    REFUSALS[message](harbour)
    with pytest.raises(ucp.UcpError, match=message):
        harbour.world.resume("docks")
    harbour.editor.tick(2)
    assert (harbour.editor.playing, reached_the_engine(harbour)) == (False, False)


def test_what_the_settings_drop_is_warned_about_and_a_protected_property_resolves(harbour):
    harbour.saved()
    harbour.settings(without=("persistent", "respawn"))
    harbour.editor.define_class(WINCH, {"RopeLength": 1.0}, protected=["RopeLength"])
    harbour.restart()
    text = str(harbour.resume())
    assert "esumed" in text
    assert "bIncludePersistentLevel is off" in text
    assert "does not respawn" in text


def test_an_unreadable_payload_is_restored_if_we_made_it_and_otherwise_only_by_force(harbour):
    harbour.saved()
    payload = harbour.world.store.load("docks")[1] + b"future"
    harbour.world.import_file(harbour.write("foreign.raw", payload), MAP, "foreign")
    with pytest.raises(ucp.RefusedError, match="add --force"):
        harbour.world.resume("foreign")
    assert harbour.resume("foreign", force=True).ok
    rewrite(harbour, payload)
    assert "rest of it could not be checked" in str(harbour.resume())


def test_a_payload_imported_for_the_wrong_map_is_refused(harbour):
    harbour.saved()
    harbour.editor.create_map("/Game/Maps/Hub")
    harbour.editor.open_map("/Game/Maps/Hub")
    harbour.world.import_file(harbour.write("p.raw", harbour.world.store.load("docks")[1]), "/Game/Maps/Hub", "wrong")
    with pytest.raises(ucp.RefusedError, match="right --map"):
        harbour.world.resume("wrong")
    assert not reached_the_engine(harbour)


def test_each_reason_for_having_no_manager_is_named(harbour):
    with pytest.raises(ucp.RefusedError, match="No game is running"):
        harbour.world.save()
    harbour.editor.configure_play(client=True)
    harbour.editor.start_play()
    with pytest.raises(ucp.RefusedError, match="network client"):
        harbour.world.save()
    harbour.restart(plugins={"USDImporter"})
    with pytest.raises(ucp.EngineError, match="plugin is off"):
        harbour.world.save()


@pytest.mark.parametrize("version", ["5.4", "5.6"])
def test_before_5_8_the_engines_own_file_is_the_way(harbour, version):
    harbour.restart(version=version)
    harbour.play_a_little()
    with pytest.raises(ucp.UnsupportedError, match=r"need Unreal 5\.8.*SaveToFile"):
        harbour.world.save()
    harbour.editor.stream_out(DOCKS)
    console = harbour.unreal.SystemLibrary.execute_console_command
    console(None, "s.LevelStreamingPersistence.Debug.SaveToFile")
    (file,) = harbour.root.glob("Saved/LevelStreamingPersistence/*.bin")
    original = file.read_bytes()
    harbour.world.import_file(file, MAP, "old")
    assert "RopeLength = 7.5" in str(harbour.world.show("old"))
    file.unlink()
    harbour.world.export("old", file)
    assert file.read_bytes() == original
    harbour.editor.stop_play()
    harbour.editor.start_play()
    console(None, "s.LevelStreamingPersistence.Debug.LoadFromFile")
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 7.5


def test_eject_and_move_check_first_and_report_each_actor(harbour):
    harbour.editor.start_play()
    spawned = harbour.editor.spawn(BARREL, DOCKS)
    harbour.editor.select(actors=[harbour.editor.actor("Winch"), harbour.editor.actor("Barrel1"), spawned])
    ejected = harbour.world.eject()
    assert [each.outcome for each in ejected.actors] == ["refused", "ejected", "refused"]
    assert f"+PersistedActorDestructionAllowList={WINCH}" in ejected.actors[0].detail
    harbour.editor.fail_next_respawn()
    moved = harbour.world.move(level="yard")
    assert [each.outcome for each in moved.actors] == ["refused", "lost", "moved"]
    assert f"+RuntimeRespawnedActorClasses={WINCH}" in moved.actors[0].detail
    del spawned
    harbour.resume(moved.snapshot)
    assert len(harbour.editor.actors(DOCKS)) == 4


def test_a_move_into_an_untracked_level_is_refused(harbour):
    harbour.settings(without=("persistent", "destroy"))
    harbour.editor.start_play()
    before = harbour.state()
    with pytest.raises(ucp.RefusedError, match="bIncludePersistentLevel=True"):
        harbour.world.move("Barrel1")
    assert "+PersistedActorDestructionAllowList" in harbour.world.move("Barrel1", YARD).actors[0].detail
    assert harbour.state() == before


def autosaves(harbour):
    """Quitting the editor waits for the writer."""
    harbour.editor.restart()
    return [snapshot for snapshot in harbour.world.list() if snapshot.header.origin == "autosave"]


def test_autosave_skips_unchanged_state_keeps_few_and_works_off_the_game_thread(harbour, mocker):
    harbour.policy("[World]", "AutosaveInterval=4s", "KeepLast=2", "KeepDaily=0")
    threads, save = [], Store.save
    mocker.patch.object(Store, "save", lambda *a, **k: (threads.append(threading.current_thread()), save(*a, **k))[1])
    harbour.start_plugin()
    harbour.editor.tick(seconds=2)
    for length in (2.0, 2.0, 3.0, 4.0):
        harbour.editor.start_play()
        harbour.set("Winch", "RopeLength", length)
        harbour.editor.tick(3, seconds=2)
        harbour.editor.stop_play()
    assert harbour.editor.leaks == []
    kept = autosaves(harbour)
    assert ["RopeLength = 4" in str(harbour.world.show(snapshot.name)) for snapshot in kept] == [False, True]
    assert len(threads) == 3
    assert threading.main_thread() not in threads


def test_autosave_spares_named_snapshots_and_the_one_being_resumed(harbour):
    harbour.saved("named")
    harbour.saved()
    rewrite(harbour, origin="autosave")
    harbour.policy("[World]", "AutosaveInterval=1h", "KeepLast=1", "KeepDaily=0")
    harbour.start_plugin()
    harbour.editor.tick(seconds=2)
    harbour.resume()
    harbour.place_player(1.0)
    harbour.editor.stop_play()
    assert len(autosaves(harbour)) == 2
    assert {"named", "docks"} < {snapshot.name for snapshot in harbour.world.list()}


@pytest.mark.slow
def test_world_play_from_the_terminal(unreal_version, tmp_path):
    run_json("demo", tmp_path / "demo", cwd=tmp_path)

    def world(*words, code=0):
        return run_json("world", *words, "--headless", unreal_version, cwd=tmp_path / "demo", code=code)

    assert (
        world("play", "--map", MAP, "--from", "before-boss", "--seconds", "1", "--save", "after")["saved"]["name"]
        == "after"
    )
    assert world("diff", "before-boss", "after")["changes"] == []
    assert "exists" in world("play", "--map", MAP, "--save", "after", code=1)["error"]
    assert "no map" in world("play", "--map", "/Game/Nope", code=1)["error"]
    assert "Python console" in world("save", "x", code=2)["error"]
