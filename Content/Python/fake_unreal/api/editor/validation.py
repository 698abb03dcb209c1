"""Data validators that a script defines."""

from __future__ import annotations

from fake_unreal.api.common.objects import Object
from fake_unreal.api.common.subsystems import EditorSubsystem
from fake_unreal.core.base.guard import EnsureFailed
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages.validation import Verdict
from fake_unreal.core.session import current
from fake_unreal.values import Array, Text, array_of
from fake_unreal.values.validation import DataValidationResult, DataValidationUsecase


class EditorValidatorBase(Object):
    """The engine calls a subclass's `k2_` methods only if `ufunction(override=True)` and `uclass` have marked them."""

    _module = "DataValidation"
    _properties = {"is_enabled": True, "only_print_custom_message": False}

    @classmethod
    def _make_state(cls, obj: Obj) -> Verdict:
        return Verdict()

    @property
    def _verdict(self) -> Verdict:
        return self._obj.state

    def _signed(self, message: Text | str) -> str:
        is_bare = self._obj.props["onlyprintcustommessage"]
        return str(message) if is_bare else f"{message}. ({self._obj.klass.name})"

    def k2_can_validate(self, usecase: DataValidationUsecase) -> bool:
        return True

    def k2_can_validate_asset(self, asset: Object) -> bool:
        return False

    def k2_validate_loaded_asset(self, asset: Object) -> DataValidationResult:
        """Up to 5.5 what this returns is ignored."""
        return DataValidationResult.NOT_VALIDATED

    def asset_passes(self, asset: Object) -> None:
        if self._verdict.result is DataValidationResult.INVALID:
            raise EnsureFailed("asset_passes was called after asset_fails.")
        self._verdict.result = DataValidationResult.VALID

    def asset_fails(self, asset: Object, message: Text | str) -> None:
        self._verdict.errors.append(self._signed(message))
        self._verdict.result = DataValidationResult.INVALID

    def asset_warning(self, asset: Object, message: Text | str) -> None:
        """This decides nothing."""
        self._verdict.warnings.append(self._signed(message))

    def get_validation_result(self) -> DataValidationResult:
        return self._verdict.result


class EditorValidatorSubsystem(EditorSubsystem):
    """It keeps one validator of each class, until the editor quits."""

    _module = "DataValidation"

    def add_validator(self, validator: EditorValidatorBase) -> None:
        if validator is not None:
            current().validators.add(validator._obj)

    def is_object_valid(
        self, object: Object, validation_usecase: DataValidationUsecase
    ) -> tuple[DataValidationResult, Array[Text], Array[Text]]:
        """Return the result, the errors and the warnings. This works in a commandlet too, and ignores the log."""
        validation = current().validators.validate(object._obj, validation_usecase, captures_log=False)
        return validation.result, array_of(map(Text, validation.errors)), array_of(map(Text, validation.warnings))

    def remove_validator(self, validator: EditorValidatorBase) -> None:
        if validator is not None:
            current().validators.remove(validator._obj)
