"""Data validators that a script defines: when they run, and what decides their result."""

import pytest

from fake_unreal import EnsureFailed
from studio import latest

ROCK, MAP = "/Game/Rock", "/Game/Dock"


def add_validator(unreal, validate, is_marked=True):
    mark = unreal.ufunction(override=True) if is_marked else lambda method: method

    @unreal.uclass()
    class Picky(unreal.EditorValidatorBase):
        @mark
        def k2_can_validate_asset(self, asset):
            return True

        @mark
        def k2_validate_loaded_asset(self, asset):
            return validate(self, asset) or unreal.DataValidationResult.NOT_VALIDATED

    unreal.get_editor_subsystem(unreal.EditorValidatorSubsystem).add_validator(Picky())
    unreal.SystemLibrary.execute_console_command(None, "obj gc")


def fail(validator, asset):
    validator.asset_warning(asset, "Odd")
    validator.asset_fails(asset, "Wrong")


@latest
def test_a_save_is_validated_on_the_next_tick_and_is_not_blocked(engine):
    add_validator(engine.unreal, fail)
    path = engine.editor.create_asset(ROCK)
    assert (engine.file(ROCK).exists(), engine.editor.validations) == (True, [])
    engine.editor.tick(2)
    (said,) = engine.editor.validations
    assert (said.asset, said.failed, said.errors, said.warnings) == (path, True, ["Wrong. (Picky)"], ["Odd. (Picky)"])
    assert said.usecase is engine.unreal.DataValidationUsecase.SAVE


@latest
def test_a_commandlet_validates_only_when_a_script_asks(engine):
    engine.editor.restart(commandlet=True)
    unreal = engine.unreal
    add_validator(unreal, fail)
    rock = engine.load(engine.editor.create_asset(ROCK))
    subsystem = unreal.get_editor_subsystem(unreal.EditorValidatorSubsystem)
    result, errors, _ = subsystem.is_object_valid(rock, unreal.DataValidationUsecase.SCRIPT)
    assert (result, errors, engine.editor.validations) == (unreal.DataValidationResult.INVALID, ["Wrong. (Picky)"], [])


def test_up_to_5_5_the_returned_result_is_ignored(engine):
    add_validator(engine.unreal, lambda *_: engine.unreal.DataValidationResult.INVALID)
    (said,) = engine.editor.validate_for_submit(engine.editor.create_asset(ROCK))
    assert said.failed == (engine.editor.version not in ("5.4", "5.5"))


@latest
def test_an_external_actor_is_validated_as_its_map_which_only_a_submit_loads(engine):
    add_validator(engine.unreal, fail)
    engine.editor.place_mesh(MAP, engine.editor.create_mesh(ROCK), name="A", external=True)
    engine.editor.tick()
    assert [said.asset for said in engine.editor.validations] == [f"{ROCK}.Rock"]
    (said,) = engine.editor.validate_for_submit("/Game/__ExternalActors__/Dock/0/A")
    assert (said.asset, said.usecase) == (f"{MAP}.Dock", engine.unreal.DataValidationUsecase.PRE_SUBMIT)


@pytest.mark.parametrize("unreal_version", ["5.5"])
@pytest.mark.parametrize("noise", ["none", "warning", "exception"])
def test_a_warning_in_the_log_or_an_exception_fails_an_asset_that_passed(engine, noise):
    def validate(validator, asset):
        validator.asset_passes(asset)
        if noise == "warning":
            engine.unreal.log_warning("Careful.")
        if noise == "exception":
            raise KeyError(noise)

    add_validator(engine.unreal, validate)
    (said,) = engine.editor.validate_for_submit(engine.editor.create_asset(ROCK))
    assert said.failed == (noise != "none")


@latest
@pytest.mark.parametrize("calls", [[], [fail, lambda validator, asset: validator.asset_passes(asset)]])
def test_deciding_nothing_or_passing_after_failing_trips_an_ensure(engine, calls):
    def validate(validator, asset):
        for call in calls:
            call(validator, asset)

    add_validator(engine.unreal, validate)
    with pytest.raises(EnsureFailed):
        engine.editor.validate_for_submit(engine.editor.create_asset(ROCK))


@latest
def test_a_method_that_is_not_marked_is_never_called_and_a_misspelt_override_is_refused(engine):
    unreal = engine.unreal
    add_validator(unreal, fail, is_marked=False)
    (said,) = engine.editor.validate_for_submit(engine.editor.create_asset(ROCK))
    assert said.result is unreal.DataValidationResult.NOT_VALIDATED
    misspelt = type("Misspelt", (unreal.EditorValidatorBase,), {"check": unreal.ufunction(override=True)(lambda _: 0)})
    with pytest.raises(Exception, match="no method was found to override"):
        unreal.uclass()(misspelt)
