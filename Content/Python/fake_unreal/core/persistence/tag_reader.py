"""Loading a payload's tags into the values that properties hold."""

from __future__ import annotations

import copy
import re
from dataclasses import replace
from typing import Any, Callable

from fake_unreal.core.formats.properties import IS_TRUE, TypeName
from fake_unreal.core.objects.obj import Obj, key
from fake_unreal.core.persistence.archive import Archive, SavedProperty
from fake_unreal.core.persistence.conversions import can_convert, converted
from fake_unreal.core.persistence.property_types import (
    NATIVE_STRUCTS,
    NUMBER_LAYOUTS,
    attributes_by_member_name,
    type_of,
)
from fake_unreal.values import Maybe, Name, SoftObjectPath, Struct, Text, type_named
from fake_unreal.values.gameplay import Choice, GameplayTag

# Gives the object at a path. A reference in a payload is looked up, and never loaded.
FindObject = Callable[[str], "Obj | None"]
# The history of an FText that is followed by its namespace, its key and its source string.
_LOCALIZED_TEXT = 0


def loaded_value(saved: SavedProperty, declared: TypeName, current: Any, base: Any, find: FindObject) -> Any:
    """Return what a property holds once a tag is loaded into it. A tag that cannot be converted is passed over.

    A struct's tags overwrite the members of the `current` value. A set or a map is saved as a difference from `base`.
    """
    if not can_convert(saved.type, declared):
        return current
    if saved.type.name == "BoolProperty":
        return converted(bool(saved.flags & IS_TRUE), saved.type, declared)
    # An empty container has no element to show what its elements are like.
    example = base if current in ([], {}) and base else current
    return converted(_ValueReader(saved.data, find).value(saved.type, example, base), saved.type, declared)


class _ValueReader(Archive):
    def __init__(self, data: bytes, find: FindObject) -> None:
        super().__init__(data)
        self._find = find

    def value(self, type_name: TypeName, current: Any, base: Any = None) -> Any:
        kind = type_name.name
        if kind in NUMBER_LAYOUTS:
            return self.unpack(NUMBER_LAYOUTS[kind])[0]
        if kind in ("ArrayProperty", "SetProperty", "MapProperty"):
            return self._container(type_name, current, base)
        if kind == "OptionalProperty":
            return self._optional(type_name.parameters[0], current)
        if kind == "StructProperty":
            return self._struct(type_name.parameters[0].name, copy.deepcopy(current))
        if kind == "EnumProperty":
            return self._enum(type_name.parameters[0].name, current)
        return self._spelled_out(kind, current)

    def _spelled_out(self, kind: str, current: Any) -> Any:
        """Read a value that is saved as one or more strings."""
        if kind == "StrProperty":
            return self.string()
        if kind == "NameProperty":
            return Name(self.string())
        if kind == "ObjectProperty":
            path = self.string()
            return self._find(path) if path else None
        if kind == "TextProperty":
            return self._text()
        if kind == "SoftObjectProperty":
            return self._soft_path()
        return current

    def _text(self) -> Text:
        _, history = self.unpack("<Ib")
        string_count = 3 if history == _LOCALIZED_TEXT else self.int32()
        strings = [self.string() for _ in range(string_count)]
        return Text(strings[-1] if strings else "")

    def _soft_path(self) -> SoftObjectPath:
        asset_path = f"{self.string()}.{self.string()}".replace("None.None", "")
        sub_path = self.take(self.int32()).decode().rstrip("\0")
        return SoftObjectPath(f"{asset_path}:{sub_path}" if sub_path else asset_path)

    def _enum(self, cpp_enum_name: str, current: Any) -> Any:
        name = self.string().rpartition(":")[2]
        if isinstance(current, Choice):
            # A value that the enum has lost loads as the one after its last.
            return replace(current, value=name if name in current.options else "MAX")
        member_name = name.lower()
        members = type_named(cpp_enum_name.removeprefix("E")) or ()
        return next((member for member in members if key(member.name) == member_name), current)

    def _optional(self, inner: TypeName, current: Maybe) -> Maybe:
        is_set = self.int32()
        return Maybe(current.example, self.value(inner, copy.deepcopy(current.example)) if is_set else None)

    def _container(self, type_name: TypeName, current: Any, base: Any) -> Any:
        if type_name.name == "MapProperty":
            return self._map(type_name, current, base or {})
        example = next(iter(current or ()), None)
        if type_name.name == "ArrayProperty":
            return self._elements(type_name.parameters[0], example)
        removed = self._elements(type_name.parameters[0], example)
        added = self._elements(type_name.parameters[0], example)
        return set(base or ()).difference(removed).union(added)

    def _map(self, type_name: TypeName, current: Any, base: dict[Any, Any]) -> dict[Any, Any]:
        key_type, value_type = type_name.parameters
        example_key, example_value = next(iter((current or {}).items()), (None, None))
        removed = self._elements(key_type, example_key)
        result = {each_key: value for each_key, value in base.items() if each_key not in removed}
        for _ in self.items():
            new_key = self._element(key_type, example_key)
            result[new_key] = self._element(value_type, example_value)
        return result

    def _elements(self, type_name: TypeName, example: Any) -> list[Any]:
        return [self._element(type_name, example) for _ in self.items()]

    def _element(self, type_name: TypeName, example: Any) -> Any:
        """Read a new element of a container. A struct starts with empty members, and not with those of `example`."""
        if type_name.name == "StructProperty":
            return self.value(type_name, _empty_struct(type_name.parameters[0].name, example))
        return self.value(type_name, example)

    def _struct(self, struct_name: str, struct: Any) -> Any:
        members = vars(struct)
        if native := NATIVE_STRUCTS.get(struct_name):
            members.update(zip(native.members, self.unpack(native.layout)))
        elif struct_name == "GameplayTagContainer":
            struct.gameplay_tags = [_gameplay_tag(name) for name in self.strings()]
        else:
            attributes = {_identity(name): each for name, each in attributes_by_member_name(struct).items()}
            for name, saved in self.properties().items():
                if attribute := attributes.get(_identity(name)):
                    member = members[attribute]
                    # An empty container does not show its type.
                    declared = saved.type if member in ([], {}, set()) else type_of(member)
                    members[attribute] = loaded_value(saved, declared, member, None, self._find)
        return struct


def _identity(member_name: str) -> str:
    """A Blueprint struct finds a member by the GUID at the end of its name."""
    return member_name.rpartition("_")[2] if re.search("_[0-9A-F]{32}$", member_name) else member_name


def _gameplay_tag(name: str) -> GameplayTag:
    tag = GameplayTag()
    tag.tag_name = Name(name)
    return tag


def _empty_struct(struct_name: str, example: Any) -> Any:
    if not isinstance(example, Struct):
        return (type_named(struct_name) or Struct)()
    empty = Struct(example._path)
    for name, value in vars(example).items():
        if name != "_path":
            vars(empty)[name] = None if value is None else type(value)()
    return empty
