"""The base of the engine's enums, and those of the engine itself."""

import enum


class EnumBase(enum.Enum):
    """The base of every engine enum."""


class ComponentMobility(EnumBase):
    STATIC = 0
    STATIONARY = 1
    MOVABLE = 2


class PropertyAccessChangeNotifyMode(EnumBase):
    DEFAULT = 0
    NEVER = 1
    ALWAYS = 2
