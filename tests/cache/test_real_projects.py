"""Projects that real editors wrote, with no engine."""

import json
import shutil
import subprocess
import sys

import pytest

import usd_cache_persistence as ucp
from studio import SHARED, run_json, run_ucp, tree

PROJECTS = SHARED / "packages/projects"
EXPECTED = json.loads((PROJECTS / "expected.json").read_text()) if PROJECTS.is_dir() else {}
pytestmark = pytest.mark.skipif(not EXPECTED, reason="the real projects are not at hand")


def copy(name, tmp_path):
    return shutil.copytree(PROJECTS / name, tmp_path / name, copy_function=shutil.copyfile)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_a_real_project_reads_as_an_independent_reader_read_it(name, tmp_path):
    root, expected = copy(name, tmp_path), EXPECTED[name]
    before = tree(root)
    status, listed = run_json("cache", "status", cwd=root), run_json("cache", "list", cwd=root)
    assert (status["cache"], status["entries"], status["source"]) == (expected["cache"], expected["entries"], "files")
    assert status["kind"] == {"UsdAssetCache2": "budgeted", "UsdAssetCache3": "directory"}[expected["class"]]
    assert [(row["path"], row["entries"]) for row in status["caches"]] == [(expected["cache"], expected["entries"])]
    (actor,), (theirs,) = status["stage_actors"], expected["stage_actors"]
    assert (actor["root_layer"], actor["cache"]) == (theirs["root_layer"], expected["cache"])
    assert theirs["package"].replace("/__ExternalActors__", "").startswith(actor["map"])
    for ours, theirs in zip(listed["entries"], expected["first"]):
        assert all(ours[key] == theirs[key] for key in theirs.keys() - {"dependencies"})
    cache = ucp.open_cache(expected["cache"], project=root)
    if "bytes" in expected:
        assert (status["bytes"], listed["estimated"]) == (expected["bytes"], False)
        assert expected["first"][1]["path"] in cache.why(expected["first"][0]["hash"]).used_by
    else:
        shares = {kind: share["entries"] for kind, share in status["shares"].items()}
        assert (shares["dangling"], shares["untracked"]) == (expected["dangling"], expected["untracked_files"])
        assert (len(cache.list(kind="untracked").duplicates), shares["mismatched"]) == (
            expected["files_repeating_a_hash"],
            0,
        )
    plan = run_json("cache", "prune", "--also", "unknown,untracked", cwd=root)
    assert len(plan["remove"]) == expected["entries"] + expected.get("untracked_files", 0)
    assert (actor["map"] in plan["notes"][0]) == bool(actor["root_layer"])
    assert (cache.budget().ok, ucp.doctor(project=root).ok, tree(root)) == (True, True, before)
    assert expected["first"][0]["hash"] in ucp.report(project=root).file.read_text("utf-8")
    assert run_json("init", cwd=root)["caches"] == [expected["cache"]]
    assert run_ucp("cache", "status", cwd=root).returncode == 0


def test_a_look_imports_neither_usd_nor_the_headless_engine(tmp_path):
    words = [sys.executable, "-X", "importtime", "-m", "usd_cache_persistence", "cache", "status"]
    process = subprocess.run(words, cwd=copy("leftovers-5.6", tmp_path), capture_output=True, text=True, check=True)
    assert "formats.package" in process.stderr
    assert not [name for name in ("pxr", "fake_unreal", "rich") if f" {name}\n" in process.stderr]
