"""A program written against a release keeps working. The lists in `samples` are never regenerated."""

import json
import subprocess
import sys

import pytest

import fake_unreal
from fake_unreal.standin import create_engine
from harbour import Harbour
from studio import REPOSITORY, run_json
from surface import REQUESTS, REQUESTS_0_2

RELEASED = [line for file in REPOSITORY.glob("tests/samples/surface-*.txt") for line in file.read_text().splitlines()]
# These took any words in 0.1, and answered each with an error.
ONLY_EVER_FAILED = {f"flag ucp world {verb} argument 1: takes *" for verb in ("save", "resume")}


def test_all_that_was_released_is_still_there(tmp_path):
    words = [sys.executable, REPOSITORY / "tests/support/surface.py", tmp_path]
    today = subprocess.run(words, capture_output=True, text=True)
    assert today.returncode == 0, today.stderr
    assert len(RELEASED) > 2000
    assert sorted(set(RELEASED) - set(today.stdout.splitlines()) - ONLY_EVER_FAILED) == []


@pytest.mark.parametrize(("label", "lines"), [("request ", REQUESTS), ("0.2 request ", REQUESTS_0_2)])
def test_the_plugin_answers_an_earlier_terminals_requests_as_that_terminal_reads_them(project, label, lines):
    harbour = Harbour(fake_unreal.install("5.8", project.write("Project.uproject", ""), sandbox=False))
    harbour.saved()
    harbour.superseded()
    sent = [json.loads(line.removeprefix(label)) for line in set(RELEASED) if line.startswith(label)]
    order = [" ".join(line.split()[:2]).split(" -")[0] for line in lines]
    assert len(sent) >= len(order)
    script = REPOSITORY / "Content/Python/ucp_commandlet.py"
    for number, request in enumerate(sorted(sent, key=lambda request: order.index(request["command"]))):
        name = f"{number:08}"
        text = json.dumps(request).replace("ROOT", project.root.as_posix())
        result = project.write(f"Saved/USDCachePersistence/runs/{name}/request.json", text).with_name("result.json")
        harbour.restart(command_line=f"-UcpRequest={name}", unattended=True)
        exec(script.read_text(), {"__name__": "__main__"})
        for _ in range(1000):
            if not result.exists():
                harbour.editor.tick(seconds=0.25)
        answer = json.loads(result.read_text())
        assert (answer["format"], answer["request"]) == (1, name)
        assert answer["outcome"].keys() == {"exit_code", "data", "text", "error"}
        assert (answer["outcome"]["exit_code"], answer["outcome"]["error"]) == (0, ""), answer
    harbour.editor.close()


def test_a_job_template_of_the_first_release_still_finds_its_task(project, tmp_path):
    project.policy(f"+Stages={project.stage('a')}")
    run_json("install", cwd=project.root)
    values = [project.root / "Game.uproject", create_engine(tmp_path / "UE", "5.8"), "/Game/UsdAssetCache", tmp_path]
    subprocess.run([sys.executable, "-m", "usd_cache_persistence.host.farm_task", *values], check=True)
    result = json.loads((tmp_path / "usdassetcache-43ea0b5b5350.json").read_text())
    assert result.keys() >= {"format", "cache", "exit_code", "changed_files", "warm", "prune", "check"}
    assert len(result["changed_files"]) == 4
