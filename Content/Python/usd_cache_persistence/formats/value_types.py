"""What a property holds, described so that a tag in a save can be compared with a declaration in the project."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.tags import PropertyType

# A kind is the name of the engine's class of property, without "Property".
CONTAINER_KINDS = ("Array", "Set", "Map", "Optional")
HARD_KINDS = ("Object", "Class", "WeakObject", "Interface")
SOFT_KINDS = ("SoftObject", "SoftClass")
# Python's description of a C++ property does not say whether a reference is hard or soft.
ANY_REFERENCE = "Reference"
REFERENCE_KINDS = (*HARD_KINDS, *SOFT_KINDS, ANY_REFERENCE)


@dataclass(frozen=True)
class ValueType:
    # Such as "Int", "Struct" or "Array". An enum is "Enum", also where the engine keeps it in a byte.
    kind: str
    # The struct, the enum, or the class that a reference is limited to. A tag does not name that class.
    path: str = ""
    # Of a container: the type of its elements, or those of its keys and its values.
    elements: tuple[ValueType, ...] = ()

    def __str__(self) -> str:
        if self.elements:
            return f"{self.kind}<{', '.join(map(str, self.elements))}>"
        if self.kind in ("Struct", "Enum"):
            return short_name(self.path)
        return "String" if self.kind == "Str" else self.kind


@functools.lru_cache(maxsize=1024)
def value_type_of(tag_type: PropertyType) -> ValueType:
    """Return the type that a tag gives its value."""
    kind = tag_type.name.removesuffix("Property")
    if kind in CONTAINER_KINDS:
        return ValueType(kind, elements=tuple(map(value_type_of, tag_type.parameters)))
    if kind in ("Struct", "Enum", "Byte") and tag_type.parameters:
        return ValueType("Struct" if kind == "Struct" else "Enum", path_in_tag(tag_type.parameters[0]))
    return ValueType(kind)


def path_in_tag(parameter: PropertyType) -> str:
    """Return the path of a struct or an enum, which a tag gives as a name with its package as a parameter."""
    if not parameter.parameters:
        return parameter.name
    return f"{parameter.parameters[0].name}.{parameter.name}"
