"""What becomes of a saved value whose property has another type today.

A private value goes through the engine's ordinary conversions (each property's ConvertFromType). A public one is
copied only between properties of the same kind (PropertyAccessUtil.cpp, ArePropertiesCompatible).
"""

from __future__ import annotations

import enum
import re
import struct

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.value_types import ANY_REFERENCE, HARD_KINDS, REFERENCE_KINDS, ValueType
from usd_cache_persistence.world.engine_classes import is_native


class Conversion(enum.Enum):
    """From the best to the worst."""

    KEPT = 1
    # It is converted, and `fits` tells whether a value survives that.
    NARROWED = 2
    UNKNOWN = 3
    DROPPED = 4
    # The engine copies the bytes of one struct into another.
    CORRUPTS = 5


# The `struct` code of each kind of integer.
_INTEGERS = {
    "Int8": "b",
    "Byte": "B",
    "Int16": "h",
    "UInt16": "H",
    "Int": "i",
    "UInt32": "I",
    "Int64": "q",
    "UInt64": "Q",
}
_REALS = {"Float": "f", "Double": "d"}
_TEXT_CONVERSIONS = {("Str", "Text"), ("Name", "Text"), ("Str", "Name"), ("Text", "Name"), ("Text", "Str")}
_SOFT_PATH_STRUCTS = ("SoftObjectPath", "SoftClassPath")
_CORE = "/Script/CoreUObject."
# As in Vector3f and Quat4f, which load from a Vector and a Quat.
_PRECISION_SUFFIX = re.compile(r"(?<=Vector2)[fD]$|(?<=Vector4)f$|3f$|(?<=Quat)4f$")


def conversion(saved: ValueType, declared: ValueType, public: bool) -> Conversion:
    """Tell what the engine does with a value of the saved type, for a property of the declared one."""
    if saved.elements or declared.elements:
        if saved.kind != declared.kind or len(saved.elements) != len(declared.elements):
            return Conversion.DROPPED
        parts = [conversion(old, new, public) for old, new in zip(saved.elements, declared.elements)]
        # One part that does not fit stops the whole container from being copied.
        return Conversion.DROPPED if Conversion.DROPPED in parts else max(parts, key=lambda part: part.value)
    if saved.kind in REFERENCE_KINDS and declared.kind in REFERENCE_KINDS:
        return _between_references(saved.kind, declared.kind, public)
    if saved.kind == declared.kind and _is_same_path(saved.path, declared.path):
        return Conversion.KEPT
    if saved.kind in _REALS and declared.kind in _REALS:
        return Conversion.KEPT
    return _public_conversion(saved, declared) if public else _private_conversion(saved, declared)


def _is_same_path(saved: str, declared: str) -> bool:
    """A tag may have only the name of its struct or its enum."""
    return saved.lower() in (declared.lower(), short_name(declared).lower())


def _between_references(saved: str, declared: str, public: bool) -> Conversion:
    if not public:
        return Conversion.KEPT
    if declared == ANY_REFERENCE:
        return Conversion.UNKNOWN
    return Conversion.KEPT if (saved in HARD_KINDS) == (declared in HARD_KINDS) else Conversion.DROPPED


def _public_conversion(saved: ValueType, declared: ValueType) -> Conversion:
    if saved.kind == declared.kind == "Struct":
        return Conversion.CORRUPTS
    if saved.kind == "Byte" and declared.kind == "Enum":
        return Conversion.NARROWED
    # The number of one enum's value may be copied to another enum, but it means something else there.
    return Conversion.DROPPED


def _private_conversion(saved: ValueType, declared: ValueType) -> Conversion:
    if declared.kind == "Struct":
        return _to_struct(saved, declared)
    if declared.kind in _INTEGERS or declared.kind in _REALS:
        return _to_number(saved.kind, declared.kind)
    if declared.kind in ("Bool", "Enum") and (saved.kind in _INTEGERS or saved.kind == "Bool"):
        return Conversion.NARROWED
    if short_name(saved.path) in _SOFT_PATH_STRUCTS and declared.kind in REFERENCE_KINDS:
        return Conversion.UNKNOWN
    return Conversion.KEPT if (saved.kind, declared.kind) in _TEXT_CONVERSIONS else Conversion.DROPPED


def _to_number(saved: str, declared: str) -> Conversion:
    if saved in ("Bool", "Enum"):
        return Conversion.KEPT
    if saved in _INTEGERS or (saved in _REALS and declared != "Byte"):
        return Conversion.NARROWED
    return Conversion.DROPPED


def _to_struct(saved: ValueType, declared: ValueType) -> Conversion:
    """A C++ struct may have code that loads it from another type. We know that code only for the core structs."""
    name = short_name(declared.path)
    if name in _SOFT_PATH_STRUCTS or (is_native(declared.path) and not declared.path.startswith(_CORE)):
        return Conversion.UNKNOWN
    is_other_precision = _PRECISION_SUFFIX.sub("", short_name(saved.path)) == _PRECISION_SUFFIX.sub("", name)
    return Conversion.KEPT if declared.path.startswith(_CORE) and is_other_precision else Conversion.DROPPED


def fits(number: float, saved: str, declared: str) -> bool:
    """Whether a number of the saved kind is still the same as one of the declared kind, or as a Bool."""
    if declared == "Bool":
        return number in (0, 1)
    if saved == "Byte" and number > 127:
        # The engine reads a byte as a signed one when it converts it (UnrealType.h).
        return False
    layout = struct.Struct("<" + (_INTEGERS.get(declared) or _REALS[declared]))
    try:
        (converted,) = layout.unpack(layout.pack(number if declared in _REALS else int(number)))
    except (struct.error, OverflowError, ValueError):
        return False
    return converted == number
