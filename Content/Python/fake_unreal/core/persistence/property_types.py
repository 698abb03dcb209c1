"""The engine's type for a property. A game's class declares none here, so it follows from the property's value."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.formats.properties import TypeName, cpp_name
from fake_unreal.values import EnumBase, Maybe, Name, SoftObjectPath, Struct, StructBase, Text

_SIMPLE_TYPES: dict[type, TypeName] = {
    bool: TypeName("BoolProperty"),
    int: TypeName("IntProperty"),
    float: TypeName("DoubleProperty"),
    Name: TypeName("NameProperty"),
    str: TypeName("StrProperty"),
    Text: TypeName("TextProperty"),
    SoftObjectPath: TypeName("SoftObjectProperty"),
}
# The `struct` format of each kind of number.
NUMBER_LAYOUTS = {"BoolProperty": "<?", "IntProperty": "<i", "DoubleProperty": "<d"}


@dataclass(frozen=True)
class NativeStruct:
    """A struct that is saved as plain numbers, and not as tags."""

    layout: str
    members: tuple[str, ...]


NATIVE_STRUCTS = {
    "Vector": NativeStruct("<3d", ("x", "y", "z")),
    "Rotator": NativeStruct("<3d", ("pitch", "yaw", "roll")),
    "Quat": NativeStruct("<4d", ("x", "y", "z", "w")),
    "LinearColor": NativeStruct("<4f", ("r", "g", "b", "a")),
    "Guid": NativeStruct("<4i", ("a", "b", "c", "d")),
}


def type_of(value: Any, default: Any = None) -> TypeName:
    """Return the type of a property that holds this value. An empty container goes by the property's `default`."""
    if type(value) in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[type(value)]
    if isinstance(value, (list, set, dict)):
        return _container_type(value, value or default)
    if isinstance(value, Maybe):
        return TypeName("OptionalProperty", (type_of(value.example),))
    if isinstance(value, EnumBase):
        enum_type = _type_at(f"/Script/Engine.E{type(value).__name__}")
        return TypeName("EnumProperty", (enum_type, TypeName("ByteProperty")))
    if isinstance(value, SoftObjectPath):
        return _SIMPLE_TYPES[SoftObjectPath]
    if isinstance(value, StructBase):
        return TypeName("StructProperty", (_type_at(_struct_path(value)),))
    return TypeName("ObjectProperty")


def _container_type(container: Any, sample: Any) -> TypeName:
    """The elements are like those of `sample`. If that has none, they are whole numbers."""
    if isinstance(container, dict):
        first_key, first_value = next(iter(sample.items())) if sample else (0, 0)
        return TypeName("MapProperty", (type_of(first_key), type_of(first_value)))
    first = next(iter(sample)) if sample else 0
    return TypeName("SetProperty" if isinstance(container, set) else "ArrayProperty", (type_of(first),))


def _type_at(path: str) -> TypeName:
    """A struct or an enum is named by its own name, with its package as a parameter."""
    package, _, name = path.partition(".")
    return TypeName(name, (TypeName(package),))


def _struct_path(value: StructBase) -> str:
    if isinstance(value, Struct):
        return value._path
    name = type(value).__name__
    module = "GameplayTags" if name.startswith("Gameplay") else "CoreUObject"
    return f"/Script/{module}.{name}"


def attributes_by_member_name(value: StructBase) -> dict[str, str]:
    """Return the Python attribute behind each name that a struct's members are saved under."""
    attributes = [name for name in vars(value) if name != "_path"]
    if not isinstance(value, Struct):
        return {cpp_name(name): name for name in attributes}
    if value._path.startswith("/Script/"):
        return {name: name for name in attributes}
    # The members of a Blueprint struct end in a number and a GUID.
    return {
        f"{name}_{number}_{hashlib.md5(name.encode()).hexdigest().upper()}": name
        for number, name in enumerate(attributes, start=2)
    }
