from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.project.working_copy import FileChanges


def test_a_result_tells_added_from_edited_from_deleted_as_they_were_when_it_ended(project):
    edited, deleted, replaced = (project.write(name, "old") for name in ("edited", "deleted", "replaced"))
    added, passing, named_late = (project.root / name for name in ("added", "passing", "named late"))

    def command():
        changes = FileChanges()
        changes.note([edited, deleted, replaced, added, passing])
        passing.touch()
        for file in (deleted, replaced, passing):
            file.unlink()
        changes.note([replaced])
        for file in (edited, replaced, added, named_late):
            file.write_text("new")
        changes.note([named_late], existed=False)
        assert (len(changes), changes[0]) == (5, edited)
        return Message("Done.", {}, changes)

    result = Context(lambda: None).finish(command)
    added.unlink()
    assert result.changed_files == [edited, deleted, replaced, added, named_late]
    assert result.to_json()["changed_files"] == sorted(map(str, result.changed_files))
    assert result.to_json()["changes"] == {
        "added": [str(added), str(named_late)],
        "edited": [str(edited), str(replaced)],
        "deleted": [str(deleted)],
    }


def test_a_result_that_has_a_changes_key_of_its_own_keeps_it():
    assert Message("Done.", {"changes": ["a rename"]}, FileChanges()).to_json()["changes"] == ["a rename"]
