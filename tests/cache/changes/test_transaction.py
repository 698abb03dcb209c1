"""What every step of a transaction does, whichever command it belongs to."""

from pathlib import Path

import pytest

import usd_cache_persistence as ucp
from studio import directory
from transactions import transaction
from usd_cache_persistence.cache.changes.change import Change, ProjectFile, Removal
from usd_cache_persistence.cache.changes.trash import Bin

pytestmark = directory


def removal_of(studio, entry):
    return Removal(entry.hash, entry.path, "superseded", file=studio.file_of(entry))


def asset_of(studio, name):
    studio.editor.create_asset(f"/Game/{name}")
    return ProjectFile(studio.editor.content / f"{name}.uasset", f"/Game/{name}")


def test_the_journal_and_the_copies_are_on_disk_before_anything_changes(studio):
    old = studio.superseded()
    with transaction() as (running, survey), running.step(survey(), Change([removal_of(studio, old)])) as step:
        saved = Bin.open(step.bin.folder)
        (entry,) = saved.journal.entries
        assert not saved.journal.finished
        assert saved.verified(entry.copy, entry.digest).read_bytes() == studio.file_of(old).read_bytes()


@pytest.mark.parametrize("name", ["UsdAssetCache.uasset", "UsdAssets/SM_a.uasset", "Mine.uasset"])
def test_a_step_does_not_begin_while_a_colleague_has_one_of_its_files(studio, name):
    change = Change([removal_of(studio, studio.superseded())], rewrites=[asset_of(studio, "Mine")])
    perforce = studio.editor.use_perforce()
    perforce.submit(studio.editor.content)
    perforce.locks[studio.editor.content / name] = "a colleague"
    refused = pytest.raises(ucp.RefusedError, match="a colleague")
    with transaction() as (running, survey), refused, running.step(survey(), change):
        pytest.fail("The step began.")


@pytest.mark.parametrize("way", ["write_files", "put_back", "save_packages"])
def test_a_step_overwrites_no_file_that_it_has_not_copied(studio, way):
    studio.warm("a")
    copied, stranger = asset_of(studio, "Copied"), asset_of(studio, "Stranger")
    arguments = {"write_files": {stranger.file: b""}, "put_back": {stranger: copied.file}, "save_packages": [stranger]}
    before = stranger.file.read_bytes()
    with transaction() as (running, survey), running.step(survey(), Change(rewrites=[copied])) as step:
        with pytest.raises(AssertionError, match="not copied to the trash"):
            getattr(step, way)(arguments[way])
        assert stranger.file.read_bytes() == before


def test_reverting_brings_back_a_file_that_a_save_has_deleted(studio):
    studio.warm("a")
    mine = asset_of(studio, "Mine")
    before = mine.file.read_bytes()
    with transaction() as (running, survey), running.step(survey(), Change(rewrites=[mine])) as step:
        mine.file.unlink()
        step.revert([mine])
    assert mine.file.read_bytes() == before
    assert running.bins == []


def test_the_finished_journal_lists_only_what_did_change(studio):
    studio.warm("a")
    changed, untouched = (ProjectFile(studio.write(name, "before")) for name in ("changed.ini", "untouched.ini"))
    with transaction() as (running, survey), running.step(survey(), Change(rewrites=[changed, untouched])) as step:
        step.write_files({changed.file: b"after"})
    assert [file.name for file in Bin.open(step.bin.folder).journal.files] == ["changed.ini"]


def test_a_deleted_file_is_among_those_to_submit(studio):
    old = studio.superseded()
    changes = studio.cache.prune(apply=True).to_json()["changes"]
    assert list(map(Path, changes["deleted"])) == [studio.file_of(old)]


def test_a_file_whose_deletion_was_submitted_is_marked_for_add_when_it_comes_back(studio):
    studio.warm("a")
    notes = ProjectFile(studio.write("Config/Notes.ini", "ours"))
    perforce = studio.editor.use_perforce()
    perforce.submit(studio.root / "Config")
    with transaction() as (running, survey), running.step(survey(), Change(deletions=[notes])) as step:
        step.delete_files()
    perforce.submit()
    assert studio.cache.undo().ok
    assert perforce.opened == {notes.file: "add"}
