"""The values of saved properties as a script gives and sees them (PyConversion.cpp)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from fake_unreal.core.formats import saved_properties
from fake_unreal.core.formats.tag_types import ArrayType, ByteEnumType, ObjectType, StructType, TagType
from fake_unreal.core.objects.asset_settings import single_precision
from fake_unreal.core.objects.obj import Obj, map_objects
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.values import Array, LinearColor, Name, copy_of

# For each plain type, what Python may give, and what makes the stored value of that.
_PLAIN_TYPES: dict[TagType, tuple[tuple[type, ...], Any]] = {
    saved_properties.BOOL: ((int,), bool),
    saved_properties.INT: ((int,), int),
    saved_properties.FLOAT: ((int, float), lambda value: single_precision(float(value))),
    saved_properties.NAME: ((str, Name), Name),
    saved_properties.COLOR: ((LinearColor,), single_precision),
}


def from_script(kind: TagType, value: Any, name: str) -> Any:
    """Return a script's value as a property of that type holds it. `name` is the property's, for the TypeError."""
    if not _is_accepted(kind, value):
        raise TypeError(f"Failed to convert type '{type(value).__name__}' to property '{name}'")
    if isinstance(kind, ObjectType):
        return None if value is None else value._obj
    if isinstance(kind, ArrayType):
        return [from_script(kind.item_type, item, name) for item in value]
    if isinstance(kind, StructType):
        struct = copy_of(value)
        for member_name, member in kind.members.items():
            vars(struct)[member_name] = from_script(member.type, vars(value)[member_name], name)
        return struct
    if isinstance(kind, ByteEnumType):
        return value
    _, convert = _PLAIN_TYPES[kind]
    return convert(value)


def _is_accepted(kind: TagType, value: Any) -> bool:
    if isinstance(kind, ObjectType):
        target = getattr(value, "_obj", None)
        return value is None or (target is not None and target.is_a(kind.class_path))
    if isinstance(kind, ArrayType):
        return isinstance(value, Iterable) and not isinstance(value, str)
    if isinstance(kind, (StructType, ByteEnumType)):
        return isinstance(value, kind.python_type)
    accepted, _ = _PLAIN_TYPES[kind]
    return isinstance(value, accepted)


class LiveArray(Array[Any]):
    """An array property itself. Changing it changes the object and tells nobody, but an item that is read is a copy."""

    def __init__(self, obj: Obj, name: str, kind: ArrayType) -> None:
        self._owner = obj
        self._name = name
        self._item_type = kind.item_type

    @property
    def _stored(self) -> list[Any]:
        return self._owner.props[self._name]

    def append(self, value: Any) -> None:
        self._stored.append(from_script(self._item_type, value, self._name))

    def __setitem__(self, index: int, value: Any) -> None:
        self._stored[index] = from_script(self._item_type, value, self._name)

    def __getitem__(self, index: Any) -> Any:
        return map_objects(self._stored[index], wrap)

    def __iter__(self) -> Iterator[Any]:
        return (map_objects(item, wrap) for item in self._stored)

    def __len__(self) -> int:
        return len(self._stored)
