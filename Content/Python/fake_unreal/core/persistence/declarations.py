"""How the type of a game's property is described: in a Blueprint's package, and in the docstring of a Python type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fake_unreal.core.formats.blueprint_exports import CONTAINERS
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.persistence.property_types import attributes_by_member_name, declared_type, path_of
from fake_unreal.values import Maybe, Struct
from fake_unreal.values.gameplay import Choice, Typed

_PIN_CATEGORIES = {
    "BoolProperty": ("bool", "None"),
    "ByteProperty": ("byte", "None"),
    "IntProperty": ("int", "None"),
    "Int64Property": ("int64", "None"),
    "FloatProperty": ("real", "float"),
    "DoubleProperty": ("real", "double"),
    "NameProperty": ("name", "None"),
    "StrProperty": ("string", "None"),
    "TextProperty": ("text", "None"),
    "EnumProperty": ("byte", "None"),
    "StructProperty": ("struct", "None"),
    "ObjectProperty": ("object", "None"),
    "SoftObjectProperty": ("softobject", "None"),
}
_PYTHON_NAMES = {
    "BoolProperty": "bool",
    "ByteProperty": "uint8",
    "IntProperty": "int32",
    "Int64Property": "int64",
    "FloatProperty": "float",
    "DoubleProperty": "double",
    "NameProperty": "Name",
    "StrProperty": "str",
    "TextProperty": "Text",
}


def variable(name: str, default: Any, typed: Typed | None) -> tuple[str, int, list[tuple[str, str, str]]]:
    """Return a Blueprint's variable, as `blueprint_exports.variable_tags` takes it."""
    type_name = declared_type(default, typed)
    if typed and typed.class_path:
        return name, 0, [(typed.kind, "None", typed.class_path)]
    if type_name.name in CONTAINERS:
        return name, CONTAINERS[type_name.name], [_pin(element) for element in type_name.parameters]
    return name, 0, [_pin(type_name)]


def _pin(type_name: TypeName) -> tuple[str, str, str]:
    """A real Blueprint cannot have an optional, so that gets a category which no reader knows."""
    category, subcategory = _PIN_CATEGORIES.get(type_name.name, ("optional", "None"))
    is_reference = category.endswith("object")
    return category, subcategory, "/Script/CoreUObject.Object" if is_reference else path_of(type_name)


def python_type_name(default: Any, typed: Typed | None) -> str:
    """Return what a docstring calls a property's type (PyGenUtil.cpp)."""
    if typed and typed.class_path:
        return "type(Class)" if typed.kind == "class" else typed.class_path.rpartition(".")[2]
    return _python_name(declared_type(default, typed))


def _python_name(type_name: TypeName) -> str:
    if type_name.name == "OptionalProperty":
        return "'undefined'"
    if type_name.name in CONTAINERS:
        elements = ", ".join(map(_python_name, type_name.parameters))
        return f"{type_name.name.removesuffix('Property')}[{elements}]"
    if type_name.name == "EnumProperty":
        return type_name.parameters[0].name.removeprefix("E")
    if type_name.name == "StructProperty":
        return type_name.parameters[0].name
    return _PYTHON_NAMES.get(type_name.name, "Object")


def types_made_in_editor(value: Any) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each struct and enum in a value that is an asset: its path, its class, and the names in its package."""
    inner: list[Any] = []
    if isinstance(value, Choice):
        names = [value.saved_name(option) for option in value.options]
        yield value.path, "/Script/Engine.UserDefinedEnum", names
    elif isinstance(value, Struct) and not value._path.startswith("/Script/"):
        members = attributes_by_member_name(value)
        yield value._path, "/Script/Engine.UserDefinedStruct", list(members)
        inner = [vars(value)[attribute] for attribute in members.values()]
    elif isinstance(value, Maybe):
        inner = [value.example]
    elif isinstance(value, (list, set, dict)):
        inner = [*value, *(value.values() if isinstance(value, dict) else ())]
    for each in inner:
        yield from types_made_in_editor(each)
