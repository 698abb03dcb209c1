"""The engine's type for a property. A game's class declares none here, so it follows from the property's value."""

from __future__ import annotations

import hashlib
import zlib
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.formats.properties import TypeName, cpp_name
from fake_unreal.values import EnumBase, Maybe, Name, SoftObjectPath, Struct, StructBase, Text, type_objects
from fake_unreal.values.gameplay import Choice, Typed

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
NUMBER_LAYOUTS = {
    "BoolProperty": "<?",
    "ByteProperty": "<B",
    "IntProperty": "<i",
    "Int64Property": "<q",
    "FloatProperty": "<f",
    "DoubleProperty": "<d",
}
# By the kind of a `Typed`.
_DECLARED_KINDS = {"byte": "ByteProperty", "int64": "Int64Property", "float": "FloatProperty"}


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


def declared_type(default: Any, typed: Typed | None) -> TypeName:
    """Return the type of a property, from its default and its declaration if it has one."""
    return TypeName(_DECLARED_KINDS[typed.kind]) if typed and typed.kind in _DECLARED_KINDS else type_of(default)


def path_of(type_name: TypeName) -> str:
    """Return the path of the struct or the enum that a property holds. It is empty for any other property."""
    if type_name.name not in ("StructProperty", "EnumProperty") or not type_name.parameters[0].parameters:
        return ""
    inner = type_name.parameters[0]
    return f"{inner.parameters[0].name}.{inner.name}"


def type_of(value: Any, default: Any = None) -> TypeName:
    """Return the type of a property that holds this value. An empty container goes by the property's `default`."""
    if type(value) in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[type(value)]
    if isinstance(value, (list, set, dict)):
        return _container_type(value, value or default)
    if isinstance(value, Maybe):
        return TypeName("OptionalProperty", (type_of(value.example),))
    if isinstance(value, (EnumBase, Choice)):
        enum_type = _type_at(value.path if isinstance(value, Choice) else type_objects.enum_path(type(value).__name__))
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
    return value._path if isinstance(value, Struct) else type_objects.struct_path(type(value).__name__)


def attributes_by_member_name(value: StructBase) -> dict[str, str]:
    """Return the Python attribute behind each name that a struct's members are saved under."""
    attributes = [name for name in vars(value) if name != "_path"]
    if not isinstance(value, Struct):
        return {cpp_name(name): name for name in attributes}
    if value._path.startswith("/Script/"):
        return {name: name for name in attributes}
    return {_member_name(name, type_of(vars(value)[name])): name for name in attributes}


def _member_name(label: str, type_name: TypeName) -> str:
    """The members of a Blueprint struct end in a number and a GUID. The number changes along with a member's type."""
    number = zlib.crc32(type_name.name.encode()) % 100
    return f"{label}_{number}_{hashlib.md5(label.encode()).hexdigest().upper()}"
