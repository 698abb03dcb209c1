"""The enums of data validation."""

from fake_unreal.values.enums import EnumBase


class DataValidationResult(EnumBase):
    INVALID = 0
    VALID = 1
    NOT_VALIDATED = 2


class DataValidationUsecase(EnumBase):
    NONE = 0
    MANUAL = 1
    COMMANDLET = 2
    SAVE = 3
    PRE_SUBMIT = 4
    SCRIPT = 5
