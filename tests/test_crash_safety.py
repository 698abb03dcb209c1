import itertools
import json
import os
import subprocess
import sys

import pytest

import usd_cache_persistence as ucp
from studio import REPOSITORY, both_caches, run_json

pytestmark = pytest.mark.slow

WORKER = """
import json, sys
from usd_cache_persistence.cli import main as cli
for words in json.loads(sys.argv[1]):
    outcome = cli.execute(words)
    assert not outcome.exit_code, outcome
"""
CASES = [
    *itertools.product(("Prune", "Undo", "Warm", "Rebuild", "UndoRebuild"), ("5.4", "5.8")),
    ("Budget", "5.4"),
    *((command, "5.8") for command in ("Relink", "UndoRelink", "SetAside", "Retire", "Regenerate", "ShareLedger")),
    *((command, "5.8") for command in ("Repaint", "SwitchTexture", "Merge", "Upgrade", "Pin", "Save", "Forget")),
]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the harness forks")
@pytest.mark.parametrize(("command", "version"), CASES)
def test_a_command_stopped_at_any_step_loses_nothing(tmp_path, command, version):
    words = [sys.executable, REPOSITORY / "tests/support/faults.py", command, version, tmp_path]
    process = subprocess.run(words, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-2500:]
    print(command, version, process.stdout)
    assert all(json.loads(process.stdout).values())


@pytest.mark.parametrize("version", ["5.4", "5.8"])
def test_eight_processes_at_once_lose_no_ledger_record_no_pin_and_no_snapshot(project, version):
    processes = []
    for number in range(8):
        stage, payload = project.stage(f"s{number}", look="shared"), project.write(f"{number}.raw", f"payload {number}")
        commands = (
            ["world", "import", str(payload), "--map", "/Game/M", "--name", f"n{number}"],
            ["cache", "pin", stage],
            ["cache", "warm", stage],
        )
        words = json.dumps([[*command, "--headless", version] for command in commands])
        processes.append([sys.executable, "-c", WORKER, words])
    running = [
        subprocess.Popen(words, cwd=project.root, env={**os.environ, "UCP_LOCK_WAIT": "120"}) for words in processes
    ]
    assert [process.wait() for process in running] == [0] * 8

    def ucp(*words):
        return run_json(*words, "--headless", version, cwd=project.root)

    assert [stage["outcome"] for stage in ucp("cache", "warm")["stages"]] == ["unchanged"] * 8
    assert len(ucp("cache", "list")["entries"]) == 10
    assert len(ucp("world", "list")["snapshots"]) == 8
    assert ucp("world", "verify")["ok"]


# It opens the cache, as an editor that has been running would have, and then waits for the word.
PAIRED = """
import sys, fake_unreal, usd_cache_persistence as ucp
editor = fake_unreal.install(sys.argv[1], ".", sandbox=False, commandlet=True)
cache, other = ucp.open_cache("/Game/UsdAssetCache"), ucp.open_cache("/Game/Other")
cache.status(), other.status()
print(flush=True)
input()
assert eval(sys.argv[2]).ok
"""
COMMANDS = {
    "warm": "cache.warm('USD/new*.usda')",
    "warm more": "cache.warm('USD/more*.usda')",
    "warm the other": "other.warm('USD/more*.usda')",
    "prune": "cache.plan_prune().apply()",
    "rebuild": "cache.warm('USD/a.usda', rebuild=True, apply=True)",
    "pin": "cache.pin('USD/a.usda')",
}
PAIRS = [("warm", second) for second in COMMANDS if second != "warm"] + [("prune", "rebuild"), ("prune", "prune")]


@both_caches
@pytest.mark.parametrize("pair", PAIRS, ids=" and ".join)
def test_two_commands_at_once_lose_nothing(studio, pair):
    studio.policy("[Cache /Game/Other]", "AssetDirectory=/Game/UsdAssets" * ("warm the other" in pair))
    studio.superseded()
    ucp.open_cache("/Game/Other").warm(studio.stage("other"))
    for number, name in itertools.product(range(8), ("new", "more")):
        studio.stage("Geom", revision=f"{len(name)}{number}", file=f"{name}{number}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {**os.environ, "UCP_LOCK_WAIT": "120"}}
    words = [sys.executable, "-c", PAIRED, studio.editor.version]
    running = [subprocess.Popen([*words, COMMANDS[name]], cwd=studio.root, **pipes) for name in pair]
    assert all(process.stdout.readline() for process in running)
    for process in running:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in running] == [0, 0]
    [process.stdout.close() for process in running]
    studio.editor.restart()
    for cache in (studio.cache, ucp.open_cache("/Game/Other")):
        assert cache.check().ok, cache.check()
        assert not len(cache.list(kind="edited"))
        stages = {stage for entry in cache.list() for stage in entry.stages}
        assert {stage.outcome for stage in cache.warm(stages).stages} == {"unchanged"}
    assert sum("USD/new" in str(entry.stages) for entry in studio.cache.list()) == 10 * ("warm" in pair)
