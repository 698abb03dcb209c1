"""Controls for data validation."""

from __future__ import annotations

from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.packages.validation import Validation
from fake_unreal.handle.life import LifeControls
from fake_unreal.values.validation import DataValidationUsecase


class ValidationControls(LifeControls):
    """What the Data Validation log shows."""

    @property
    def validations(self) -> list[Validation]:
        """What the validators have said of each asset that was saved or submitted, the latest last."""
        return self._session.validators.history

    def validate_for_submit(self, *packages: str) -> list[Validation]:
        """Load and validate packages as the changelist window does. It refuses the submit if any has `failed`."""
        return self._session.validators.validate_packages(map(package_of, packages), DataValidationUsecase.PRE_SUBMIT)
