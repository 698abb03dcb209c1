"""What a release stored opens in every later one. The samples are never regenerated."""

import json
import shutil

import pytest

import usd_cache_persistence as ucp
from harbour import MAP
from studio import REPOSITORY, latest, outcomes, reasons
from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes import journal
from usd_cache_persistence.cache.ledger import store
from usd_cache_persistence.world import snapshot_file

SAMPLES = REPOSITORY / "tests/samples"


def folders(*kinds):
    return [f"format-{number}" for number in range(1, max(kind.FORMAT.version for kind in kinds) + 1)]


@pytest.mark.parametrize("folder", folders(store))
@pytest.mark.parametrize(("unreal_version", "kind"), [("5.4", "budgeted"), ("5.8", "directory")])
def test_a_stored_policy_ledger_and_trash_still_work(studio, folder, kind):
    shutil.copytree(SAMPLES / folder / kind, studio.root, dirs_exist_ok=True)
    studio.editor.restart()
    assert outcomes(studio.cache.warm()) == {"a": "unchanged"}
    assert [entry.pinned for entry in studio.cache.list()] == [True] * 3
    said = str(studio.cache.check())
    assert ("from the headless engine of release 0.1" in said, "damaged" in said) == (True, False)
    assert len(studio.cache.undo().to_json()["restored"]) == 1
    assert reasons(studio.cache.plan_prune()) == ["superseded"]


@latest
@pytest.mark.parametrize("folder", folders(journal)[1:])
def test_stored_transactions_are_undone_one_after_the_other(studio, folder):
    shutil.copytree(SAMPLES / folder, studio.root, dirs_exist_ok=True)
    studio.editor.restart()
    assert [entry.reason for entry in studio.cache.undo().undone.restored] == ["superseded"]
    assert [entry.path for entry in studio.cache.undo().undone.restored] == ["Config/DefaultUSDCore.ini"]
    assert studio.cache.path == "/Game/UsdAssetCache"


@pytest.mark.parametrize(("unreal_version", "kind"), [("5.4", "budgeted"), ("5.8", "directory")])
def test_a_prune_of_release_0_2_is_undone_and_its_ledger_still_explains_the_entry(studio, kind):
    shutil.copytree(SAMPLES / "release-0.2" / kind, studio.root, dirs_exist_ok=True)
    studio.editor.restart()
    if not studio.is_budgeted:
        # A rebuild came after the prune.
        studio.cache.undo()
    (restored,) = studio.cache.undo().to_json()["restored"]
    assert restored["path"].endswith("scratch")
    assert reasons(studio.cache.plan_prune()) == ["superseded"]


@latest
def test_a_rebuild_of_release_0_2_is_undone_with_its_hand_edit(studio):
    shutil.copytree(SAMPLES / "release-0.2/directory", studio.root, dirs_exist_ok=True)
    (tuned,) = studio.root.glob("Saved/*/trash/*/000002/*-SM_a.uasset")
    content = tuned.read_bytes()
    studio.editor.restart()
    assert len(studio.cache.undo().to_json()["restored"]) == 3
    assert studio.file_of(studio.entry("a")).read_bytes() == content
    assert [entry.path for entry in studio.cache.list(kind="edited")] == [studio.entry("a").path]


@latest
@pytest.mark.parametrize("folder", [*folders(snapshot_file), "release-0.2"])
def test_a_stored_snapshot_still_resumes(harbour, folder):
    harbour.world.store.folder.mkdir(parents=True)
    shutil.copy(next((SAMPLES / folder).glob("*.ucpsnap")), harbour.world.store.folder)
    assert [(snapshot.name, snapshot.header.map) for snapshot in harbour.world.list()] == [("docks", MAP)]
    assert harbour.resume().ok
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 7.5


@latest
def test_a_newer_format_is_refused_and_left_alone(harbour, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(snapshot_file, "FORMAT", storage.Format(snapshot_file.FORMAT.version + 1))
        harbour.saved()
        harbour.warm("a")
    assert outcomes(harbour.cache.warm("USD/a.usda")) == {"a": "unchanged"}
    for command in (harbour.world.show, harbour.world.plan_forget):
        with pytest.raises(ucp.NewerFormatError, match="Upgrade"):
            command("docks")


def test_the_first_json_format_gives_the_payload_that_it_was_made_from(project):
    file = REPOSITORY / "tests/samples/world-state-1.json"
    header = ucp.open_snapshots(project.root).import_file(file).snapshot.header
    assert (header.name, header.sha256) == ("before-boss", json.loads(file.read_text())["snapshot"]["sha256"])
