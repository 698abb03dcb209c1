"""The commands in `sh` fences and the code in `python` fences run, on the demo project."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import fake_unreal
from fake_unreal.standin import create_engine
from manual import PAGES, text_of
from studio import Studio
from usd_cache_persistence.cli import demo_project
from usd_cache_persistence.cli import main as cli
from usd_cache_persistence.commands.runner import Context

# What the examples of each page must bring about, in the console and in the terminal.
SHOWN = {
    "api.md": ["USD/Barrel.usda  warmed", "over budget", "Removed ", "Put back ", "from the project's files"],
    "world.md": ['Resumed "before-boss"', "Barrel_1  ejected", "Barrel_1  moved"],
}
PRINTED = {
    "README.md": ["Installed", " 0 differ", "report.html"],
    "files.md": ["/Game/Maps/Set  USD/Crate.usda", "0 untracked files", "Nothing to remove"],
    "fixing.md": ["No problems found"],
    "levels.md": ["There is nothing to relink", "Nothing was relinked"],
    "report.md": ["report.html"],
    "saves.md": ["1 save would load whole", 'only a plan: --apply writes "copy"', 'Imported "edited"'],
    "teams.md": ["warms 1 stage again", "Would warm 0 stages", "Own size"],
    "automation.md": ["Engine 5.8", " 0 differ", "USDCachePersistence.zip"],
    "farm.md": ["1 task"],
    "cache.md": ["USD/Crate.usda   unchanged", "made by USD/Barrel.usda", "Pinned USD/Barrel.usda", "Rebuilt "],
    "pruning.md": ["Nothing to remove"],
    "world.md": [
        'Saved "later"',
        'from "start" to "later"',
        "2 snapshots verified",
        'Imported "copy"',
        "Moved 1 snapshot",
    ],
}
ON_A_WARM_CACHE = ("files.md", "levels.md", "fixing.md", "pruning.md", "teams.md")


def examples(language):
    found = {Path(page).name: re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL) for page in PAGES}
    return {name: blocks for name, blocks in found.items() if blocks}


@pytest.fixture
def editor(tmp_path):
    editor = fake_unreal.install("5.8", demo_project.write_files(tmp_path / "Demo"), sandbox=False)
    demo_project.create_maps(editor)
    editor.create_map("/Game/Maps/Set", [Studio(editor).stage_actor("Set", "USD/Crate.usda")])
    yield editor
    editor.close()


@pytest.mark.slow
@pytest.mark.parametrize("page", examples("sh"))
def test_terminal_examples(editor, page, tmp_path, monkeypatch):
    editor.close()
    monkeypatch.chdir(editor.project)
    monkeypatch.setenv("UCP_ENGINE", str(create_engine(tmp_path / "Engine", "5.8")))
    assert page == "README.md" or cli.execute(["install"]).exit_code == 0
    assert page not in ON_A_WARM_CACHE or cli.execute(["cache", "warm"]).exit_code == 0
    commands = [shlex.split(text, comments=True) for text in re.split(r"\n|&&", "".join(examples("sh")[page]))]
    outcomes = {(n, *words): cli.execute(words[1:]) for n, words in enumerate(commands) if words[:1] == ["ucp"]}
    printed = "\n".join(outcome.text for outcome in outcomes.values())
    assert [text for text in PRINTED[page] if text not in printed] == []
    assert {text: outcome for text, outcome in outcomes.items() if outcome.exit_code} == {}


@pytest.mark.parametrize("page", examples("python"))
def test_python_examples(editor, page, monkeypatch):
    if page == "fake-unreal.md":
        assert cli.execute(["install", "--project", str(editor.project)]).exit_code == 0
        (editor.project / "test_example.py").write_text("".join(examples("python")[page]))
        assert (
            subprocess.run([sys.executable, "-m", "pytest", "-q", "test_example.py"], cwd=editor.project).returncode
            == 0
        )
        return
    results, stamped = [], Context.stamped
    monkeypatch.setattr(Context, "stamped", lambda self, result: results.append(result) or stamped(self, result))
    Studio(editor).policy()
    monkeypatch.chdir(editor.project)
    editor.open_map(demo_project.MAP)
    names = {}
    for block in examples("python")[page]:
        if "world" in block:
            editor.start_play()
        exec(block, names)
        editor.tick(5)
    assert [line for line in editor.log if "Error" in line or "Warning" in line] == []
    assert [result for result in results if not result.ok] == []
    shown = "\n".join(map(str, results))
    assert [text for text in SHOWN[page] if text not in shown] == []
