"""The terminal against an editor that a person has open."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest

import fake_unreal
from fake_unreal.standin import create_engine
from harbour import MAP, Harbour
from studio import latest, run_json, run_ucp, tree
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.commands import tickets
from usd_cache_persistence.project import editors

posix = pytest.mark.skipif(sys.platform == "win32", reason="a test cannot press Ctrl-C on Windows")
# Stands for the person at the editor, who plays while a file says so.
PERSON = f"""
import pathlib, unreal
levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
root = pathlib.Path(unreal.SystemLibrary.get_project_directory())
levels.load_level("{MAP}")
def tick(seconds):
    for word, act in (("play", levels.editor_request_begin_play), ("stop", levels.editor_request_end_play)):
        if (root / word).exists():
            act()
            (root / word).unlink()
unreal.register_slate_post_tick_callback(tick)
"""


def wait(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        meanwhile()
        time.sleep(0.01)


class Terminal:
    def __init__(self, studio, *words, env=None, cwd=None):
        self.studio = studio
        line = [sys.executable, "-m", "usd_cache_persistence", *words, "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self.process = subprocess.Popen(line, cwd=cwd or studio.root, env={**os.environ, **(env or {})}, **pipes)

    def posted(self):
        wait(lambda: tickets.waiting(self.studio.world.project))
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()
        wait(lambda: all(lock.try_acquire() and not lock.release() for lock in senders(self.studio)))

    def end(self, code=0, tick=True):
        wait(lambda: self.process.poll() is not None, lambda: self.studio.editor.tick(int(tick), seconds=0.25))
        output, self.progress = self.process.communicate()
        assert self.process.returncode == code, output + self.progress
        return json.loads(output)


def senders(studio):
    return [Lock(file, "") for file in studio.root.glob("Saved/USDCachePersistence/runs/*/sender.lock")]


def left(studio):
    return [*studio.root.glob("Saved/USDCachePersistence/runs/*"), *tickets.waiting(studio.world.project)]


@pytest.fixture
def opened(harbour):
    harbour.start_plugin()
    return harbour


@pytest.mark.slow
def test_a_day_with_the_stand_in_editor_open(project, tmp_path):
    harbour = Harbour(fake_unreal.install("5.8", project.root, sandbox=False))
    (project.root / "Project.uproject").unlink()
    harbour.editor.close()
    run_json("install", cwd=project.root)
    project.write("Content/Python/init_unreal.py", PERSON)
    binary = next(create_engine(tmp_path / "UE", "5.8").glob("Engine/Binaries/*/UnrealEditor-Cmd*"))
    # No engine can be found, so no second editor can start.
    here = {"cwd": project.root, "env": {"UCP_ENGINE": str(tmp_path / "nowhere")}}
    assert "none with this plugin" in run_json("world", "save", code=2, **here)["error"]

    def press(word):
        file = project.write(word, "")
        wait(lambda: not file.exists())

    with subprocess.Popen([binary, project.root / "Game.uproject", "-unattended"], stdout=subprocess.DEVNULL) as editor:
        try:
            press("play")
            assert run_json("world", "save", "ü", **here)["map"] == MAP
            assert [each["name"] for each in run_json("world", "list", **here)["snapshots"]] == ["ü"]
            assert run_json("world", "eject", "Barrel1", **here)["actors"][0]["outcome"] == "ejected"
            assert run_json("world", "move", "Barrel2", "--level", "Yard", **here)["actors"][0]["outcome"] == "moved"
            assert run_json("world", "resume", "ü", **here)["previous"].startswith("before-resume")
            assert "while a game is running" in run_json("cache", "warm", project.stage("a"), code=1, **here)["error"]
            for words in (["selftest"], ["world", "play", "--map", MAP]):
                assert "holds no Unreal Editor" in run_json(*words, code=3, **here)["error"]
            press("stop")
            warmed = run_ucp("cache", "warm", "USD/a.usda", **here)
            assert (warmed.returncode, "USD/a.usda  warmed" in warmed.stdout) == (0, True)
            run_json("cache", "warm", project.stage("a", 1), **here)
            assert len(run_json("cache", "prune", "--apply", **here)["remove"]) == 1
            assert len(run_json("cache", "undo", **here)["restored"]) == 1
            assert run_json("cache", "warm", "USD/a.usda", "--rebuild", "--apply", **here)["rebuild"]
            assert (editor.poll(), list(project.root.glob("Saved/USDCachePersistence/runs/*"))) == (None, [])
        finally:
            editor.kill()


@latest
def test_a_write_is_refused_with_unsaved_assets_and_asks_first_and_a_look_does_not(opened):
    opened.warm("a")
    stage, mesh = opened.stage("b"), opened.entry("a").path
    assert (Terminal(opened, "cache", "status", "--live").end()["source"], opened.editor.dialogs) == ("editor", [])
    opened.editor.edit_asset(mesh, save=False)
    assert "unsaved cached assets: /Game/UsdAssets/SM_a" in Terminal(opened, "cache", "warm", stage).end(1)["error"]
    opened.save_all()
    before = tree(opened.root / "Content")
    opened.editor.answer(False, True)
    assert "declined" in Terminal(opened, "cache", "warm", stage).end(1)["error"]
    assert (tree(opened.root / "Content"), "undo history" in opened.editor.dialogs[0].message) == (before, True)
    terminal = Terminal(opened, "cache", "warm", stage)
    assert terminal.end()["stages"][0]["outcome"] == "warmed"
    assert ("Waiting for a Yes" in terminal.progress, "Warming USD/b.usda" in terminal.progress) == (True, True)
    assert (len(opened.editor.dialogs), left(opened)) == (2, [])


@latest
def test_paths_and_variables_are_the_senders_and_no_other_variable_travels(opened, monkeypatch):
    opened.stage("a")
    opened.policy("+Stages=${SHOW}/a.usda")
    monkeypatch.setenv("SHOW", "Elsewhere")
    opened.editor.answer(True)
    terminal = Terminal(opened, "cache", "warm", env={"SHOW": "USD", "TOKEN": "secret"}).posted()
    assert tickets.waiting(opened.world.project)[0].mailbox.variables() == {"SHOW": "USD"}
    assert terminal.end()["stages"][0]["stage"] == "USD/a.usda"
    assert "Elsewhere" in str(opened.cache.check())
    Terminal(opened, "report", "--live", "--output", "r.html", cwd=opened.root / "USD").end()
    assert (opened.root / "USD/r.html").is_file()


@latest
def test_a_request_waits_out_a_dialog_or_a_command_and_is_taken_back_from_a_busy_editor(opened):
    opened.editor.start_play()
    terminal = Terminal(opened, "world", "save", "one").posted()
    for _ in range(3):
        opened.unreal.EditorDialog.show_message("Someone's", "dialog", opened.unreal.AppMsgType.OK)
    playing = opened.world.resume(opened.world.save("first").name)
    while not playing.done:
        assert len(tickets.waiting(opened.world.project)) == 1
        opened.editor.tick(seconds=1)
    assert terminal.end()["name"] == "one"
    assert "is busy" in Terminal(opened, "world", "save", "two", env={"UCP_LOCK_WAIT": "0"}).end(1, False)["error"]
    assert "taken back" in Terminal(opened, "world", "save", "two", "--timeout", "1").end(3, False)["error"]
    opened.editor.tick(20, seconds=1)
    assert ("two" in [each.name for each in opened.world.list()], left(opened)) == (False, [])


@latest
def test_another_release_and_several_editors_are_said_and_a_cook_is_ignored(opened):
    saved = opened.root / "Saved/USDCachePersistence"
    with Lock(saved / "editors/77-0badf00d.lock", ""):
        assert "Several editors" in Terminal(opened, "world", "save").end(1)["error"]
        opened.write("Saved/USDCachePersistence/inbox/77-0badf00d.lock.card", "batch 9.0")
        assert "No game is running" in Terminal(opened, "world", "save").end(1)["error"]
        editors.withdraw_editor()
        (saved / "inbox/77-0badf00d.lock.card").unlink()
        assert "(process 77) runs release 0.1" in Terminal(opened, "world", "save").end(1)["error"]


@latest
@pytest.mark.parametrize("words", ["cache shard", "install", "os.system", "selftest"])
def test_only_our_own_verbs_run_and_none_that_takes_the_session_over(opened, words):
    project = opened.world.project
    ticket = tickets.Ticket(project, editors.open_editors(str(project.saved))[0], "a" * 16)
    with ticket.sender:
        ticket.mailbox.send(words, {})
        ticket.post()
        opened.editor.tick(10, seconds=1)
    assert (ticket.mailbox.outcome().exit_code in (2, 3), ticket.claim(), opened.editor.playing) == (True, False, False)


@latest
@pytest.mark.parametrize("moment", ["posted", "asked", "warming", "waiting for play"])
def test_a_request_whose_sender_is_killed_goes_no_further(opened, moment):
    stages = [opened.stage(name) for name in "abc"]
    opened.saved()
    opened.editor.answer(True)
    opened.editor.configure_play(viewport=False)
    terminal = Terminal(opened, *(["world", "resume", "docks"] if "play" in moment else ["cache", "warm", *stages]))
    call = {"asked": "EditorDialog.show_object_details_view", "warming": "UsdStageActor.set_root_layer"}.get(moment)
    opened.editor.before_each_call(lambda name: name == call and terminal.process.poll() is None and terminal.kill())
    terminal.posted()
    opened.editor.tick(0 if moment == "posted" else 40, seconds=1)
    if not call:
        terminal.kill()
    opened.editor.tick(5, seconds=1)
    opened.editor.start_play()
    opened.editor.tick(5)
    assert opened.editor.actor("Winch").get_editor_property("RopeLength") == 1.0
    assert (len(opened.files.stages().stages), left(opened)) == (int(moment == "warming"), [])
    assert opened.files.check().ok


@latest
@pytest.mark.parametrize("claimed", [False, True])
def test_a_request_does_not_outlive_its_editor(opened, claimed):
    terminal = Terminal(opened, "cache", "warm", opened.stage("a")).posted()

    def crash(name):
        if name == "EditorDialog.show_object_details_view":
            raise fake_unreal.EngineCrash

    opened.editor.before_each_call(crash)
    with contextlib.suppress(fake_unreal.EngineCrash):
        opened.editor.tick(5 * claimed, seconds=1)
    opened.restart()
    opened.start_plugin()
    opened.editor.answer(True)
    assert ("Run the command again" if claimed else "Nothing was done") in terminal.end(3)["error"]
    assert (opened.editor.dialogs, left(opened)) == ([], [])


@latest
def test_what_dead_senders_and_editors_left_is_never_run_and_is_swept(opened):
    for run, editor in (("a" * 16, "1-gone.lock"), ("b" * 16, "")):
        ticket = tickets.Ticket(opened.world.project, editor, run)
        with ticket.sender:
            ticket.mailbox.send("world save", {})
            ticket.post() if editor else os.utime(ticket.sender.file, (0, 0))
    opened.editor.start_play()
    Terminal(opened, "world", "save", "only").end()
    assert ([each.name for each in opened.world.list()], left(opened)) == (["only"], [])


@latest
@posix
def test_ctrl_c_stops_the_command_at_its_next_step_and_not_the_editor(opened):
    opened.editor.answer(True)
    terminal = Terminal(opened, "cache", "warm", *(opened.stage(name) for name in "abc"))

    def interrupt(name):
        if name == "UsdStageActor.set_root_layer":
            opened.editor.before_each_call(None)
            terminal.process.send_signal(signal.SIGINT)
            wait(lambda: any(opened.root.glob("Saved/USDCachePersistence/runs/*/cancelled")))

    opened.editor.before_each_call(interrupt)
    assert "The editor stays open, and the command stopped" in terminal.end(1)["error"]
    assert ([each.stage for each in opened.cache.stages().stages], left(opened)) == (["USD/a.usda"], [])


@latest
def test_an_idle_editor_looks_once_a_second(opened, mocker):
    opened.editor.tick(3, seconds=2)
    looks = [mocker.spy(os, name) for name in ("listdir", "scandir")]
    opened.editor.tick(640, seconds=1 / 64)
    assert sum(spy.call_count for spy in looks) == 10
