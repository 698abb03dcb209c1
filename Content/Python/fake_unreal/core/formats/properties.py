"""The tagged properties of a real package's exports (FPropertyTag). Only those that differ from a default are saved."""

from __future__ import annotations

from dataclasses import dataclass

from fake_unreal.core.formats import versions
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.formats.real_package import NO_NAME, Export, PackageReader, RealPackage

# The flags of a tag, from 5.4.
HAS_ARRAY_INDEX = 0x01
HAS_GUID = 0x02
HAS_EXTENSIONS = 0x04
HAS_NATIVE_LAYOUT = 0x08
IS_TRUE = 0x10
_OVERRIDE_EXTENSION = 0x02
_GUID_SIZE = 16
_DEEPEST_TYPE = 16
_ONE_PARAMETER = ("StructProperty", "ByteProperty", "EnumProperty", "ArrayProperty", "OptionalProperty")


@dataclass(frozen=True)
class TypeName:
    """The type of a property, such as MapProperty(StrProperty, IntProperty)."""

    name: str
    parameters: tuple[TypeName, ...] = ()


def cpp_name(python_name: str) -> str:
    """Return the C++ spelling of a property or an enum member: `root_layer` is `RootLayer`."""
    return python_name.title().replace("_", "")


def core_struct(name: str) -> TypeName:
    """Return the type of a property that holds one of CoreUObject's structs."""
    return TypeName("StructProperty", (TypeName(name, (TypeName("/Script/CoreUObject"),)),))


@dataclass(frozen=True)
class Tag:
    """One saved property. A bool has no `value`: it is in the `flags`."""

    name: str
    type: TypeName
    flags: int
    value: bytes
    # Where the whole tag lies in the bytes that it was read from.
    start: int
    end: int


@dataclass(frozen=True)
class TagList:
    """The properties of an object or a struct, by name. Of a fixed-size array only the first element is kept."""

    tags: dict[str, Tag]
    # Where the name "None" is that ends them.
    terminator: int
    # Every tag in order, with the further elements of fixed-size arrays.
    in_order: list[Tag]

    @property
    def end(self) -> int:
        """Where the bytes that follow the tags start."""
        return self.terminator + 8


def read_export_tags(package: RealPackage, export: Export, data: bytes) -> TagList:
    """Read the tags in `data`, which are the bytes of that export."""
    if export.tags_start is not None:
        start = export.tags_start.value
    elif object_name(package.class_path_of(export)) == "UsdAssetCache2":
        start = 4  # It writes a version of its own first.
    else:
        start = 0
    reader = PackageReader(package, data, start)
    if package.version >= versions.TAG_EXTENSIONS and reader.byte() & _OVERRIDE_EXTENSION:
        reader.byte()
    return read_tags(reader)


def read_tags(reader: PackageReader) -> TagList:
    """Read tags up to and including the name "None"."""
    in_order: list[Tag] = []
    while True:
        start = reader.position
        name = reader.name()
        if name == NO_NAME:
            return TagList({tag.name: tag for tag in reversed(in_order)}, start, in_order)
        if reader.package.version >= versions.COMPLETE_TYPE_NAMES:
            type_name, size, flags = _read_description(reader)
        else:
            type_name, size, flags = _read_old_description(reader)
        if not type_name.name.endswith("Property"):
            raise UnreadablePackageError(f"the property {name} has the type {type_name.name}")
        value = reader.take(size)
        in_order.append(Tag(name, type_name, flags, value, start, reader.position))


def _read_type_name(reader: PackageReader, depth: int = 0) -> TypeName:
    if depth > _DEEPEST_TYPE:
        raise UnreadablePackageError("the type of a property is nested too deeply")
    name = reader.name()
    return TypeName(name, tuple(_read_type_name(reader, depth + 1) for _ in reader.items()))


def _read_description(reader: PackageReader) -> tuple[TypeName, int, int]:
    """Read a tag's type, size and flags."""
    type_name = _read_type_name(reader)
    size = reader.int32()
    flags = reader.byte()
    if flags & HAS_ARRAY_INDEX:
        reader.int32()
    if flags & HAS_GUID:
        reader.take(_GUID_SIZE)
    if flags & HAS_EXTENSIONS:
        _skip_extensions(reader)
    return type_name, size, flags


def _read_old_description(reader: PackageReader) -> tuple[TypeName, int, int]:
    """Read a tag's type, size and flags as they were written before 5.4."""
    version = reader.package.version
    kind = reader.name()
    size = reader.int32()
    reader.int32()  # The index in a fixed-size array.
    parameters = tuple(TypeName(reader.name()) for _ in range(old_parameter_count(kind, version)))
    flags = 0
    if kind == "BoolProperty" and reader.byte():
        flags = IS_TRUE
    if kind == "StructProperty" and version >= versions.STRUCT_GUID_IN_TAG:
        reader.take(_GUID_SIZE)
    if version >= versions.PROPERTY_GUID_IN_TAG and reader.byte():
        reader.take(_GUID_SIZE)
    if version >= versions.TAG_EXTENSIONS:
        _skip_extensions(reader)
    return TypeName(kind, parameters), size, flags


def skip_old_tag_start(reader: PackageReader) -> None:
    """Move to the value of a tag that was written before 5.4."""
    reader.name()
    _read_old_description(reader)


def old_parameter_count(kind: str, version: int) -> int:
    """Return how many names follow a tag's size in files from before 5.4."""
    if kind in _ONE_PARAMETER:
        return 1
    if version < versions.SET_AND_MAP_TYPES_IN_TAG:
        return 0
    return {"SetProperty": 1, "MapProperty": 2}.get(kind, 0)


def _skip_extensions(reader: PackageReader) -> None:
    if reader.byte() & _OVERRIDE_EXTENSION:
        reader.take(5)  # The operation, and a bool.
