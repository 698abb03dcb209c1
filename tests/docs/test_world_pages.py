"""The tutorial and the two task guides about saves run from start to end, and print what they show."""

import subprocess
import sys
import time

import pytest

import manual
from studio import REPOSITORY, run_json
from usd_cache_persistence.project import editors

pytestmark = pytest.mark.slow


@pytest.fixture
def practise(tmp_path, monkeypatch):
    def start(guide):
        script = REPOSITORY / "examples/practice_saves.py"
        subprocess.run([sys.executable, script, guide, tmp_path / "Practice"], check=True)
        monkeypatch.chdir(tmp_path / "Practice/Game")
        return tmp_path / "Practice/Game"

    return start


def test_the_world_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.follow("docs/tutorial-world.md", monkeypatch)


def test_a_testers_save_is_resumed_in_an_open_editor_and_sent_back(practise, monkeypatch):
    project = practise("testers-save")
    (program,) = project.parent.glob("Engine/Binaries/*/UnrealEditor-Cmd*")
    editor = subprocess.Popen([program, project / "Game.uproject", "-unattended"], stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not editors.open_editors(str(project / "Saved")):
            assert editor.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        manual.follow("docs/guides/testers-save.md", monkeypatch, start=project.parent)
    finally:
        editor.kill()
        editor.wait()
    assert run_json("world", "diff", "Tester.sav", "Fixed.sav", cwd=project)["changes"] == []


def test_saves_from_before_a_rename_are_migrated(practise, monkeypatch):
    project = practise("renamed-saves")
    manual.follow("docs/guides/renamed-saves.md", monkeypatch, start=project.parent)
    shown = run_json("world", "show", "Migrated/Slot2.sav", cwd=project)
    (gate,) = [each for level in shown["levels"] for each in level["objects"]]
    assert (gate["values"]["IsRaised"]["value"], shown["fields"]["Coins"]["value"]) == (True, 80)
