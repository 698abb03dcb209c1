import contextlib
import dataclasses
import json
import subprocess
import sys
import zipfile

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal.standin import create_engine
from studio import run_json, run_ucp, tree
from usd_cache_persistence.cli import install
from usd_cache_persistence.cli import main as cli
from usd_cache_persistence.commands import verbs

PLUGIN = "Plugins/USDCachePersistence"


def execute(project, *words):
    return cli.execute([*words, "--project", str(project.root)])


@pytest.mark.parametrize("version", ["5.4", "5.6", "5.8"])
def test_the_demo_tells_its_story_in_a_screenful(tmp_path, version):
    process = run_ucp("demo", "tour", "--headless", version, cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    assert all(word in process.stdout for word in ("unchanged", "superseded", "Put back 1 entry", "headless"))
    assert ("The gate is raised." in process.stdout) == (version == "5.8")
    assert len(process.stdout.splitlines()) < 50
    assert run_ucp("demo", "tour", cwd=tmp_path).returncode == 2


def test_json_has_the_promised_keys_and_options_go_on_either_side(project):
    warm = run_json("--headless", "5.6", "cache", "warm", project.stage("a"), cwd=project.root / "USD")
    assert warm["stages"][0].keys() >= {"stage", "outcome", "created", "reused", "missing"}
    listed = run_json("cache", "--headless", "5.6", "list", cwd=project.root)
    assert listed["entries"][0].keys() >= {"hash", "path", "class", "bytes", "stages", "pinned"}
    plan = run_json("cache", "prune", "--max-size", "1", "--headless", "5.6", cwd=project.root)
    assert (plan["remove"][0].keys(), plan["applied"], plan["headless"]) == (
        {"hash", "path", "bytes", "reason"},
        False,
        "5.6",
    )
    project.stage("a", revision=1)
    assert (
        run_json("cache", "check", "--strict", "--headless", "5.6", cwd=project.root, code=1)["findings"][0]["code"]
        == "stale"
    )
    assert "error" in run_json("cache", "prune", "--max-size", "big", cwd=project.root, code=2)


def test_headless_runs_leave_a_real_project_alone(project):
    project.policy("LedgerDirectory=Ledger", "+Maps=/Game/Maps/Real", f"+Stages={project.stage('a')}")
    project.write("Content/Maps/Real.umap", b"\xc1\x83\x2a\x9e")
    project.write("Content/UsdAssetCache.uasset", b"\xc1\x83\x2a\x9e")
    before = tree(project.root)
    assert "Skipped /Game/Maps/Real" in execute(project, "--headless", "5.8", "cache", "warm").text
    for words in (["cache", "prune", "--apply", "--also", "unknown"], ["report"], ["selftest"], ["doctor"], ["farm"]):
        assert execute(project, "--headless", "5.8", *words).exit_code == 0
    assert {
        name: file for name, file in tree(project.root).items() if not name.startswith("Saved/Headless/5.8/")
    } == before


@pytest.mark.parametrize("words", [verb.words for verb in verbs.load(cli.MODULES)])
def test_every_command_has_help(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.execute([*words.split(), "--help"])
    assert capsys.readouterr().out.startswith(f"usage: ucp {words}")


def test_a_missing_or_ambiguous_project_is_a_usage_error(project, tmp_path):
    assert "no .uproject" in cli.execute(["world", "list", "--project", str(tmp_path)]).error
    project.write("Other.uproject", "{}")
    assert execute(project, "world", "list").exit_code == 2


def test_outside_an_editor_every_name_imports_and_only_a_call_fails():
    code = (
        "import pydoc, usd_cache_persistence as ucp; from usd_cache_persistence import *\n"
        "assert all(hasattr(ucp, name) for name in ucp.__all__) and not hasattr(ucp, 'nothing')\n"
        "print(pydoc.render_doc(ucp, renderer=pydoc.plaintext)); open_world()"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "plan_prune" in process.stdout
    assert "This needs the Unreal Editor" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("size", "warns"), [("20", True), ("999999", True), ("1000000", False), ("0", False), ("20B", False)]
)
def test_a_bare_size_is_bytes_at_every_door_and_a_small_one_says_so(project, size, warns):
    execute(project, "--headless", "5.8", "cache", "warm", project.stage("a"))
    results = [execute(project, "--headless", "5.8", "cache", "prune", "--max-size", size).data]
    with contextlib.closing(fake_unreal.install("5.8", project.root)):
        results += [
            ucp.open_cache().plan_prune(given).to_json() for given in (size, int(size) if size.isdigit() else size)
        ]
    for result in results:
        assert (f"{size} was read as {size} bytes" in str(result["notes"])) == warns
        assert len(result["remove"]) == (0 if len(size) > 5 else 3)


def test_report_and_doctor_are_console_calls_too(studio):
    studio.warm("a")
    assert studio.entry("a").hash in ucp.report().file.read_text("utf-8")
    assert studio.cache.report(studio.root / "mine.html").file == studio.root / "mine.html"
    assert f"Engine {studio.editor.version}" in str(ucp.doctor())
    assert ucp.doctor().headless == studio.editor.version


def test_a_result_cannot_be_changed(studio):
    with pytest.raises(dataclasses.FrozenInstanceError):
        studio.cache.status().entries = 5


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{\r\n    "Description": "Größe \\u00e4 ] \\"Plugins\\"",\r\n    "Modules": [{"Plugins": 1.50}]\r\n}',
        '{"Plugins": [], "Last": true}',
        '{\n\t"plugins": [\n\t\t{"Name": "Water", "Enabled": true},\n\t],\n}\n',
        '{"Plugins": [{"Name": "usdimporter", "Enabled": true, "X": [1]}, {"Name": "PythonScriptPlugin"}]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_enabling_plugins_only_adds_to_the_descriptor(project, text, encoding):
    file = project.write("Game.uproject", text.encode(encoding))
    descriptor = install.UProject(file)
    file.write_bytes(descriptor.with_plugins(["USDImporter", "PythonScriptPlugin"]))
    after = iter(file.read_bytes().decode(encoding))
    assert all(letter in after for letter in text)
    assert install.UProject(file).enables("USDImporter")
    assert install.UProject(file).enables("PythonScriptPlugin")


def test_install_is_safe_to_repeat_and_to_upgrade_with(project, monkeypatch):
    project.write(
        "Game.uproject", '{"EngineAssociation": "5.2", "Plugins": [{"Name": "USDImporter", "Enabled": false}]}'
    )
    assert execute(project, "install").data["enabled"] == ["USDCachePersistence", "PythonScriptPlugin", "USDImporter"]
    descriptor = json.loads((project.root / PLUGIN / "USDCachePersistence.uplugin").read_text())
    assert (descriptor["VersionName"], descriptor["CanContainContent"]) == (ucp.__version__, True)
    before = tree(project.root)
    assert (execute(project, "install").data["changed_files"], tree(project.root)) == ([], before)

    theirs = project.write(f"{PLUGIN}/Content/Python/studio.py", "ours")
    patched = project.write(f"{PLUGIN}/Content/Python/init_unreal.py", "patched")
    files = install.plugin_files()
    del files["LICENSE"]
    monkeypatch.setattr(install, "plugin_files", lambda: files)
    assert "changed by hand" in execute(project, "install").text
    assert (theirs.exists(), (project.root / PLUGIN / "LICENSE").exists(), "startup" in patched.read_text()) == (
        True,
        False,
        True,
    )
    assert [file.read_text() for file in project.root.glob("Saved/**/init_unreal.py")] == ["patched"]


def test_install_tells_what_it_added_edited_and_deleted(project, monkeypatch):
    first = execute(project, "install").data
    assert (first["changes"]["edited"], first["changes"]["deleted"]) == ([str(project.root / "Game.uproject")], [])
    assert sorted(first["changes"]["added"] + first["changes"]["edited"]) == first["changed_files"]
    files = install.plugin_files()
    del files["LICENSE"]
    monkeypatch.setattr(install, "plugin_files", lambda: files)
    folder = project.root / PLUGIN
    expected = {"added": [], "edited": [str(folder / "Installed.json")], "deleted": [str(folder / "LICENSE")]}
    assert execute(project, "install").data["changes"] == expected


@pytest.mark.parametrize(
    ("only", "wanted", "other"),
    [("usd", "USDImporter", "LevelStreamingPersistence"), ("world", "LevelStreamingPersistence", "USDImporter")],
)
def test_installing_one_half_brings_in_nothing_of_the_other(project, tmp_path, only, wanted, other):
    descriptor = project.root / PLUGIN / "USDCachePersistence.uplugin"
    enabled = execute(project, "install", "--only", only).data["enabled"]
    assert enabled == ["USDCachePersistence", "PythonScriptPlugin", wanted]
    assert other not in (project.root / "Game.uproject").read_text() + descriptor.read_text()
    assert wanted in descriptor.read_text()
    assert execute(project, "doctor", "--engine", str(create_engine(tmp_path / "UE", "5.8"))).exit_code == 0
    assert execute(project, "install", "--only", only).data["changed_files"] == []
    both = execute(project, "install")
    assert (both.data["enabled"], "by hand" in both.text, other in descriptor.read_text()) == ([other], False, True)
    assert execute(project, "install", "--only", only).data["enabled"] == []
    assert install.UProject(project.root / "Game.uproject").enables(other)


def test_the_world_half_is_refused_on_an_engine_that_lacks_it(project):
    project.write("Game.uproject", '{"EngineAssociation": "5.2"}')
    outcome = execute(project, "install", "--only", "world")
    assert (outcome.exit_code, "came with 5.3" in outcome.error, (project.root / "Plugins").exists()) == (
        2,
        True,
        False,
    )


def test_an_older_copy_in_the_engine_is_named_and_left_alone(project, tmp_path):
    engine = ["--engine", str(create_engine(tmp_path / "UE", "5.8"))]
    copy = project.write(
        tmp_path / "UE/Engine/Plugins/Marketplace/Ucp/USDCachePersistence.uplugin", '{"VersionName": "0.1.0"}'
    )
    project.write("Game.uproject", '{"Plugins": [{"Name": "USDCachePersistence", "Enabled": true}]}')
    assert "The project has USDCachePersistence 0.1.0" in execute(project, "doctor", *engine).text
    assert f"release 0.1.0, in {copy.parent}" in execute(project, "install", *engine).text
    assert (copy.read_text(), "0.1.0" in execute(project, "doctor", *engine).text) == (
        '{"VersionName": "0.1.0"}',
        False,
    )
    copy.write_text(json.dumps({"VersionName": ucp.__version__}))
    assert "older copy" not in execute(project, "install", *engine).text


def test_install_upgrades_the_copy_that_the_project_has_wherever_it_is(project):
    project.write("Mods/Ucp/USDCachePersistence.uplugin", '{"VersionName": "0.1.0"}')
    assert execute(project, "install").data["folder"] == str(project.root / "Mods/Ucp")
    assert not (project.root / "Plugins").exists()


@pytest.mark.parametrize(("content", "mode", "code"), [("{}", 0o444, 1), ("{", 0o644, 2)])
def test_a_read_only_or_broken_descriptor_stops_the_install_before_any_change(project, content, mode, code):
    project.write("Game.uproject", content).chmod(mode)
    outcome = execute(project, "install")
    assert (outcome.exit_code, "Game.uproject" in outcome.error, (project.root / "Plugins").exists()) == (
        code,
        True,
        False,
    )


def test_the_zip_is_the_plugin_folder(tmp_path):
    assert cli.execute(["install", "--zip", str(tmp_path / "p.zip")]).exit_code == 0
    names = set(zipfile.ZipFile(tmp_path / "p.zip").namelist())
    wanted = (
        "Resources/Icon128.png",
        "Content/Python/init_unreal.py",
        "Content/Python/usd_cache_persistence/commands/report/static/page.js",
    )
    assert {f"USDCachePersistence/{name}" for name in wanted} < names
