"""The base of the engine's structs, and the plain ones of CoreUObject."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Callable, TypeVar

from fake_unreal.core.base.guard import Exposed
from fake_unreal.values import type_objects
from fake_unreal.values.enums import PropertyAccessChangeNotifyMode
from fake_unreal.values.text import Name

T = TypeVar("T")


@dataclass
class StructBase(Exposed):
    """The base of every engine struct. Its members are its instance attributes."""

    # Of a struct that a script has read from a property: the function that edits the object which holds it. A slot
    # keeps it from being taken for a member.
    __slots__ = ("_edit_owner",)

    def _belong_to(self, edit_owner: Callable[[Any], None]) -> None:
        object.__setattr__(self, "_edit_owner", edit_owner)

    @classmethod
    def static_struct(cls) -> type_objects.TypeObject:
        return type_objects.providers[0]("ScriptStruct", type_objects.struct_path(cls.__name__))

    def copy(self: T) -> T:
        return copy_of(self)

    def get_editor_property(self, name: Name | str) -> Any:
        return vars(self)[self._member(name)]

    def set_editor_property(self, name: Name | str, value: object, notify_mode: object = None) -> None:
        """Unlike assigning to an attribute, this tells the object that the struct was read from."""
        edit_owner = getattr(self, "_edit_owner", None)
        if edit_owner is None or notify_mode is PropertyAccessChangeNotifyMode.NEVER:
            vars(self)[self._member(name)] = value
            return
        edited = copy_of(self)
        vars(edited)[self._member(name)] = value
        edit_owner(edited)

    def _member(self, name: Name | str) -> str:
        """Return the attribute that a Python name or a C++ name stands for. Python drops the `b` of a bool's name."""
        spellings = (str(name).replace("_", "").lower(), re.sub(r"^b(?=[A-Z])", "", str(name)).lower())
        for member in vars(self):
            if member.replace("_", "").lower() in spellings:
                return member
        raise Exception(f"{type(self).__name__}: Failed to find property '{name}'")

    def export_text(self) -> str:
        members = ",".join(f"{name}={value}" for name, value in vars(self).items())
        return f"({members})"

    def import_text(self, content: str) -> bool:
        for name, text in re.findall(r"(\w+)=([^,)]*)", content):
            kind = type(vars(self)[name])
            value = text == "True" if kind is bool else kind(text)
            setattr(self, name, value)
        return True


def copy_of(value: T) -> T:
    """Return a copy of a struct or a container, which the engine passes by value. Anything else is left as it is."""
    # Every new object copies its defaults, and `copy.deepcopy` is several times slower.
    duplicate: Any = value
    if isinstance(value, list):
        duplicate = [copy_of(item) for item in value]
    elif isinstance(value, StructBase):
        duplicate = object.__new__(type(value))
        vars(duplicate).update(copy_of(vars(value)))
    elif isinstance(value, dict):
        duplicate = {name: copy_of(item) for name, item in value.items()}
    elif isinstance(value, set):
        duplicate = set(value)
    return duplicate


@dataclass
class LinearColor(StructBase):
    r: float = 0.0
    g: float = 0.0
    b: float = 0.0
    a: float = 0.0


@dataclass(init=False)
class Guid(StructBase):
    a: int
    b: int
    c: int
    d: int

    def __init__(self) -> None:
        self.a = self.b = self.c = self.d = 0


class SoftObjectPath(StructBase):
    """A path to an object that need not be loaded. As in the engine, only `export_text` gives it as a text."""

    def __init__(self, path_string: str = "") -> None:
        self._path = path_string

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SoftObjectPath) and other._path.lower() == self._path.lower()

    def __repr__(self) -> str:
        return "<Struct 'SoftObjectPath' {}>"

    def export_text(self) -> str:
        return self._path or "None"


class SoftClassPath(SoftObjectPath):
    """A path to a class that need not be loaded."""


@dataclass
class TopLevelAssetPath(StructBase):
    """The path of a class or an asset, as its package and its name."""

    package_name: Name | str = ""
    asset_name: Name | str = ""

    def __post_init__(self) -> None:
        self.package_name = Name(self.package_name)
        self.asset_name = Name(self.asset_name)


@dataclass
class DirectoryPath(StructBase):
    path: str = ""


@dataclass
class FilePath(StructBase):
    file_path: str = ""
