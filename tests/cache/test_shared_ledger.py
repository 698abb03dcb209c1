"""Setting LedgerDirectory in a project that has been warmed loses nothing that the ledger knew."""

import pytest

from studio import directory
from usd_cache_persistence.project.working_copy import WorkingCopy

pytestmark = directory

SHARED = ("+Stages=USD/*.usda", "LedgerDirectory=Ledger")


@pytest.fixture
def exported(studio):
    """A level uses a mesh whose stage was exported again, and the policy has only now named a shared ledger."""
    studio.warm("a", "b")
    studio.editor.place_mesh("/Game/Set", studio.entry("a").path)
    studio.stage("a", revision=1)
    studio.policy(*SHARED)
    return studio


def codes(studio):
    return [finding.code for finding in studio.files.check().findings]


def test_the_check_fails_with_that_one_finding_and_does_not_call_the_stages_never_warmed(exported):
    assert codes(exported) == ["ledger-not-moved"]
    assert not exported.files.check().ok


def test_ignoring_that_finding_does_not_make_the_check_pass(exported):
    exported.policy(*SHARED, "[Check]", "+Ignore=ledger-not-moved")
    assert not exported.files.check().ok


def test_a_warm_copies_the_ledger_so_that_the_old_mesh_is_still_noticed(exported):
    warmed = exported.cache.warm()
    assert [stage.outcome for stage in warmed.stages] == ["warmed", "unchanged"]
    assert codes(exported) == ["earlier-revision"]
    shared_files = {file for file in (exported.root / "Ledger").rglob("*") if file.is_file()}
    assert shared_files <= set(warmed.changed_files)


def test_a_plan_copies_nothing_and_the_fix_goes_on_to_relink(exported):
    exported.policy(*SHARED, "+Relink=/Game/Set")
    assert "Would copy this machine's ledger" in str(exported.files.fix())
    assert not (exported.root / "Ledger").exists()
    fixed = exported.cache.fix(apply=True)
    assert [row.package for row in fixed.caches[0].relink.relink] == ["/Game/Set"]
    assert codes(exported) == []


def test_a_copy_that_was_interrupted_is_taken_up_again(exported, monkeypatch):
    write = WorkingCopy.write

    def fill_the_disk_at_the_second_record(self, file, data):
        if file.name.startswith("b-"):
            raise OSError("No space left on device")
        write(self, file, data)

    with monkeypatch.context() as patch:
        patch.setattr(WorkingCopy, "write", fill_the_disk_at_the_second_record)
        with pytest.raises(Exception, match="No space left"):
            exported.cache.warm()
    assert len(list((exported.root / "Ledger").rglob("*.json"))) == 1
    assert codes(exported) == ["ledger-not-moved"]
    assert [stage.outcome for stage in exported.cache.warm().stages] == ["warmed", "unchanged"]


def test_a_ledger_that_the_team_already_shares_is_not_mixed_with_this_machines(studio):
    studio.policy("LedgerDirectory=Ledger")
    studio.warm("a")
    studio.policy()
    studio.warm("b")
    studio.policy("LedgerDirectory=Ledger")
    studio.warm("a")
    assert [file.name[0] for file in (studio.root / "Ledger").rglob("*.json")] == ["a"]
