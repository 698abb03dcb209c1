"""Property values as tagged serialization writes them into a payload."""

from __future__ import annotations

import struct
from typing import Any

from fake_unreal.core.formats.binary import counted, int32, string
from fake_unreal.core.formats.properties import HAS_NATIVE_LAYOUT, IS_TRUE, TypeName, cpp_name
from fake_unreal.core.persistence.property_types import (
    NATIVE_STRUCTS,
    NUMBER_LAYOUTS,
    attributes_by_member_name,
    declared_type,
    type_of,
)
from fake_unreal.values import EnumBase, Maybe, Name, SoftObjectPath, StructBase, Text
from fake_unreal.values.gameplay import Choice, GameplayTagContainer, Typed

END_OF_TAGS = string("None")
# An FText that is not localized: its flags, no history, and that a string follows.
_INVARIANT_TEXT = struct.pack("<Ibi", 2, -1, 1)


def tag(name: str, value: Any, default: Any, private: bool, typed: Typed | None = None) -> bytes:
    """Return one property's tag.

    The writer of `private` properties saves a set or a map as its difference from the class's `default`. It also skips
    unlisted properties at every depth, so a private struct that is saved as tags has no members.
    """
    type_name = declared_type(default, typed) if typed else type_of(value, default)
    if isinstance(value, bool):
        data = b""
        flags = IS_TRUE if value else 0
    elif type_name.name in NUMBER_LAYOUTS:
        data = struct.pack(NUMBER_LAYOUTS[type_name.name], value)
        flags = 0
    else:
        data = _encode(value, private, default if private else None)
        flags = HAS_NATIVE_LAYOUT if _has_native_layout(type_name) else 0
    return string(name) + _encode_type(type_name) + int32(len(data)) + bytes([flags]) + data


def _has_native_layout(type_name: TypeName) -> bool:
    if type_name.name != "StructProperty":
        return False
    struct_name = type_name.parameters[0].name
    return struct_name in NATIVE_STRUCTS or struct_name == "GameplayTagContainer"


def _encode_type(type_name: TypeName) -> bytes:
    return string(type_name.name) + counted([_encode_type(parameter) for parameter in type_name.parameters])


def _encode(value: Any, private: bool, base: Any = None) -> bytes:
    if isinstance(value, (bool, int, float)):
        return struct.pack(NUMBER_LAYOUTS[type_of(value).name], value)
    if isinstance(value, Text):
        return _INVARIANT_TEXT + string(str(value))
    if isinstance(value, (str, Name)):
        return string(str(value))
    if isinstance(value, EnumBase):
        return string(f"E{type(value).__name__}::{cpp_name(value.name)}")
    if isinstance(value, Choice):
        return string(value.saved_name(value.value))
    if isinstance(value, (list, set, dict, Maybe)):
        return _encode_container(value, private, base)
    if isinstance(value, StructBase):
        return _encode_struct(value, private)
    # What is left is a reference to an object, or a null one.
    return string(value.path if value else "")


def _encode_container(value: Any, private: bool, base: Any) -> bytes:
    def encode_all(items: Any) -> bytes:
        return counted([_encode(item, private) for item in items])

    if isinstance(value, list):
        return encode_all(value)
    if isinstance(value, Maybe):
        return int32(False) if value.value is None else int32(True) + _encode(value.value, private)
    if isinstance(value, set):
        base = base or set()
        return encode_all(sorted(base - value, key=str)) + encode_all(sorted(value - base, key=str))
    return _encode_map(value, private, base or {})


def _encode_map(value: dict[Any, Any], private: bool, base: dict[Any, Any]) -> bytes:
    removed = [_encode(key, private) for key in base if key not in value]
    changed = [
        _encode(key, private) + _encode(item, private)
        for key, item in value.items()
        if key not in base or base[key] != item
    ]
    return counted(removed) + counted(changed)


def _encode_struct(value: StructBase, private: bool) -> bytes:
    if isinstance(value, SoftObjectPath):
        asset_path, _, sub_path = value._path.partition(":")
        package, _, asset = asset_path.partition(".")
        encoded_sub_path = sub_path.encode()
        return string(package or "None") + string(asset or "None") + int32(len(encoded_sub_path)) + encoded_sub_path
    if native := NATIVE_STRUCTS.get(type(value).__name__):
        return struct.pack(native.layout, *(getattr(value, member) for member in native.members))
    if isinstance(value, GameplayTagContainer):
        return counted([string(str(each.tag_name)) for each in value.gameplay_tags])
    if private:
        return END_OF_TAGS
    members = attributes_by_member_name(value).items()
    return b"".join(tag(name, vars(value)[attribute], None, False) for name, attribute in members) + END_OF_TAGS
