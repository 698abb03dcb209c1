"""Whether classes, properties and assets resolve in this editor, and what its properties hold."""

from __future__ import annotations

import functools
import re
from typing import Any

import unreal

from usd_cache_persistence.formats.value_types import ANY_REFERENCE, ValueType

# The engine copies each name of a field path into a buffer of this size, without checking.
_LONGEST_NAME = 1000
# The docstring of a Python type lists each property that the editor can show, with its exact type (PyGenUtil.cpp).
_DOCUMENTED_PROPERTY = re.compile(r"^\s*- ``(\w+)`` \((.+?)\):", re.MULTILINE)
_CONTAINER = re.compile(r"(Array|Set|Map)\[(.+)\]")
_KINDS_BY_PYTHON_NAME = {
    "bool": "Bool",
    "int8": "Int8",
    "uint8": "Byte",
    "int16": "Int16",
    "uint16": "UInt16",
    "int32": "Int",
    "uint32": "UInt32",
    "int64": "Int64",
    "uint64": "UInt64",
    "float": "Float",
    "double": "Double",
    "str": "Str",
    "Name": "Name",
    "Text": "Text",
}
# Python's name for a property lacks these.
_CPP_PREFIXES = re.compile(r"^(b(?=[A-Z])|In(?=[A-Z]))+")


class LiveClasses:
    """The editor's answers to `world.settings.Classes`. It remembers them, so it lives for one command only."""

    def __init__(self) -> None:
        # Each failed load is a warning in the log, so it is tried only once.
        self.exists = functools.cache(self._exists)
        self.has_property = functools.cache(self._has_property)
        self.descends = functools.cache(self._descends)
        self.type_of = functools.cache(self._type_of)
        self.class_of = functools.cache(self._class_of)
        # The Python type of each struct and enum that a property was found to hold, by its path.
        self._python_types: dict[str, Any] = {}

    def load(self, class_path: str) -> unreal.Class | None:
        return unreal.load_class(None, class_path) if self.exists(class_path) else None

    def _exists(self, class_path: str) -> bool:
        return bool(class_path and unreal.load_class(None, class_path))

    def _has_property(self, class_path: str, name: str) -> bool | None:
        """Only a property's real name counts, as for the manager. `get_editor_property` would take Open for bOpen."""
        if unreal.find_object(None, class_path) is None and not self.exists(class_path):
            return False
        if len(name) > _LONGEST_NAME or re.search("[.:]", name):
            return False
        return unreal.FieldPath(f"{class_path}:{name}").is_valid()

    def _descends(self, class_path: str, base: str) -> bool:
        child = self.load(class_path)
        parent = self.load(base)
        return bool(child and parent and unreal.MathLibrary.class_is_child_of(child, parent))

    def _class_of(self, path: str) -> str:
        found: unreal.Object | None = unreal.find_object(None, path) or unreal.load_object(None, path)
        return found.get_class().get_path_name() if found else ""

    def _type_of(self, class_path: str, name: str) -> ValueType | None:
        python_type = self._python_types.get(class_path)
        if python_type is None and (loaded := self.load(class_path)):
            python_type = unreal.get_type_from_class(loaded)
        if python_type is None:
            return None
        wanted = _CPP_PREFIXES.sub("", name).replace("_", "").lower()
        documented: list[tuple[str, str]] = _DOCUMENTED_PROPERTY.findall(python_type.__doc__ or "")
        for python_name, type_name in documented:
            if python_name.replace("_", "") == wanted:
                return self._type_named(type_name)
        return None

    def _type_named(self, name: str) -> ValueType | None:
        """Return the type that a docstring calls, for example, int32 or Map[Name, Vector]."""
        if name in _KINDS_BY_PYTHON_NAME:
            return ValueType(_KINDS_BY_PYTHON_NAME[name])
        if name.startswith("type("):
            return ValueType("Class")
        if container := _CONTAINER.fullmatch(name):
            elements = [self._type_named(part) for part in container[2].split(", ")]
            known = tuple(element for element in elements if element)
            return ValueType(container[1], elements=known) if len(known) == len(elements) else None
        return self._engine_type(getattr(unreal, name, None))

    def _engine_type(self, python_type: object) -> ValueType | None:
        if not isinstance(python_type, type):
            return None
        if issubclass(python_type, unreal.Object):
            # A soft reference to a class is described as if it held an object of the class Class.
            is_class = issubclass(python_type, unreal.Class)
            return ValueType(ANY_REFERENCE, "" if is_class else python_type.static_class().get_path_name())
        if issubclass(python_type, unreal.StructBase):
            value_type = ValueType("Struct", python_type.static_struct().get_path_name())
        elif issubclass(python_type, unreal.EnumBase):
            value_type = ValueType("Enum", python_type.static_enum().get_path_name())
        else:
            return None
        self._python_types[value_type.path] = python_type
        return value_type

    def enum_values(self, enum_path: str) -> list[str] | None:
        members: list[unreal.EnumBase] = list(self._python_types.get(enum_path, ()))
        return [member.name.lower() for member in members] or None
