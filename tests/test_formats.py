"""What a release stored opens in every later one. The samples are never regenerated."""

import shutil

import pytest

import usd_cache_persistence as ucp
from harbour import MAP
from studio import REPOSITORY, latest, outcomes, reasons
from usd_cache_persistence import storage

SAMPLES = REPOSITORY / "tests/samples"
FORMATS = [f"format-{number}" for number in range(1, storage.FORMAT + 1)]


@pytest.mark.parametrize("folder", FORMATS)
@pytest.mark.parametrize(("unreal_version", "kind"), [("5.4", "budgeted"), ("5.8", "directory")])
def test_a_stored_policy_ledger_and_trash_still_work(studio, folder, kind):
    shutil.copytree(SAMPLES / folder / kind, studio.root, dirs_exist_ok=True)
    studio.editor.restart()
    assert outcomes(studio.cache.warm()) == {"a": "unchanged"}
    assert [entry.pinned for entry in studio.cache.list()] == [True] * 3
    assert len(studio.cache.undo().to_json()["restored"]) == 1
    assert reasons(studio.cache.plan_prune()) == ["superseded"]


@latest
@pytest.mark.parametrize("folder", FORMATS)
def test_a_stored_snapshot_still_resumes(harbour, folder):
    harbour.world.store.folder.mkdir(parents=True)
    shutil.copy(next((SAMPLES / folder).glob("*.ucpsnap")), harbour.world.store.folder)
    assert [(snapshot.name, snapshot.header.map) for snapshot in harbour.world.list()] == [("docks", MAP)]
    assert harbour.resume().ok
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 7.5


@latest
def test_a_newer_format_is_refused_and_left_alone(harbour, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", storage.FORMAT + 1)
        harbour.saved()
    for command in (harbour.world.show, harbour.world.plan_forget):
        with pytest.raises(ucp.NewerFormatError, match="Upgrade"):
            command("docks")
