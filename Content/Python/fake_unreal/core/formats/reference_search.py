"""Finding out whether an export of a real package may still use a reference.

The engine would know every use. Here only tags are understood, so in other data any four bytes that equal the
reference count as a use. A reference may therefore outlive its last use, but none is ever lost.
"""

from __future__ import annotations

from collections.abc import Iterator

from fake_unreal.core.formats import properties, versions
from fake_unreal.core.formats.binary import UnreadablePackageError, int32
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.formats.properties import Tag, TagList, TypeName
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage

_PLAIN_TYPES = {
    f"{kind}Property" for kind in "Bool Byte Double Enum Float Int Int64 Name SoftObject Str Text UInt32 UInt64".split()
}
_PLAIN_STRUCTS = {"Box", "Color", "Guid", "IntPoint", "LinearColor", "Quat", "Rotator", "Vector", "Vector2D", "Vector4"}
# What these classes write after their tags refers to no asset that their tags do not name. So it is with components.
_PLAIN_AFTER_TAGS = {
    "BodySetup",
    "Level",
    "MaterialInstanceConstant",
    "MetaData",
    "StaticMesh",
    "StaticMeshActor",
    "UsdStageActor",
    "World",
}


def may_use(package: RealPackage, export: Export, data: bytes, reference: int) -> bool:
    """Return whether an export, whose bytes are now `data`, may use a reference."""
    encoded = int32(reference)
    if encoded not in data:
        return False
    try:
        tags = properties.read_export_tags(package, export, data)
    except UnreadablePackageError:
        return True
    class_name = object_name(package.class_path_of(export))
    is_plain_after_tags = class_name in _PLAIN_AFTER_TAGS or class_name.endswith("Component")
    if not is_plain_after_tags and encoded in data[tags.end :]:
        return True
    return any(encoded in value for value in _values_with_references(package, tags))


def _values_with_references(package: RealPackage, tags: TagList) -> Iterator[bytes]:
    """Yield the values among the tags, at any depth, that are references or are not understood."""
    for tag in tags.in_order:
        if _is_plain(tag):
            continue
        structs = _tagged_structs(package, tag)
        if structs is None:
            yield tag.value
            continue
        for members in structs:
            yield from _values_with_references(package, members)


def _item_type(tag: Tag) -> TypeName:
    """Return the type of an array's items, or of any other value."""
    is_array = tag.type.name == "ArrayProperty"
    return tag.type.parameters[0] if is_array and tag.type.parameters else tag.type


def _is_plain(tag: Tag) -> bool:
    kind = _item_type(tag)
    if kind.name == "StructProperty" and kind.parameters:
        return kind.parameters[0].name in _PLAIN_STRUCTS
    return kind.name in _PLAIN_TYPES


def _tagged_structs(package: RealPackage, tag: Tag) -> list[TagList] | None:
    """Return the tags of a struct, or of each struct in an array. It is None if the value is anything else."""
    if _item_type(tag).name != "StructProperty":
        return None
    reader = PackageReader(package, tag.value)
    is_array = tag.type.name == "ArrayProperty"
    try:
        count = len(reader.items()) if is_array else 1
        if is_array and versions.INNER_ARRAY_TAG <= package.version < versions.COMPLETE_TYPE_NAMES:
            properties.skip_old_tag_start(reader)
        structs = [properties.read_tags(reader) for _ in range(count)]
    except UnreadablePackageError:
        return None
    return structs if reader.position == len(tag.value) else None
