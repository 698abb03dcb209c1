"""Loading a value into a property whose type has changed since the value was saved."""

from __future__ import annotations

import struct
from typing import Any

from fake_unreal.core.base.guard import EngineCrash
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.persistence.property_types import NUMBER_LAYOUTS, path_of
from fake_unreal.values import Name, Text

_REALS = ("FloatProperty", "DoubleProperty")
_INTEGERS = ("ByteProperty", "IntProperty", "Int64Property")
_CONTAINERS = ("ArrayProperty", "SetProperty", "MapProperty", "OptionalProperty")
# What each kind of property loads from, apart from its own kind (ConvertFromType).
_SOURCES = {
    "BoolProperty": _INTEGERS,
    "ByteProperty": (*_INTEGERS, "BoolProperty"),
    **dict.fromkeys(("IntProperty", "Int64Property", *_REALS), (*_INTEGERS, *_REALS, "BoolProperty")),
    "TextProperty": ("StrProperty", "NameProperty"),
    "NameProperty": ("StrProperty", "TextProperty"),
    "StrProperty": ("TextProperty",),
}
_TEXT_TYPES = {"StrProperty": str, "NameProperty": Name, "TextProperty": Text}


def can_convert(saved: TypeName, declared: TypeName) -> bool:
    """Return whether tagged serialization loads a value of one type into a property of another."""
    if saved.name != declared.name:
        return saved.name in _SOURCES.get(declared.name, ())
    if saved.name in _CONTAINERS:
        return all(map(can_convert, saved.parameters, declared.parameters))
    return path_of(saved) == path_of(declared)


def is_compatible(saved: TypeName, declared: TypeName) -> bool:
    """Return whether a public value is copied (PropertyAccessUtil.cpp, ArePropertiesCompatible)."""
    if saved.name != declared.name:
        return saved.name in _REALS and declared.name in _REALS
    if saved.name in _CONTAINERS:
        return all(map(is_compatible, saved.parameters, declared.parameters))
    if saved.name == "StructProperty" and path_of(saved) != path_of(declared):
        # The engine does not look, and copies the bytes. What follows from that cannot be foreseen.
        raise EngineCrash(f"A {path_of(saved)} was copied over a {path_of(declared)}.")
    return True


def converted(value: Any, saved: TypeName, declared: TypeName) -> Any:
    """Return a loaded value as the declared type has it. `can_convert` must hold."""
    if saved == declared:
        return value
    if isinstance(value, (list, set)):
        return type(value)(converted(item, saved.parameters[0], declared.parameters[0]) for item in value)
    if isinstance(value, dict):
        (saved_key, saved_item), (key_type, item_type) = saved.parameters, declared.parameters
        return {
            converted(key, saved_key, key_type): converted(item, saved_item, item_type) for key, item in value.items()
        }
    if declared.name in _TEXT_TYPES:
        return _TEXT_TYPES[declared.name](str(value))
    if declared.name in NUMBER_LAYOUTS:
        is_negative_byte = saved.name == "ByteProperty" and value > 127
        return _cast(value - 256 if is_negative_byte else value, declared.name)
    return value


def _cast(number: float, kind: str) -> Any:
    layout = NUMBER_LAYOUTS[kind]
    if kind in _INTEGERS:
        size = struct.calcsize(layout)
        return struct.unpack(layout, (int(number) % 256**size).to_bytes(size, "little"))[0]
    return struct.unpack(layout, struct.pack(layout, number))[0]
