"""The editor starts only for work that only it can do."""

import os
import shutil

import pytest

import fake_unreal
from fake_unreal.standin import create_engine
from studio import REPOSITORY, Studio
from usd_cache_persistence.cli import main as cli

LEVEL = "/Game/Maps/Set"


@pytest.fixture
def version():
    return "5.8"


@pytest.fixture
def cache(project, tmp_path, monkeypatch, version):
    """Runs a cache command, and returns its result with whether an editor was started."""
    monkeypatch.setenv("UCP_ENGINE", str(create_engine(tmp_path / "UE", version)))
    assert cli.execute(["install", "--project", str(project.root)]).exit_code == 0
    project.policy(f"+Stages={project.stage('a')}")
    started = project.root / "started"
    project.write("Content/Python/init_unreal.py", f"open({str(started)!r}, 'w').close()")

    def run(*words):
        started.unlink(missing_ok=True)
        outcome = cli.execute(["cache", *words, "--project", str(project.root)])
        assert outcome.exit_code == 0, outcome
        assert outcome.data["source"] == ("editor" if started.exists() else "files")
        return outcome.data, started.exists()

    return run


@pytest.mark.slow
@pytest.mark.parametrize("version", ["5.4", "5.8"])
def test_a_night_with_nothing_to_do_starts_no_editor_and_still_records_use_and_expires_the_trash(
    project, cache, days_pass
):
    assert cache("warm")[1]
    project.stage("a", revision=1)
    assert [cache("warm")[1], cache("prune")[1], cache("prune", "--apply")[1]] == [True, False, True]
    days_pass(8)
    warm, started = cache("warm")
    assert ([stage["outcome"] for stage in warm["stages"]], warm["changed_files"], started) == (
        ["unchanged"],
        [],
        False,
    )
    pruned, started = cache("prune", "--apply")
    assert (pruned["applied"], pruned["trash_bytes"], started) == (True, 0, False)
    assert not cache("prune", "--max-age", "2d")[0]["remove"]
    project.policy()
    assert not cache("prune", "--max-age", "2d")[0]["remove"]
    assert [cache(verb)[1] for verb in ("status", "list", "check", "budget")] == [False] * 4
    assert cache("status", "--live")[1]
    assert cache("warm", "USD/a.usda", "--force")[1]


@pytest.mark.slow
def test_whatever_is_behind_the_last_answer_changing_starts_the_editor_once(project, cache, tmp_path, monkeypatch):
    cache("warm")
    changes = (
        lambda: project.write(
            "Config/DefaultUSDImporter.ini", "[/Script/USDStage.UsdStageActor]\nSubdivisionLevel=2\n"
        ),
        lambda: project.write("Saved/Config/LinuxEditor/USDImporter.ini", "; mine"),
        lambda: project.write(tmp_path / "UE/Engine/Config/BaseUSDImporter.ini", "; theirs"),
        lambda: monkeypatch.setenv("UCP_ENGINE", str(create_engine(tmp_path / "Other", "5.8"))),
        lambda: monkeypatch.setenv("UCP_EDITOR_ARGS", "-ini:more"),
        lambda: (project.root / "Saved/USDCachePersistence/index/editor.json").unlink(),
    )
    for number, change in enumerate(changes):
        change()
        first = ["prune", "--apply"] if number % 2 else ["warm"]
        assert [cache(*first)[1], cache("warm")[1]] == [True, False], number


@pytest.mark.slow
def test_a_map_is_read_again_only_when_its_files_change(project, cache):
    def save_map(*stages):
        studio = Studio(fake_unreal.install("5.8", project.root, sandbox=False))
        actors = [studio.stage_actor(name, studio.stage(name), external=True, subdivision_level=1) for name in stages]
        studio.editor.create_map("/Game/Maps/Sub", actors)
        studio.editor.create_map(LEVEL, streaming=["/Game/Maps/Sub"])
        studio.editor.close()

    project.policy(f"+Maps={LEVEL}")
    save_map("b")
    assert [cache("warm")[1], cache("warm")[1], cache("check")[1]] == [True, False, False]
    save_map("b", "c")
    assert [(len(data["stages"]), started) for data, started in (cache("warm"), cache("warm"))] == [
        (2, True),
        (2, False),
    ]


@pytest.mark.parametrize("version", ["5.4"])
@pytest.mark.slow
def test_pins_out_of_order_start_the_editor(project, cache):
    cache("warm")
    cache("warm", project.stage("b"))
    cache("pin", "USD/a.usda")
    assert [cache("warm")[1], cache("warm")[1]] == [True, False]


@pytest.mark.slow
def test_a_shared_record_that_must_be_checked_out_starts_the_editor(project, cache, days_pass):
    project.policy("+Stages=USD/a.usda", "LedgerDirectory=Ledger")
    cache("warm")
    (record,) = project.root.glob("Ledger/*/*.json")
    days_pass(8)
    changed = {"changed_files": [str(record)], "changes": {"added": [], "edited": [str(record)], "deleted": []}}
    assert cache("warm") == ({**cache("warm")[0], **changed}, False)
    days_pass(8)
    os.chmod(record, 0o444)
    assert cache("warm")[1]


def test_a_cache_that_only_the_editor_can_read_is_left_to_it_and_that_is_said(project, cache):
    shutil.copytree(REPOSITORY / "tests/samples/format-1/directory", project.root, dirs_exist_ok=True)
    status, started = cache("status")
    assert (status["entries"], started) == (3, True)
    assert status["notes"][-1].endswith("is from the headless engine of release 0.1. An editor was asked instead.")


def test_the_shapes_on_offer_are_the_headless_engines():
    assert cli.SHAPES == fake_unreal.VERSIONS
