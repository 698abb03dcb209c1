"""What a script's saves do in source control, and when a force delete fails."""

import pytest

from fake_unreal import EngineCrash
from studio import latest

OLD, GONE, NEW = "/Game/Old", "/Game/Gone", "/Game/New"


@pytest.fixture
def perforce(engine):
    for path in (OLD, GONE):
        engine.editor.create_asset(path)
    server = engine.editor.use_perforce()
    server.submit(engine.content)
    return server


@latest
def test_a_save_checks_a_file_out_marks_a_new_one_for_add_and_reverts_a_delete(engine, perforce):
    assets = [engine.load(OLD), engine.load(GONE), engine.load(engine.editor.create_asset(NEW, save=False))]
    engine.unreal.SourceControl.mark_files_for_delete([str(engine.file(GONE))])
    assert engine.unreal.EditorAssetLibrary.save_loaded_assets(assets, False)
    assert {file.stem: action for file, action in perforce.opened.items()} == {
        "Old": "edit",
        "Gone": "edit",
        "New": "add",
    }


@latest
def test_the_command_line_can_leave_an_editor_without_a_provider(engine, perforce):
    engine.editor.restart(command_line="-unattended -SCCProvider=None")
    engine.editor.create_asset(NEW)
    assert not engine.save(engine.load(OLD))
    assert (engine.unreal.SourceControl.is_enabled(), perforce.opened) == (False, {})
    engine.editor.restart(command_line="")
    assert engine.unreal.SourceControl.is_enabled()


@latest
def test_a_wrapper_does_not_block_a_delete_and_is_emptied(engine):
    held = engine.load(engine.editor.create_asset(OLD))
    assert engine.unreal.EditorAssetLibrary.delete_asset(OLD)
    assert not engine.file(OLD).exists()
    with pytest.raises(Exception, match="ObjectInstance is null"):
        held.get_name()


@pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
@pytest.mark.parametrize("commandlet", [False, True])
def test_a_reference_that_survives_stops_a_delete_and_crashes_a_5_5_commandlet(engine, commandlet):
    engine.editor.restart(commandlet=commandlet)
    engine.editor.hold_asset(engine.editor.create_asset(OLD))
    if commandlet and engine.editor.version == "5.5":
        with pytest.raises(EngineCrash):
            engine.unreal.EditorAssetLibrary.delete_asset(OLD)
    else:
        assert not engine.unreal.EditorAssetLibrary.delete_asset(OLD)
    assert engine.file(OLD).exists()
