import json
import subprocess
import sys
from pathlib import Path

import pytest

from fake_unreal.standin import create_engine
from farming import Job, needs_openjd
from studio import CACHE, run_json, run_ucp, tree
from usd_cache_persistence.cache.farm.partition import Work, partition
from usd_cache_persistence.cli.farm_result import TaskResult
from usd_cache_persistence.cli.farm_steps import run_step
from usd_cache_persistence.cli.main import execute
from usd_cache_persistence.project.paths import Project

# The editor of the second shard dies once, after it has saved some of its assets.
DIES = """
import os, pathlib
from fake_unreal.core.packages import Packages
mark, write = pathlib.Path({mark!r}), Packages.write
def dying(self, file, *more):
    done = write(self, file, *more)
    if file.parent.name.endswith("_2") and file.name.startswith("SM_") and not mark.exists():
        mark.touch()
        os._exit(9)
    return done
Packages.write = dying
"""


def test_stages_that_share_stay_together_unless_warming_that_first_is_quicker():
    assert partition([Work(1, {f"pair{n // 2}"}) for n in range(4)], 2) == ([], [[2, 3], [0, 1]])
    first, shares = partition([Work(1, {"library", f"own{n}"}) for n in range(9)], 4)
    assert (len(first), [len(share) for share in shares]) == (1, [2] * 4)
    assert partition([Work(seconds, ()) for seconds in (5, 1, 1, 3)], 2) == ([], [[0], [1, 2, 3]])
    assert partition([], 2) == ([], [[], []])


@pytest.fixture
def job(project, tmp_path, monkeypatch):
    engine = create_engine(tmp_path / "UE", "5.8")
    monkeypatch.setenv("UCP_ENGINE", str(engine))
    project.policy("+Stages=USD/*.usda", "LedgerDirectory=Ledger")
    run_json("install", cwd=project.root)
    run_json("cache", "warm", project.stage("old", look="old"), cwd=project.root)
    for number in range(7):
        project.stage("Geom", number, look="library", file=f"s{number}")
    # Nothing shows beforehand that these two make the same texture.
    for name in ("twin1", "twin2"):
        project.write(f"USD/tex/{name}.png", "the same bytes")
        project.stage(name)
    project.stage("new", look="old")
    template = tmp_path / "job/job.json"
    run_json("farm", "--shards", "3", "--output", template, cwd=project.root)
    project.write("Content/Python/init_unreal.py", DIES.format(mark=str(tmp_path / "died")))
    return Job(template, project.root, engine, 3)


@needs_openjd
@pytest.mark.parametrize("again", [True, False], ids=["run again", "given up"])
@pytest.mark.slow
def test_a_sharded_job_with_a_killed_task_ends_as_a_serial_warm_does(project, job, again):
    assert subprocess.run([sys.executable, "-m", "openjd", "check", job.template], capture_output=True).returncode == 0
    cache = (project.root / "Content/UsdAssetCache.uasset").read_bytes()
    assert (job.run("Plan"), job.run("Warm")) == ([0], [0, 1, 0]), job.logs()
    assert not again or job.run("Warm") == [0, 0, 0], job.logs()
    assert (project.root / "Content/UsdAssetCache.uasset").read_bytes() == cache
    assert job.run("Merge") == [0], job.logs()
    (result,) = (json.loads(file.read_text()) for file in job.template.parent.glob("out/*"))
    unchanged = [stage["outcome"] for stage in result["warm"]["stages"]].count("unchanged")
    assert unchanged >= (10 if again else 6), job.logs()
    status = project.files.status()
    assert ([kind for kind, share in status.shares.items() if share.entries], len(status.caches)) == (["current"], 1)
    assert project.files.check(strict=True).ok
    assert not list(project.root.glob("Saved/USDCachePersistence/shards/*/*"))
    run_json("--headless", "5.8", "cache", "warm", cwd=project.root)
    serial = run_json("--headless", "5.8", "cache", "list", cwd=project.root)["entries"]
    assert {entry.hash for entry in project.files.list()} == {entry["hash"] for entry in serial}


def test_shards_are_refused_where_they_cannot_work(project):
    assert "from 1 to" in run_ucp("farm", "--shards", "0", cwd=project.root).stderr
    project.write("Game.uproject", '{"EngineAssociation": "5.4"}')
    assert "one file" in run_ucp("farm", "--shards", "2", cwd=project.root).stderr


def test_the_project_is_never_a_job_attachment(project):
    template = json.loads(Path(farm(project).data["file"]).read_text())
    flows = {each["name"]: each.get("dataFlow") for each in template["parameterDefinitions"]}
    assert flows == {"Project": "NONE", "Engine": "NONE", "OutputDir": "OUT", "Python": None}


def farm(project, *words):
    return execute(["farm", *words, "--project", str(project.root)])


@pytest.mark.parametrize(
    ("output", "written"),
    [("new/", "new/template.json"), ("there", "there/template.json"), ("job.json", "job.json"), ("job", "job")],
)
def test_a_folder_gets_a_job_bundle_and_any_other_output_is_a_file(project, monkeypatch, output, written):
    monkeypatch.chdir(project.root)
    project.write("there/README", "kept")
    for _ in range(2):
        assert farm(project, "--output", output).data["file"] == str(project.root / written)
    assert json.loads((project.root / written).read_text())["steps"][0]["name"] == "Caches"


@pytest.mark.parametrize("theirs", ["bundle/template.json", "bundle/template.yaml", "bundle"])
def test_somebody_elses_bundle_is_left_alone(project, theirs):
    project.write(theirs, "theirs")
    before = tree(project.root)
    assert (farm(project, "--output", f"{project.root}/bundle/").exit_code, tree(project.root)) == (1, before)


@pytest.fixture
def step(project, tmp_path):
    """Returns a function that runs one task of a sharded job in this process, with an output folder of its own."""
    engine = create_engine(tmp_path / "UE", "5.8")
    project.policy(f"+Stages={project.stage('a')}")
    assert execute(["install", "--project", str(project.root)]).exit_code == 0

    def run(name, number=2, output="out"):
        return run_step(name, str(number), str(project.root), str(engine), CACHE, str(tmp_path / output))

    return run


def result_in(folder):
    (file,) = folder.iterdir()
    return json.loads(file.read_text())


def test_a_shard_that_finds_no_plan_fails_and_one_with_an_empty_share_does_not(project, step, capsys):
    project.policy()
    assert (step("--warm", 1), "There is no plan for shard 1" in capsys.readouterr().out) == (1, True)
    assert [step("--plan"), step("--warm", 1), step("--warm", 2), step("--warm", 3)] == [0, 0, 0, 1]
    assert [step("--merge"), step("--warm", 1)] == [0, 1]


@pytest.mark.slow
def test_a_repeated_merge_keeps_its_changed_files_and_the_next_job_starts_afresh(project, step, tmp_path):
    assert [step("--plan", 1), step("--warm", 1), step("--merge")] == [0, 0, 0]
    first = result_in(tmp_path / "out")["changed_files"]
    assert str(project.root / "Content/UsdAssetCache.uasset") in first
    for output in ("out", "on another worker"):
        assert (step("--merge", output=output), result_in(tmp_path / output)["changed_files"]) == (0, first)
    assert [step("--plan", 1), step("--warm", 1), step("--merge")] == [0, 0, 0]
    assert result_in(tmp_path / "out")["changed_files"] == []


def step_data(added=(), edited=(), deleted=()):
    changes = {"added": [*map(str, added)], "edited": [*map(str, edited)], "deleted": [*map(str, deleted)]}
    return {"changed_files": sorted(map(str, (*added, *edited, *deleted))), "changes": changes}


@pytest.mark.parametrize(
    ("exit_code", "is_repeat", "kept"), [(None, False, True), (1, False, True), (0, True, True), (0, False, False)]
)
def test_what_an_earlier_attempt_changed_stays_in_the_result(project, tmp_path, exit_code, is_repeat, kept):
    files = Project.at(project.root / "Game.uproject")
    new = project.write("new", "")
    first = TaskResult(files, CACHE, tmp_path / "first")
    first.add("warm", step_data(added=[new]))
    assert result_in(tmp_path / "first")["exit_code"] == 1
    if exit_code is not None:
        first.finish(exit_code)
    TaskResult(files, CACHE, tmp_path / "second", is_repeat).finish(0)
    second = result_in(tmp_path / "second")
    assert second["changed_files"] == second["changes"]["added"] == ([str(new)] if kept else [])


def test_the_changes_of_a_task_are_the_sum_of_its_steps(project, tmp_path):
    new, cache = project.write("new", ""), project.write("cache", "")
    passing, old = project.root / "passing", project.root / "old"
    result = TaskResult(None, CACHE, tmp_path / "out")
    result.add("warm", step_data(added=[new, passing], edited=[cache, old]))
    result.add("prune", step_data(edited=[new, cache], deleted=[passing, old]))
    assert result_in(tmp_path / "out").items() >= step_data([new], [cache], [old]).items()
    result.add("from an earlier release", {"changed_files": ["unknown"]})
    written = result_in(tmp_path / "out")
    assert ("unknown" in written["changed_files"], "changes" in written) == (True, False)
