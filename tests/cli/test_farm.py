import json
import subprocess
import sys

import pytest

from fake_unreal.standin import create_engine
from farming import Job, needs_openjd
from studio import run_json, run_ucp
from usd_cache_persistence.cache.farm.partition import Work, partition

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
