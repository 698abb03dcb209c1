"""The types of the properties that the headless engine saves as tags. Each encodes and decodes its values.

They serve own packages and real ones alike. What a reference is, is up to the writer and to `resolve`.
"""

from __future__ import annotations

import abc
import enum
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Protocol

from fake_unreal.core.formats import properties, versions
from fake_unreal.core.formats.binary import int32, string
from fake_unreal.core.formats.properties import Tag, TypeName
from fake_unreal.core.formats.real_package import NO_NAME, PackageReader, RealPackage
from fake_unreal.values import LinearColor, Name, copy_of

# Gives the object that a reference in a package stands for.
Resolve = Callable[[int], Any]
_ENGINE_MODULE = TypeName("/Script/Engine")


class TagWriter(Protocol):
    """A package that is being written."""

    @property
    def version(self) -> int:
        """Its object version."""

    def name(self, text: str) -> bytes:
        """Encode an FName."""

    def reference(self, target: Any) -> int:
        """Return the reference to an object, and import it if need be."""

    def encode_tag(self, name: str, type_name: TypeName, value: bytes, flags: int = 0) -> bytes:
        """Return a whole tag."""


class TagType(abc.ABC):
    """One type of property. `old` reads the value that is being replaced, whose unmodelled members must be kept."""

    type_name: TypeName

    @abc.abstractmethod
    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        """Return the bytes of a value."""

    @abc.abstractmethod
    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        """Read a value. What the bytes leave out is as in `default`."""

    def encode_tag(self, writer: TagWriter, name: str, value: Any, old: PackageReader | None = None) -> bytes:
        """Return the whole tag for a value."""
        return writer.encode_tag(name, self.type_name, self.encode(writer, value, old))

    def decode_tag(self, package: RealPackage, tag: Tag, default: Any, resolve: Resolve) -> Any:
        """Return the value of a tag. As in the engine, a tag of another type is passed over."""
        if tag.type.name != self.type_name.name:
            return default
        return self.decode(PackageReader(package, tag.value), default, resolve)


class BoolType(TagType):
    """A bool's value is in its tag's flags."""

    type_name = TypeName("BoolProperty")

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return b""

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return default

    def encode_tag(self, writer: TagWriter, name: str, value: Any, old: PackageReader | None = None) -> bytes:
        return writer.encode_tag(name, self.type_name, b"", properties.IS_TRUE if value else 0)

    def decode_tag(self, package: RealPackage, tag: Tag, default: Any, resolve: Resolve) -> Any:
        return bool(tag.flags & properties.IS_TRUE) if tag.type == self.type_name else default


class NumberType(TagType):
    """`layout` is a format of the `struct` module."""

    def __init__(self, name: str, layout: str) -> None:
        self.type_name = TypeName(name)
        self._layout = layout

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return struct.pack(self._layout, value)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return reader.unpack(self._layout)[0]


class TextType(TagType):
    type_name = TypeName("StrProperty")

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return string(value)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return reader.string()


class NameType(TagType):
    type_name = TypeName("NameProperty")

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return writer.name(str(value))

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return Name(reader.name())


class ObjectType(TagType):
    """A hard reference to an object of the class at `class_path`."""

    type_name = TypeName("ObjectProperty")

    def __init__(self, class_path: str) -> None:
        self.class_path = class_path

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return int32(writer.reference(value) if value else 0)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return resolve(reader.int32())


class ColorType(TagType):
    """A LinearColor is four floats, with no tags of its own."""

    type_name = properties.core_struct("LinearColor")

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return struct.pack("<4f", value.r, value.g, value.b, value.a)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return LinearColor(*reader.unpack("<4f"))

    def encode_tag(self, writer: TagWriter, name: str, value: Any, old: PackageReader | None = None) -> bytes:
        return writer.encode_tag(name, self.type_name, self.encode(writer, value, old), properties.HAS_NATIVE_LAYOUT)


class ByteEnumType(TagType):
    """A TEnumAsByte. It is saved as the C++ name of its member, and `spellings` has those names."""

    def __init__(self, cpp_name: str, members: type[enum.Enum], spellings: str) -> None:
        self.type_name = TypeName("ByteProperty", (TypeName(cpp_name, (_ENGINE_MODULE,)),))
        self.python_type = members
        self._spellings = dict(zip(members, spellings.split()))
        self._members = {spelling.lower(): member for member, spelling in self._spellings.items()}

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        return writer.name(self._spellings[value])

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return self._members.get(reader.name().lower(), default)


@dataclass(frozen=True)
class SavedProperty:
    """A property of an object or a struct: the name of its tag, and its type."""

    tag_name: str
    type: TagType

    @property
    def is_reference_array(self) -> bool:
        """Whether it is an array of references, or of structs that have one."""
        if not isinstance(self.type, ArrayType):
            return False
        item_type = self.type.item_type
        if isinstance(item_type, ObjectType):
            return True
        return any(isinstance(member.type, ObjectType) for member in item_type.members.values())


class StructType(TagType):
    """A struct of the Engine module that is saved as tags. `members` are those that are modelled, by Python name."""

    def __init__(self, python_type: type, members: Mapping[str, SavedProperty]) -> None:
        self.type_name = TypeName("StructProperty", (TypeName(python_type.__name__, (_ENGINE_MODULE,)),))
        self.python_type = python_type
        self.members = members

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        if old is None:
            tags = [
                each.type.encode_tag(writer, each.tag_name, vars(value)[name]) for name, each in self.members.items()
            ]
            return b"".join(tags) + writer.name(NO_NAME)
        start = old.position
        old_tags = properties.read_tags(old)
        replacements = []
        for name, member in self.members.items():
            tag = old_tags.tags.get(member.tag_name)
            old_member = PackageReader(old.package, tag.value) if tag else None
            place = (tag.start, tag.end) if tag else (old_tags.terminator, old_tags.terminator)
            replacements.append(
                (*place, member.type.encode_tag(writer, member.tag_name, vars(value)[name], old_member))
            )
        return _replace_parts(old.data, start, old_tags.end, replacements)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        value = self.python_type() if default is None else copy_of(default)
        tags = properties.read_tags(reader).tags
        for name, member in self.members.items():
            if tag := tags.get(member.tag_name):
                vars(value)[name] = member.type.decode_tag(reader.package, tag, vars(value)[name], resolve)
        return value


def _replace_parts(data: bytes, start: int, end: int, replacements: Sequence[tuple[int, int, bytes]]) -> bytes:
    """Return `data[start:end]` with parts replaced. Each part is given as its start, its end and its new bytes."""
    pieces = []
    for part_start, part_end, new_bytes in sorted(replacements, key=lambda part: part[0]):
        pieces += [data[start:part_start], new_bytes]
        start = part_end
    return b"".join(pieces) + data[start:end]


class ArrayType(TagType):
    """An array of references or of structs. Before 5.4 one more tag follows the count of an array of structs."""

    def __init__(self, item_type: ObjectType | StructType) -> None:
        self.type_name = TypeName("ArrayProperty", (item_type.type_name,))
        self.item_type = item_type

    def _has_inner_tag(self, version: int) -> bool:
        return (
            isinstance(self.item_type, StructType)
            and versions.INNER_ARRAY_TAG <= version < versions.COMPLETE_TYPE_NAMES
        )

    def _read_count(self, reader: PackageReader) -> int:
        """Read up to the first item, and return how many there are."""
        count = len(reader.items())
        if self._has_inner_tag(reader.package.version):
            properties.skip_old_tag_start(reader)
        return count

    def encode(self, writer: TagWriter, value: Any, old: PackageReader | None) -> bytes:
        """Return the items without their count. Each keeps the unmodelled members of the old one in its place."""
        old_count = self._read_count(old) if old else 0
        items = [
            self.item_type.encode(writer, item, old if index < old_count else None) for index, item in enumerate(value)
        ]
        return b"".join(items)

    def encode_tag(self, writer: TagWriter, name: str, value: Any, old: PackageReader | None = None) -> bytes:
        items = self.encode(writer, value, old)
        if self._has_inner_tag(writer.version):
            items = writer.encode_tag(name, self.item_type.type_name, items)
        return writer.encode_tag(name, self.type_name, int32(len(value)) + items)

    def decode(self, reader: PackageReader, default: Any, resolve: Resolve) -> Any:
        return [self.item_type.decode(reader, None, resolve) for _ in range(self._read_count(reader))]
