"""Property values of objects in memory, from and to the tags of a real package."""

from __future__ import annotations

import enum
import re
import struct
from collections.abc import Mapping
from typing import Any, Callable

from fake_unreal.core.base import hidden
from fake_unreal.core.formats import properties
from fake_unreal.core.formats.binary import int32, string
from fake_unreal.core.formats.properties import Tag, TypeName
from fake_unreal.core.formats.real_package import Export, PackageReader, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter, UnsupportedChangeError
from fake_unreal.core.formats.tag_types import SavedProperty, StructType
from fake_unreal.core.objects.obj import Obj, key
from fake_unreal.values import DirectoryPath, FilePath, Name, Rotator, StructBase, Vector, copy_of

# Gives the loaded object that a reference of the package stands for.
Resolve = Callable[[int], "Obj | None"]

_NUMBER_LAYOUTS = {"IntProperty": "<i", "FloatProperty": "<f", "DoubleProperty": "<d"}
# Properties that Python reaches only through methods, and that an object therefore keeps under a name of ours.
_HIDDEN_NAMES = {"ActorLabel": hidden.LABEL}


def _name_among(tag_name: str, names: Mapping[str, object]) -> str:
    """Return the one of `names` that a tag stands for, or an empty text. Python drops the `b` of a bool's name."""
    spellings = (key(tag_name), key(re.sub(r"^b(?=[A-Z])", "", tag_name)))
    return next((name for name in names if key(name) in spellings), "")


def apply_tags(obj: Obj, package: RealPackage, tags: Mapping[str, Tag], resolve: Resolve) -> dict[str, list[int]]:
    """Set the properties that the object's class has here, and return the references in each, by its key.

    The other tags stay in the file.
    """
    references: dict[str, list[int]] = {}
    for tag in tags.values():
        if tag.name in _HIDDEN_NAMES:
            obj.props[_HIDDEN_NAMES[tag.name]] = _decode(package, tag, "", resolve)
        elif name := _name_among(tag.name, obj.props):
            saved = obj.klass.saved_properties.get(name)
            if saved:
                obj.props[name] = saved.type.decode_tag(package, tag, obj.props[name], resolve)
            else:
                obj.props[name] = _decode(package, tag, obj.props[name], resolve)
            references[name] = _references_in(package, tag, saved)
    return references


def _references_in(package: RealPackage, tag: Tag, saved: SavedProperty | None) -> list[int]:
    """Return the references in what is modelled of a tag's value."""
    found: list[int] = []
    if tag.type.name == "ObjectProperty":
        found.append(PackageReader(package, tag.value).int32())
    elif saved and saved.is_reference_array:
        saved.type.decode_tag(package, tag, None, found.append)
    return found


def _decode(package: RealPackage, tag: Tag, default: Any, resolve: Resolve) -> Any:
    """Return a tag's value as the type of `default`. As in the engine, a tag of another type is passed over."""
    kind = tag.type.name
    reader = PackageReader(package, tag.value)
    if isinstance(default, bool):
        return bool(tag.flags & properties.IS_TRUE) if kind == "BoolProperty" else default
    if isinstance(default, (int, float)) and kind in _NUMBER_LAYOUTS:
        return type(default)(*reader.unpack(_NUMBER_LAYOUTS[kind]))
    if isinstance(default, StructBase) and kind == "StructProperty":
        return _decode_struct(reader, default, resolve)
    if kind == "ObjectProperty" and default is None:
        return resolve(reader.int32())
    return _decode_words(reader, tag, default)


def _decode_words(reader: PackageReader, tag: Tag, default: Any) -> Any:
    """Decode a value that is saved as a text or as names."""
    kind = tag.type.name
    if isinstance(default, str) and kind == "StrProperty":
        return reader.string()
    if isinstance(default, Name) and kind == "NameProperty":
        return Name(reader.name())
    if isinstance(default, enum.Enum) and kind == "EnumProperty":
        member_name = key(reader.name().rpartition(":")[2])
        return next((member for member in type(default) if key(member.name) == member_name), default)
    if isinstance(default, list) and tag.type == TypeName("ArrayProperty", (TypeName("NameProperty"),)):
        return [Name(reader.name()) for _ in reader.items()]
    return default


def _decode_struct(reader: PackageReader, default: StructBase, resolve: Resolve) -> StructBase:
    if isinstance(default, (Vector, Rotator)):
        # They hold doubles from 5.0, and floats before.
        first, second, third = reader.unpack("<3d" if len(reader.data) == 24 else "<3f")
        if isinstance(default, Vector):
            return Vector(first, second, third)
        return Rotator(pitch=first, yaw=second, roll=third)
    value = copy_of(default)
    members = vars(value)
    for tag in properties.read_tags(reader).tags.values():
        if name := _name_among(tag.name, members):
            members[name] = _decode(reader.package, tag, members[name], resolve)
    return value


class _RealTagWriter:
    """The `TagWriter` for a real package."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self.version = rewriter.package.version

    def name(self, text: str) -> bytes:
        return self._rewriter.tables.name(text)

    def reference(self, target: Obj) -> int:
        return _reference(self._rewriter, target)

    def encode_tag(self, name: str, type_name: TypeName, value: bytes, flags: int = 0) -> bytes:
        return self._rewriter.encode_tag(name, type_name, value, flags)


def write_property(rewriter: Rewriter, export: Export, obj: Obj, name: str) -> None:
    """Write one property of an object into its export, in place of the tag that it had."""
    value = obj.props[name]
    saved = obj.klass.saved_properties.get(name)
    tags = rewriter.tags_of(export).tags
    tag_name = next((each for each in tags if _name_among(each, {name: value})), "") or _new_tag_name(obj, name)
    old_tag = tags.get(tag_name)
    package = rewriter.with_new_names()
    if old_tag:
        for reference in _references_in(package, old_tag, saved):
            rewriter.tables.release_reference(reference)
    if saved is None:
        new_tag = _encode(rewriter, tag_name, value)
    # A struct may have members that are not modelled, so its tag always stays.
    elif value == obj.inherited_props()[name] and not isinstance(saved.type, StructType):
        new_tag = b""
    else:
        old_value = PackageReader(package, old_tag.value) if old_tag else None
        new_tag = saved.type.encode_tag(_RealTagWriter(rewriter), tag_name, value, old_value)
    rewriter.set_tag(export, tag_name, new_tag)


def _new_tag_name(obj: Obj, name: str) -> str:
    """Return the C++ name of a property, as the engine would spell it in a tag."""
    if name in obj.klass.saved_properties:
        return obj.klass.saved_properties[name].tag_name
    for tag_name, hidden_name in _HIDDEN_NAMES.items():
        if name == hidden_name:
            return tag_name
    declared = next((each for klass in obj.klass.lineage() for each in klass.declared if key(each) == name), "")
    if not declared:
        raise UnsupportedChangeError(f"the {name.removeprefix(hidden.PREFIX)} of {obj.path}")
    words = properties.cpp_name(declared).replace("SizeMb", "SizeMB")
    return f"b{words}" if isinstance(obj.props[name], bool) else words


def _encode(rewriter: Rewriter, name: str, value: Any) -> bytes:
    """Return the whole tag for a value."""
    if isinstance(value, bool):
        return rewriter.encode_tag(name, TypeName("BoolProperty"), b"", properties.IS_TRUE if value else 0)
    if value is None or isinstance(value, Obj):
        return rewriter.encode_tag(name, TypeName("ObjectProperty"), int32(_reference(rewriter, value)))
    if isinstance(value, (int, float)):
        kind = "IntProperty" if isinstance(value, int) else "DoubleProperty"
        return rewriter.encode_tag(name, TypeName(kind), struct.pack(_NUMBER_LAYOUTS[kind], value))
    if isinstance(value, str):
        return rewriter.encode_tag(name, TypeName("StrProperty"), string(value))
    if isinstance(value, Name):
        return rewriter.encode_tag(name, TypeName("NameProperty"), rewriter.tables.name(str(value)))
    if isinstance(value, FilePath):
        members = rewriter.encode_struct(_encode(rewriter, "FilePath", value.file_path))
        return rewriter.encode_tag(name, properties.core_struct("FilePath"), members)
    if isinstance(value, DirectoryPath):
        members = rewriter.encode_struct(_encode(rewriter, "Path", value.path))
        return rewriter.encode_tag(name, properties.core_struct("DirectoryPath"), members)
    raise UnsupportedChangeError(f"{name}, which is a {type(value).__name__}")


def _reference(rewriter: Rewriter, target: Obj | None) -> int:
    """As in the engine, a reference into a transient package is saved as null."""
    if target is None or target.package.transient:
        return 0
    outers_first: list[tuple[str, str]] = []
    obj: Obj | None = target
    while obj:
        outers_first.insert(0, (obj.path, obj.klass.path))
        obj = obj.outer
    return rewriter.tables.reference(outers_first)
