"""The base of the engine's enums, and those of the engine itself."""

import enum

from fake_unreal.values import type_objects


class EnumBase(enum.Enum):
    """The base of every engine enum."""

    @classmethod
    def static_enum(cls) -> type_objects.TypeObject:
        return type_objects.providers[0]("Enum", type_objects.enum_path(cls.__name__))


class ComponentMobility(EnumBase):
    STATIC = 0
    STATIONARY = 1
    MOVABLE = 2


class PropertyAccessChangeNotifyMode(EnumBase):
    DEFAULT = 0
    NEVER = 1
    ALWAYS = 2
