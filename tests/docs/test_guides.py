"""Each task guide about the cache does its job in the project that `examples/practice.py` makes for it."""

import shutil
import subprocess
import sys

import pytest

import manual
from branches import needs_git
from studio import REPOSITORY, run_json
from usd_cache_persistence.cli import main as cli

pytestmark = pytest.mark.slow
EXAMPLES = REPOSITORY / "examples"


@pytest.fixture
def practise(tmp_path, monkeypatch):
    def start(guide):
        subprocess.run([sys.executable, EXAMPLES / "practice.py", guide, tmp_path / "Practice"], check=True)
        monkeypatch.chdir(tmp_path / "Practice/Game")
        return tmp_path / "Practice/Game"

    return start


@pytest.mark.parametrize(
    "guide", ["old-mesh", "clean-up", "nightly-job", pytest.param("merge", marks=needs_git), "engine-upgrade"]
)
def test_the_guide_turns_a_failing_project_into_one_that_passes(practise, monkeypatch, guide):
    project = practise(guide)
    assert cli.execute(["cache", "check", "--strict"]).exit_code == 1
    manual.follow(f"docs/guides/{guide}.md", monkeypatch, start=project.parent)
    assert run_json("cache", "check", "--strict", cwd=project)["findings"] == []


def test_the_nightly_job_fails_and_says_why_if_a_stage_is_broken(practise):
    project = practise("nightly-job")
    (project / "USD/Props/Barrel.usda").write_text("not USD")
    job = subprocess.run([sys.executable, EXAMPLES / "nightly_job.py"], capture_output=True, text=True)
    assert job.returncode == 1
    assert "error: The last warm of USD/Props/Barrel.usda failed" in job.stdout
    assert "edited: Content/Maps/Quay.umap" in job.stdout


def test_the_api_example_needs_no_engine(practise):
    project = practise("nightly-job")
    shutil.rmtree(project.parent / "Engine")
    printed = subprocess.check_output([sys.executable, EXAMPLES / "largest_stages.py", project], text=True)
    assert "USD/Props/Barrel.usda uses 9.1 kB, and is warm." in printed
    assert "A prune would remove 0 of 3 entries." in printed


def test_the_readme_shows_what_check_and_fix_print(practise, monkeypatch):
    project = practise("old-mesh")
    with (project / "Config/DefaultUSDCachePersistence.ini").open("a") as policy:
        policy.write("+Relink=/Game/Maps\n")
    assert cli.execute(["cache", "warm"]).exit_code == 0
    crate = (project / "USD/Props/Crate.usda").read_text()
    barrel = crate.replace("Crate", "Barrel").replace("150", "60").replace("Wood", "Iron").replace("0.5", "1")
    (project / "USD/Props/Barrel.usda").write_text(barrel)
    manual.follow("README.md", monkeypatch)
