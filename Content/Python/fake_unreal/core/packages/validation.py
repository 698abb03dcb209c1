"""Data validation: the validators that scripts add, and when they are asked (EditorValidatorSubsystem.cpp)."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base.guard import CallGate, EnsureFailed
from fake_unreal.core.objects.obj import Klass, Obj, State
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.packages.packages import Packages
from fake_unreal.values.validation import DataValidationResult, DataValidationUsecase

# The shapes that go only by `asset_passes` and `asset_fails`, and not by what a validator returns.
_IGNORE_RETURNED_RESULT = ("5.4", "5.5")


@dataclass(frozen=True)
class Validation:
    """What the validators said of one asset."""

    asset: str
    usecase: DataValidationUsecase
    result: DataValidationResult
    errors: list[str]
    warnings: list[str]

    @property
    def failed(self) -> bool:
        return self.result is DataValidationResult.INVALID


class Verdict(State):
    """The state of a validator: what it has said of the asset that it is being asked about."""

    def __init__(self) -> None:
        self.result = DataValidationResult.NOT_VALIDATED
        self.errors: list[str] = []
        self.warnings: list[str] = []


def _combined(*results: DataValidationResult) -> DataValidationResult:
    for result in (DataValidationResult.INVALID, DataValidationResult.VALID):
        if result in results:
            return result
    return DataValidationResult.NOT_VALIDATED


def _problems_among(log_lines: list[str]) -> list[str]:
    """Return the warnings and the errors. Their level follows their category."""
    return [line for line in log_lines if line.split(": ")[1] in ("Warning", "Error")]


class Validators:
    """Validates what was saved on the next tick, which a commandlet never has."""

    def __init__(self, packages: Packages, gate: CallGate) -> None:
        self._packages = packages
        self._runtime = packages.runtime
        self._gate = gate
        # The engine keeps one validator of each class.
        self._by_class: dict[Klass, Obj] = {}
        self._saved_packages: list[str] = []
        self.history: list[Validation] = []
        packages.on_saved.append(self._package_saved)

    def add(self, validator: Obj) -> None:
        """Register a validator, in place of any other of its class."""
        self.remove(validator)
        validator.rooted = True
        self._by_class[validator.klass] = validator

    def remove(self, validator: Obj) -> None:
        """Unregister the validator of that one's class."""
        if registered := self._by_class.pop(validator.klass, None):
            registered.rooted = False

    def _package_saved(self, package: str) -> None:
        if not self._saved_packages:
            self._runtime.next_tick.append(self._validate_saved_packages)
        self._saved_packages.append(package)

    def _validate_saved_packages(self) -> None:
        saved = self._saved_packages
        self._saved_packages = []
        if self._by_class:
            self.validate_packages(saved, DataValidationUsecase.SAVE)

    def validate_packages(self, packages: Iterable[str], usecase: DataValidationUsecase) -> list[Validation]:
        """Validate the asset of each package. An external actor stands for its map. After a save nothing is loaded."""
        headers = filter(None, map(self._packages.registry.header, packages))
        paths = dict.fromkeys(header.object_path.partition(":")[0] for header in headers)
        find = self._packages.find_asset if usecase is DataValidationUsecase.SAVE else self._packages.load
        validations = [self.validate(asset, usecase, captures_log=True) for asset in map(find, paths) if asset]
        for validation in validations:
            for level, messages in (("Error", validation.errors), ("Warning", validation.warnings)):
                for message in messages:
                    self._runtime.log.write("AssetCheck", level, f"{validation.asset} {message}")
        self.history += validations
        return validations

    def validate(self, asset: Obj, usecase: DataValidationUsecase, captures_log: bool) -> Validation:
        """Ask every validator about an asset. With `captures_log`, even a warning in the log makes it invalid."""
        log_length = len(self._runtime.log.lines)
        enabled = [validator for validator in self._by_class.values() if validator.props["isenabled"]]
        verdicts = [self._ask(validator, asset, usecase) for validator in enabled]
        result = _combined(*(verdict.result for verdict in verdicts))
        errors = []
        warnings = []
        for verdict in verdicts:
            errors += verdict.errors
            warnings += verdict.warnings
        logged = _problems_among(self._runtime.log.lines[log_length:])
        if captures_log and logged:
            result = DataValidationResult.INVALID
            errors += logged
        return Validation(asset.path, usecase, result, errors, warnings)

    def _ask(self, validator: Obj, asset: Obj, usecase: DataValidationUsecase) -> Verdict:
        """Run one validator on an asset (EditorValidatorBase.cpp)."""
        verdict = Verdict()
        validator.state = verdict
        if not self._call(validator, "k2_can_validate", usecase, default=True):
            return verdict
        if not self._call(validator, "k2_can_validate_asset", wrap(asset), default=False):
            return verdict
        undecided = DataValidationResult.NOT_VALIDATED
        returned = self._call(validator, "k2_validate_loaded_asset", wrap(asset), default=undecided)
        if _combined(returned, verdict.result) is undecided:
            raise EnsureFailed(f"The validator {validator.klass.name} gave no result for {asset.path}.")
        if self._runtime.launch.version not in _IGNORE_RETURNED_RESULT:
            verdict.result = _combined(returned, verdict.result)
        return verdict

    def _call(self, validator: Obj, name: str, argument: Any, default: Any) -> Any:
        """Call a script's override, if it is marked as one. An exception in it only goes to the log."""
        face = validator.klass.face
        overrides = (vars(base).get("_overrides", {}) for base in face.__mro__)
        override = next((each[name] for each in overrides if name in each), None)
        if override is None:
            return default
        try:
            answer = self._gate.call_script(override, wrap(validator), argument)
            if not isinstance(answer, type(default)):
                raise TypeError(f"{name} returned {answer!r}, which is no {type(default).__name__}.")
        except Exception:
            self._runtime.log.write("LogPython", "Error", traceback.format_exc())
            # The engine is left with a result that is all zeros.
            return type(default)(0)
        return answer
