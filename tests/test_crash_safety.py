import json
import os
import subprocess
import sys

import pytest

from studio import REPOSITORY, run_json

WORKER = """
import json, sys
from usd_cache_persistence.cli import main as cli
for words in json.loads(sys.argv[1]):
    outcome = cli.execute(words)
    assert not outcome.exit_code, outcome
"""
CASES = [(command, version) for command in ("prune", "undo", "warm") for version in ("5.4", "5.8")]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the harness forks")
@pytest.mark.parametrize(("command", "version"), [*CASES, ("pin", "5.8"), ("save", "5.8"), ("forget", "5.8")])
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
