"""Tagged properties, which is how packages, payloads and save games all store an object's values.

Each tag has a name, a type and the bytes of its value. This module leaves those bytes alone, so a type that we do
not know costs nothing. `values` decodes them for saves, and `usd_exports` for the few that we need from packages.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from usd_cache_persistence.formats.archive import GUID_SIZE, Cursor, UnreadableError, pack_array, pack_int32, pack_text
from usd_cache_persistence.formats.object_versions import NEWEST, UE4, UE5, Versions

# A tag's flags.
HAS_INDEX = 0x01
HAS_GUID = 0x02
HAS_EXTENSIONS = 0x04
# The value is a struct that writes itself, and not as a list of tags.
IS_NATIVE = 0x08
# A boolean has no bytes: this flag is its value.
IS_TRUE = 0x10
# The engine wrote no value.
IS_SKIPPED = 0x20

# Damaged bytes must not exhaust Python's stack.
MAX_DEPTH = 32

# A list of tags ends with this name.
_END = "None"
_PACKED_END = pack_text(_END)
# In an object's control byte and in a tag's extensions: more bytes follow, about overridden properties.
_OVERRIDABLE = 0x02
# Before tags had complete type names: how many names follow that of each type.
_OLD_PARAMETER_COUNTS = {
    "StructProperty": 1,
    "ByteProperty": 1,
    "EnumProperty": 1,
    "ArrayProperty": 1,
    "SetProperty": 1,
    "OptionalProperty": 1,
    "MapProperty": 2,
}


class PropertyType(NamedTuple):
    """A type with its parameters, such as ArrayProperty(IntProperty)."""

    name: str
    parameters: tuple[PropertyType, ...] = ()

    def __str__(self) -> str:
        if not self.parameters:
            return self.name
        return f"{self.name}({','.join(map(str, self.parameters))})"

    @property
    def label(self) -> str:
        """The name of a struct, such as "Vector", or else that of the type, such as "IntProperty"."""
        if self.name == "StructProperty" and self.parameters:
            return self.parameters[0].name
        return self.name


class Tag(NamedTuple):
    """One property of an object or a struct, with its value still in bytes."""

    name: str
    type: PropertyType
    flags: int
    # The array index, the GUID and the extensions, each there only if its flag is set.
    extras: bytes
    data: bytes

    @property
    def label(self) -> str:
        """Its name, with the index if it is a later element of a C array."""
        if self.flags & HAS_INDEX:
            index = int.from_bytes(self.extras[:4], "little", signed=True)
            if index:
                return f"{self.name}[{index}]"
        return self.name


def skip_object_control(cursor: Cursor, versions: Versions = NEWEST) -> None:
    """Step over the control byte that comes before an object's tags. A struct's tags have none."""
    if versions.ue5 >= UE5.TAG_EXTENSIONS and cursor.byte() & _OVERRIDABLE:
        cursor.skip(1)  # The override operation.


def read_tags(cursor: Cursor, versions: Versions = NEWEST, depth: int = 0) -> Iterator[Tag]:
    """Read a list of tags to its end. `depth` counts the structs around it."""
    has_complete_types = versions.ue5 >= UE5.COMPLETE_TYPE_NAMES
    while (name := cursor.name()) != _END:
        if has_complete_types:
            yield _read_tag(name, cursor, depth)
        else:
            yield _read_old_tag(name, cursor, versions)


def _read_tag(name: str, cursor: Cursor, depth: int) -> Tag:
    property_type = _read_type(cursor, depth)
    size = cursor.integer()
    flags = cursor.byte()
    extras_start = cursor.offset
    if flags & HAS_INDEX:
        cursor.skip(4)
    if flags & HAS_GUID:
        cursor.skip(GUID_SIZE)
    if flags & HAS_EXTENSIONS:
        _skip_extensions(cursor)
    extras = cursor.since(extras_start)
    return Tag(name, property_type, flags, extras, cursor.take(size))


def _read_type(cursor: Cursor, depth: int) -> PropertyType:
    if depth > MAX_DEPTH:
        raise UnreadableError(cursor.offset, f"values are nested more than {MAX_DEPTH} deep")
    name = cursor.name()
    parameters = cursor.items(8)
    if not parameters:
        return PropertyType(name)
    return PropertyType(name, tuple([_read_type(cursor, depth + 1) for _ in parameters]))


def _read_old_tag(name: str, cursor: Cursor, versions: Versions) -> Tag:
    """Read a tag from before Unreal 5.4, and give it the flags that it would have today."""
    type_name = cursor.name()
    size = cursor.integer()
    index = cursor.take(4)
    parameters = tuple(PropertyType(cursor.name()) for _ in range(_OLD_PARAMETER_COUNTS.get(type_name, 0)))
    flags = HAS_INDEX
    if type_name == "BoolProperty" and cursor.byte():
        flags |= IS_TRUE
    if type_name == "StructProperty" and versions.ue4 >= UE4.STRUCT_GUID_IN_TAG:
        cursor.skip(GUID_SIZE)
    if versions.ue4 >= UE4.PROPERTY_GUID_IN_TAG:
        has_guid = cursor.byte()
        if has_guid:
            cursor.skip(GUID_SIZE)
    if versions.ue5 >= UE5.TAG_EXTENSIONS:
        _skip_extensions(cursor)
    return Tag(name, PropertyType(type_name, parameters), flags, index, cursor.take(size))


def _skip_extensions(cursor: Cursor) -> None:
    if cursor.byte() & _OVERRIDABLE:
        cursor.skip(5)  # The override operation, and a boolean.


def write_tags(tags: Iterable[Tag]) -> bytes:
    """Return a list of tags with its end mark, in the layout of saves from Unreal 5.4 on."""
    return b"".join([*map(write_tag, tags), _PACKED_END])


def write_tag(tag: Tag) -> bytes:
    return write_name_and_type(tag) + pack_int32(len(tag.data)) + bytes([tag.flags]) + tag.extras + tag.data


def write_name_and_type(tag: Tag) -> bytes:
    """Return the start of a tag, which is the same for every value of its property."""
    return pack_text(tag.name) + _write_type(tag.type)


def _write_type(property_type: PropertyType) -> bytes:
    return pack_text(property_type.name) + pack_array([*map(_write_type, property_type.parameters)])
