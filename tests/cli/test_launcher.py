"""The terminal against a stand-in editor, across real processes."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal import standin
from fake_unreal.standin import create_engine
from farming import needs_openjd
from harbour import MAP, Harbour
from studio import Files, run_json, run_ucp
from usd_cache_persistence.cli import launcher
from usd_cache_persistence.cli import main as cli
from usd_cache_persistence.cli.engines import find_engine

WINDOWS = sys.platform == "win32"


def install(project):
    assert cli.execute(["install", "--project", str(project.root)]).exit_code == 0
    return project


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setenv("UCP_ENGINE", str(create_engine(tmp_path / "UE 5.8", "5.8")))
    return tmp_path / "UE 5.8"


@pytest.fixture
def game(project, engine):
    project.policy(f"+Stages={project.stage('a')}")
    return install(project)


def editor_line(engine, game, *words):
    binary = next(engine.glob("Engine/Binaries/*/UnrealEditor-Cmd*"))
    return subprocess.run([binary, game.root / "Game.uproject", *words], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        pytest.param("5.4", [], marks=pytest.mark.slow),
        pytest.param("5.6", ["--full-editor"], marks=pytest.mark.slow),
        ("5.8", []),
    ],
)
def test_the_nightly_job_in_a_project_with_an_awkward_path(tmp_path, version, flags):
    # 5.4 cannot open a path that is not ASCII.
    project = Files(tmp_path / ("it's a.py & $more" if version == "5.4" else "it's a.py & $more ü"))
    project.write("My Game.uproject", json.dumps({"EngineAssociation": version}).encode("utf-8-sig"))
    options = ["--engine", create_engine(tmp_path / "UE", version), *flags]
    name = "say 'hi' -script=x.py" if WINDOWS else 'say "hi" -script=x.py'
    stage = install(project).stage("a", file=name)
    for revision in (0, 1):
        project.stage("a", revision, file=name)
        warm = run_ucp(*options, "cache", "warm", stage, cwd=project.root / "USD")
        assert warm.returncode == 0, warm.stderr
        assert f"Warming {stage}" in warm.stderr
    pruned = run_json("cache", "prune", "--apply", *options, cwd=project.root)
    assert ([row["reason"] for row in pruned["remove"]], pruned["applied"]) == (["superseded"], True)
    assert str(project.root / "Content/UsdAssetCache.uasset") in pruned["changed_files"]
    assert not list(project.root.glob("Saved/USDCachePersistence/runs/*"))


def test_the_result_decides_the_exit_code_and_not_the_editor(game):
    game.write("Content/Python/init_unreal.py", "import unreal; unreal.log_error('another plugin is unhappy')")
    assert run_ucp("cache", "warm", cwd=game.root).returncode == 0
    assert run_ucp("cache", "warm", "USD/none.usda", "--full-editor", cwd=game.root).returncode == 1
    assert run_ucp("cache", "list", "--cache", "/Game/None", cwd=game.root).returncode == 2


@pytest.mark.slow
def test_the_commandlet_takes_plain_arguments_and_fails_when_the_command_fails(game, engine):
    def commandlet(arguments):
        return editor_line(engine, game, "-run=pythonscript", f"-script=ucp_commandlet.py {arguments}")

    warm = commandlet("cache warm --json")
    assert (warm.returncode, '"outcome": "warmed"' in warm.stdout) == (0, True)
    assert commandlet("cache check").returncode == 0
    game.stage("a", revision=1)
    assert [commandlet(words).returncode for words in ("cache check", "cache nonsense", f"world play --map {MAP}")] == [
        255
    ] * 3


def test_the_printed_line_holds_no_user_text_and_runs(game):
    printed = run_json("cache", "warm", game.stage("secret"), "--print-command", cwd=game.root)
    line = run_ucp("cache", "warm", "USD/secret.usda", "--print-command", cwd=game.root).stdout
    assert "secret" not in line
    expected = (subprocess.list2cmdline if WINDOWS else shlex.join)(printed["command"])
    assert (line.strip(), (game.root / "Content").exists()) == (expected, False)
    Path(printed["result_file"]).write_text("stale")
    assert subprocess.run(printed["command"], capture_output=True).returncode == 0
    assert json.loads(Path(printed["result_file"]).read_text())["outcome"]["data"]["stages"][0]["created"] == 3


HANG = "import os, time; open('../../../../pid', 'w').write(str(os.getpid())); print('LogInit: stuck'); time.sleep(60)"


@pytest.mark.parametrize(
    ("start_up", "message"),
    [
        ("import os; print('LogCore: Error: boom', 'x\\n' * 99); os.abort()", "crashed.*LogCore: Error: boom"),
        ("import os; os._exit(0)", "left no result"),
        pytest.param(HANG, "no result within 6 seconds.*LogInit: stuck", marks=pytest.mark.slow),
    ],
)
def test_an_editor_that_gives_no_result_is_never_a_success(game, start_up, message):
    run_ucp("cache", "warm", "none.usda", cwd=game.root)
    game.write("Content/Python/init_unreal.py", start_up)
    process = run_ucp("cache", "warm", "--timeout", "6", cwd=game.root)
    assert process.returncode == 3
    assert re.search(message, process.stderr, re.DOTALL)


@pytest.mark.skipif(WINDOWS, reason="it sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_editor(game, stop):
    game.write("Content/Python/init_unreal.py", HANG)
    words = [sys.executable, "-m", "usd_cache_persistence", "cache", "warm"]
    with subprocess.Popen(words, cwd=game.root, stderr=subprocess.PIPE, text=True) as process:
        while not (game.root / "pid").exists() or not (game.root / "pid").read_text():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(stop)
        assert (process.wait(30), "Interrupted" in process.stderr.read()) == (1, True)
    with pytest.raises(ProcessLookupError):
        os.kill(int((game.root / "pid").read_text()), 0)


def test_ctrl_c_ends_the_stand_in_editor_without_a_traceback(mocker):
    mocker.patch("fake_unreal.standin.run_editor", side_effect=KeyboardInterrupt)
    with pytest.raises(SystemExit, match="130"):
        standin.main("5.8")


def test_every_signal_that_stops_a_job_interrupts_it():
    code = (
        "import signal; from usd_cache_persistence.cli.main import prepare_process; prepare_process()\n"
        "try: signal.raise_signal(getattr(signal, 'SIGBREAK', signal.SIGTERM)); [*range(10**6)]\n"
        "except KeyboardInterrupt: print('interrupted')"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "interrupted\n"


def test_ending_an_editor_ends_its_workers_but_not_a_zen_server(mocker):
    zen, worker = (mocker.Mock(**{"name.return_value": name}) for name in ("zenserver.exe", "ShaderCompileWorker.exe"))
    mocker.patch("psutil.Process").return_value.children.return_value = [zen, worker]
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]) as editor:
        launcher._end(editor)
    assert (editor.returncode != 0, zen.kill.called, worker.kill.called) == (True, False, True)


def test_extra_arguments_reach_the_editor_quoted_once(game):
    printed = run_json("cache", "warm", "--print-command", cwd=game.root, env={"UCP_EDITOR_ARGS": '-a="b c" "-d=e f"'})
    assert printed["command"][-2:] == ["-a=b c", "-d=e f"]


def test_each_wrong_set_up_is_named_and_never_falls_back(project, engine, tmp_path, monkeypatch):
    def failure(files=project):
        outcome = cli.execute(["cache", "status", "--live", "--project", str(files.root)])
        assert outcome.exit_code == 3
        return outcome.error

    assert "not installed" in failure()
    if not WINDOWS:
        quoted = Files(tmp_path / 'say "hi"')
        quoted.write("Game.uproject", "{}")
        assert "double quote" in failure(install(quoted))
    project.write("Game.uproject", '{"EngineAssociation": "5.6"}')
    assert "is for Unreal 5.6" in failure()
    create_engine(engine, "5.1")
    assert "unsupported" in failure()
    monkeypatch.delenv("UCP_ENGINE")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "No engine was found" in failure()
    assert not (project.root / "Saved").exists()


GUID = "{0A1B2C3D-0000-1111-2222-333344445555}"


@pytest.mark.parametrize(
    ("platform", "association", "source"),
    [
        ("win32", "5.6", "launcher"),
        ("win32", GUID, "registry"),
        ("darwin", "5.6", "launcher"),
        ("darwin", GUID, "ini"),
        ("linux", GUID, "ini"),
        ("linux", "../UE", "path"),
    ],
)
def test_the_projects_engine_is_found(project, tmp_path, monkeypatch, mocker, platform, association, source):
    files, root = Files(tmp_path), tmp_path / "UE"
    binary = {"win32": "Win64/UnrealEditor-Cmd.exe", "darwin": "Mac/UnrealEditor-Cmd", "linux": "Linux/UnrealEditor"}[
        platform
    ]
    binary = files.write(f"UE/Engine/Binaries/{binary}", "")
    files.write("UE/Engine/Build/Build.version", '{"MajorVersion": 5, "MinorVersion": 6}')
    for name in ("HOME", "USERPROFILE", "PROGRAMDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    folder = {"win32": "Epic", "darwin": "Library/Application Support/Epic", "linux": ".config/Epic"}[platform]
    if source == "launcher":
        apps = [{"AppName": "UE_5.4", "InstallLocation": "gone"}, {"AppName": "UE_5.6", "InstallLocation": str(root)}]
        files.write(f"{folder}/UnrealEngineLauncher/LauncherInstalled.dat", json.dumps({"InstallationList": apps}))
    if source == "ini":
        files.write(f"{folder}/UnrealEngine/Install.ini", f"[Installations]\n{GUID[1:-1].lower()}={root}\n")
    values = {GUID: str(root)}
    registry = types.SimpleNamespace(
        HKEY_CURRENT_USER=1,
        HKEY_LOCAL_MACHINE=2,
        OpenKey=mocker.MagicMock(),
        QueryValueEx=lambda key, name: (values.get(name, "gone"), 1),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    file = project.write("Game.uproject", json.dumps({"EngineAssociation": association}))
    assert find_engine(file, None, platform).binary.resolve() == binary.resolve()
    with pytest.raises(ucp.EngineError, match="holds no Unreal Editor"):
        find_engine(file, str(project.root), platform)


def test_world_play_runs_in_the_full_editor(game):
    harbour = Harbour(fake_unreal.install("5.8", game.root, sandbox=False))
    (game.root / "Project.uproject").unlink()
    harbour.saved()
    harbour.editor.close()
    played = run_json(
        "world", "play", "--map", MAP, "--from", "docks", "--seconds", "0.1", "--save", "ü", cwd=game.root
    )
    assert Path(played["saved"]["file"]).is_absolute()
    assert run_json("world", "diff", "docks", "ü", cwd=game.root)["changes"] == []


@pytest.mark.slow
def test_selftest_goes_through_both_doors_and_leaves_nothing(game):
    result = run_json("selftest", cwd=game.root)
    outcomes = {row["name"]: row["outcome"] for row in result["checks"]}
    assert outcomes["commandlet_saves"] == outcomes["manager_is_found"] == "held"
    assert json.loads(Path(result["file"]).read_text())["checks"] == result["checks"]
    assert not list(game.root.rglob("UcpSelfTest*"))


def test_doctor_gives_each_problem_its_remedy(game, monkeypatch, tmp_path):
    assert run_json("doctor", cwd=game.root)["source"] == "files"
    healthy = run_json("doctor", "--live", cwd=game.root)["findings"]
    assert {finding["severity"] for finding in healthy} == {"note"}
    assert all(
        word in str(healthy) for word in ("Engine 5.8", "directory cache", "pxr", "Source control", "Write access")
    )
    game.write("Game.uproject", "{}")
    game.policy("MaxSise=1GB")
    for flags in ([], ["--live"]):
        text = str(run_json("doctor", *flags, cwd=game.root, code=1))
        assert "USD Importer plugin is off" in text
        assert "Did you mean MaxSize" in text
    monkeypatch.setenv("UCP_ENGINE", str(tmp_path))
    assert "holds no Unreal Editor" in str(run_json("doctor", cwd=game.root, code=1))


@needs_openjd
@pytest.mark.slow
def test_the_farm_template_is_valid_and_runs_one_task_for_each_cache(game, engine, tmp_path):
    game.policy(
        "+Stages=USD/a.usda",
        "[Cache /Game/Shots/Cache]",
        f"+Stages={game.stage('b')}",
        "[Cache /Game/Idle]",
        "MaxSize=1GB",
    )
    template = run_json("farm", "--output", "job.json", cwd=game.root)["file"]

    def openjd(*words):
        return subprocess.run([sys.executable, "-m", "openjd", *words], capture_output=True, text=True, cwd=tmp_path)

    assert openjd("check", template).returncode == 0
    parameters = {"Project": game.root / "Game.uproject", "Engine": engine, "OutputDir": tmp_path / "out"}
    words = [
        "run",
        template,
        "--step",
        "Caches",
        *(word for name, value in parameters.items() for word in ("-p", f"{name}={value}")),
    ]
    process = openjd(*words)
    assert process.returncode == 0, process.stdout
    results = {result["cache"]: result for result in map(json.loads, map(Path.read_text, (tmp_path / "out").iterdir()))}
    assert {cache: len(result["changed_files"]) for cache, result in results.items()} == {
        "/Game/Idle": 0,
        "/Game/Shots/Cache": 4,
        "/Game/UsdAssetCache": 4,
    }
    game.write("USD/b.usda", "")
    assert openjd(*words).returncode != 0
    (failed,) = (tmp_path / "out").glob("cache-*")
    assert json.loads(failed.read_text()).keys() >= {"warm", "check"}
    assert "prune" not in json.loads(failed.read_text())


def test_an_older_plugin_is_named_and_is_sent_no_flag_that_it_lacks(game):
    descriptor = game.root / "Plugins/USDCachePersistence/USDCachePersistence.uplugin"
    descriptor.write_text(descriptor.read_text().replace(ucp.__version__, "0.1.0"))

    def run(*words):
        return cli.execute([*words, "--project", str(game.root)])

    refused = run("cache", "warm", "--variants", "all")
    assert (refused.exit_code, "too old for `cache warm --variants`" in refused.error) == (3, True)
    assert not list(game.root.glob("Saved/USDCachePersistence/runs/*"))
    warmed, said = run("cache", "warm"), "The project has USDCachePersistence 0.1.0"
    assert (warmed.exit_code, said in warmed.data["notes"][-1], said in run("doctor").text) == (0, True, True)
    assert said in run("cache", "why", "nothing", "--live").error
    install(game)
    assert said not in run("cache", "warm", "--variants", "all").text + run("doctor").text
